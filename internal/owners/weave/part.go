package weave

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Request says whose work to part from the rest of a file.
type Request struct {
	Writer string
	Likely bool   // its likely changes count too
	Merge  Merger // checks the result
}

func (r Request) picks(step *Step) bool {
	isSureEnough := r.Likely || !step.Likely
	return step.By(r.Writer) && isSureEnough
}

// A Part is a file with only one writer's changes, or without them.
type Part struct {
	Rendering
	Found  bool     // the writer has changes here; if not, there is no Rendering
	Others []Change // the changes that are not the writer's
	Likely []Change // those that may be, and were not asked for
	// Overlaps are the writer's. A share has its side of each, and a discard the side before.
	Overlaps []Overlap
	// StandsOn lists, for a preview, the other writers' steps whose lines had to go with the writer's.
	StandsOn []*Step

	// Sole says that all of the file's change is the writer's.
	Sole bool

	picks selection
}

// Contested says that the writer may not go ahead, as somebody else has changed the same lines.
type Contested struct {
	Overlaps []Overlap
	Changes  []Change // the lines or keys on disk that show it
}

func (*Contested) Error() string { return "somebody else has changed the same lines" }

// Share returns HEAD's content with one writer's changes, as it wrote them.
// It fails with a *Contested, a *Tangle, or an error that wraps snapshot.ErrUnavailable.
func (w *Weave) Share(r Request) (Part, error) {
	overlaps := w.OverlapsOf(r.Writer)
	if err := w.checkStored(r.picks); err != nil {
		return Part{}, err
	}
	last, exact := w.exactShare(r)
	blocking := lists.Filter(overlaps, func(o Overlap) bool {
		standsOnOthers := !exact && !o.IsEarliest(r.Writer)
		return standsOnOthers || o.mayCorrect(r.Writer)
	})
	if len(blocking) > 0 {
		return Part{}, w.contested(blocking)
	}
	return w.share(r, overlaps, last)
}

// Preview is Share for looking and testing, which no overlap stops. Later lines come with those that they stand on.
func (w *Weave) Preview(r Request) (Part, error) {
	if err := w.checkStored(r.picks); err != nil {
		return Part{}, err
	}
	overlaps := w.OverlapsOf(r.Writer)
	last, exact := w.exactShare(r)
	isKnotted := func(o Overlap) bool { return !o.IsEarliest(r.Writer) && !o.isPlainChangeBy(r.Writer) }
	if !exact && slices.ContainsFunc(overlaps, isKnotted) {
		return w.asLeft(r, overlaps)
	}
	part, err := w.share(r, overlaps, last)
	var contested *Contested
	var tangle *Tangle
	if errors.As(err, &contested) || errors.As(err, &tangle) {
		return w.asLeft(r, overlaps)
	}
	return part, err
}

// Involves reports whether a writer has work in the file, even if others have deleted it since.
func (w *Weave) Involves(r Request) bool {
	_, exact := w.exactShare(r)
	return exact || len(w.OverlapsOf(r.Writer)) > 0 || w.checkStored(r.picks) != nil
}

// Stored returns a writer's share if the first exact rule gives it.
func (w *Weave) Stored(r Request) (file snapshot.File, exact bool, err error) {
	last, exact := w.exactShare(r)
	if !exact {
		return file, false, nil
	}
	stored, err := w.storedAfter(last)
	return stored.File, err == nil, err
}

// exactShare returns the step whose content is the writer's share, or nil.
func (w *Weave) exactShare(r Request) (*Step, bool) {
	if last, exact := w.lastOfFirst(r.picks); exact && !w.leavesLikely(r) {
		return last, true
	}
	return nil, false
}

// leavesLikely reports whether some of the writer's steps are not asked for. Its lines that they changed stay too.
func (w *Weave) leavesLikely(r Request) bool {
	return slices.ContainsFunc(w.openSteps(), func(step *Step) bool { return step.By(r.Writer) && !r.picks(step) })
}

