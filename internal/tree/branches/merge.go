package branches

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// SideFor returns the commit to merge into a branch's tip in order to take theirs in. If theirs has a squash of the
// branch's first commits, that is theirs with those commits as a parent too.
// git would otherwise do their work a second time. The same goes for the commits that a stacked branch stood on.
func SideFor(ctx context.Context, w *workspace.Workspace, branch journal.Branch, theirs string) (string, error) {
	fork, err := w.Repo.MergeBase(ctx, branch.Tip, theirs)
	if fork == "" {
		return theirs, err
	}
	squashed, err := lastMerged(ctx, w, fork, branch.Tip, theirs)
	if branch.Stacked && !isAncestor(ctx, w, branch.Fork, squashed) {
		squashed = branch.Fork
	}
	if err != nil || squashed == fork {
		return theirs, err
	}
	return w.Repo.WriteCommit(ctx, git.RawCommit{
		Tree: theirs + "^{tree}", Parents: []string{theirs, squashed}, Message: "Join the commits that were squashed\n",
	}, false)
}

// Merge merges the commit theirs into a branch's tip, away from the disk.
// It returns the tree, or else the files in conflict.
func Merge(
	ctx context.Context, w *workspace.Workspace, branch journal.Branch, theirs string,
) (tree string, conflicts []string, err error) {
	tip := branch.Tip
	if theirs, err = SideFor(ctx, w, branch, theirs); err != nil {
		return "", nil, err
	}
	// The branch comes first, as in git merge: a merge driver takes the first for the current side.
	tree, conflicted, clean, err := w.Repo.MergeCommits(ctx, tip, theirs)
	if err != nil {
		return "", nil, err
	}
	fork, err := w.Repo.MergeBase(ctx, tip, theirs)
	if err != nil {
		return "", nil, err
	}
	changes, err := w.Repo.Diff(ctx, fork, tip)
	if err != nil {
		return "", nil, err
	}
	if !clean && len(conflicted) == 0 { // git names no file for some conflicts between directories
		return "", git.ChangedPaths(changes), nil
	}
	dir, err := w.TempDir()
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(dir)
	pick := merge.Pick{
		Rules: w.Merges(), Commit: git.Commit{ID: tip}, Changes: changes, Onto: theirs,
		Index: filepath.Join(dir, "index"), AlreadyThere: func() bool { return false },
	}
	if pick.Repeats, err = sweptInto(ctx, w, tip, fork, theirs); err != nil {
		return "", nil, err
	}
	tree, redone, err := pick.Redo(ctx, tree, conflicted)
	if err != nil {
		return "", nil, err
	}
	// What git calls a conflict may be changes to neighbouring lines.
	open := git.NewPathSet(slices.DeleteFunc(conflicted, redone.Covers))
	retried := lists.Filter(changes, func(change git.Change) bool {
		return open[change.Path] && change.Old.Exists() && !w.Repo.HasMergeDriver(ctx, change.Path)
	})
	settled, _, err := Onto(ctx, w, retried, theirs)
	if err != nil {
		return "", nil, err
	}
	for _, change := range settled {
		delete(open, change.Path)
	}
	if len(open) > 0 {
		return "", slices.Sorted(maps.Keys(open)), nil
	}
	if len(settled) > 0 {
		if tree, err = w.Repo.TreeWith(ctx, pick.Index, tree, settled); err != nil {
			return "", nil, err
		}
	}
	broken, err := pick.Broken(ctx, theirs, tip, tree)
	for _, file := range broken {
		conflicts = append(conflicts, file.Path)
	}
	return tree, conflicts, err
}
