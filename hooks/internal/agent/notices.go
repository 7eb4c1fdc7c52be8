package agent

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
)

// These texts cost the agent context on every turn, so they are short, and state facts.

func briefing(ctx context.Context, w *workspace.Workspace) (string, error) {
	_, files, err := attribution.InspectPaths(ctx, w, nil)
	if err != nil {
		return "", err
	}
	byWriter := map[string][]string{}
	for _, file := range files {
		credit := file.Credit()
		if len(credit.Writers) == 0 {
			credit.Writers = []string{""}
		}
		for _, name := range credit.Writers {
			byWriter[name] = append(byWriter[name], w.Paths.Typed(file.Path))
		}
	}
	rows := []string{fmt.Sprintf("This checkout is shared, and cotenant tracks whose each change is. You are %s.", w.Writer)}
	if others := w.ActiveOthers(); len(others) > 0 {
		rows = append(rows, "Also active: "+text.Some(others, 10)+".")
	}
	names := slices.Sorted(maps.Keys(byWriter))
	for _, name := range names[:min(len(names), 10)] {
		label := writer.Label(name)
		if name == w.Writer {
			label = "you"
		}
		rows = append(rows, text.Clip(fmt.Sprintf("Uncommitted, by %s: %s", label, text.Some(byWriter[name], 4)), 200))
	}
	branch := "`cotenant branch NAME` gives you a branch of your own; do not switch the tree."
	if taken, has := w.Journal.BranchOf(w.Writer); has {
		branch = "Your branch is " + taken.Name + ": `cotenant commit` and `push` go there, and git's do not."
	}
	return strings.Join(append(rows, branch, "`cotenant try -- COMMAND` tests your work without the others'.",
		"`cotenant commit -m MSG FILE...` (or `--mine`) commits only your work. `cotenant pull` and `cotenant push` work in a dirty tree. "+
			"`cotenant who FILE` tells whose a change is, and `cotenant discard FILE` takes back yours."), "\n"), nil
}

// notices tells a writer, once each, what has changed under it since it last looked.
func notices(ctx context.Context, w *workspace.Workspace, dirty recorder.Dirty) (string, error) {
	var rows []string
	gone, err := vanished(ctx, w, dirty)
	for _, event := range gone[:min(len(gone), 8)] {
		rows = append(rows, fmt.Sprintf("Your uncommitted change to %s is gone from the disk; this restores it: cotenant backup restore --merge %s %s",
			w.Paths.Shown(event.Path), w.Paths.Arguments(event.Path), text.Short(event.After.ID)))
	}
	if len(gone) > 8 {
		rows = append(rows, fmt.Sprintf("So are %d more; see: cotenant backup list", len(gone)-8))
	}
	if changed := changedSinceRead(w); len(changed) > 0 {
		rows = append(rows, "Changed since you read them: "+text.Some(changed, 10)+".")
	}
	if branch := dirty.Status.Branch; branch != "" {
		if previous := w.Journal.Writer(w.Writer).Branch; previous != "" && previous != branch {
			rows = append(rows, fmt.Sprintf("The branch was switched from %s to %s.", previous, branch))
		}
	}
	if len(rows) == 0 {
		return "", err
	}
	return "cotenant: " + strings.Join(rows, "\n"), err
}

func changedSinceRead(w *workspace.Workspace) []string {
	var changed []string
	for _, reading := range w.Journal.Readings(w.Writer) {
		written := w.Stamp(reading.Path).Changed
		longUnchanged := !written.IsZero() && written.Before(reading.Time.Add(-2*time.Second)) && w.Now.Sub(reading.Time) > time.Minute
		if longUnchanged || reading.Subagent != "" {
			continue
		}
		now, err := snapshot.Read(w.Repo.Abs(reading.Path))
		id := cmp.Or(now.ID, "deleted")
		if err != nil || now.ID == reading.Version.ID || id == reading.Told {
			continue
		}
		if by := attribution.ChangedBy(w, reading.Path, reading.Version, now.Version); by != writer.Label(w.Writer) {
			changed = append(changed, fmt.Sprintf("%s (by %s)", w.Paths.Typed(reading.Path), by))
		}
		reading.Told = id
		w.Console.WarnIfUnjournalled(w.Journal.SetReading(w.Writer, reading))
	}
	return changed
}

// outstanding is the paths where a writer had uncommitted work at its last prompt.
type outstanding struct {
	Paths []string `json:"paths"`
}

// vanished returns the writer's last change to each file that has lost it without a commit.
func vanished(ctx context.Context, w *workspace.Workspace, dirty recorder.Dirty) ([]journal.Event, error) {
	file := w.Journal.WriterFile(w.Writer, "outstanding")
	before, _, _ := record.Load[outstanding](file)
	paths := before.Paths
	for _, turn := range w.Journal.Turns(w.Writer, w.Journal.Writer(w.Writer).Turn-1) {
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
		if event.Writer == w.Writer {
			last = event
		}
	}
	byHand := last.Kind.DirectEdit() || last.Kind == journal.Set
	now, err := snapshot.Read(w.Repo.Abs(path))
	if !byHand || err != nil || now.ID == last.After.ID || !w.Store.Has(last.After) {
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
			return !bytes.Contains(content, []byte(strings.Join(written[h.NewStart:h.NewEnd], "")))
		})
	})
}

// A heldNotice waits for an event at which the agent takes context.
type heldNotice struct {
	Text string `json:"text"`
}

func heldNoticeFile(w *workspace.Workspace) string { return w.Journal.WriterFile(w.Writer, "notice") }

func holdNotice(w *workspace.Workspace, notice string) {
	w.Console.WarnIfUnjournalled(record.Save(heldNoticeFile(w), heldNotice{notice}))
}

// takeHeldNotice returns the notice that is waiting in a tree, which may be nil, and forgets it.
func takeHeldNotice(w *workspace.Workspace) string {
	if w == nil {
		return ""
	}
	held, found, _ := record.Load[heldNotice](heldNoticeFile(w))
	if found {
		_ = os.Remove(heldNoticeFile(w))
	}
	return held.Text
}
