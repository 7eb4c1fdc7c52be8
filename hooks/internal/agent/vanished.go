package agent

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// outstanding is the paths where a writer had uncommitted work at its last prompt.
type outstanding struct {
	Paths []string `json:"paths"`
}

// vanished returns the writer's last change to each file that has lost it without a commit.
func vanished(ctx context.Context, w *workspace.Workspace, dirty recorder.Dirty) ([]journal.Event, error) {
	if w.Repo.Outside { // nothing there tells a lost change from a later edit
		return nil, nil
	}
	file := w.Journal.WriterFile(w.Writer, "outstanding")
	before, _, _ := record.Load[outstanding](file)
	paths := before.Paths
	for _, turn := range w.Journal.Turns(w.Writer, w.Journal.Turn(w.Writer)-1) {
		paths = append(paths, turn.Paths...)
	}
	slices.Sort(paths)
	var still outstanding
	var gone []journal.Event
	for _, path := range slices.Compact(paths) {
		entry, _ := dirty.Status.Find(path)
		inspected, err := attribution.InspectAny(ctx, w, entry)
		if err != nil {
			return nil, err
		}
		if slices.Contains(inspected.Credit().Writers, w.Writer) {
			still.Paths = append(still.Paths, path)
		} else if last, lost := lostChange(ctx, w, path, dirty.Status.Head); lost && len(gone) < 100 {
			gone = append(gone, last)
		}
	}
	return gone, record.Save(file, still)
}

func lostChange(ctx context.Context, w *workspace.Workspace, path, head string) (journal.Event, bool) {
	var last journal.Event
	for _, event := range w.Journal.Latest(path) {
		switch {
		case w.Owns(event.Writer):
			last = event
		case event.Kind == journal.Adopt && slices.Contains(event.Among, w.Writer):
			last = journal.Event{}
		}
	}
	byHand := last.Kind.DirectEdit() || last.Kind == journal.Set
	now, err := snapshot.Read(w.Repo.Abs(path))
	if !byHand || last.Unsure || err != nil || now.ID == last.After.ID || !w.Store.Has(last.After) {
		return last, false
	}
	if w.Repo.Ignores(ctx, path) {
		return last, false
	}
	// It may have been committed and changed again since.
	commits, _ := w.Repo.RecentChanges(ctx, cmp.Or(head, "HEAD"), path, 5)
	before, _ := w.Store.Get(last.Before)
	after, _ := w.Store.Get(last.After)
	holders := [][]byte{now.Content}
	for _, commit := range commits {
		if committed, err := w.CheckedOut(ctx, path, commit.New); err == nil {
			holders = append(holders, committed.Content)
		}
	}
	old, written := lines.Split(before.Content), lines.Split(after.Content)
	hunks := lines.Diff(old, written)
	return last, !slices.ContainsFunc(holders, func(content []byte) bool {
		return !bytes.Equal(content, before.Content) && !slices.ContainsFunc(hunks, func(h lines.Hunk) bool {
			return !strings.Contains(unformatted(string(content)), unformatted(strings.Join(written[h.NewStart:h.NewEnd], "")))
		})
	})
}

// unformatted leaves out what a formatter may change.
func unformatted(code string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`,;'"()`, r) {
			return -1
		}
		return r
	}, code)
}
