package overlaps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Settlement is a decision on one file's overlaps that has been worked out, and not yet carried out.
type Settlement struct {
	File
	Losing   []Losing
	settled  weave.Settled
	decision Decision
}

// A Losing is the file with a version of the lines that does not stay on disk. It is kept as a backup.
type Losing struct {
	Writer string
	snapshot.File
}

// ChangesDisk reports whether the file itself changes, and not only whose its lines are.
func (s *Settlement) ChangesDisk() bool { return s.settled.Event.After != s.settled.Event.Before }

// Plan works a decision out. It changes nothing.
func (d Decision) Plan(ctx context.Context, w *workspace.Workspace, file File) (*Settlement, error) {
	rulings, err := d.rule(w, file)
	if err == nil {
		err = d.checkBranches(ctx, w, file.Path, rulings)
	}
	if err != nil {
		return nil, err
	}
	s := &Settlement{File: file, decision: d}
	if s.settled, err = file.woven.Settle(d.Winner, rulings); err == nil {
		err = s.findLosing(rulings)
	}
	var tangle *weave.Tangle
	switch {
	case errors.Is(err, snapshot.ErrUnavailable):
		return nil, missingSnapshot(w, file.Path)
	case errors.As(err, &tangle):
		return nil, d.explainTangle(w, file, tangle)
	case err != nil:
		return nil, err
	}
	s.settled.Event.Path, s.settled.Event.Note = file.Path, s.describe()
	return s, nil
}

func (d Decision) explainTangle(w *workspace.Workspace, file File, tangle *weave.Tangle) error {
	problem := failure.New(failure.Conflict, "the overlaps of %s cannot be settled on their own: %w; nothing was changed",
		w.Paths.Shown(file.Path), tangle).About(file.Path)
	if d.Keep {
		problem.Fix("to leave the lines as they are, for %s to edit: %s --give %s",
			writer.Label(d.Winner), rules.ResolveCommand(w, file.Path, file.Overlaps), text.Quote(d.Winner))
	}
	return problem.Fix("to commit it as it is, with everybody's lines: %s",
		w.Paths.Offer("commit -m MESSAGE --take", file.Path))
}

func (s *Settlement) findLosing(rulings []weave.Ruling) error {
	for _, name := range Writers([]File{s.File}) {
		theirs := slices.Clone(rulings)
		for i := range theirs {
			theirs[i].Version = theirs[i].VersionOf(name)
		}
		version, err := s.woven.Ruled(theirs)
		if err != nil {
			return err
		}
		if version.Exists() && version.Version != s.settled.Event.After {
			s.Losing = append(s.Losing, Losing{name, version})
		}
	}
	return nil
}

// describe says what was decided, for the log.
func (s *Settlement) describe() string {
	first, last := s.Overlaps[0], s.Overlaps[len(s.Overlaps)-1]
	where := Lines(first.First, last.Last)
	if len(s.Overlaps) > 1 {
		where = text.Count(len(s.Overlaps), "overlap") + " in " + where
	}
	losers := lists.Filter(Writers([]File{s.File}), func(name string) bool { return name != s.decision.Winner })
	if s.decision.Keep {
		return fmt.Sprintf("%s: kept the version of %s over that of %s", where, writer.Label(s.decision.Winner),
			writer.Labels(losers))
	}
	return fmt.Sprintf("%s: gave the work of %s to %s", where, writer.Labels(losers), writer.Label(s.decision.Winner))
}

// store keeps the losing versions as backups, and the contents that a replay of the event needs.
func (s *Settlement) store(w *workspace.Workspace) error {
	for _, losing := range s.Losing {
		if losing.Version == s.settled.Event.Before { // the landing keeps what it replaces
			continue
		}
		reason := "with the lines of " + writer.Label(losing.Writer)
		if _, err := recorder.Preserve(w, s.Path, losing.File, reason); err != nil {
			return err
		}
	}
	for _, content := range append(slices.Clip(s.settled.Between), s.Current()) {
		w.Snapshot(s.Path, content)
		if content.Exists() && !content.Oversized() && !w.Store.Has(content.Version) {
			return fmt.Errorf("cannot store a snapshot of %s; nothing was changed", w.Paths.Shown(s.Path))
		}
	}
	return nil
}

