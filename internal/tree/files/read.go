package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A Reading is a file's content as a caller saw it.
type Reading struct {
	Path    string `json:"path"`
	SHA256  string `json:"sha256"`
	Content string `json:"content"`
	Base64  []byte `json:"content_base64,omitempty"` // set too when the content is not UTF-8
	Backup  string `json:"backup,omitempty"`         // the copy read in place of a corrupt file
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
		good, found := t.newestGood(format)
		if !found {
			return Reading{}, err
		}
		content, reading.Backup = good.content, good.file
		t.Workspace.Console.Warn("%v; showing the backup %s instead, made %s", err, good.name, text.Ago(good.time))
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

// An earlierCopy is a generation or a snapshot of the file.
type earlierCopy struct {
	name, file string
	time       time.Time
	position   journal.Position
	version    snapshot.Version // of a snapshot
	content    []byte           // once it has been read
}

// earlierCopies lists what the file has held, newest first.
func (t *Target) earlierCopies() (copies []earlierCopy) {
	w := t.Workspace
	add := func(version snapshot.Version, when time.Time, at journal.Position) {
		if version.Exists() && version.Mode != git.ModeSymlink {
			copies = append(copies, earlierCopy{
				name: text.Short(version.ID), file: w.Store.Path(version.ID), version: version,
				time: when, position: at,
			})
		}
	}
	for _, event := range w.Journal.History(t.Path) {
		if event.HasContent() && event.Kind != journal.Adopt {
			add(event.Before, event.Time, event.Position()-1)
			add(event.After, event.Time, event.Position())
		}
	}
	for _, saved := range w.Journal.Copies(t.Path) {
		if saved.Reason != journal.Rejected {
			add(saved.Version, saved.Time, saved.Position())
		}
	}
	for _, kept := range t.Ring().List() {
		copies = append(copies, earlierCopy{
			name: kept.Path, file: kept.Path, time: kept.Time, position: journal.PositionOr(0, kept.Time),
		})
	}
	slices.SortStableFunc(copies, func(a, b earlierCopy) int { return cmp.Compare(b.position, a.position) })
	return copies
}

// newestGood returns the newest copy that parses.
func (t *Target) newestGood(format document.Format) (earlierCopy, bool) {
	if format == document.Plain {
		return earlierCopy{}, false
	}
	for _, one := range t.earlierCopies() {
		stored, err := t.Workspace.Store.Get(one.version)
		if one.content = stored.Content; !one.version.Exists() {
			one.content, err = os.ReadFile(one.file)
		}
		if err == nil && format.Check(one.content) == nil {
			return one, true
		}
	}
	return earlierCopy{}, false
}
