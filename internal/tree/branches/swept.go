package branches

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A branch's lines are on disk, so a commit of the whole file to the checked-out branch sweeps them up.
// Once the branch is merged, its ledger entries and its additions to counters have reached the upstream twice.

// A step is what one of a branch's commits did to one file.
type step struct {
	merge.Repeat
	commit git.Commit
	path   string
}

func addRepeats(repeats merge.Repeats, steps []step) merge.Repeats {
	for _, s := range steps {
		repeats[s.path] = append(repeats[s.path], s.Repeat)
	}
	return repeats
}

// MergedRepeats returns the changes to some paths that the upstream has from a writer's branch, taken or left, and that
// the local commits after fork may have swept up.
func MergedRepeats(
	ctx context.Context, w *workspace.Workspace, paths []string, fork, upstream string,
) (merge.Repeats, error) {
	repeats := merge.Repeats{}
	for _, branch := range w.Journal.Branches() {
		if branch.Pushed == "" && !branch.Touches(paths...) {
			continue
		}
		commits, err := mergedCommits(ctx, w, branch.Tip, fork, upstream)
		if err != nil {
			return nil, err
		}
		steps, err := stepsOf(ctx, w, commitsBy(w, branch.Writer, commits), paths)
		if err != nil {
			return nil, err
		}
		if steps, err = withoutUnsweptEntries(ctx, w, steps); err != nil {
			return nil, err
		}
		addRepeats(repeats, steps)
	}
	steps, err := leftSteps(ctx, w, paths, fork, upstream)
	return addRepeats(repeats, steps), err
}

// mergedCommits returns those of tip's commits that fork lacks and whose work the commit into has, oldest first.
func mergedCommits(ctx context.Context, w *workspace.Workspace, tip, fork, into string) ([]git.Commit, error) {
	// The branch's own fork will not do: an update moves it past the commits that were merged.
	start, _ := w.Repo.MergeBase(ctx, tip, fork) // a commit that is gone repeats nothing
	if start == "" {
		return nil, nil
	}
	commits, err := w.Repo.Log(ctx, "--first-parent", start+".."+tip, "--")
	if err != nil {
		return nil, err
	}
	merged, err := newestMerged(ctx, w, start, commits, into)
	if err != nil {
		return nil, err
	}
	return commitsBetween(ctx, w, start, merged)
}

func commitsBetween(ctx context.Context, w *workspace.Workspace, fork, tip string) ([]git.Commit, error) {
	return w.Repo.Log(ctx, "--reverse", "--first-parent", "--no-merges", fork+".."+tip, "--")
}

func commitsBy(w *workspace.Workspace, writer string, commits []git.Commit) (own []git.Commit) {
	for i, name := range w.Journal.WritersOf(commits) {
		if name == writer {
			own = append(own, commits[i])
		}
	}
	return own
}

// stepsOf returns what some commits did to some paths.
func stepsOf(ctx context.Context, w *workspace.Workspace, commits []git.Commit, paths []string) ([]step, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	changes, err := w.Repo.ChangesOf(ctx, git.IDs(commits))
	if err != nil {
		return nil, err
	}
	var steps []step
	for _, commit := range commits {
		for _, change := range changes[commit.ID] {
			if !slices.Contains(paths, change.Path) {
				continue
			}
			contents, err := w.Repo.Contents(ctx, change.Old, change.New)
			if err != nil {
				return nil, err
			}
			repeat := merge.Repeat{Before: contents[change.Old.ID], After: contents[change.New.ID]}
			steps = append(steps, step{repeat, commit, change.Path})
		}
	}
	return steps, nil
}

// sweptInto returns the ledger entries and additions of the taken branch at tip that a sweep may have put into theirs.
// fork is where the two parted.
func sweptInto(ctx context.Context, w *workspace.Workspace, tip, fork, theirs string) (merge.Repeats, error) {
	for _, branch := range w.Journal.Branches() {
		if branch.Tip == tip {
			steps, err := sweptSteps(ctx, w, branch, fork, theirs)
			return addRepeats(merge.Repeats{}, steps), err
		}
	}
	return merge.Repeats{}, nil
}

