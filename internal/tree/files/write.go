package files

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// WriteOptions says on what terms a file may be replaced.
type WriteOptions struct {
	IfMatch       string
	Merge, Take   bool
	RewriteLedger string
}

// Write replaces the file, unless it has changed since the caller read it.
func (t *Target) Write(ctx context.Context, wanted []byte, options WriteOptions) (Result, error) {
	if _, err := hex.DecodeString(options.IfMatch); err != nil || options.IfMatch != "" && len(options.IfMatch) != 2*sha256.Size {
		return Result{}, failure.New(failure.Usage, "--if-match takes the 64 hex digits of a SHA-256, as cotenant read --json gives them")
	}
	change := replacement{kind: journal.Write, note: options.RewriteLedger, rewrite: options.RewriteLedger != "", takes: options.Take || options.RewriteLedger != ""}
	var written []byte
	change.edit = func(old snapshot.File) (content []byte, err error) {
		written, err = t.reconcile(ctx, old, wanted, options)
		return written, err
	}
	result, err := t.replace(ctx, change)
	if err != nil {
		return result, err
	}
	// After a merge the caller knows its own text, not the file's.
	own := snapshot.NewFile(wanted, git.ModeFile)
	t.Workspace.Snapshot(t.Path, own)
	recorder.NoteReading(ctx, t.Workspace, t.Path, own)
	if format := document.FormatOf(t.File); format.Check(written) != nil {
		t.Workspace.Console.Warn("%s is now not valid %s: %v", text.Name(t.Name), format, format.Check(written))
	}
	return result, nil
}

func (t *Target) reconcile(ctx context.Context, now snapshot.File, wanted []byte, options WriteOptions) ([]byte, error) {
	reading, hasRead := t.Workspace.Journal.Reading(t.Workspace.Writer, t.Path)
	hasRead = hasRead && t.Workspace.Named()
	fresh := hasRead && reading.Version.ID == now.ID || !now.Exists() && !hasRead
	if options.IfMatch != "" {
		fresh = now.Exists() && strings.EqualFold(options.IfMatch, SHA256(now.Content))
	}
	if fresh || options.Take || now.Exists() && bytes.Equal(now.Content, wanted) {
		return wanted, nil
	}
	if !hasRead && options.IfMatch == "" { // reading it first would not help
		if err := t.checkLedger(now.Content, wanted, options.RewriteLedger != ""); err != nil {
			return nil, err
		}
	}
	base, known := t.base(reading, hasRead, options.IfMatch)
	if known && options.Merge && now.Exists() {
		change := landing.Change{Path: t.Path, Base: base, Wanted: snapshot.NewFile(wanted, now.Mode)}
		if merged, err := change.Onto(ctx, t.Workspace, now); landing.Collided(err) == nil {
			return merged.Content, err
		}
	}
	var problem *failure.Error
	name := text.Name(t.Name)
	switch {
	case !hasRead && options.IfMatch == "" && !t.Workspace.Named():
		problem = failure.New(failure.Conflict, "%s exists, and a caller with no name must say which version it read; nothing was written", name).
			Fix("pass --if-match with the sha256 from: cotenant read --json %s", t.argument())
	case !hasRead && options.IfMatch == "":
		problem = failure.New(failure.Conflict, "%s exists and you have not read it; nothing was written", name).
			Fix("read it, then write again: cotenant read %s", t.argument())
	case !now.Exists():
		problem = failure.New(failure.Conflict, "%s was deleted since you read it; nothing was written", name).
			Fix("to make it again all the same: cotenant write %s --take", t.argument())
	default:
		by := attribution.Since(t.Workspace, t.Path, base.Version, now).Describe(t.Workspace.Writer)
		problem = failure.New(failure.Conflict, "%s was changed by %s since you read it; nothing was written", name, by).
			Fix("read it again and redo your change: cotenant read %s", t.argument())
		if t.isLedger() {
			problem = problem.Fix("or add only your entry: cotenant append %s TEXT", t.argument())
		} else if options.Merge {
			problem.Reason += ", as the two changes do not merge"
			problem = problem.AskThePerson()
		} else if known {
			problem = problem.Fix("or repeat the write with --merge")
		}
	}
	if known {
		problem = problem.Show(lines.Unified("as you read it", "on disk now", base.Content, now.Content, failure.LongestDiff))
		problem = problem.Show(lines.Unified("as you read it", "what you wanted", base.Content, wanted, failure.LongestDiff))
	} else {
		problem = problem.Show(lines.Unified("on disk now", "what you wanted", now.Content, wanted, failure.LongestDiff))
	}
	switch kept, err := recorder.Preserve(t.Workspace, t.Path, snapshot.NewFile(wanted, cmp.Or(now.Mode, git.ModeFile)), journal.Rejected); {
	case err != nil:
		t.Workspace.Console.WarnIfUnjournalled(err)
	case t.isLedger():
		problem = problem.Fix("your text is kept as %s: cotenant backup list %s", text.Short(kept.ID), t.argument())
	default:
		problem = problem.Fix("your text is kept; to overwrite the file with it: cotenant backup restore %s %s", t.argument(), text.Short(kept.ID))
	}
	return nil, problem
}

// base finds the content that the caller's write was made from.
func (t *Target) base(reading journal.Reading, hasRead bool, sha string) (snapshot.File, bool) {
	if sha == "" {
		file, err := t.Workspace.Store.Get(reading.Version)
		return file, hasRead && err == nil
	}
	candidates := []snapshot.Version{reading.Version}
	for _, event := range slices.Backward(t.Workspace.Journal.Latest(t.Path)) {
		candidates = append(candidates, event.Before)
	}
	for _, version := range candidates {
		if file, err := t.Workspace.Store.Get(version); err == nil && file.Exists() && strings.EqualFold(SHA256(file.Content), sha) {
			return file, true
		}
	}
	return snapshot.File{}, false
}
