package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/document"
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
	if options.IfMatch != "" && !isSHA256(options.IfMatch) {
		return Result{}, failure.New(failure.Usage,
			"--if-match takes the 64 hex digits of a SHA-256, as cotenant read --json gives them")
	}
	change := replacement{
		kind: journal.Write, note: options.RewriteLedger, rewrite: options.RewriteLedger != "",
		takes: options.Take || options.RewriteLedger != "",
	}
	var written []byte
	change.edit = func(old snapshot.File) (content []byte, err error) {
		written, err = t.contentToWrite(ctx, old, wanted, options)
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

func isSHA256(typed string) bool {
	sum, err := hex.DecodeString(typed)
	return err == nil && len(sum) == sha256.Size
}

// contentToWrite returns what the file gets: wanted, or its merge with the changes that the caller has not seen.
func (t *Target) contentToWrite(
	ctx context.Context, now snapshot.File, wanted []byte, options WriteOptions,
) ([]byte, error) {
	reading, hasRead := t.Workspace.Journal.Reading(t.Workspace.Writer, t.Path)
	hasRead = hasRead && t.Workspace.Named()
	fresh := !now.Exists()
	if options.IfMatch != "" {
		fresh = now.Exists() && strings.EqualFold(options.IfMatch, SHA256(now.Content))
	} else if hasRead {
		fresh = reading.Version.ID == now.ID
	}
	unchanged := now.Exists() && bytes.Equal(now.Content, wanted)
	if fresh || unchanged || options.Take {
		return wanted, nil
	}
	write := staleWrite{now: now, wanted: wanted, unread: !hasRead && options.IfMatch == "", merging: options.Merge}
	if write.unread { // a ledger's refusal comes first, as reading the file would not help
		if err := t.checkLedger(now.Content, wanted, options.RewriteLedger != ""); err != nil {
			return nil, err
		}
	}
	write.base, write.baseKnown = t.base(reading, hasRead, options.IfMatch)
	if write.baseKnown && options.Merge && now.Exists() {
		change := landing.Change{Path: t.Path, Base: write.base, Wanted: snapshot.NewFile(wanted, now.Mode)}
		if merged, err := change.Onto(ctx, t.Workspace, now); landing.Collided(err) == nil {
			return merged.Content, err
		}
	}
	return nil, t.refuseStale(write)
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
		file, err := t.Workspace.Store.Get(version)
		if err == nil && file.Exists() && strings.EqualFold(SHA256(file.Content), sha) {
			return file, true
		}
	}
	return snapshot.File{}, false
}
