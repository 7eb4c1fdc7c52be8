package undo

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A caller's turns span the tree that it stands in, or its loose files, and the repositories below, such as submodules.
// The agents' hooks give a turn the same number in each.

// repositoriesBelow lists the repositories in which the caller has turns, inside its working tree or, if it has none,
// under its directory.
func repositoriesBelow(ctx context.Context, w *workspace.Workspace) []*workspace.Workspace {
	top := w.Repo.Root
	if w.Repo.Outside {
		top = w.Paths.Dir
	}
	return lists.Filter(w.Visited(ctx), func(tree *workspace.Workspace) bool {
		_, below := disk.Within(top, tree.Repo.Root)
		return below && tree.Journal.Turn(tree.Writer) > 0
	})
}

// outerPaths turns a tree's paths into those of the workspace around it.
func outerPaths(home, tree *workspace.Workspace, paths []string) []string {
	outer := make([]string, len(paths))
	for i, path := range paths {
		outer[i], _ = disk.Within(home.Repo.Root, tree.Repo.Abs(path))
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
func runAll(home *workspace.Workspace, jobs []job, dryRun bool) (all *Result, changed []string, err error) {
	passes := slices.Compact([]bool{true, dryRun})
	if len(jobs) == 1 { // one tree changes whole or not at all by itself
		passes = []bool{dryRun}
	}
	for _, dry := range passes {
		all, changed = &Result{Paths: []string{}, Gaps: []string{}}, nil
		for _, job := range jobs {
			result, err := job.run(dry)
			if err != nil && !dry && len(changed) > 0 {
				home.Console.Warn("%s had been changed by then; to take that back: cotenant rewind --undo",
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
			all.Paths = append(all.Paths, shownPaths(home, outerPaths(home, job.tree, result.Paths))...)
			all.Gaps = append(all.Gaps, result.Gaps...)
		}
	}
	return all, changed, nil
}

// rewoundTrees holds the roots of the trees that the last rewind changed.
type rewoundTrees struct {
	Roots []string `json:"roots"`
}

func rewoundTreesFile(w *workspace.Workspace) string {
	return w.Journal.WriterFile(w.Writer, "rewound-trees")
}

func rewindAcross(
	ctx context.Context, home *workspace.Workspace, asked []string, options RewindOptions,
) (*Result, error) {
	var jobs []job
	add := func(tree *workspace.Workspace, paths []string, turn int) {
		jobs = append(jobs, job{tree, func(dryRun bool) (*Result, error) {
			return rewind(ctx, tree, paths, RewindOptions{Turn: turn, Likely: options.Likely, DryRun: dryRun})
		}})
	}
	loose := slices.Clone(asked)
	for _, tree := range repositoriesBelow(ctx, home) {
		var paths []string
		for _, path := range asked {
			if inner, inside := disk.Within(tree.Repo.Root, home.Repo.Abs(path)); inside {
				paths, loose = append(paths, inner), slices.DeleteFunc(loose, func(other string) bool {
					return other == path
				})
			} else if _, above := disk.Within(home.Repo.Abs(path), tree.Repo.Root); above {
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
		add(home, loose, options.Turn)
	}
	slices.Reverse(jobs) // the turn is first looked for where it began
	result, changed, err := runAll(home, jobs, options.DryRun)
	if len(changed) > 0 {
		home.Console.WarnIfUnjournalled(record.Save(rewoundTreesFile(home), rewoundTrees{changed}))
	}
	if err == nil {
		result.Gaps = append(result.Gaps, submoduleGaps(ctx, home, asked)...)
	}
	return result, err
}

// submoduleGaps names the submodules that hold uncommitted work. A change there has a writer only if a call named the
// file or ran there, so some of that work may be the turn's.
func submoduleGaps(ctx context.Context, w *workspace.Workspace, asked []string) (gaps []string) {
	if w.Repo.Outside || !disk.Exists(w.Repo.Abs(".gitmodules")) {
		return nil
	}
	for _, root := range w.Repo.CheckedOutSubmodules(ctx, []string{":/"}, false) {
		path, _ := w.Paths.InTree(root)
		repo, err := git.Find(ctx, root)
		if err != nil || len(asked) > 0 && !git.NewPathSet(asked).Covers(path) {
			continue
		}
		if status, err := repo.Status(ctx, git.StatusOptions{}); err != nil || len(status.Entries) > 0 {
			gaps = append(gaps, fmt.Sprintf(
				"%s: in this submodule, changes that no call of yours named stay; to see them: cotenant status -C %s",
				w.Paths.Typed(path), w.Paths.Arguments(path)))
		}
	}
	return gaps
}

func undoRewindAcross(ctx context.Context, home *workspace.Workspace, dryRun bool) (*Result, error) {
	last, _, _ := record.Load[rewoundTrees](rewoundTreesFile(home)) // without it only home is tried
	var jobs []job
	for _, tree := range append(home.Visited(ctx), home) {
		isLastResort := tree == home && len(jobs) == 0
		if slices.Contains(last.Roots, tree.Repo.Root) || isLastResort {
			jobs = append(jobs, job{tree, func(dryRun bool) (*Result, error) { return undoRewind(ctx, tree, dryRun) }})
		}
	}
	result, _, err := runAll(home, jobs, dryRun)
	return result, err
}
