package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failpoint"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Plan is everything that one landing does, in a form that recovery can repeat.
type Plan struct {
	What    string          `json:"what"` // "commit", "pull", "rewind"...
	Writer  string          `json:"writer"`
	Move    Move            `json:"move,omitzero"`
	Aside   Move            `json:"aside,omitzero"`    // of a branch that is not checked out
	Entries []git.Change    `json:"entries,omitempty"` // what happens in the shared index
	Changes []git.Change    `json:"changes,omitempty"` // what the move changes in HEAD
	Hidden  []string        `json:"hidden,omitempty"`  // entries outside a sparse checkout
	Swaps   []swap          `json:"swaps,omitempty"`   // what happens on disk, which only a Draft fills in
	Events  []journal.Event `json:"events,omitempty"`  // each journalled with its path's swap, or else at the end

	Branches []journal.Branch `json:"branches,omitempty"` // what some writers have afterwards
	Merged   []Move           `json:"merged,omitempty"`   // branches to delete, if they are still at Old
	Notices  []Notice         `json:"notices,omitempty"`  // are left once all else is done

	resumed bool // recovery is finishing it, so any step may have been done already
}

// A Notice tells a writer of a landing that concerns it.
type Notice struct {
	Writer string `json:"writer"`
	Text   string `json:"text"`
}

// goesWithSwap reports whether an event stands for a change on disk.
func goesWithSwap(event journal.Event) bool {
	return event.HasContent() && !event.OnlyReassigns()
}

// eventsByPath returns the events that go with swaps.
func eventsByPath(all []journal.Event) map[string]journal.Event {
	events := map[string]journal.Event{}
	for _, event := range all {
		if goesWithSwap(event) {
			events[event.Path] = event
		}
	}
	return events
}

// The plan's file is renamed at the point of no return. Before it recovery undoes; after it recovery finishes.
const (
	plannedFile = "planned.json"
	begunFile   = "begun.json"
)

// Land carries a plan out. index, if not nil, is the next shared index, with the plan's entries applied.
func (q *Queue) Land(ctx context.Context, plan Plan, index *git.Repo) error {
	plan.Writer = q.w.Writer
	save := record.Save[Plan]
	if len(plan.Swaps) > 0 { // git does not sync a commit either, but files must not be left half done
		save = record.SaveDurably[Plan]
	}
	if err := errors.Join(failpoint.Reach("land.plan"), save(q.Scratch(plannedFile), plan)); err != nil {
		return err
	}
	var update *refUpdate
	if plan.Move.New != "" || plan.Aside.New != "" {
		var err error
		if update, err = q.prepareRefs(ctx, plan.Move, plan.Aside); err != nil {
			return fmt.Errorf("%w; nothing was changed", err)
		}
		defer update.end()
	}
	if err := errors.Join(failpoint.Reach("land.prepared"), checkUnchanged(q.w, plan.Swaps)); err != nil {
		return err
	}
	if err := disk.Rename(q.Scratch(plannedFile), q.Scratch(begunFile)); err != nil {
		return err
	}
	if len(plan.Swaps) > 0 {
		_ = disk.SyncDir(q.Scratch("")) // the work is worth doing even if this fails
	}
	if err := q.finish(context.WithoutCancel(ctx), plan, index, update); err != nil {
		q.unfinished = true
		return fmt.Errorf("%w; the %s is half done, and the next cotenant command will finish it", err, plan.What)
	}
	return nil
}

// finish puts the index in before the ref moves. In the other order, a plain git commit could revert the move.
func (q *Queue) finish(ctx context.Context, plan Plan, index *git.Repo, update *refUpdate) error {
	if err := failpoint.Reach("land.begun"); err != nil {
		return err
	}
	events := eventsByPath(plan.Events)
	for _, swap := range plan.Swaps {
		if err := failpoint.Reach("land.file"); err != nil {
			return err
		}
		event := events[swap.Path]
		if err := q.carryOut(ctx, q.as(cmp.Or(event.Writer, plan.Writer)), swap, event); err != nil {
			return err
		}
	}
	if err := failpoint.Reach("land.index"); err != nil {
		return err
	}
	if index != nil {
		if len(plan.Swaps) > 0 { // else git would take the new files for modified until it has read them
			_ = index.Refresh(ctx, nil)
		}
		if err := q.PutIndex(index); err != nil {
			return err
		}
	}
	if err := failpoint.Reach("land.ref"); err != nil {
		return err
	}
	if update != nil {
		if err := update.send("", "commit"); err != nil {
			return err
		}
	}
	if err := failpoint.Reach("land.record"); err != nil {
		return err
	}
	if err := q.w.Journal.PutBranches(plan.Branches...); err != nil {
		return err
	}
	q.deleteMerged(ctx, plan.Merged)
	q.journal(ctx, plan)
	return os.Remove(q.Scratch(begunFile))
}

func (q *Queue) as(writer string) *workspace.Workspace {
	if writer == q.w.Writer {
		return q.w
	}
	return q.w.As(writer)
}

func (q *Queue) journal(ctx context.Context, plan Plan) {
	recorder.Record(ctx, q.as(plan.Writer), lists.Filter(plan.Events, func(event journal.Event) bool {
		isThis := func(other journal.Event) bool { return event.SameChange(other) && event.Note == other.Note }
		recorded := plan.resumed && slices.ContainsFunc(q.w.Journal.Latest(event.Path), isThis)
		return !goesWithSwap(event) && !recorded
	})...)
	for _, notice := range plan.Notices {
		q.w.Console.WarnIfUnjournalled(q.w.Journal.Tell(notice.Writer, notice.Text))
	}
	commitsAside := plan.Aside.New != "" && plan.What == "commit"
	if plan.Move.New == "" && !commitsAside {
		return
	}
	const mostChanges = 200
	landing := journal.Landing{
		Commit:  cmp.Or(plan.Move.New, plan.Aside.New),
		Time:    time.Now(),
		Aside:   plan.Move.New == "",
		Changes: plan.Changes[:min(len(plan.Changes), mostChanges)],
	}
	if plan.What == "commit" {
		landing.Writer = plan.Writer
	}
	q.w.Console.WarnIfUnjournalled(q.w.Journal.AddLanding(landing))
}
