// Package adoption makes some of a file's uncommitted changes the caller's, for adopt and for one commit.
package adoption

import (
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Claim says which of a file's changes the caller takes. Lines that are committed to a branch are never taken.
type Claim struct {
	Picks func(*weave.Step) bool
	// Lines accepts the lines on disk that are meant. If it is nil, all are.
	Lines func(number int) bool
}

// Unclaimed is the claim to all that no named writer is known to have made.
func Unclaimed() Claim {
	return Claim{Picks: func(step *weave.Step) bool { return step.Unknown() || step.InDoubt() }}
}

// Disputed is the claim to what may be a writer's, but does not count as its own.
func Disputed(name string) Claim {
	return Claim{Picks: func(step *weave.Step) bool { return step.IsDisputedBy(name) }}
}

// Assume replaces each of the files that names cover with what the claim would make of it.
// It returns the events that would make that last.
func (c Claim) Assume(
	ctx context.Context, w *workspace.Workspace, files []*attribution.File, names attribution.Names,
) (all []journal.Event, err error) {
	views, err := branches.ReadViews(ctx, w, attribution.Paths(files))
	if err != nil {
		return nil, err
	}
	for i, file := range files {
		if !names.Cover(file.Path) || file.Conflicted {
			continue
		}
		events, err := c.Events(ctx, w, views, file)
		if err == nil && len(events) > 0 {
			files[i], err = file.Assuming(ctx, events...)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, events...)
	}
	return all, nil
}

// Events stores what a claim needs, and returns the events that would carry it out. There are none if it takes nothing.
func (c Claim) Events(
	ctx context.Context, w *workspace.Workspace, views *branches.Views, file *attribution.File,
) ([]journal.Event, error) {
	picked := lists.Filter(file.Steps, c.Picks)
	if len(picked) == 0 || file.Submodule {
		return nil, nil
	}
	_, contents, err := file.Replay(ctx)
	if err != nil {
		return nil, err
	}
	holding, err := views.Of(ctx, file)
	if err != nil {
		return nil, err
	}
	now := contents.Current
	event := journal.Event{Kind: journal.Adopt, Writer: w.Writer, Before: now.Version, After: now.Version}
	event.Among = withSubagents(w, file, picked)
	if c.Lines != nil || c.meetsOthersBranch(w, file, holding) || c.leavesSomeOf(file, event.Among) {
		if event, err = c.byLines(ctx, w, file, holding); err != nil || event.Settlement == nil {
			return nil, err
		}
	}
	event.Path = file.Path
	w.Snapshot(file.Path, now)
	if needsStart := !now.Exists() || event.Settlement != nil; len(file.Events) > 0 || !needsStart {
		return []journal.Event{event}, nil
	}
	// A deletion, or a part of a change, can be credited only if the history starts before it.
	head := contents.Head
	w.Snapshot(file.Path, head)
	start := journal.Event{Kind: journal.Anchor, Path: file.Path, Before: head.Version, After: head.Version}
	return []journal.Event{start, event}, nil
}

// withSubagents lists the steps' writers as the journal has them. "" stands for the person's possible saves.
func withSubagents(w *workspace.Workspace, file *attribution.File, steps []*weave.Step) []string {
	credit := attribution.Credit(steps)
	names := slices.Clone(credit.Writers)
	for _, event := range file.Events {
		names = append(names, lists.Filter(event.Writers(), func(name string) bool {
			return slices.Contains(credit.Writers, w.Heir(name))
		})...)
	}
	if credit.Unknown || credit.Unsure || credit.MayBeSave {
		names = append(names, "")
	}
	return lists.Distinct(names)
}

// meetsOthersBranch reports whether some of the picked changes may be on a branch that the caller does not stand on.
// On its own they are the caller's too, and a change to such a line can only be taken together with them.
func (c Claim) meetsOthersBranch(w *workspace.Workspace, file *attribution.File, holding branches.Holding) bool {
	if holding.Branch == "" {
		return false
	}
	own := w.Journal.StackOf(w.Writer)
	if len(own) == 0 || file.Woven() == nil {
		return true
	}
	for i, change := range file.Woven().Changes() {
		if branch := holding.Lines[i]; branch != "" && !own.Has(branch) && slices.ContainsFunc(change.Authors, c.Picks) {
			return true
		}
	}
	return false
}

// leavesSomeOf reports whether taking all of some writers' changes would take more than the claim does.
func (c Claim) leavesSomeOf(file *attribution.File, names []string) bool {
	return slices.ContainsFunc(file.Steps, func(step *weave.Step) bool {
		mayBeUnknown := step.Unknown() || step.InDoubt()
		if c.Picks(step) || mayBeUnknown && !slices.Contains(names, "") {
			return false
		}
		return mayBeUnknown || slices.ContainsFunc(step.Writers(), func(name string) bool {
			return slices.Contains(names, name)
		})
	})
}

func (c Claim) byLines(
	ctx context.Context, w *workspace.Workspace, file *attribution.File, holding branches.Holding,
) (journal.Event, error) {
	woven, err := file.Weave(ctx)
	if err != nil {
		return journal.Event{}, err
	}
	adopted, err := woven.Adopt(w.Writer, c.Picks, func(change, line int) bool {
		onBranch := change < len(holding.Lines) && holding.Lines[change] != ""
		return !onBranch && (c.Lines == nil || c.Lines(line))
	})
	var tangle *weave.Tangle
	if errors.As(err, &tangle) || errors.Is(err, snapshot.ErrUnavailable) {
		err = failure.New(failure.Conflict, "those lines of %s cannot be taken on their own: %w; nothing was changed",
			w.Paths.Shown(file.Path), err).About(file.Path).
			Fix("see whose each line is, and name more of them: %s", w.Paths.Offer("who --lines", file.Path))
	}
	for _, between := range adopted.Between {
		w.Snapshot(file.Path, between)
	}
	return adopted.Event, err
}
