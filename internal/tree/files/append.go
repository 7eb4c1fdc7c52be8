package files

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/owners/ledger"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Append adds one whole entry to the file.
func (t *Target) Append(ctx context.Context, entry []byte, stamp bool) error {
	entry = bytes.TrimPrefix(entry, []byte(text.BOM))
	if len(bytes.TrimSpace(entry)) == 0 {
		return errEmptyEntry()
	}
	extension := strings.ToLower(filepath.Ext(t.File))
	jsonLines := extension == ".jsonl" || extension == ".ndjson"
	if format := document.FormatOf(t.File); format == document.JSON {
		return failure.New(failure.Refused, "appending a line would corrupt the JSON in %s", text.Name(t.Name)).
			Fix("add to an array in it: cotenant set %s KEY VALUE --append", t.argument())
	}
	if jsonLines {
		var compact bytes.Buffer
		if err := json.Compact(&compact, entry); err != nil {
			return failure.New(failure.General, "an entry for %s must be one JSON value: %w; nothing was appended",
				text.Name(t.Name), err)
		}
		if entry = bytes.TrimSpace(entry); bytes.ContainsAny(entry, "\r\n") {
			entry = compact.Bytes()
		}
	}
	file, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer file.Close()
	if isWide(t.File) {
		return failure.New(failure.General,
			"%s is UTF-16 or binary, and an entry would corrupt it; nothing was appended", text.Name(t.Name)).
			Fix("save it as UTF-8, or change it with: cotenant update %s -- COMMAND", t.argument())
	}
	if stamp { // under the lock, so that the times are in order
		entry = ledger.Stamp(entry, time.Now(), t.Workspace.Writer, jsonLines)
	}
	write := func() (journal.Event, error) {
		offset, written, err := file.Append(entry)
		if err = t.warnIfNotDurable(err); err != nil {
			return journal.Event{}, fmt.Errorf("%w; nothing was appended", err)
		}
		file.Close()
		return t.keepEntry(appendEvent(t.Path, offset, written), written), nil
	}
	keepWiped := func() error { return vanished.JudgeNow(ctx, t.Workspace, t.Path) }
	publish, err := recorder.Append(ctx, t.Workspace, t.Path, write, keepWiped)
	if err == nil {
		publish()
	}
	return err
}

// isWide reports whether a file begins as one does that has two or four bytes to a character.
func isWide(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [2]byte
	if _, err = io.ReadFull(file, start[:]); err != nil {
		return false
	}
	marked := start == [2]byte{0xff, 0xfe} || start == [2]byte{0xfe, 0xff}
	oneIsZero := (start[0] == 0) != (start[1] == 0)
	return marked || oneIsZero
}

func appendEvent(path string, offset int64, written []byte) journal.Event {
	size := int64(len(written))
	first, _, _ := strings.Cut(string(written[:min(size, 200)]), "\n")
	return journal.Event{
		Kind: journal.Append, Path: path, Note: text.Clip(strings.ToValidUTF8(strings.TrimSpace(first), ""), 80),
		Entry: journal.Entry{Offset: offset, Length: size, Summed: size, CRC: crc32.ChecksumIEEE(written)},
	}
}

// keepEntry stores an entry that its event's note cannot hold, as the file may be wiped before it is next copied.
func (t *Target) keepEntry(event journal.Event, written []byte) journal.Event {
	if !t.Outside && event.Note != strings.Trim(string(written), "\r\n") && len(written) <= snapshot.MaxSize {
		entry := snapshot.NewFile(written, git.ModeFile)
		t.Workspace.Snapshot(t.Path, entry)
		event.Entry.Copy = entry.Version
	}
	return event
}

func errEmptyEntry() error {
	return failure.New(failure.Usage, "the entry is empty; nothing was appended").
		Fix("give it as an argument, or on standard input")
}
