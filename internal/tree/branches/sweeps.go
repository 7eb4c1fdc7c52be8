package branches

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A commit that has swept up a branch's addition to a counter shows that only by its numbers, and a pull shifts those.
// So the pair is recorded before each replay, and goes by the record from then on.

// markOf names a commit by what its copies have in common with it.
func markOf(commit git.Commit) string {
	sum := sha256.Sum256(fmt.Append(nil, commit.Author, commit.Time.Unix(), commit.Subject, commit.Writer))
	return fmt.Sprintf("%x", sum[:12])
}

// copyAmong returns the id of the commit that swept an addition up, or of its copy, among some commits, or else "".
// An amended commit keeps its mark, and so does another one of that second, so a copy must still make the addition.
func copyAmong(
	ctx context.Context, w *workspace.Workspace, commits []git.Commit, sweep journal.Sweep, addition step,
) (string, error) {
	marked := lists.Filter(commits, func(commit git.Commit) bool { return markOf(commit) == sweep.Mark })
	if slices.Contains(git.IDs(marked), sweep.Commit) {
		return sweep.Commit, nil
	}
	steps, err := stepsOf(ctx, w, marked, []string{addition.path})
	for _, s := range steps {
		if w.Merges().AddsAsMuch(addition.path, s.Repeat, addition.Repeat) {
			return s.commit.ID, nil
		}
	}
	return "", err
}

// hasSweep reports whether a commit has a sweep's work, as it is or as a squash.
func hasSweep(ctx context.Context, w *workspace.Workspace, commit string, sweep journal.Sweep) (bool, error) {
	if !isAncestor(ctx, w, sweep.Parent, sweep.Commit) { // git has pruned it
		return false, nil
	}
	merged, err := lastMerged(ctx, w, sweep.Parent, sweep.Commit, commit)
	return merged == sweep.Commit, err
}

// recordOf returns what is known to have been swept up of a branch.
func recordOf(w *workspace.Workspace, name string) journal.LeftBranch {
	for _, record := range w.Journal.LeftBranches() {
		if record.Name == name {
			return record
		}
	}
	return journal.LeftBranch{Name: name}
}

// sweepOf returns the recorded sweep of a step, or a zero one.
func sweepOf(record journal.LeftBranch, s step) journal.Sweep {
	for _, change := range record.Swept {
		if change.Commit == s.commit.ID && change.Path == s.path {
			return change.By
		}
	}
	return journal.Sweep{}
}

// ownSteps returns what a taken branch's writer has done, on the branch, to the files that wanted accepts.
func ownSteps(ctx context.Context, w *workspace.Workspace, branch journal.Branch, wanted func(string) bool) ([]step, error) {
	paths := lists.Filter(git.ChangedPaths(branch.Changes), wanted)
	if len(paths) == 0 {
		return nil, nil
	}
	commits, err := commitsBetween(ctx, w, branch.Fork, branch.Tip)
	if err != nil {
		return nil, err
	}
	return stepsOf(ctx, w, commitsBy(w, branch.Writer, commits), paths)
}

// noteSweeps records which of HEAD's commits have swept up a taken branch's additions to counters.
// It returns those additions, and the record.
func noteSweeps(
	ctx context.Context, w *workspace.Workspace, branch journal.Branch,
) (swept []step, next journal.LeftBranch, err error) {
	next = journal.LeftBranch{Name: branch.Name, Tip: branch.Tip}
	additions, err := ownSteps(ctx, w, branch, func(path string) bool { return hasCounters(w, path) })
	if err != nil || len(additions) == 0 {
		return nil, next, err
	}
	search, err := newSweepSearch(ctx, w, branch, additions)
	if err != nil {
		return nil, next, err
	}
	known := recordOf(w, branch.Name)
	for _, addition := range additions {
		sweep, found, err := search.find(ctx, addition, sweepOf(known, addition))
		if err != nil {
			return nil, next, err
		}
		if found {
			change := journal.SweptChange{Commit: addition.commit.ID, Path: addition.path, By: sweep}
			swept, next.Swept = append(swept, addition), append(next.Swept, change)
		}
	}
	if !slices.Equal(next.Swept, known.Swept) || len(swept) > 0 && known.Tip != next.Tip {
		err = w.Journal.PutLeftBranch(next)
	}
	return swept, next, err
}

func hasCounters(w *workspace.Workspace, path string) bool {
	return !w.Config.Files.Ledgers.Match(path) && len(w.Journal.Counts(path)) > 0
}

// A sweepSearch looks for the commits that took a counter through the values that a branch had put on disk.
type sweepSearch struct {
	w          *workspace.Workspace
	inHead     []git.Commit // those of HEAD's commits that the branch lacks
	candidates []step       // what the commits that were made in this tree did to the counters
	updates    []git.Commit // the merges into the branch
}

