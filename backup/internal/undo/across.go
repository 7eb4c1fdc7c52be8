package undo

import (
	"cmp"
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A caller that stands in no repository has turns that span its loose files and the repositories below it.
// The agents' hooks give a turn the same number in each.

// repositoriesBelow lists the repositories under the caller's directory in which the caller has turns.
// For a caller inside a repository the list is empty.
func repositoriesBelow(ctx context.Context, w *workspace.Workspace) []*workspace.Workspace {
	if !w.Repo.Outside {
		return nil
	}
	return lists.Filter(w.Visited(ctx), func(tree *workspace.Workspace) bool {
		_, below := disk.Within(w.Paths.Dir, tree.Repo.Root)
		return below && tree.Journal.Turn(tree.Writer) > 0
	})
}

// outerPaths turns a tree's paths into those of the workspace outside.
func outerPaths(outside, tree *workspace.Workspace, paths []string) []string {
	outer := make([]string, len(paths))
	for i, path := range paths {
		outer[i], _ = disk.Within(outside.Repo.Root, tree.Repo.Abs(path))
	}
	return outer
}

// shownPaths returns paths as results give them. Outside a repository, paths cannot be relative to a root.
func shownPaths(w *workspace.Workspace, paths []string) []string {
	if w.Repo.Outside {
		return w.Paths.AllTyped(paths)
	}
	return paths
}

// A job is one tree's part of a command.
type job struct {
	tree *workspace.Workspace
	run  func(dryRun bool) (*Result, error)
}

// runAll changes no tree unless a dry run passes in every one. It returns the trees that changed.
func runAll(outside *workspace.Workspace, jobs []job, dryRun bool) (all *Result, changed []string, err error) {
	for _, dry := range slices.Compact([]bool{true, dryRun}) {
		all, changed = &Result{Paths: []string{}, Gaps: []string{}}, nil
		for _, job := range jobs {
			result, err := job.run(dry)
			if err != nil && !dry && len(changed) > 0 {
				outside.Console.Warn("%s had been changed by then; to take that back: cotenant rewind --undo",
					text.Some(all.Paths, 5))
			}
			if err != nil {
				return nil, changed, err
			}
			if len(result.Paths) > 0 && !dry {
				changed = append(changed, job.tree.Repo.Root)
			}
			all.Turn, all.Boundary = cmp.Or(all.Turn, result.Turn), cmp.Or(all.Boundary, result.Boundary)
			all.Diff += result.Diff
			all.Paths = append(all.Paths, shownPaths(outside, outerPaths(outside, job.tree, result.Paths))...)
			all.Gaps = append(all.Gaps, result.Gaps...)
		}
	}
	return all, changed, nil
}

// rewoundTrees holds the roots of the trees that the last rewind from outside a repository changed.
type rewoundTrees struct {
	Roots []string `json:"roots"`
}

func rewoundTreesFile(w *workspace.Workspace) string {
	return w.Journal.WriterFile(w.Writer, "rewound-trees")
}

func rewindAcross(
	ctx context.Context, outside *workspace.Workspace, asked []string, options RewindOptions,
) (*Result, error) {
	var jobs []job
	add := func(tree *workspace.Workspace, paths []string, turn int) {
		jobs = append(jobs, job{tree, func(dryRun bool) (*Result, error) {
			return rewind(ctx, tree, paths, RewindOptions{Turn: turn, Likely: options.Likely, DryRun: dryRun})
		}})
	}
	loose := slices.Clone(asked)
	for _, tree := range repositoriesBelow(ctx, outside) {
		var paths []string
		for _, path := range asked {
			if inner, inside := disk.Within(tree.Repo.Root, outside.Repo.Abs(path)); inside {
				paths, loose = append(paths, inner), slices.DeleteFunc(loose, func(other string) bool {
					return other == path
				})
			} else if _, above := disk.Within(outside.Repo.Abs(path), tree.Repo.Root); above {
				paths = append(paths, ".")
			}
		}
		// The caller may have come to this tree only in a later turn.
		isConcerned := len(asked) == 0 || len(paths) > 0
		if turns := tree.Journal.Turns(tree.Writer, options.Turn); len(turns) > 0 && isConcerned {
			add(tree, paths, turns[0].Number)
		}
	}
	if len(asked) == 0 || len(loose) > 0 || len(jobs) == 0 {
		add(outside, loose, options.Turn)
	}
	slices.Reverse(jobs) // the turn is first looked for where it began
	result, changed, err := runAll(outside, jobs, options.DryRun)
	if len(changed) > 0 {
		outside.Console.WarnIfUnjournalled(record.Save(rewoundTreesFile(outside), rewoundTrees{changed}))
	}
	return result, err
}

func undoRewindAcross(ctx context.Context, outside *workspace.Workspace, dryRun bool) (*Result, error) {
	last, _, _ := record.Load[rewoundTrees](rewoundTreesFile(outside)) // without it only the loose files are tried
	var jobs []job
	for _, tree := range append(outside.Visited(ctx), outside) {
		isLastResort := tree == outside && len(jobs) == 0
		if slices.Contains(last.Roots, tree.Repo.Root) || isLastResort {
			jobs = append(jobs, job{tree, func(dryRun bool) (*Result, error) { return undoRewind(ctx, tree, dryRun) }})
		}
	}
	result, _, err := runAll(outside, jobs, dryRun)
	return result, err
}
