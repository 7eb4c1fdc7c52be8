package attribution

import (
	"cmp"
	"context"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Inspect attributes each entry's change on disk. A path that the journal never saw is not even read.
func Inspect(ctx context.Context, w *workspace.Workspace, entries []git.Entry) ([]*File, error) {
	in := newInspector(w)
	return inParallel(entries, func(entry git.Entry) (*File, error) { return in.onDisk(ctx, entry) })
}

// InspectRecent is Inspect for an overview. Where it can, it reads only the events since each file's content in HEAD.
func InspectRecent(ctx context.Context, w *workspace.Workspace, entries []git.Entry) ([]*File, error) {
	in := newInspector(w)
	in.recentHistoryOnly = true
	return inParallel(entries, func(entry git.Entry) (*File, error) { return in.onDisk(ctx, entry) })
}

// InspectPaths inspects the uncommitted changes under paths, or in the whole tree.
func InspectPaths(ctx context.Context, w *workspace.Workspace, paths []string) (*git.Status, []*File, error) {
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: paths})
	if err != nil {
		return nil, nil, err
	}
	files, err := Inspect(ctx, w, status.Entries)
	return status, files, err
}

// InspectAny is Inspect for one path, which may be clean or ignored and then has only its events,
// unless an erasure has left it so.
func InspectAny(ctx context.Context, w *workspace.Workspace, entry git.Entry) (*File, error) {
	clean := !entry.Untracked && entry.Staged == '.' && entry.Unstaged == '.'
	if !entry.Ignored && !clean {
		return newInspector(w).onDisk(ctx, entry)
	}
	file := &File{Entry: entry, Events: w.Journal.Latest(entry.Path), workspace: w}
	if _, mayBeErased := w.Journal.Erasures()[entry.Path]; !mayBeErased {
		return file, nil
	}
	head, err := w.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	erased, err := InspectErased(ctx, w, &git.Status{Head: head}, []string{entry.Path}, Present(w))
	return append(erased, file)[0], err
}

// InspectAgainst attributes how a file on disk differs from its blob in HEAD, whatever the index holds.
func InspectAgainst(ctx context.Context, w *workspace.Workspace, path string, head git.Blob) (*File, error) {
	return newInspector(w).onDisk(ctx, git.Change{Path: path, Old: head, New: head}.Entry())
}

// InspectBlobs attributes the new blob of each change, whatever the disk holds.
func InspectBlobs(ctx context.Context, w *workspace.Workspace, changes []git.Change) ([]*File, error) {
	in := newInspector(w)
	return inParallel(changes, func(change git.Change) (*File, error) { return in.blob(ctx, change) })
}

func inParallel[T any](items []T, inspect func(T) (*File, error)) ([]*File, error) {
	files := make([]*File, len(items))
	errs := make([]error, len(items))
	lists.InParallel(len(items), func(i int) { files[i], errs[i] = inspect(items[i]) })
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return files, nil
}

type inspector struct {
	w                 *workspace.Workspace
	open              []journal.Call
	commits           *laterCommits
	recentHistoryOnly bool
}

func newInspector(w *workspace.Workspace) inspector {
	return inspector{w: w, open: w.Journal.Calls(), commits: &laterCommits{}}
}

// observe starts a File, as unknown work, with its events. It reports false if nothing more can be told.
func (in inspector) observe(ctx context.Context, entry git.Entry) (file *File, onDisk snapshot.File, known bool) {
	file = &File{Entry: entry, workspace: in.w, Steps: []*weave.Step{{}}}
	if entry.Submodule && entry.Untracked {
		file.Steps = file.nestedSteps(in.open)
	}
	mayHaveEvents := len(in.open) > 0 || in.w.Journal.HasHistory(entry.Path)
	if entry.Submodule || !mayHaveEvents {
		return file, onDisk, false
	}
	recall := in.w.Journal.History
	if in.recentHistoryOnly && entry.Head.Exists() && entry.RenamedFrom == "" {
		recall = func(path string) []journal.Event { return in.w.Journal.SinceBlob(path, entry.Head.ID) }
	}
	now, err := in.w.Journal.Observe(entry.Path, in.w.Repo.Named(entry.Path), recall)
	file.Events, file.ReadAt = in.commits.endErasures(ctx, in.w, now.History), now.At
	if err != nil { // an unreadable file is somebody's unknown work
		return file, onDisk, false
	}
	file.Events = append(file.Events, unsettled(in.w, in.open, entry, now)...)
	return file, now.File, true
}

func (in inspector) onDisk(ctx context.Context, entry git.Entry) (*File, error) {
	file, content, known := in.observe(ctx, entry)
	if !known {
		return file, nil
	}
	if file.creditMove(content) {
		return file, nil
	}
	if err := file.attribute(ctx, content); err != nil {
		return nil, err
	}
	changedInIndex := entry.Staged != '.' || entry.Conflicted
	if len(file.Steps) == 0 && changedInIndex {
		file.Steps, file.rewriting = file.stagedSteps(), nil
	}
	return file, nil
}

func (in inspector) blob(ctx context.Context, change git.Change) (*File, error) {
	file, content, known := in.observe(ctx, change.Entry())
	if !known || len(file.Events) == 0 {
		return file, nil
	}
	// The journal knows a very large file only by its size and mtime, so the file stands in for its blob.
	if content.ID != change.New.ID && !content.Oversized() {
		staged, err := in.w.CheckedOut(ctx, change.Path, change.New)
		if err != nil {
			return nil, err
		}
		if staged.ID != content.ID { // else only git's filters told them apart
			content = staged
		}
	}
	if file.creditMove(content) {
		return file, nil
	}
	return file, file.attribute(ctx, content)
}
