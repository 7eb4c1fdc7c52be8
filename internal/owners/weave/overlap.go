package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/store/journal"
)

// An Overlap is a later change to, or inside, lines that an earlier writer has not committed.
type Overlap struct {
	First, Last int      // its lines on disk, counted from 1; Last is First-1 if it has none there
	Committed   []string // what HEAD has in its place
	Sides       []Side   // the earliest writer first
	// Inside says that lines were only put into the earlier writer's block, whose Side therefore has none.
	Inside bool

	lines   []*line // living and dead, in the weave's order
	support []*line // the rest of the earliest writer's block
	pending map[*line][]toggle
	retyped bool
	spot    *document.Spot // set in place of lines if it is about one key
}

// A Side is one writer's part in an Overlap.
type Side struct {
	Writer string   // "" if it is not known
	Steps  []*Step  // in order
	Lines  []string // as the writer left them
}

func (s Side) first() int { return s.Steps[0].index }
func (s Side) last() int  { return s.Steps[len(s.Steps)-1].index }

// Steps lists the steps of all sides.
func (o Overlap) Steps() (steps []*Step) {
	for _, side := range o.Sides {
		steps = append(steps, side.Steps...)
	}
	return steps
}

// SideOf returns a writer's side, if it has one.
func (o Overlap) SideOf(writer string) (Side, bool) {
	at := slices.IndexFunc(o.Sides, func(side Side) bool { return side.Writer == writer })
	if at < 0 {
		return Side{}, false
	}
	return o.Sides[at], true
}

// After lists the steps that came after a writer's last one here.
func (o Overlap) After(writer string) []*Step {
	own, has := o.SideOf(writer)
	return slices.DeleteFunc(o.Steps(), func(step *Step) bool { return !has || step.index <= own.last() })
}

// IsEarliest reports whether all of a writer's steps here came before everybody else's.
func (o Overlap) IsEarliest(writer string) bool {
	return o.Sides[0].Writer == writer && o.Sides[0].last() < o.Sides[1].first()
}

// IsLatest reports whether all of a writer's steps here came after everybody else's.
func (o Overlap) IsLatest(writer string) bool {
	own, others := o.Sides[len(o.Sides)-1], o.Sides[:len(o.Sides)-1]
	comesAfter := func(side Side) bool { return side.last() >= own.first() }
	return own.Writer == writer && !slices.ContainsFunc(others, comesAfter)
}

// holds reports whether a line was there after a step, leaving out what has been taken back since.
func (o Overlap) holds(l *line, step int) bool {
	there := l.inHead
	for _, t := range o.pending[l] {
		if o.takesEffect(l, t) <= step {
			there = t.alive
		}
	}
	return there
}

// takesEffect returns the index of the step at which a toggle counts. If a writer has formatted a line and then changed
// it, the formatted form has come and gone, and the line stands in for that until the change.
func (o Overlap) takesEffect(l *line, t toggle) int {
	if !t.restyled || t != l.last() || len(l.replacedBy) == 0 {
		return t.step.index
	}
	form := l.replacedBy[0]
	if pending, has := o.pending[form]; !has || len(pending) > 0 || form.alive() || form.last().step.undoes() {
		return t.step.index
	}
	return o.takesEffect(form, form.last())
}

// Overlaps lists the file's overlaps from the top down. JSON and TOML have none unless writers share a key.
func (w *Weave) Overlaps() []Overlap {
	all := w.lineOverlaps()
	if len(all) > 0 && w.keys() != nil && len(w.keys().rivals(w)) == 0 {
		return nil
	}
	return all
}

// OverlapsOf lists the overlaps in which a writer has a side.
func (w *Weave) OverlapsOf(writer string) []Overlap {
	own := slices.DeleteFunc(slices.Clone(w.lineOverlaps()), func(o Overlap) bool {
		_, has := o.SideOf(writer)
		return !has
	})
	if len(own) > 0 && w.keys() != nil && !w.keys().rivals(w)[writer] {
		return nil
	}
	return own
}

func (w *Weave) lineOverlaps() []Overlap {
	if !w.overlapsFound {
		w.overlaps, w.overlapsFound = w.findOverlaps(), true
	}
	return w.overlaps
}

