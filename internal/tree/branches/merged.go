package branches

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// mostCommits bounds each search through history.
const mostCommits = 30

// Contains reports whether a commit has all that was done from fork to tip.
// That holds too if a later commit has changed the same lines again.
func Contains(ctx context.Context, w *workspace.Workspace, commit, fork, tip string) (bool, error) {
	return contains(ctx, w, commit, fork, tip, func(string) bool { return false })
}

// IsSaidToContain is Contains, but refuses if all that speaks for it is an addition of the same amount to a counter.
// A squash that was settled by hand shows no more, and nor does another clone's addition, so somebody must say.
func IsSaidToContain(ctx context.Context, w *workspace.Workspace, commit, fork, tip string) (bool, error) {
	return contains(ctx, w, commit, fork, tip, func(string) bool { return true })
}

// IsSaidToBeSquash is IsSaidToContain, but goes only by what is said of that very commit.
func IsSaidToBeSquash(ctx context.Context, w *workspace.Workspace, commit, fork, tip string) (bool, error) {
	return contains(ctx, w, commit, fork, tip, func(id string) bool { return id == commit })
}

// A containment is Contains or IsSaidToContain.
type containment func(ctx context.Context, w *workspace.Workspace, commit, fork, tip string) (bool, error)

// contains goes by rulings, and asks for them, on the incoming commits that mayBeRuled accepts.
func contains(
	ctx context.Context, w *workspace.Workspace, commit, fork, tip string, mayBeRuled func(id string) bool,
) (bool, error) {
	changes, err := w.Repo.Diff(ctx, fork, tip)
	if err != nil || len(changes) == 0 {
		return false, err
	}
	steps, err := w.Repo.ChangesIn(ctx, fork+".."+tip)
	if err != nil {
		return false, err
	}
	files := map[string]*fileWork{}
	for _, change := range changes {
		files[change.Path] = &fileWork{whole: change}
	}
	for _, step := range steps { // newest first
		if files[step.Path] == nil {
			files[step.Path] = &fileWork{whole: git.Change{Path: step.Path, Old: step.New, New: step.New}}
		}
		if file := files[step.Path]; step.Old != file.whole.Old && len(file.onTheWay) < mostCommits {
			file.onTheWay = append(file.onTheWay, step.Old)
		}
	}
	blobs, err := w.Repo.BlobsAt(ctx, commit, slices.Collect(maps.Keys(files)))
	if err != nil {
		return false, err
	}
	var summed []string // the files of counters that others may have added to as well
	for path, file := range files {
		found, err := file.isIn(ctx, w, blobs[path])
		if err == nil && !found && file.whole.Old != file.whole.New {
			found, err = file.wasIn(ctx, w, fork+".."+commit)
		}
		if err == nil && found && hasCounters(w, path) {
			var byChance bool
			byChance, err = file.endsAlikeByChance(ctx, w, fork+".."+commit)
			found = !byChance
		}
		if err == nil && !found && hasCounters(w, path) && blobs[path] != file.whole.Old {
			found, summed = true, append(summed, path)
		}
		if !found || err != nil {
			return false, err
		}
	}
	if len(summed) == 0 {
		return true, nil
	}
	added := sum{commit, fork, tip, summed, changes}
	if holds, err := added.holdsWork(ctx, w); holds || err != nil {
		return holds, err
	}
	return added.isSaidToHoldWork(ctx, w, mayBeRuled)
}

// A fileWork is what some commits did to one file.
type fileWork struct {
	whole    git.Change
	onTheWay []git.Blob // the versions between its sides
}

// isIn reports whether a version of the file has the work, so that doing it again would alter nothing.
func (f *fileWork) isIn(ctx context.Context, w *workspace.Workspace, version git.Blob) (bool, error) {
	if version == f.whole.New {
		return true, nil
	}
	if merged, clean, err := Transplant(ctx, w, f.whole, version); !clean || merged != version {
		return false, err
	}
	// The version may have only the first commits, and so still hold a line that a later commit took out again.
	for _, earlier := range f.onTheWay {
		merged, clean, err := Transplant(ctx, w, git.Change{
			Path: f.whole.Path, Old: earlier, New: f.whole.New,
		}, version)
		if err != nil {
			return false, err
		}
		if clean && merged != version {
			return false, nil
		}
	}
	return true, nil
}

// wasIn reports whether a recent version of the file in a range of commits gained the work.
// A version from before the lines that the work deletes were added only seems to have it.
func (f *fileWork) wasIn(ctx context.Context, w *workspace.Workspace, span string) (bool, error) {
	history, err := w.Repo.RecentChanges(ctx, span, f.whole.Path, mostCommits)
	for _, earlier := range history[min(1, len(history)):] {
		if found, err := f.isIn(ctx, w, earlier.New); err != nil {
			return false, err
		} else if !found {
			continue
		}
		if had, err := f.isIn(ctx, w, earlier.Old); !had || err != nil {
			return err == nil, err
		}
	}
	return false, err
}

