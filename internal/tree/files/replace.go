package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/lockfile"
)

// A Result describes a file after a change.
type Result struct {
	Path    string `json:"path"`
	SHA256  string `json:"sha256"`
	Changed bool   `json:"changed"`
}

// A replacement is one locked read, edit and replace.
type replacement struct {
	kind     journal.Kind
	note     string
	edit     func(old snapshot.File) ([]byte, error)
	rewrite  bool // the edit may alter a ledger's old entries
	takes    bool // the old content may be somebody's only copy
	onlyAdds bool // the new content holds all of the old
}

// errLeaveMissing ends an edit that has nothing to do to a missing file.
var errLeaveMissing = errors.New("leave the file missing")

// ShownPath is the file's path in JSON: relative to the root in a repository.
func (t *Target) ShownPath() string {
	if t.Outside {
		return t.File
	}
	return t.Path
}

func (t *Target) replace(ctx context.Context, change replacement) (Result, error) {
	leave, err := t.queue(ctx)
	if err != nil {
		return Result{}, err
	}
	defer leave()
	for attempt := 1; ; attempt++ {
		result, err := t.replaceOnce(ctx, change)
		switch {
		case errors.Is(err, errLeaveMissing):
			return Result{Path: t.ShownPath()}, nil
		case !errors.Is(err, lockfile.ErrChanged):
			return result, err
		case attempt == 3 || change.kind == journal.Update: // a command with effects of its own must not run twice
			return result, failure.New(failure.Conflict,
				"%s was changed meanwhile by a program that does not take the lock; its version was kept",
				text.Name(t.Name)).
				Fix("run the command again once it is quiet: cotenant wait %s", t.argument())
		}
	}
}

func (t *Target) replaceOnce(ctx context.Context, change replacement) (Result, error) {
	file, err := t.lock(ctx)
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	info, err := t.checkSize()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Result{}, err
	}
	var old snapshot.File
	mode := git.ModeFile
	if content, err := file.Read(); err == nil && info != nil {
		mode = snapshot.ModeOf(info)
		old = snapshot.NewFile(content, mode)
	} else if err == nil {
		return Result{}, lockfile.ErrChanged
	} else if !errors.Is(err, fs.ErrNotExist) {
		return Result{}, err
	}
	content, err := change.edit(old)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Path: t.ShownPath(), SHA256: SHA256(content), Changed: !old.Exists() || !bytes.Equal(content, old.Content),
	}
	if !result.Changed {
		return result, nil
	}
	if err := t.checkLedger(old.Content, content, change.rewrite); err != nil {
		return Result{}, err
	}
	var needsEvent bool
	if old.Exists() {
		if needsEvent, err = t.backUp(ctx, old, info.Mode(), change); err != nil {
			return Result{}, err
		}
	}
	// Storing the new content overlaps with waiting for the disk.
	next := snapshot.NewFile(content, mode)
	var storing sync.WaitGroup
	storing.Go(func() { t.Workspace.Snapshot(t.Path, next) })
	event := journal.Event{Kind: change.kind, Path: t.Path, Note: change.note, Before: old.Version, After: next.Version}
	publish, err := recorder.Change(ctx, t.Workspace, event, func() error {
		err := file.Replace(content)
		storing.Wait()
		return t.warnIfNotDurable(err)
	})
	if err != nil {
		return Result{}, fmt.Errorf("%w; nothing was changed", err)
	}
	if needsEvent {
		t.listIfUnjournalled(old)
	}
	file.Close()
	publish()
	return result, nil
}

func (t *Target) isLedger() bool { return t.Workspace.Config.Files.Ledgers.Match(t.Path) }

func (t *Target) checkLedger(old, next []byte, mayRewrite bool) error {
	if mayRewrite {
		return nil
	}
	rewriting := rules.Rewriting{Path: t.Path, By: "this change", Old: old, New: next}
	if refusal := rules.Rewrite(t.Workspace, rewriting); refusal != nil {
		return refusal.WithOutcome("nothing was written")
	}
	return nil
}

// Restore puts content in place of a file outside a repository.
func (t *Target) Restore(ctx context.Context, content []byte) error {
	if err := attribution.RefuseOpen(t.Workspace, t.Path); err != nil {
		return err
	}
	if access, known := t.Workspace.LastAccess(t.Path, false); known && !disk.Exists(t.File) {
		if err := t.createEmpty(access); err != nil {
			return err
		}
	}
	_, err := t.replace(ctx, replacement{
		kind: journal.Restore, takes: true, edit: func(snapshot.File) ([]byte, error) { return content, nil },
	})
	return err
}

// createEmpty makes the file with a given access, which a replace then keeps.
func (t *Target) createEmpty(access disk.Access) error {
	if err := t.Workspace.MakeParents(t.Path); err != nil {
		return err
	}
	if err := disk.EnsureState(t.File); err != nil {
		return err
	}
	return access.GiveWholeTo(t.File)
}

// warnIfNotDurable turns a failure to sync into a warning, as the change itself was made.
func (t *Target) warnIfNotDurable(err error) error {
	if errors.Is(err, lockfile.ErrNotDurable) {
		t.Workspace.Console.Warn("%v", err)
		return nil
	}
	return err
}
