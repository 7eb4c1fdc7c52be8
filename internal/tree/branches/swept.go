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
// the local commits in fork..head may have swept up.
func MergedRepeats(
	ctx context.Context, w *workspace.Workspace, paths []string, fork, head, upstream string,
) (merge.Repeats, error) {
	local, err := w.Repo.Log(ctx, "--reverse", fork+".."+head, "--")
	if err != nil {
		return nil, err
	}
	repeats := merge.Repeats{}
	for _, branch := range w.Journal.Branches() {
		if branch.Pushed == "" && !branch.Touches(paths...) {
			continue
		}
		_, record, err := noteSweeps(ctx, w, branch)
		if err != nil {
			return nil, err
		}
		commits, err := newlyMerged(ctx, w, branch.Tip, fork, upstream, Contains)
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
		if err := placeSweeps(ctx, w, steps, record, local); err != nil {
			return nil, err
		}
		addRepeats(repeats, steps)
	}
	steps, err := leftSteps(ctx, w, paths, local, fork, upstream)
	return addRepeats(repeats, steps), err
}

// placeSweeps says, of each step whose sweep is recorded, which of the local commits that is.
func placeSweeps(
	ctx context.Context, w *workspace.Workspace, steps []step, record journal.LeftBranch, local []git.Commit,
) (err error) {
	for i, s := range steps {
		if steps[i].In, err = copyAmong(ctx, w, local, sweepOf(record, s), s); err != nil {
			return err
		}
	}
	return nil
}

// newlyMerged is mergedCommits without those that fork has as a squash, which an earlier pull has counted.
func newlyMerged(
	ctx context.Context, w *workspace.Workspace, tip, fork, upstream string, holds containment,
) ([]git.Commit, error) {
	merged, err := mergedCommits(ctx, w, tip, fork, upstream, holds)
	if err != nil || len(merged) == 0 {
		return nil, err
	}
	earlier, err := mergedCommits(ctx, w, tip, fork, fork, holds)
	counted := git.IDs(earlier)
	return lists.Filter(merged, func(commit git.Commit) bool { return !slices.Contains(counted, commit.ID) }), err
}

// mergedCommits returns those of tip's commits that fork lacks and whose work the commit into has, oldest first.
func mergedCommits(
	ctx context.Context, w *workspace.Workspace, tip, fork, into string, holds containment,
) ([]git.Commit, error) {
	// The branch's own fork will not do: an update moves it past the commits that were merged.
	start, _ := w.Repo.MergeBase(ctx, tip, fork) // a commit that is gone repeats nothing
	if start == "" {
		return nil, nil
	}
	commits, err := w.Repo.Log(ctx, "--first-parent", start+".."+tip, "--")
	if err != nil {
		return nil, err
	}
	merged, err := newestMerged(ctx, w, start, commits, into, holds)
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
	taken := w.Journal.Branches()
	at := slices.IndexFunc(taken, func(branch journal.Branch) bool { return branch.Tip == tip })
	if at < 0 {
		return merge.Repeats{}, nil
	}
	steps, err := sweptEntries(ctx, w, taken[at])
	if err != nil {
		return nil, err
	}
	additions, record, err := noteSweeps(ctx, w, taken[at])
	if err != nil {
		return nil, err
	}
	for _, addition := range additions {
		isNew, err := gainsSweep(ctx, w, fork, theirs, sweepOf(record, addition), addition)
		if err != nil {
			return nil, err
		}
		if addition.In = tip; isNew {
			steps = append(steps, addition)
		}
	}
	return addRepeats(merge.Repeats{}, steps), nil
}

// gainsSweep reports whether theirs has a sweep's work, and fork does not.
func gainsSweep(
	ctx context.Context, w *workspace.Workspace, fork, theirs string, sweep journal.Sweep, addition step,
) (bool, error) {
	incoming, err := w.Repo.Log(ctx, fork+".."+theirs, "--")
	if err != nil {
		return false, err
	}
	if id, err := copyAmong(ctx, w, incoming, sweep, addition); id != "" || err != nil {
		return id != "", err
	}
	if had, err := hasSweep(ctx, w, fork, sweep); had || err != nil {
		return false, err
	}
	return hasSweep(ctx, w, theirs, sweep)
}

// sweptEntries returns a taken branch's ledger entries that HEAD has too.
func sweptEntries(ctx context.Context, w *workspace.Workspace, branch journal.Branch) ([]step, error) {
	entries, err := ownSteps(ctx, w, branch, w.Config.Files.Ledgers.Match)
	if err != nil {
		return nil, err
	}
	return withoutUnsweptEntries(ctx, w, entries)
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
	now, err := snapshot.Read(w.Repo.Named(path))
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