// share takes the content after last, if that is set, and else asks the weave.
func (w *Weave) share(r Request, overlaps []Overlap, last *Step) (Part, error) {
	byWeave := func() (Part, error) {
		return w.parted(r, overlaps, func(split Split, part *Part) (Rendering, error) {
			wanted, under := asWrittenBy(r.Writer, part)
			rendering, err := w.ToCommit(withStates(split.Mine, wanted))
			if err != nil || part.Sole {
				return rendering, err
			}
			rendering, err = w.verifyShare(rendering, r, withStates(nil, under))
			if err == nil && len(part.Overlaps) > 0 && w.joinsStrangers(rendering.File) {
				err = &Tangle{Problem: "an overlap hides where each block ends"}
			}
			return rendering, err
		})
	}
	if last == nil {
		return byWeave()
	}
	stored, err := w.storedAfter(last)
	if err == nil && w.isFormattedLater(r.picks) && w.mayTakeFormatting(r.picks) {
		if part, err := byWeave(); err == nil && part.Found && w.sayTheSame(part.File, stored.File) {
			return part, nil
		}
	}
	part := w.exactPart(r, overlaps, stored)
	part.Sole = stored.Version == w.current.Version
	return part, err
}

// asWrittenBy says which lines a writer's side of each overlap has. under says the same of the others' work
// that it stands on, whose steps it adds to the part.
func asWrittenBy(writer string, part *Part) (wanted, under map[*line]bool) {
	wanted, under = map[*line]bool{}, map[*line]bool{}
	for _, o := range part.Overlaps {
		own, _ := o.SideOf(writer)
		for _, l := range o.lines {
			wanted[l] = o.holds(l, own.last())
		}
	}
	for _, o := range part.Overlaps {
		if o.IsEarliest(writer) {
			continue
		}
		own, _ := o.SideOf(writer)
		part.StandsOn = union(part.StandsOn, o.Sides[0].Steps)
		for _, l := range o.lines {
			under[l] = o.holds(l, own.first()-1)
		}
		asOf := o.lastToSupport(own)
		for _, l := range o.support {
			if _, decided := wanted[l]; !decided && len(own.Lines) > 0 {
				wanted[l] = o.holds(l, asOf)
				under[l] = wanted[l]
			}
		}
	}
	return wanted, under
}

// withStates adds the changes to HEAD that leave some lines present or absent.
func withStates(changes []Change, wanted map[*line]bool) []Change {
	changes = slices.Clip(changes)
	for l, there := range wanted {
		if there != l.inHead {
			changes = append(changes, Change{line: l})
		}
	}
	return changes
}

// asLeft is the file as the writer last left it, which holds all that its lines can stand on.
func (w *Weave) asLeft(r Request, overlaps []Overlap) (Part, error) {
	open := w.openSteps()
	last := w.window.anchor
	for _, step := range open {
		if r.picks(step) || selection(r.picks).splits(step) {
			last = max(last, step.index)
		}
	}
	stored, err := w.storedAfter(w.window.steps[last])
	part := w.exactPart(r, overlaps, stored)
	for _, step := range open {
		isGuessed := step.index == 0 && !w.hasUnseenChange()
		if step.index <= last && !r.picks(step) && !isGuessed {
			part.StandsOn = append(part.StandsOn, step)
		}
	}
	return part, err
}

// Discard returns the file without one writer's changes. It fails as Share does.
func (w *Weave) Discard(r Request) (Part, error) {
	overlaps := w.OverlapsOf(r.Writer)
	if before, exact := w.beforeLast(r.picks); exact && !w.leavesLikely(r) {
		stored, err := w.backTo(before)
		part := w.exactPart(r, overlaps, stored)
		part.Sole = stored.Version == w.headVersion && w.renamer == nil
		return part, err
	}
	if err := w.checkStored(r.picks); err != nil {
		return Part{}, err
	}
	if blocking := lists.Filter(overlaps, func(o Overlap) bool { return !o.IsLatest(r.Writer) }); len(blocking) > 0 {
		return Part{}, w.contested(blocking)
	}
	return w.parted(r, overlaps, func(split Split, part *Part) (Rendering, error) {
		wanted := map[*line]bool{}
		for _, o := range part.Overlaps {
			own, _ := o.SideOf(r.Writer)
			for _, l := range o.lines {
				wanted[l] = o.holds(l, own.first()-1)
			}
		}
		staying := withStates(slices.Concat(split.Others, split.Likely), wanted)
		if w.hidesOthersComments(split, r.picks) {
			staying = append(staying, Change{besideKeys: true}) // so the result starts from the disk, and not from HEAD
		}
		rendering, err := w.With(staying)
		if err != nil || part.Sole {
			return rendering, err
		}
		if rendering, err = w.verifyUndo(rendering, r.picks, r.Merge); err != nil {
			return rendering, err
		}
		if len(part.Overlaps) == 0 { // the split has been compared with one by key
			return rendering, nil
		}
		return w.withKnownValues(rendering, r.picks)
	})
}