func newSweepSearch(
	ctx context.Context, w *workspace.Workspace, branch journal.Branch, additions []step,
) (s sweepSearch, err error) {
	s.w = w
	if s.inHead, err = w.Repo.Log(ctx, "--reverse", branch.Tip+"..HEAD", "--"); err != nil {
		return s, err
	}
	if s.updates, err = w.Repo.Log(ctx, "--first-parent", "--merges", branch.Fork+".."+branch.Tip, "--"); err != nil {
		return s, err
	}
	// The reflog also has the commits that git itself has rebased, with the numbers that were on disk.
	madeHere, err := w.Repo.Log(ctx, "--walk-reflogs", "--grep-reflog=^commit", "HEAD", "--")
	if err != nil {
		return s, err
	}
	unpushed, err := w.Repo.Log(ctx, "HEAD", "--not", branch.Tip, "--remotes", "--")
	if err != nil {
		return s, err
	}
	var paths []string
	for _, addition := range additions {
		paths = append(paths, addition.path)
	}
	since := additions[0].commit.Time
	wasPulled := slices.ContainsFunc(lists.Distinct(paths), func(path string) bool {
		return slices.ContainsFunc(w.Journal.History(path), func(event journal.Event) bool {
			return event.Kind == journal.Pull && !event.Time.Before(since)
		})
	})
	if madeHere = append(madeHere, unpushed...); !wasPulled { // git's own pull stops at a file with changes
		madeHere = append(madeHere, s.inHead...)
	}
	s.candidates, err = stepsOf(ctx, w, lists.Filter(madeHere, func(commit git.Commit) bool {
		return len(commit.Parents) == 1 && !commit.Committed.Before(since)
	}), paths)
	return s, err
}

// find returns the sweep of an addition that HEAD has. known is the one that was found earlier, if any.
func (s sweepSearch) find(ctx context.Context, addition step, known journal.Sweep) (journal.Sweep, bool, error) {
	forms, err := s.formsOf(ctx, addition)
	if err != nil {
		return known, false, err
	}
	var sweeps []journal.Sweep
	if known.Commit != "" {
		sweeps = append(sweeps, known)
	}
	for _, candidate := range s.candidates {
		covers := func(form merge.Repeat) bool { return s.w.Merges().HasAdditions(addition.path, candidate.Repeat, form) }
		if commit := candidate.commit; candidate.path == addition.path && slices.ContainsFunc(forms, covers) {
			sweeps = append(sweeps, journal.Sweep{Commit: commit.ID, Parent: commit.Parents[0], Mark: markOf(commit)})
		}
	}
	for _, sweep := range sweeps {
		if id, err := copyAmong(ctx, s.w, s.inHead, sweep, addition); id != "" || err != nil {
			return sweep, id != "", err
		}
		if has, err := hasSweep(ctx, s.w, "HEAD", sweep); has || err != nil {
			return sweep, has, err
		}
	}
	return known, false, nil
}

// formsOf lists how an addition has stood on disk: as it was committed, and on top of what each later update took in.
func (s sweepSearch) formsOf(ctx context.Context, addition step) ([]merge.Repeat, error) {
	forms := []merge.Repeat{addition.Repeat}
	for _, update := range s.updates {
		if !isAncestor(ctx, s.w, addition.commit.ID, update.ID) {
			continue
		}
		incoming, err := s.w.FileAt(ctx, update.Parents[1], addition.path)
		if err != nil {
			return nil, err
		}
		merged, err := s.w.FileAt(ctx, update.ID, addition.path)
		if err != nil {
			return nil, err
		}
		forms = append(forms, merge.Repeat{Before: incoming.Content, After: merged.Content})
	}
	return forms, nil
}

// IsSwept reports whether a version of a file has a branch's change to it because a commit has swept that up, together
// with further additions to the same counter. The two then look like a conflict.
func IsSwept(
	ctx context.Context, w *workspace.Workspace, branch journal.Branch, change git.Change, version git.Blob,
) bool {
	isRecorded := slices.ContainsFunc(recordOf(w, branch.Name).Swept, func(swept journal.SweptChange) bool {
		return swept.Path == change.Path && swept.By.Commit != ""
	})
	if !isRecorded {
		return false
	}
	contents, err := w.Repo.Contents(ctx, change.Old, change.New, version)
	whole := merge.Repeat{Before: contents[change.Old.ID], After: contents[version.ID]}
	part := merge.Repeat{Before: contents[change.Old.ID], After: contents[change.New.ID]}
	return err == nil && w.Merges().HasAdditions(change.Path, whole, part)
}
