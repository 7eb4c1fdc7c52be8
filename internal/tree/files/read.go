package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// A Reading is a file's content as a caller saw it.
type Reading struct {
	Path    string `json:"path"`
	SHA256  string `json:"sha256"`
	Content string `json:"content"`
	Base64  []byte `json:"content_base64,omitempty"` // set too when the content is not UTF-8
	Backup  string `json:"backup,omitempty"`         // the generation read in place of a corrupt file
}

// Read returns the file and remembers that the caller saw this version.
func (t *Target) Read(ctx context.Context) (Reading, error) {
	info, err := t.checkSize()
	if errors.Is(err, fs.ErrNotExist) {
		if _, hasRead := t.Workspace.Journal.Reading(t.Workspace.Writer, t.Path); hasRead {
			// The caller now knows that the file is gone.
			recorder.NoteReading(ctx, t.Workspace, t.Path, snapshot.File{})
		}
	}
	if err != nil {
		return Reading{}, err
	}
	content, err := os.ReadFile(t.File)
	live, format := content, document.FormatOf(t.File)
	reading := Reading{Path: t.ShownPath()}
	if err == nil {
		if err = format.Check(content); err != nil {
			err = t.corrupt(format, err)
		}
	}
	if err != nil {
		if content, reading.Backup = t.newestGood(format); reading.Backup == "" {
			return Reading{}, err
		}
		t.Workspace.Console.Warn("%v; showing the backup %s instead", err, reading.Backup)
	}
	// The hash is the live file's, so that writing the good copy back is not taken for a stale write.
	recorder.NoteReading(ctx, t.Workspace, t.Path, snapshot.NewFile(live, snapshot.ModeOf(info)))
	t.Workspace.Console.WarnIfUnjournalled(t.Workspace.Journal.Announce(journal.Event{
		Time: time.Now(), Kind: journal.Read, Path: t.Path, Writer: t.Workspace.Writer,
	}))
	reading.SHA256, reading.Content = SHA256(live), string(content)
	if !utf8.Valid(content) {
		reading.Base64 = content
	}
	return reading, nil
}

func (t *Target) newestGood(format document.Format) (content []byte, path string) {
	for _, generation := range t.Ring().List() {
		content, err := os.ReadFile(generation.Path)
		if err == nil && format != document.Plain && format.Check(content) == nil {
			return content, generation.Path
		}
	}
	return nil, ""
}
