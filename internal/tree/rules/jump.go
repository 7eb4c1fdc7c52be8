package rules

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A jump is HEAD going to commits that are new here while the index stays, as with git reset --soft origin/main.
// The next commit then takes back all that those commits did.

// JumpedOver returns how the files that are newer in one commit than in another differ between the two.
func JumpedOver(ctx context.Context, w *workspace.Workspace, from, to string) ([]git.Change, error) {
	base, err := w.Repo.MergeBase(ctx, from, to)
	if err != nil || base == to {
		return nil, err
	}
	newer, err := w.Repo.Diff(ctx, base, to)
	if err != nil || base == from {
		return newer, err
	}
	changed := git.NewPathSet(git.ChangedPaths(newer))
	differing, err := w.Repo.Diff(ctx, from, to)
	return lists.Filter(differing, func(change git.Change) bool { return changed[change.Path] }), err
}

// RefuseJump is the refusal of a commit that would take back changes to some paths.
func RefuseJump(w *workspace.Workspace, paths []string) *failure.Error {
	return refuse("HEAD was moved onto newer commits without their files, so this commit would undo their changes").
		About(paths...).Show(text.List(w.Paths.AllTyped(paths)))
}

// checkJump looks in HEAD's reflog for a jump that the index has still not followed.
func (p pending) checkJump(ctx context.Context) error {
	unnamed := lists.Filter(p.Changes, func(change git.Change) bool {
		staging, seen := p.Stagings.Of(change)
		byName := staging.How == journal.Named || staging.How == journal.Taken
		headHasMoved := staging.Head != "" && staging.Head != p.Parent
		return !seen || !byName || headHasMoved
	})
	if len(unnamed) == 0 || p.merging() || p.Parent == "" || p.Aside != "" {
		return nil
	}
	var worst git.Departure
	var undone []string
	for _, move := range p.w.Repo.Departures(ctx, p.Parent) {
		if p.squashes(ctx, move, unnamed) {
			break
		}
		over, _ := JumpedOver(ctx, p.w, move.From, move.To) // an old commit may have been pruned
		if paths := p.undoneOf(over, unnamed); len(paths) > len(undone) {
			worst, undone = move, paths
		}
	}
	if len(undone) == 0 {
		return nil
	}
	refusal := RefuseJump(p.w, undone)
	if worst.To == p.Parent {
		takeIn := "git merge " + text.Short(p.Parent)
		if upstream, _ := p.w.Repo.IsAncestor(ctx, p.Parent, "@{upstream}"); upstream {
			takeIn = "cotenant pull"
		}
		refusal.Fix("go back and take them in, and then do it again: git reset --soft %s && %s",
			text.Short(worst.From), takeIn)
	}
	return refusal.Fix("or commit only the files that you mean, by name: %s", p.w.Paths.Offer("commit -m MESSAGE"))
}

// squashes reports whether a move only took back commits, which made all of the changes.
// Those were judged when they were made.
func (p pending) squashes(ctx context.Context, move git.Departure, changes []git.Change) bool {
	if behind, _ := p.w.Repo.IsAncestor(ctx, move.To, move.From); !behind && !move.MadeOnTo {
		return false
	}
	committed, _ := p.w.Repo.Diff(ctx, move.To, move.From)
	made := map[git.Change]bool{}
	for _, change := range committed {
		made[change] = true
	}
	return !slices.ContainsFunc(changes, func(change git.Change) bool { return !made[change] })
}

// undoneOf lists the paths that a commit would put back as they were before a jump.
func (p pending) undoneOf(over, unnamed []git.Change) (paths []string) {
	before, committing := map[string]git.Blob{}, git.NewPathSet(git.ChangedPaths(p.Changes))
	for _, change := range over {
		before[change.Path] = change.Old
	}
	// A hard reset is in the reflog too.
	// After one the index has the new files, and an old one has been put back on purpose.
	followed := slices.ContainsFunc(over, func(change git.Change) bool { return !committing[change.Path] })
	for _, change := range unnamed {
		_, seen := p.Stagings.Of(change)
		slippedIn := !seen && !p.Unwatched
		onPurpose := followed && !slippedIn
		if old, jumped := before[change.Path]; jumped && old == change.New && !onPurpose {
			paths = append(paths, change.Path)
		}
	}
	return paths
}
