package attribution

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// The person may save a file while a writer's command runs, and nothing tells that from the command's own output.
// So a writer commits or destroys such a change only by naming its file.

// InDoubtFor reports whether the file has a change that is either a writer's or the person's save.
func (f *File) InDoubtFor(name string) bool {
	return slices.ContainsFunc(f.Steps, func(step *weave.Step) bool {
		return step.InDoubt() && slices.Contains(step.Writers(), name)
	})
}

// MayBePersons reports whether a step may be the person's, and cannot be the caller's.
func MayBePersons(w *workspace.Workspace, step *weave.Step) bool {
	isOpenToAll := step.Unknown() || step.InDoubt() || step.Writer == writer.Person
	return isOpenToAll && !slices.ContainsFunc(step.Writers(), w.ActsFor)
}

// IsWatched reports whether the caller is an agent whose hooks record all of its edits.
func IsWatched(w *workspace.Workspace) bool {
	return w.Named() && w.Journal.Writer(w.Writer).Hooked != ""
}

// Names is the paths that a command was given. The root of the tree names nothing.
type Names struct {
	paths   git.PathSet
	newDirs func() git.PathSet
}

// NewNames takes paths that are relative to the root.
func NewNames(ctx context.Context, w *workspace.Workspace, paths []string) Names {
	paths = lists.Filter(paths, func(path string) bool { return path != "." })
	return Names{git.NewPathSet(paths), sync.OnceValue(func() git.PathSet { return newDirectories(ctx, w, paths) })}
}

// newDirectories returns the directories among paths that HEAD lacks, or none if that cannot be told.
func newDirectories(ctx context.Context, w *workspace.Workspace, paths []string) git.PathSet {
	dirs := lists.Filter(paths, func(path string) bool { return disk.IsDir(w.Repo.Abs(path)) })
	head, err := w.Repo.Head(ctx)
	var committed []string
	if err == nil && head != "" && len(dirs) > 0 {
		args := append([]string{"ls-tree", "-d", "-t", "-z", "--name-only", head, "--"}, dirs...)
		committed, err = w.Repo.Git(args...).Fields(ctx)
	}
	if err != nil {
		return nil
	}
	return git.NewPathSet(slices.DeleteFunc(dirs, func(dir string) bool { return slices.Contains(committed, dir) }))
}

// Cover reports whether a file or a directory above it is named.
func (n Names) Cover(path string) bool { return n.paths.Covers(path) }

// Single reports whether a file is named by itself. A new directory counts as one thing, as it does in git status.
func (n Names) Single(path string) bool {
	return n.paths[path] || n.Cover(path) && n.newDirs().Covers(path)
}

// Keeps reports whether a command that keeps work, such as a commit, takes the caller's likely changes to a file.
// likely is its --likely flag.
func (n Names) Keeps(path string, mayBeSave, likely bool) bool {
	if mayBeSave {
		return likely && n.Cover(path) || n.Single(path)
	}
	return likely || n.Cover(path)
}

// Undoes is Keeps for a command that takes work off the disk. A name alone may be meant for the caller's other changes.
func (n Names) Undoes(path string, mayBeSave, likely bool) bool {
	if mayBeSave {
		return likely && n.Cover(path)
	}
	return likely || n.Cover(path)
}

// OfferByName completes a command with some files, one by one. Where they are too many, directories stand for them.
func OfferByName(w *workspace.Workspace, command string, paths []string) string {
	const mostNames, mostAtOnce = 40, 20
	depth := 0
	for _, file := range paths {
		depth = max(depth, strings.Count(file, "/"))
	}
	for paths = slices.Clone(paths); len(paths) > mostNames && depth > 0; depth-- {
		for i, file := range paths {
			if strings.Count(file, "/") == depth {
				paths[i] = path.Dir(file)
			}
		}
		paths = lists.Distinct(paths)
	}
	first := min(len(paths), mostAtOnce)
	words := []string{w.Paths.Offer(command, paths[:first]...)}
	spelling := w.Paths
	if spelling.Elsewhere { // the offer runs at the root
		spelling.Dir, spelling.Elsewhere = spelling.Repo.Root, false
	}
	for more := range slices.Chunk(paths[first:], mostAtOnce) {
		words = append(words, spelling.Arguments(more...))
	}
	return strings.Join(words, " ")
}
