package files

import (
	"context"
	"io/fs"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

const overwritten = "before it was overwritten"

// backUp keeps the content that is about to be replaced, or refuses the change.
// needsEvent is set if only the change's event will lead to the copy.
func (t *Target) backUp(
	ctx context.Context, old snapshot.File, mode fs.FileMode, change replacement,
) (needsEvent bool, err error) {
	w := t.Workspace
	if _, err := t.Ring().Save(ctx, old.Content, mode); err != nil {
		w.Console.Warn("no generation was kept: %v", err)
	}
	if change.takes {
		_, err = recorder.Preserve(w, t.Path, old, overwritten)
	} else {
		err = t.store(old)
	}
	if err == nil {
		return !change.takes, ctx.Err()
	}
	// A git directory may be read-only on purpose, as in a sandbox. Any other failure is for somebody to mend.
	keptElsewhere := func() bool { return t.isKeptByHook(old, change) || t.keepInCache(old) }
	if change.onlyAdds || disk.Unwritable(err) && keptElsewhere() {
		w.Console.WarnIfUnjournalled(err)
		return false, ctx.Err()
	}
	return false, failure.New(failure.General, "no copy of %s could be kept: %w; nothing was changed",
		text.Name(t.Name), err).
		Fix("free some space, or see that %s can be written, and run this again", text.Quote(w.StateDir))
}

func (t *Target) store(file snapshot.File) error {
	snapshots := t.Workspace.Snapshots()
	defer snapshots.Finish()
	file.Private = snapshots.IsPrivate(t.Path)
	return t.Workspace.Store.Put(file)
}

// isKeptByHook reports whether an agent's hook has copied the file from outside the sandbox that this command is in.
// That was before the call, so a whole file may be replaced only if it is still what was copied.
func (t *Target) isKeptByHook(old snapshot.File, change replacement) bool {
	w := t.Workspace
	isHooked := agents.SandboxAround() != "" && w.Journal.Writer(w.Writer).Hooked != ""
	editsInPart := change.kind == journal.Set || change.kind == journal.Update
	return isHooked && (editsInPart || w.Store.Has(old.Version))
}

// keepInCache copies a file of a repository to the user's cache, where backup list and restore look too.
func (t *Target) keepInCache(old snapshot.File) bool {
	if t.Outside {
		return false
	}
	beyond := t.Workspace.Beyond()
	path, _ := beyond.Paths.InTree(t.File)
	_, err := recorder.Preserve(beyond, path, old, overwritten)
	return err == nil
}

// listIfUnjournalled makes a stored content known as the file's, if the event that replaced it could not be written.
func (t *Target) listIfUnjournalled(old snapshot.File) {
	w := t.Workspace
	replacedIt := func(event journal.Event) bool { return event.Before == old.Version }
	if slices.ContainsFunc(w.Journal.Latest(t.Path), replacedIt) {
		return
	}
	if _, err := recorder.Preserve(w, t.Path, old, overwritten); err != nil && !t.keepInCache(old) {
		w.Console.Warn("the old content of %s is kept only as %s", text.Name(t.Name), w.Store.Path(old.ID))
	}
}