// Land carries settlements out, all or none, and tells their writers. The caller holds the queue.
func Land(ctx context.Context, w *workspace.Workspace, queue *landing.Queue, settlements []*Settlement) error {
	// Recording only warns of a failure, and here the record is the whole job.
	if _, err := w.Journal.Touch(w.Writer, nil); err != nil {
		return fmt.Errorf("cannot record the decision: %w", err)
	}
	draft, plan := landing.NewDraft(w, "before a resolve"), landing.Plan{What: string(journal.Resolve)}
	for _, s := range settlements {
		if !s.ChangesDisk() {
			plan.Events = append(plan.Events, s.settled.Event)
			continue
		}
		if err := landing.CheckParents(w, s.Path, nil); err != nil {
			return err
		}
		draft.Replace(s.Current(), s.settled.File, s.settled.Event)
	}
	release, err := landing.Hold(ctx, w, draft.Paths())
	if err != nil {
		return err
	}
	defer release()
	if err := attribution.RefuseOpen(w, draft.Paths()...); err != nil {
		return err
	}
	for _, s := range settlements {
		if err := s.store(w); err != nil {
			return err
		}
		plan.Notices = append(plan.Notices, s.notices(w)...)
	}
	if err := draft.Land(ctx, queue, plan, nil); err != nil {
		return err
	}
	for _, s := range settlements {
		if carried := s.settled.Carried; carried > 0 {
			w.Console.Note("%s of %s around that went to %s too, as a block of new lines stays whole",
				text.Count(carried, "line"), w.Paths.Shown(s.Path), writer.Label(s.decision.Winner))
		}
		if edits := s.settled.WholeEdits; edits > 0 {
			w.Console.Note("%s of %s went to %s whole, as a part would not parse",
				text.Count(edits, "edit"), w.Paths.Shown(s.Path), writer.Label(s.decision.Winner))
		}
	}
	return nil
}

// notices tell the writers of the lines, and the winner, what was decided.
func (s *Settlement) notices(w *workspace.Workspace) (notices []landing.Notice) {
	file := text.Quote(w.Repo.Abs(s.Path)) // they may stand anywhere
	for _, name := range lists.Distinct(append(Writers([]File{s.File}), s.decision.Winner)) {
		if name == w.Writer || name == writer.Person {
			continue
		}
		notice := fmt.Sprintf("cotenant: %s settled an overlap in %s, at %s.", writer.Label(w.Writer), file,
			s.settled.Event.Note)
		if name == s.decision.Winner {
			notice += " Those lines are now yours to commit."
		} else if at := slices.IndexFunc(s.Losing, func(l Losing) bool { return l.Writer == name }); at >= 0 {
			notice += fmt.Sprintf(" Leave those lines as they are. Your version is the backup %s.",
				text.Short(s.Losing[at].ID))
		}
		notices = append(notices, landing.Notice{Writer: name, Text: notice})
	}
	return notices
}

// AcceptCorrections plans to give the caller those of its overlaps in a file that the person has settled by editing
// the lines. It returns nil if there are none.
func AcceptCorrections(ctx context.Context, w *workspace.Workspace, inspected *attribution.File) (*Settlement, error) {
	file, err := Of(ctx, inspected)
	file.Overlaps = lists.Filter(file.Overlaps, func(o weave.Overlap) bool {
		return o.IsCorrected() && hasOwnSide(w, o)
	})
	if err != nil || len(file.Overlaps) == 0 {
		return nil, err
	}
	return Decision{Winner: w.Writer}.Plan(ctx, w, file)
}
