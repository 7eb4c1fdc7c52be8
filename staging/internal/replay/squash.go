package replay

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
)

// PastSquash returns the last of the commits in fork..head that the upstream has as squashes, or else fork.
// Replaying those commits would conflict with their own result, or add their ledger entries and counts again.
func (r *Replayer) PastSquash(ctx context.Context, fork, head, upstream string) (string, error) {
	search := squashSearch{fork: fork, head: head, upstream: upstream}
	for {
		found, err := r.findSquash(ctx, search)
		if found == nil {
			return search.fork, err
		}
		search.fork, search.after = found.last(), found.id
	}
}

// A squashSearch looks in upstream for the work of the commits in fork..head.
type squashSearch struct {
	fork, head, upstream string
	after                string // the squash of the commits before fork, if any, which that of later ones must follow
	assumePushed         bool   // take commits for published although nothing says that they were
}

// findSquash returns the squash of the most commits, or nil.
func (r *Replayer) findSquash(ctx context.Context, search squashSearch) (*squash, error) {
	head, upstream := search.head, search.upstream
	local, err := r.w.Repo.Log(ctx, "--reverse", "--topo-order", head, "^"+search.fork, "^"+upstream, "--")
	if err != nil || len(local) == 0 {
		return nil, err
	}
	candidates, err := r.possibleSquashes(ctx, local, search)
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	unpushed, err := branches.Unpushed(ctx, r.w, head, upstream)
	if err != nil {
		return nil, err
	}
	slices.Reverse(candidates)
	// Busy files make many candidates. One git process reads what a batch of them needs.
	const batchSize = 50
	for batch := range slices.Chunk(candidates, batchSize) {
		objects, err := r.w.Repo.Contents(ctx, objectsOf(batch)...)
		if err != nil {
			return nil, err
		}
		for _, candidate := range batch {
			found, err := r.isSquash(ctx, candidate, objects, search, !unpushed[candidate.last()])
			if err != nil {
				return nil, err
			}
			if found {
				return &candidate, nil
			}
		}
	}
	return nil, nil
}

// A squash is an upstream commit that may hold the work of the first few local commits.
type squash struct {
	id      string
	changes map[string]git.Change // its own, by path
	commits []git.Commit          // the local commits, oldest first
	work    []git.Change          // what those change together
}

func (s squash) last() string { return s.commits[len(s.commits)-1].ID }

// objectsOf lists the squashes' commits, and both sides' versions of each file that the two leave different.
func objectsOf(squashes []squash) []git.Blob {
	objects := map[git.Blob]bool{}
	for _, s := range squashes {
		objects[git.Blob{ID: s.id}] = true
		for _, ours := range s.work {
			theirs := s.changes[ours.Path]
			for _, blob := range []git.Blob{theirs.Old, theirs.New, ours.Old, ours.New} {
				if blob.IsFile() && theirs.New != ours.New {
					objects[blob] = true
				}
			}
		}
	}
	return slices.Collect(maps.Keys(objects))
}

// possibleSquashes pairs the first few local commits with each incoming commit that changes all of their files.
// The shortest run of local commits comes first.
func (r *Replayer) possibleSquashes(ctx context.Context, local []git.Commit, search squashSearch) ([]squash, error) {
	incoming, err := r.w.Repo.Log(ctx, "--no-merges", search.upstream, "^"+search.head, "^"+cmp.Or(search.after, search.head), "--")
	if err != nil {
		return nil, err
	}
	// A squash is made after its commits, give or take a wrong clock. That spares a long-overdue pull most of the work.
	earliest := local[0].Time.Add(-24 * time.Hour)
	incoming = lists.Filter(incoming, func(commit git.Commit) bool { return commit.Committed.After(earliest) })
	changes, err := r.w.Repo.ChangesOf(ctx, git.IDs(slices.Concat(local, incoming)))
	if err != nil {
		return nil, err
	}
	byPath := map[string]map[string]git.Change{}
	for _, commit := range incoming {
		byPath[commit.ID] = map[string]git.Change{}
		for _, change := range changes[commit.ID] {
			byPath[commit.ID][change.Path] = change
		}
	}
	var squashes []squash
	var work []git.Change
	for i, commit := range local {
		work = git.Combine(work, changes[commit.ID])
		for _, other := range incoming {
			untouched := func(change git.Change) bool { return byPath[other.ID][change.Path].Path == "" }
			if len(work) > 0 && !slices.ContainsFunc(work, untouched) {
				squashes = append(squashes, squash{other.ID, byPath[other.ID], local[:i+1], work})
			}
		}
	}
	return squashes, nil
}

// isSquash decides on a candidate, given the contents of its objects. Only the last check starts a git process.
func (r *Replayer) isSquash(
	ctx context.Context, s squash, objects map[string][]byte, search squashSearch, pushed bool,
) (bool, error) {
	// git merge --squash lists its commits, which holds even where a conflict was settled by hand.
	message := git.ParseCommit(objects[s.id]).Message
	unlisted := func(commit git.Commit) bool { return !strings.Contains(message, "\ncommit "+commit.ID+"\n") }
	if !slices.ContainsFunc(s.commits, unlisted) {
		return true, nil
	}
	// Two clones may well append the same text or add to one counter, so that alone shows no squash of unpushed work.
	isOrdinary := func(change git.Change) bool { return !r.mergesItself(ctx, change.Path) }
	if !pushed && !search.assumePushed && !slices.ContainsFunc(s.work, isOrdinary) {
		return false, nil
	}
	stepOf := func(change git.Change) merge.Repeat {
		return merge.Repeat{Before: objects[change.Old.ID], After: objects[change.New.ID]}
	}
	for _, change := range s.work {
		theirs, ours := stepOf(s.changes[change.Path]), stepOf(change)
		hasItsLines := s.changes[change.Path].New == change.New ||
			lines.Includes(lines.Gained(theirs.Before, theirs.After), lines.Gained(ours.Before, ours.After))
		if !hasItsLines && (!pushed || !r.w.Merges().AddsTheSame(change.Path, theirs, ours)) {
			return false, nil
		}
	}
	if pushed && !search.assumePushed {
		return branches.IsSaidToBeSquash(ctx, r.w, s.id, search.fork, s.last())
	}
	return branches.Contains(ctx, r.w, s.id, search.fork, s.last())
}

// findRepeats looks for the work of writers' merged branches that the commits in fork..head have swept up.
func (r *Replayer) findRepeats(ctx context.Context, fork, head, upstream string) error {
	r.repeats = nil
	if len(r.w.Journal.Branches()) == 0 && len(r.w.Journal.LeftBranches()) == 0 {
		return nil
	}
	changes, err := r.w.Repo.Diff(ctx, fork, head)
	paths := lists.Filter(git.ChangedPaths(changes), func(path string) bool { return r.mergesItself(ctx, path) })
	if err != nil || len(paths) == 0 {
		return err
	}
	r.repeats, err = branches.MergedRepeats(ctx, r.w, paths, fork, head, upstream)
	maps.DeleteFunc(r.repeats, func(_ string, repeats []merge.Repeat) bool { return len(repeats) == 0 })
	return err
}
