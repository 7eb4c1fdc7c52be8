package branches

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A branch's lines are on disk, so a commit of the whole file to the checked-out branch sweeps them up.
// Once the branch is merged, its ledger entries and its additions to counters have reached the upstream twice.

// MergedRepeats returns the changes to some paths that the upstream has from a taken branch, and that the local commits
// after fork may have swept up.
func MergedRepeats(
	ctx context.Context, w *workspace.Workspace, paths []string, fork, upstream string,
) (merge.Repeats, error) {
	repeats := merge.Repeats{}
	for _, branch := range w.Journal.Branches() {
		if branch.Pushed == "" && !branch.Touches(paths...) {
			continue
		}
		// The branch's own fork will not do: an update moves it past the commits that were merged.
		start, _ := w.Repo.MergeBase(ctx, branch.Tip, fork) // a commit that is gone repeats nothing
		if start == "" {
			continue
		}
		commits, err := w.Repo.Log(ctx, "--first-parent", start+".."+branch.Tip, "--")
		if err != nil {
			return nil, err
		}
		merged, err := newestMerged(ctx, w, start, commits, upstream)
		if err != nil {
			return nil, err
		}
		if err := addSwept(ctx, w, repeats, branch.Writer, start+".."+merged, paths); err != nil {
			return nil, err
		}
	}
	return repeats, nil
}

// sweptEntries returns the ledger entries of the taken branch at tip that HEAD has too.
func sweptEntries(ctx context.Context, w *workspace.Workspace, tip string) (merge.Repeats, error) {
	repeats := merge.Repeats{}
	for _, branch := range w.Journal.Branches() {
		ledgers := lists.Filter(git.ChangedPaths(branch.Changes), w.Config.Files.Ledgers.Match)
		if branch.Tip == tip && len(ledgers) > 0 {
			return repeats, addSwept(ctx, w, repeats, branch.Writer, branch.Fork+".."+tip, ledgers)
		}
	}
	return repeats, nil
}

// addSwept adds what a writer's commits in a range did to some paths, except for ledger entries that HEAD lacks.
func addSwept(
	ctx context.Context, w *workspace.Workspace, repeats merge.Repeats, writer, span string, paths []string,
) error {
	commits, err := w.Repo.Log(ctx, "--reverse", "--first-parent", "--no-merges", span, "--")
	if err != nil || len(commits) == 0 {
		return err
	}
	changes, err := w.Repo.ChangesOf(ctx, git.IDs(commits))
	if err != nil {
		return err
	}
	own := merge.Repeats{}
	for i, name := range w.Journal.WritersOf(commits) {
		for _, change := range changes[commits[i].ID] {
			if name != writer || !slices.Contains(paths, change.Path) {
				continue
			}
			contents, err := w.Repo.Contents(ctx, change.Old, change.New)
			if err != nil {
				return err
			}
			repeat := merge.Repeat{Before: contents[change.Old.ID], After: contents[change.New.ID]}
			own[change.Path] = append(own[change.Path], repeat)
		}
	}
	for path, all := range own {
		if w.Config.Files.Ledgers.Match(path) {
			if all, err = inHead(ctx, w, path, all); err != nil {
				return err
			}
		}
		repeats[path] = append(repeats[path], all...)
	}
	return nil
}

// inHead returns those of a branch's additions to a ledger that are not on disk beyond what HEAD has.
// That tells a swept entry from a neighbour's with the same text, which leaves the disk with both.
func inHead(
	ctx context.Context, w *workspace.Workspace, path string, additions []merge.Repeat,
) ([]merge.Repeat, error) {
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
	var swept []merge.Repeat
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