// exactPart describes a stored content.
func (w *Weave) exactPart(r Request, overlaps []Overlap, stored Rendering) Part {
	split := sortChanges(w.Changes(), r.Writer, r.Likely)
	return Part{
		Rendering: stored, Found: true, Overlaps: overlaps, picks: r.picks,
		Others: slices.Concat(split.Others, split.Collisions), Likely: split.Likely,
	}
}

// parted sorts the changes outside the writer's overlaps, and has them rendered: by lines if those will do, or by key.
func (w *Weave) parted(r Request, overlaps []Overlap, render func(Split, *Part) (Rendering, error)) (Part, error) {
	attempt := func(split Split, overlaps []Overlap, overlapping []Change) (part Part, err error) {
		if len(split.Collisions) > 0 {
			return part, &Contested{Changes: split.Collisions}
		}
		others := slices.Concat(split.Others, overlapping)
		part = Part{Others: others, Likely: split.Likely, Overlaps: overlaps, picks: r.picks}
		if part.Found = len(split.Mine)+len(overlaps) > 0; part.Found {
			part.Sole = len(part.Others)+len(part.Likely)+len(overlaps) == 0 && !w.hidesOthersComments(split, r.picks)
			part.Rendering, err = render(split, &part)
		}
		return part, err
	}
	if len(overlaps) > 0 {
		return attempt(w.splitAround(r, overlaps))
	}
	if w.linesWillDo() {
		if part, err := attempt(sortChanges(w.Changes(), r.Writer, r.Likely), nil, nil); err == nil || w.keys() == nil {
			return part, err
		}
	}
	part, err := attempt(w.Split(r.Writer, r.Likely), nil, nil)
	if tangle := (*Tangle)(nil); errors.As(err, &tangle) && w.keys() != nil {
		// Lines may have the right keys and yet fail their check, as when a neighbour has committed a table's header.
		sort := func(changes []Change) Split { return sortChanges(changes, r.Writer, r.Likely) }
		if byKey, err := attempt(w.withKeyless(sort(w.keys().changes()), sort), nil, nil); err == nil && byKey.Found {
			return byKey, nil
		}
	}
	return part, err
}

// splitAround sorts the changes outside some overlaps. One stays as it is if the writer's side is only likely.
func (w *Weave) splitAround(r Request, overlaps []Overlap) (split Split, taken []Overlap, overlapping []Change) {
	isTaken := map[*line]bool{}
	for _, o := range overlaps {
		own, _ := o.SideOf(r.Writer)
		takes := all(own.Steps, r.picks)
		if takes {
			taken = append(taken, o)
		}
		for _, l := range o.lines {
			isTaken[l] = takes
		}
	}
	var outside, likely []Change
	for _, change := range w.Changes() {
		switch takes, inOverlap := isTaken[change.line]; {
		case !inOverlap:
			outside = append(outside, change)
		case takes:
			overlapping = append(overlapping, change)
		default:
			likely = append(likely, change)
		}
	}
	split = sortChanges(outside, r.Writer, r.Likely)
	split.Likely = append(split.Likely, likely...)
	return split, taken, overlapping
}

// mayCorrect reports whether the person may have made a later change here, which a writer's commit must not pass over.
func (o Overlap) mayCorrect(name string) bool {
	own, _ := o.SideOf(name)
	return slices.ContainsFunc(o.Steps(), func(step *Step) bool {
		return step.owner() != name && step.index > own.first() && step.mayBePersons()
	})
}

func (w *Weave) contested(overlaps []Overlap) *Contested {
	involved := map[*line]bool{}
	for _, o := range overlaps {
		for _, l := range o.lines {
			involved[l] = true
		}
		if o.Inside { // the earlier writer has no line in the overlap itself, so show its block
			for _, l := range o.support {
				involved[l] = true
			}
		}
	}
	return &Contested{overlaps, lists.Filter(w.Changes(), func(change Change) bool { return involved[change.line] })}
}

// checkStored fails if a missing snapshot hides which lines are a picked step's.
func (w *Weave) checkStored(picks selection) error {
	for _, blur := range w.blurs {
		shows := func(change Change) bool { return slices.Contains(change.Authors, blur.standIn) }
		for _, step := range blur.steps {
			if !picks(step) {
				continue
			}
			if w.isOpen(step) || slices.ContainsFunc(w.Changes(), shows) {
				return fmt.Errorf("a snapshot is %w", snapshot.ErrUnavailable)
			}
		}
	}
	return nil
}
