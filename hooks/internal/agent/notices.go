package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// These texts cost the agent context on every turn, so they are short, and state facts.

// noticesAtPrompt tells a writer, once each, what has changed under it since it last looked.
func noticesAtPrompt(ctx context.Context, w *workspace.Workspace, dirty recorder.Dirty) (string, error) {
	rows, err := describeNewLosses(ctx, w, dirty.Status)
	rows = append(rows, changedSinceRead(w, w.Journal.Readings(w.Writer)))
	lapsed := lapsedHooks(ctx, w)
	updateTold(w, func(told *told) {
		rows = append(rows, told.newBranch(w, dirty.Status.Branch), told.brokenSettings(w))
		if told.Lapsed != lapsed {
			rows, told.Lapsed = append(rows, lapsed), lapsed
		}
	})
	return joinLines([]string{takeNotices(w), signed(rows)}), err
}

// noticesAtCall is noticesAtPrompt after a tool call.
// To stay quick, it looks only at what the journal has seen since the last call.
func noticesAtCall(w *workspace.Workspace) string {
	var rows []string
	updateTold(w, func(told *told) {
		var readings []journal.Reading
		for _, event := range w.Journal.NewSince(told.Until, 64) {
			told.Until = event.Time
			listed := slices.ContainsFunc(readings, func(r journal.Reading) bool { return r.Path == event.Path })
			if event.Writer == w.Writer || event.Path == "" || listed {
				continue
			}
			// Once is enough until the writer reads it again, however busy its neighbour is.
			if reading, found := w.Journal.Reading(w.Writer, event.Path); found && reading.Told == "" {
				readings = append(readings, reading)
			}
		}
		branch, _ := w.Repo.BranchOnDisk()
		rows = []string{changedSinceRead(w, readings), told.newBranch(w, branch), told.brokenSettings(w)}
	})
	return joinLines([]string{takeNotices(w), signed(rows)})
}

// told is what a writer need not hear again.
type told struct {
	Until    time.Time `json:"until,omitzero"` // of the timeline
	Branch   string    `json:"branch,omitempty"`
	Failure  string    `json:"failure,omitempty"`
	Try      bool      `json:"try,omitempty"` // that a failure may be a neighbour's
	Lapsed   string    `json:"lapsed,omitempty"`
	Settings string    `json:"settings,omitempty"`
}

func updateTold(w *workspace.Workspace, edit func(*told)) {
	file := w.Journal.WriterFile(w.Writer, "told")
	before, _, _ := record.Load[told](file) // without it something is said twice
	after := before
	if edit(&after); after != before {
		w.Console.WarnIfUnjournalled(record.Save(file, after))
	}
}

func (t *told) newBranch(w *workspace.Workspace, branch string) string {
	previous := w.Journal.Writer(w.Writer).Branch
	if previous == branch {
		t.Branch = ""
	}
	if branch == "" || previous == "" || previous == branch || t.Branch == branch {
		return ""
	}
	t.Branch = branch
	return fmt.Sprintf("The branch was switched from %s to %s.", previous, branch)
}

func (t *told) brokenSettings(w *workspace.Workspace) string {
	if warning := w.Config.Warning(); warning != t.Settings {
		t.Settings = warning
		return warning
	}
	return ""
}

// lapsedHooks puts back the git hooks that a known manager has displaced, and describes any that are still missing.
func lapsedHooks(ctx context.Context, w *workspace.Workspace) string {
	if setup.DescribeLapsed(ctx, w) == "" {
		return ""
	}
	if settings, err := setup.Settings(ctx, w.Repo); err == nil {
		_ = setup.Heal(ctx, w, w.Repo.HooksDir(settings)) // what it could not do is described next
	}
	return setup.DescribeLapsed(ctx, w)
}

func joinLines(rows []string) string {
	return strings.Join(lists.Filter(rows, func(row string) bool { return row != "" }), "\n")
}

func signed(rows []string) string {
	if joined := joinLines(rows); joined != "" {
		return "cotenant: " + joined
	}
	return ""
}

func changedSinceRead(w *workspace.Workspace, readings []journal.Reading) string {
	var changed []string
	for _, reading := range readings {
		written := disk.LastChange(w.Repo.Abs(reading.Path))
		writtenBeforeRead := !written.IsZero() && written.Before(reading.Time.Add(-2*time.Second))
		longUnchanged := writtenBeforeRead && w.Now.Sub(reading.Time) > time.Minute
		if longUnchanged || reading.Subagent != "" {
			continue
		}
		now, err := snapshot.Read(w.Repo.Named(reading.Path))
		id := cmp.Or(now.ID, "deleted")
		if err != nil || now.ID == reading.Version.ID || id == reading.Told {
			continue
		}
		if since := attribution.Since(w, reading.Path, reading.Version, now); !since.OnlyBy(w.Writer) {
			changed = append(changed, fmt.Sprintf("%s (by %s)", w.Paths.Typed(reading.Path), since.Describe(w.Writer)))
		}
		reading.Told = id
		w.Console.WarnIfUnjournalled(w.Journal.SetReading(w.Writer, reading))
	}
	if len(changed) == 0 {
		return ""
	}
	return "Changed since you read them: " + text.Some(changed, 10) + "."
}