// endsAlikeByChance reports whether a range of commits takes a counter to the work's last value by other additions.
func (f *fileWork) endsAlikeByChance(ctx context.Context, w *workspace.Workspace, span string) (bool, error) {
	history, err := w.Repo.RecentChanges(ctx, span, f.whole.Path, mostCommits)
	if err != nil {
		return false, err
	}
	blobs := append([]git.Blob{f.whole.Old, f.whole.New}, f.onTheWay...)
	for _, change := range history {
		blobs = append(blobs, change.Old, change.New)
	}
	contents, err := w.Repo.Contents(ctx, lists.Filter(blobs, git.Blob.IsFile)...)
	if err != nil {
		return false, err
	}
	work := merge.Repeat{Before: contents[f.whole.Old.ID], After: contents[f.whole.New.ID]}
	var onTheWay [][]byte
	for _, blob := range f.onTheWay {
		onTheWay = append(onTheWay, contents[blob.ID])
	}
	var steps []merge.Repeat
	for _, change := range history {
		steps = append(steps, merge.Repeat{Before: contents[change.Old.ID], After: contents[change.New.ID]})
	}
	return w.Merges().EndAlikeByChance(f.whole.Path, steps, work, onTheWay), nil
}

// lastMerged returns the last of the commits from fork to tip whose work is in the commit into, by a merge, a squash
// or a rebase, or else fork. A commit that was never pushed cannot have been squashed: the same change is then a
// coincidence.
func lastMerged(ctx context.Context, w *workspace.Workspace, fork, tip, into string) (string, error) {
	if into == "" || isAncestor(ctx, w, into, fork) {
		return fork, nil
	}
	commits, err := w.Repo.Log(ctx, "--topo-order", "--ancestry-path", fork+".."+tip, "--")
	if err != nil {
		return "", err
	}
	return newestMerged(ctx, w, fork, commits, into, Contains)
}

// newestMerged is lastMerged for a choice of commits after fork, newest first.
func newestMerged(
	ctx context.Context, w *workspace.Workspace, fork string, commits []git.Commit, into string, holds containment,
) (string, error) {
	if len(commits) == 0 {
		return fork, nil
	}
	unpushed, err := Unpushed(ctx, w, commits[0].ID, into)
	if err != nil {
		return "", err
	}
	pushed := slices.DeleteFunc(commits, func(commit git.Commit) bool { return unpushed[commit.ID] })
	for _, commit := range pushed[:min(len(pushed), mostCommits)] {
		if isAncestor(ctx, w, commit.ID, into) {
			return commit.ID, nil
		}
		if found, err := holds(ctx, w, into, fork, commit.ID); found || err != nil {
			return commit.ID, err
		}
	}
	return fork, nil
}

// Unpushed returns the ids of tip's commits that neither upstream nor any remote is known to have had.
func Unpushed(ctx context.Context, w *workspace.Workspace, tip, upstream string) (map[string]bool, error) {
	selection := []string{"--ignore-missing", tip, "--not", upstream, "--remotes"}
	selection = append(selection, w.Journal.Published()...)
	for _, branch := range w.Journal.Branches() { // a fetch may have pruned the ref that a branch was pushed to
		if selection = append(selection, cmp.Or(branch.Pushed, upstream)); !branch.Stacked {
			selection = append(selection, branch.Fork)
		}
	}
	commits, err := w.Repo.Log(ctx, append(selection, "--")...)
	unpushed := map[string]bool{}
	for _, commit := range commits {
		unpushed[commit.ID] = true
	}
	return unpushed, err
}

// NotePublished remembers which of HEAD's commits beyond upstream a remote-tracking branch has, as a fetch may prune
// it.
func NotePublished(ctx context.Context, w *workspace.Workspace, upstream string) error {
	local, err := w.Repo.Log(ctx, "--ignore-missing", "--topo-order", "HEAD", "^"+upstream, "--")
	if err != nil || len(local) == 0 {
		return err
	}
	unpushed, err := w.Repo.Log(ctx, local[0].ID, "--not", upstream, "--remotes", "--")
	if err != nil {
		return err
	}
	onlyHere := git.IDs(unpushed)
	for _, commit := range local {
		if !slices.Contains(onlyHere, commit.ID) {
			return w.Journal.NotePublished(commit.ID)
		}
	}
	return nil
}

// IsMerged reports whether a commit has all of a branch's work. A branch without any is not merged.
func IsMerged(ctx context.Context, w *workspace.Workspace, branch journal.Branch, commit string) (bool, error) {
	last, err := lastMerged(ctx, w, branch.Fork, branch.Tip, commit)
	return last == branch.Tip && last != branch.Fork && err == nil, err
}
