package private

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/files"
)

// apply makes an edit in the shared tree, as the caller's: for certain in a file of the commit, and else only likely.
func (t *Tree) apply(ctx context.Context, hook string, edit hookEdit) error {
	event := journal.Event{Kind: journal.Run, Path: edit.path, Note: "the " + hook + " hook", Likely: !edit.inCommit}
	now, err := t.onDisk(edit.path)
	if err != nil {
		return err
	}
	if edit.after.Exists() && edit.after.Mode != git.ModeSymlink && now.Mode != git.ModeSymlink {
		// The content is merged again under the file's lock, in case a line has been added since.
		if err := files.ApplyHook(ctx, t.w, event, func(old snapshot.File) ([]byte, error) {
			merged, err := t.merged(ctx, edit, old)
			return merged.Content, err
		}); err != nil {
			return err
		}
		if now, err = t.onDisk(edit.path); err != nil || edit.after.Mode == edit.base.Mode || edit.after.Mode == now.Mode {
			return err
		}
		event.Before, event.After = now.Version, snapshot.Version{ID: now.ID, Mode: edit.after.Mode}
		return t.change(ctx, event, func(name string) error { return setExecutable(name, edit.after.Mode == git.ModeExecutable) })
	}
	if _, err := t.merged(ctx, edit, now); err != nil || now.Version == edit.after.Version {
		return err
	}
	if _, err := recorder.Preserve(t.w, edit.path, now, "before "+event.Note); err != nil {
		return err
	}
	t.w.Snapshot(edit.path, edit.after)
	event.Before, event.After = now.Version, edit.after.Version
	return t.change(ctx, event, func(name string) error { return replaceWith(name, edit.after) })
}

func (t *Tree) change(ctx context.Context, event journal.Event, change func(name string) error) error {
	publish, err := recorder.Change(ctx, t.w, event, func() error { return change(t.w.Repo.Abs(event.Path)) })
	if err == nil {
		publish()
	}
	return err
}

func setExecutable(name string, executable bool) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm() &^ 0o111
	if executable {
		mode |= mode & 0o444 >> 2
	}
	return os.Chmod(name, mode)
}

// replaceWith deletes a file, or changes it to or from a symlink.
func replaceWith(name string, file snapshot.File) error {
	if err := disk.Remove(name); err != nil || !file.Exists() {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if file.Mode == git.ModeSymlink {
		return os.Symlink(string(file.Content), name)
	}
	return cmp.Or(os.WriteFile(name, file.Content, 0o666), setExecutable(name, file.Mode == git.ModeExecutable))
}
