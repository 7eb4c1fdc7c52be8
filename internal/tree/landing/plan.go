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
	Swaps   []Swap          `json:"swaps,omitempty"`
	Events  []journal.Event `json:"events,omitempty"` // each journalled with its path's swap, or else at the end

	Branches []journal.Branch `json:"branches,omitempty"` // what some writers have afterwards

	resumed bool // recovery is finishing it, so any step may have been done already
}

// eventsByPath returns the events that go with swaps.
func (p Plan) eventsByPath() map[string]journal.Event {
	events := map[string]journal.Event{}
	for _, event := range p.Events {
		if event.HasContent() {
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

// Land carries a plan out. draft, if not nil, is the index with the plan's entries applied.
func (q *Queue) Land(ctx context.Context, plan Plan, draft *git.Repo) error {
	plan.Writer = q.w.Writer
	// Deletions go first, so that a file can take a directory's place and the reverse.
	slices.SortStableFunc(plan.Swaps, func(a, b Swap) int { return min(len(a.Source), 1) - min(len(b.Source), 1) })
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
	if err := errors.Join(failpoint.Reach("land.prepared"), q.checkUnchanged(plan.Swaps)); err != nil {
		return err
	}
	if err := disk.Rename(q.Scratch(plannedFile), q.Scratch(begunFile)); err != nil {
		return err
	}
	if len(plan.Swaps) > 0 {
		_ = disk.SyncDir(q.Scratch("")) // the work is worth doing even if this fails
	}
	if err := q.finish(context.WithoutCancel(ctx), plan, draft, update); err != nil {
		q.unfinished = true
		return fmt.Errorf("%w; the %s is half done, and the next cotenant command will finish it", err, plan.What)
	}
	return nil
}

// finish puts the index in before the ref moves. The other order lets a plain git commit revert ours.
func (q *Queue) finish(ctx context.Context, plan Plan, draft *git.Repo, update *refUpdate) error {
	if err := failpoint.Reach("land.begun"); err != nil {
		return err
	}
	events := plan.eventsByPath()
	for _, swap := range plan.Swaps {
		if err := failpoint.Reach("land.file"); err != nil {
			return err
		}
		if err := q.swap(ctx, q.as(cmp.Or(events[swap.Path].Writer, plan.Writer)), swap, events[swap.Path]); err != nil {
			return err
		}
	}
	if err := failpoint.Reach("land.index"); err != nil {
		return err
	}
	if draft != nil {
		if len(plan.Swaps) > 0 { // else git would take the new files for modified until it has read them
			_ = draft.Refresh(ctx, nil)
		}
		if err := q.PutIndex(draft); err != nil {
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
		recorded := plan.resumed && slices.ContainsFunc(q.w.Journal.Latest(event.Path), event.SameChange)
		return !event.HasContent() && !recorded
	})...)
	if plan.Move.New == "" && (plan.Aside.New == "" || plan.What != "commit") {
		return
	}
	landing := journal.Landing{Commit: cmp.Or(plan.Move.New, plan.Aside.New), Time: time.Now(), Changes: plan.Changes[:min(len(plan.Changes), 200)]}
	if plan.What == "commit" {
		landing.Writer = plan.Writer
	}
	q.w.Console.WarnIfUnjournalled(q.w.Journal.AddLanding(landing))
}
