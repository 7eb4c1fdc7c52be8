package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/document"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/proc"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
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
	kind    journal.Kind
	note    string
	edit    func(old snapshot.File) ([]byte, error)
	rewrite bool // it may alter a ledger
	takes   bool // what it replaces may be somebody's only copy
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
	for attempt := 1; ; attempt++ {
		result, err := t.replaceOnce(ctx, change)
		switch {
		case errors.Is(err, errLeaveMissing):
			return Result{Path: t.ShownPath()}, nil
		case !errors.Is(err, lockfile.ErrChanged):
			return result, err
		case attempt == 3 || change.kind == journal.Update: // a command with effects of its own must not run twice
			return result, failure.New(failure.Conflict, "%s was changed meanwhile by a program that does not take the lock; its version was kept", text.Name(t.Name)).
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
	result := Result{Path: t.ShownPath(), SHA256: SHA256(content), Changed: !old.Exists() || !bytes.Equal(content, old.Content)}
	if !result.Changed {
		return result, nil
	}
	if line := lines.FirstLost(old.Content, content); !change.rewrite && t.Config.Files.Ledgers.Match(t.Path) && line > 0 {
		return Result{}, failure.New(failure.Refused, "%s is a ledger, and this would remove or alter its line %d; nothing was written", text.Name(t.Name), line).
			Fix("add an entry instead: cotenant append %s TEXT", t.argument()).
			Fix("for a typo or a rotation: cotenant write %s --rewrite-ledger REASON", t.argument())
	}
	if old.Exists() {
		if err := t.backUp(ctx, old, info.Mode(), change.takes); err != nil {
			return Result{}, err
		}
	}
	// Storing the new content overlaps with waiting for the disk.
	next := snapshot.NewFile(content, mode)
	journalled := !t.Outside || change.kind == journal.Write
	stored := make(chan error, 1)
	go func() {
		if journalled {
			stored <- t.Store.Put(next)
		}
		close(stored)
	}()
	err = file.Replace(content)
	t.Unrecorded(<-stored)
	if errors.Is(err, lockfile.ErrNotDurable) {
		t.Warn("%v", err)
	} else if err != nil {
		return Result{}, err
	}
	if journalled { // under the lock, so that the journal has the changes in their order
		t.Record(ctx, journal.Event{Kind: change.kind, Path: t.Path, Note: change.note, Before: old.Version, After: next.Version})
	}
	return result, nil
}

func (t *Target) backUp(ctx context.Context, old snapshot.File, mode fs.FileMode, takes bool) error {
	if _, err := t.Ring().Save(ctx, old.Content, mode); err != nil {
		t.Warn("no backup was made: %v", err)
	}
	if takes {
		_, err := t.Preserve(t.Path, old, "before it was overwritten")
		t.Unrecorded(err)
	} else if !t.Outside {
		t.Unrecorded(t.Store.Put(old))
	}
	return ctx.Err()
}

// Restore puts content in place of a file outside a repository.
func (t *Target) Restore(ctx context.Context, content []byte) error {
	_, err := t.replace(ctx, replacement{kind: journal.Restore, takes: true, edit: func(snapshot.File) ([]byte, error) { return content, nil }})
	return err
}

// Edit changes one key of a JSON or TOML file.
func (t *Target) Edit(ctx context.Context, edit document.Edit) (Result, error) {
	return t.replace(ctx, replacement{kind: journal.Set, note: strings.Join(edit.Key, "."), edit: func(old snapshot.File) ([]byte, error) {
		format, source := document.Guess(t.File, old.Content), old.Content
		switch {
		case format == document.Plain:
			return nil, failure.New(failure.General, "%s is neither JSON nor TOML, going by its name and content", text.Name(t.Name)).
				Fix("for other formats use: cotenant update %s -- COMMAND", t.argument())
		case !old.Exists() && edit.Operation == document.Unset:
			return nil, errLeaveMissing
		case !old.Exists():
			source = format.Empty()
		}
		content, err := format.Apply(source, edit)
		var syntax *document.SyntaxError
		if errors.As(err, &syntax) {
			return nil, t.corrupt(format, err)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w; nothing was changed", text.Name(t.Name), err)
		}
		return content, nil
	}})
}

// Update pipes the file through a command while holding its lock.
func (t *Target) Update(ctx context.Context, command []string) (Result, error) {
	return t.replace(ctx, replacement{kind: journal.Update, note: filepath.Base(command[0]), edit: func(old snapshot.File) ([]byte, error) {
		format := document.FormatOf(t.File)
		if err := format.Check(old.Content); err != nil && old.Exists() {
			return nil, t.corrupt(format, err)
		}
		var output boundedBuffer
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = t.Dir, bytes.NewReader(old.Content), &output, t.Messages
		err := proc.Wrap(cmd)
		switch {
		case output.overflowed:
			return nil, fmt.Errorf("%s printed more than the limit of %d MiB; nothing was changed", command[0], MaxSize>>20)
		case err != nil:
			return nil, fmt.Errorf("%w; %s was not changed", err, text.Name(t.Name))
		case len(bytes.TrimSpace(output.content)) == 0:
			return nil, failure.New(failure.Refused, "%s printed nothing; %s was not changed", command[0], text.Name(t.Name)).
				Fix("the command must read the old content from its input and print the new")
		}
		if err := format.Check(output.content); err != nil {
			return nil, failure.New(failure.Corrupt, "what %s printed is not valid %s: %w; %s was not changed", command[0], format, err, text.Name(t.Name))
		}
		return output.content, nil
	}})
}

type boundedBuffer struct {
	content    []byte
	overflowed bool
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.overflowed = b.overflowed || len(b.content)+len(data) > MaxSize; b.overflowed {
		return 0, io.ErrShortWrite
	}
	b.content = append(b.content, data...)
	return len(data), nil
}
