package replay

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
)

// A Chain is some commits made again, one after the other.
type Chain struct {
	Tip string
	// Stuck is the first commit that does not apply, or nil. Files are those in which it conflicts.
	Stuck *git.Commit
	Files []string
}

// Chain puts commits on top of another, up to the first conflict. One that is already in its place keeps its id.
func (r *Replayer) Chain(ctx context.Context, commits []git.Commit, onto string) (Chain, error) {
	for _, commit := range commits {
		if len(commit.Parents) > 0 && commit.Parents[0] == onto {
			onto = commit.ID
			continue
		}
		if len(commit.Parents) != 1 {
			return Chain{Stuck: &commit}, nil
		}
		next, err := r.pick(ctx, commit, onto, false)
		if failure.Is(err, failure.Conflict) {
			return Chain{Stuck: &commit, Files: failure.From(err).Files}, nil
		} else if err != nil {
			return Chain{}, err
		}
		if lacking, err := r.lostInCopy(ctx, commit, onto, next); len(lacking) > 0 || err != nil {
			return Chain{Stuck: &commit, Files: lacking}, err
		}
		onto = next
	}
	return Chain{Tip: onto}, nil
}

// lostInCopy lists the files in which a commit's copy, made on top of onto, does less than the commit.
// To delete a line that onto never had is no conflict, but the deletion would be lost when that line's commit follows.
func (r *Replayer) lostInCopy(ctx context.Context, commit git.Commit, onto, copied string) (lost []string, err error) {
	changes, err := r.w.Repo.Diff(ctx, commit.Parents[0], commit.ID)
	if err != nil {
		return nil, err
	}
	inCopy, err := r.w.Repo.Diff(ctx, onto, copied)
	if err != nil {
		return nil, err
	}
	byPath := map[string]git.Change{}
	for _, change := range inCopy {
		byPath[change.Path] = change
	}
	for _, change := range changes {
		made, has := byPath[change.Path]
		if !has {
			lost = append(lost, change.Path)
		} else if made.Old != change.Old && !r.mergesItself(ctx, change.Path) {
			back, clean, err := branches.Transplant(ctx, r.w, made, change.Old)
			if err != nil {
				return nil, err
			} else if clean && back != change.New {
				lost = append(lost, change.Path)
			}
		}
	}
	return lost, nil
}

// A Parting is a line of commits split in two.
type Parting struct {
	Moved      []git.Commit
	Side, Rest string // the tips with only the moved commits, and without them
}

// Part moves as many of the wanted commits as it can out of a line of commits, and onto side.
// A commit stays if it stands on one that stays, or if such a commit stands on it.
func (r *Replayer) Part(ctx context.Context, line, wanted []git.Commit, side string) (Parting, error) {
	changes, err := r.w.Repo.ChangesOf(ctx, git.IDs(wanted))
	for moving := wanted; err == nil && len(moving) > 0; {
		var moved, rest Chain
		if moved, err = r.Chain(ctx, moving, side); err != nil {
			break
		} else if moved.Stuck != nil {
			moving = without(moving, *moved.Stuck)
			continue
		}
		if rest, err = r.Chain(ctx, without(line, moving...), line[0].Parents[0]); err != nil || rest.Stuck == nil {
			return Parting{moving, moved.Tip, rest.Tip}, err
		}
		below := line[:slices.Index(git.IDs(line), rest.Stuck.ID)]
		below = without(below, without(below, moving...)...)
		needed := lists.Filter(below, func(commit git.Commit) bool {
			return slices.ContainsFunc(git.ChangedPaths(changes[commit.ID]), git.NewPathSet(rest.Files).Covers)
		})
		if len(needed) == 0 { // as for a merge, or a file that has been renamed
			needed = below
		}
		moving = without(moving, needed[len(needed)-1])
	}
	return Parting{}, err
}

func without(commits []git.Commit, unwanted ...git.Commit) []git.Commit {
	ids := git.IDs(unwanted)
	return lists.Filter(commits, func(commit git.Commit) bool { return !slices.Contains(ids, commit.ID) })
}

// transplant settles a pick's conflicts in which only neighbouring lines meet. It returns the tree, and those that remain.
func (r *Replayer) transplant(
	ctx context.Context, changes []git.Change, onto, tree string, conflicts []merge.Conflict,
) (string, []merge.Conflict, error) {
	var open []merge.Conflict
	for _, conflict := range conflicts {
		at := slices.Index(git.ChangedPaths(changes), conflict.Path)
		if at < 0 || !changes[at].Old.Exists() {
			open = append(open, conflict)
			continue
		}
		moved, _, err := branches.Onto(ctx, r.w, changes[at:at+1], onto)
		if len(moved) == 0 {
			open = append(open, conflict)
		} else {
			tree, err = r.w.Repo.TreeWith(ctx, r.index(), tree, moved)
		}
		if err != nil {
			return "", nil, err
		}
	}
	return tree, open, nil
}