// sweptSteps returns a taken branch's ledger entries that HEAD has too, and its additions to counters that a sweep in
// fork..holder has made too.
func sweptSteps(
	ctx context.Context, w *workspace.Workspace, branch journal.Branch, fork, holder string,
) ([]step, error) {
	isLedger := w.Config.Files.Ledgers.Match
	paths := lists.Filter(git.ChangedPaths(branch.Changes), func(path string) bool {
		return isLedger(path) || len(w.Journal.Counts(path)) > 0
	})
	if len(paths) == 0 {
		return nil, nil
	}
	commits, err := commitsBetween(ctx, w, branch.Fork, branch.Tip)
	if err != nil {
		return nil, err
	}
	steps, err := stepsOf(ctx, w, commitsBy(w, branch.Writer, commits), paths)
	if err != nil {
		return nil, err
	}
	additions := lists.Filter(steps, func(s step) bool { return !isLedger(s.path) })
	if additions, err = sweptAdditions(ctx, w, additions, fork, holder); err != nil {
		return nil, err
	}
	entries, err := withoutUnsweptEntries(ctx, w, lists.Filter(steps, func(s step) bool { return isLedger(s.path) }))
	return append(entries, additions...), err
}

// sweptAdditions returns those of a branch's additions to counters that a sweep in fork..holder has made too.
// Only a commit that was made in this tree can be a sweep, and the reflog has it with the numbers that were on disk.
func sweptAdditions(
	ctx context.Context, w *workspace.Workspace, additions []step, fork, holder string,
) (swept []step, err error) {
	if len(additions) == 0 {
		return nil, nil
	}
	madeHere, err := w.Repo.Log(ctx, "--walk-reflogs", "--grep-reflog=^commit", "HEAD", "--")
	if err != nil {
		return nil, err
	}
	madeHere = lists.Filter(madeHere, func(commit git.Commit) bool {
		return len(commit.Parents) == 1 && !commit.Committed.Before(additions[0].commit.Time)
	})
	var paths []string
	for _, addition := range additions {
		paths = append(paths, addition.path)
	}
	sweeps, err := stepsOf(ctx, w, madeHere, paths)
	if err != nil || len(sweeps) == 0 {
		return nil, err
	}
	held, err := w.Repo.Log(ctx, fork+".."+holder, "--")
	if err != nil {
		return nil, err
	}
	for _, addition := range additions {
		for _, sweep := range sweeps {
			if sweep.path != addition.path || !w.Merges().HasAdditions(sweep.path, sweep.Repeat, addition.Repeat) {
				continue
			}
			merged, err := lastMerged(ctx, w, sweep.commit.Parents[0], sweep.commit.ID, holder)
			if err != nil {
				return nil, err
			}
			if merged == sweep.commit.ID || slices.ContainsFunc(held, sweep.commit.IsCopyOf) {
				swept = append(swept, addition)
				break
			}
		}
	}
	return swept, nil
}

// withoutUnsweptEntries leaves out the steps whose ledger entries HEAD lacks.
func withoutUnsweptEntries(ctx context.Context, w *workspace.Workspace, steps []step) (kept []step, err error) {
	byPath := map[string][]step{}
	for _, s := range steps {
		byPath[s.path] = append(byPath[s.path], s)
	}
	for path, all := range byPath {
		if w.Config.Files.Ledgers.Match(path) {
			if all, err = inHead(ctx, w, path, all); err != nil {
				return nil, err
			}
		}
		kept = append(kept, all...)
	}
	return kept, nil
}

// inHead returns those of a branch's additions to a ledger that are not on disk beyond what HEAD has.
// That tells a swept entry from a neighbour's with the same text, which leaves the disk with both.
func inHead(ctx context.Context, w *workspace.Workspace, path string, additions []step) ([]step, error) {
	head, err := w.FileAt(ctx, "HEAD", path)
	if err != nil {
		return nil, err
	}
	now, err := snapshot.Read(w.Repo.Abs(path))
	if err != nil || !now.Exists() || now.Oversized() {
		return nil, err
	}
	beyond := map[string]int{}
	for _, line := range (merge.Repeat{Before: head.Content, After: now.Content}).Added() {
		beyond[line]++
	}
	var swept []step
	for _, addition := range slices.Backward(additions) { // the newest are the likeliest to be only on disk
		missing := false
		for _, line := range lists.Filter(addition.Added(), func(line string) bool { return !lines.IsBlank(line) }) {
			beyond[line]--
			missing = missing || beyond[line] < 0
		}
		if missing {
			swept = append(swept, addition)
		}
	}
	slices.Reverse(swept)
	return swept, nil
}