func (w *Weave) findOverlaps() (overlaps []Overlap) {
	if !w.hasSeveralOwners() {
		return nil
	}
	groups := w.groupLines()
	number, previous := 0, -1 // previous is the overlap that the last line of the file or of HEAD was in
	overlapOf := map[*lineGroup]int{}
	for _, l := range w.lines {
		group := groups.find(l)
		if group == nil || !w.isOverlap(group) {
			if l.alive() || l.inHead {
				previous = -1
			}
		} else {
			at, known := overlapOf[group]
			if !known {
				at = previous
				if previous < 0 || !overlaps[previous].continuedBy(group) {
					at = len(overlaps)
					overlaps = append(overlaps, Overlap{Sides: group.sides(), Inside: group.isInside()})
					overlaps[at].pending = groups.pending
					overlaps[at].First, overlaps[at].Last = number+1, number
				}
			}
			overlaps[at].add(l, number)
			overlaps[at].retyped = overlaps[at].retyped || group.retyped
			overlapOf[group], previous = at, at
		}
		if l.alive() {
			number++
		}
	}
	w.complete(overlaps)
	return overlaps
}

// isOverlap leaves out two kinds of lines that came and went: a bracket, as a diff cannot tell whose it was,
// and those of a file that is gone, as they may live on under its new name.
func (w *Weave) isOverlap(group *lineGroup) bool {
	if !group.hasRivals() {
		return group.isInside()
	}
	mayLiveOn := !w.current.Exists() && !w.endsInErasure()
	isMissed := group.telling && !mayLiveOn
	return group.visible || isMissed
}

func (w *Weave) hasSeveralOwners() bool {
	steps := w.window.steps[1:]
	if !w.isRecorded() || w.window.anchor > w.window.base || w.Lost != nil {
		return true
	}
	return slices.ContainsFunc(steps, func(s *Step) bool { return s.owner() != steps[0].owner() || len(s.appends) > 0 })
}

// continuedBy reports whether the same steps made a group of lines, so that they are one overlap if they adjoin.
func (o Overlap) continuedBy(group *lineGroup) bool {
	return o.Inside == group.isInside() && slices.Equal(o.Steps(), Overlap{Sides: group.sides()}.Steps())
}

// add takes in a line that has some living lines above it.
func (o *Overlap) add(l *line, above int) {
	o.lines = append(o.lines, l)
	if l.alive() {
		if o.Last < o.First {
			o.First = above + 1
		}
		o.Last = above + 1
	}
	if l.inHead {
		o.Committed = append(o.Committed, l.text)
	}
}

// complete gives the overlaps their sides' lines and their support.
func (w *Weave) complete(overlaps []Overlap) {
	places := map[*line]int{}
	for _, o := range overlaps {
		places[o.lines[0]], places[o.lines[len(o.lines)-1]] = 0, 0
	}
	for place, l := range w.lines {
		if _, wanted := places[l]; wanted {
			places[l] = place
		}
	}
	for i := range overlaps {
		o := &overlaps[i]
		for s, side := range o.Sides {
			for _, l := range o.lines {
				if o.holds(l, side.last()) {
					o.Sides[s].Lines = append(o.Sides[s].Lines, l.text)
				}
			}
		}
		from, to := places[o.lines[0]], places[o.lines[len(o.lines)-1]]+1
		o.support = slices.Concat(o.block(w.lines, from-1, -1), o.block(w.lines, to, 1))
	}
}

// block collects, in one direction, the other lines that the earliest writer changed together with the overlap's.
func (o Overlap) block(all []*line, from, direction int) (found []*line) {
	isOfBlock := func(l *line) bool {
		isEarliest := func(t toggle) bool { return slices.Contains(o.Sides[0].Steps, t.step) }
		return slices.ContainsFunc(o.pending[l], isEarliest)
	}
	for at := from; at >= 0 && at < len(all); at += direction {
		l := all[at]
		if l.inHead && len(o.pending[l]) == 0 {
			break
		}
		if descends(l, map[*line]bool{}, isOfBlock) {
			found = append(found, l)
		}
	}
	return found
}

// lastToSupport returns the step whose version of the block a later side stands on. A third writer's last changes to
// the block are left out, as they may need the rest of that writer's work, as a rename does.
func (o Overlap) lastToSupport(later Side) (index int) {
	for _, l := range o.support {
		for _, t := range o.pending[l] {
			isOfSide := t.step.owner() == later.Writer || t.step.owner() == o.Sides[0].Writer
			isNeeded := isOfSide || t.step.Kind == journal.Pull
			if isNeeded && t.step.index <= later.last() {
				index = max(index, t.step.index)
			}
		}
	}
	return index
}

// isPlainChangeBy reports whether a writer has changed one other's lines, and nothing else has happened to them.
func (o Overlap) isPlainChangeBy(writer string) bool {
	cameBack := slices.ContainsFunc(slices.Concat(o.lines, o.support), func(l *line) bool { return len(l.toggles) > 2 })
	return len(o.Sides) == 2 && o.IsLatest(writer) && !o.retyped && !cameBack
}
