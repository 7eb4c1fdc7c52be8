package weave

import (
	"cmp"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
)

// A lineGroup is the forms that one piece of text has had since HEAD: lines, and those that replaced them.
type lineGroup struct {
	merged  *lineGroup
	steps   []*Step // those that changed what it says
	around  *Step   // the step into whose block it was put, if that is another writer's
	visible bool    // the disk and HEAD differ in it
	retyped bool    // one writer deleted it, and another wrote it again elsewhere
	telling bool    // some line of it says more than a bracket does
}

func (g *lineGroup) root() *lineGroup {
	for g.merged != nil {
		g.merged = cmp.Or(g.merged.merged, g.merged)
		g = g.merged
	}
	return g
}

func (g *lineGroup) hasRivals() bool {
	return slices.ContainsFunc(g.steps, func(s *Step) bool { return s.owner() != g.steps[0].owner() })
}

func (g *lineGroup) isInside() bool {
	return g.around != nil && g.visible && len(g.steps) > 0 && !g.hasRivals() && g.steps[0].owner() != g.around.owner()
}

func (g *lineGroup) sides() (sides []Side) {
	steps := slices.Clone(g.steps)
	if g.around != nil {
		steps = union(steps, []*Step{g.around})
	}
	slices.SortStableFunc(steps, func(a, b *Step) int { return a.index - b.index })
	for _, step := range steps {
		at := slices.IndexFunc(sides, func(side Side) bool { return side.Writer == step.owner() })
		if at < 0 {
			at, sides = len(sides), append(sides, Side{Writer: step.owner()})
		}
		sides[at].Steps = append(sides[at].Steps, step)
	}
	return sides
}

// lineGroups holds the group of each line to which something uncommitted has happened.
type lineGroups struct {
	of      map[*line]*lineGroup
	pending map[*line][]toggle // without those that were taken back
}

func (all lineGroups) find(l *line) *lineGroup {
	if group := all.of[l]; group != nil {
		return group.root()
	}
	return nil
}

func (all lineGroups) join(a, b *line) {
	kept, gone := all.find(a), all.find(b)
	if kept == nil || gone == nil || kept == gone {
		return
	}
	gone.merged, kept.steps = kept, union(kept.steps, gone.steps)
	kept.retyped = kept.retyped || gone.retyped
	kept.visible, kept.telling = kept.visible || gone.visible, kept.telling || gone.telling
}

func (w *Weave) groupLines() lineGroups {
	all := lineGroups{map[*line]*lineGroup{}, map[*line][]toggle{}}
	superseded := map[**line]bool{}
	for _, l := range w.lines {
		toggles := w.uncommitted(l, superseded)
		if len(toggles) == 0 {
			continue
		}
		group := &lineGroup{visible: l.alive() != l.inHead, telling: lines.IsTelling(l.text)}
		all.of[l], all.pending[l] = group, withoutTakenBack(toggles)
		for _, t := range all.pending[l] {
			addsForm := l.cosmetic && t == l.toggles[0]
			formats := t.restyled || addsForm
			if !formats && !lines.IsBlank(l.text) && t.step.Kind != journal.Pull {
				group.steps = union(group.steps, []*Step{t.step})
			}
		}
	}
	all.joinRuns(w.lines)
	all.joinReplacements(w.lines)
	all.joinPassages(w.Changes())
	all.addRetypings(w.lines)
	for _, twice := range w.retyped {
		if isBothWays := twice[0].dead() && twice[len(twice)-1].alive(); isBothWays && all.find(twice[0]) != nil {
			for _, l := range twice {
				all.join(twice[0], l)
			}
			all.find(twice[0]).retyped = true
		}
	}
	for _, put := range w.insertions {
		if group := all.find(put.first); group != nil && all.isStanding(put.above) && all.isStanding(put.below) {
			for _, l := range put.rest {
				all.join(put.first, l)
			}
			group.around = cmp.Or(group.around, put.above.toggles[0].step)
		}
	}
	return all
}

// isStanding reports whether a line's addition is uncommitted, and has not been taken back.
func (all lineGroups) isStanding(l *line) bool { return !l.inHead && all.isThere(l) }

// isThere reports whether a line is in the file, in that form or a later one.
func (all lineGroups) isThere(l *line) bool {
	return l.alive() || survives(l.replacedBy, map[*line]bool{})
}

// joinRuns keeps a block that came and went together with its brackets and blank lines.
func (all lineGroups) joinRuns(woven []*line) {
	var previous *line
	for _, l := range woven {
		if len(all.pending[l]) > 1 && slices.Equal(all.pending[l], all.pending[previous]) {
			all.join(previous, l)
		}
		if len(all.pending[l]) > 0 || l.alive() {
			previous = l
		}
	}
}

func (all lineGroups) joinReplacements(woven []*line) {
	firstOf := map[**line]*line{} // the first replacement of each set of lines, or nil if the set has been put back
	for _, l := range woven {
		if len(l.replaced) == 0 || all.of[l] == nil {
			continue
		}
		first, known := firstOf[&l.replaced[0]]
		if known {
			all.join(first, l)
			continue
		}
		replaces := func(t toggle) bool { return !t.alive && t.step == l.toggles[0].step }
		for _, old := range l.replaced {
			if replaces(old.last()) || slices.ContainsFunc(all.pending[old], replaces) {
				all.join(l, old)
				first = l
			}
		}
		firstOf[&l.replaced[0]] = first
	}
}

// addRetypings handles a writer that changed a line, lost the new one to a neighbour, and typed the old one again.
// That is its latest word on those lines. Taken for an undo, it would leave the writer's share with both.
func (all lineGroups) addRetypings(woven []*line) {
	for _, l := range woven {
		group, adder, last := all.find(l), l.toggles[0].step, l.last().step
		if group == nil || l.alive() || last.owner() == adder.owner() || !slices.Contains(group.steps, adder) {
			continue
		}
		for _, old := range l.replaced {
			again := old.last().step
			if old.alive() && again.owner() == adder.owner() && again.index > last.index && !again.undoes() {
				group.steps = union(group.steps, []*Step{again})
			}
		}
	}
}

// joinPassages adds the collisions that only formatting shows, as between two changes to one wrapped statement.
func (all lineGroups) joinPassages(changes []Change) {
	firstOf := map[**Step]*line{} // the changes of a passage share one list of authors
	for _, change := range changes {
		group := all.find(change.line)
		if group == nil || !(&lineGroup{steps: change.Authors}).hasRivals() {
			continue
		}
		group.steps = union(group.steps, change.Authors)
		all.join(change.line, firstOf[&change.Authors[0]])
		firstOf[&change.Authors[0]] = change.line
	}
}

// uncommitted returns the last toggles of a line, which lead from its state in HEAD to that on disk.
func (w *Weave) uncommitted(l *line, superseded map[**line]bool) []toggle {
	if l.marks != nil || l.reunited {
		return nil
	}
	toggles := w.standingToggles(l)
	if len(toggles) > 2 && w.isOpen(toggles[0].step) && reverses(toggles[1], toggles[0]) {
		toggles = toggles[2:] // it came and went, and has been written anew
	}
	from := slices.IndexFunc(toggles, func(t toggle) bool { return w.isOpen(t.step) })
	if from < 0 {
		from = len(toggles)
	}
	wasThere := from%2 == 1 // toggles alternate
	switch {
	case wasThere == l.inHead:
	case from == len(toggles), from > 0 && toggles[from].step.index > w.window.anchor:
		from--
	default: // it went into a commit with another writer's lines, as formatting may
		from++
	}
	seemsSettled := from == len(toggles) && !w.isRecorded()
	if seemsSettled && l.dead() && l.last().step.Kind != journal.Pull && len(l.replacedBy) > 0 {
		group := l.replacedBy
		if _, known := superseded[&group[0]]; !known {
			superseded[&group[0]] = survives(group, map[*line]bool{}) && !reachesHead(group, map[*line]bool{})
		}
		if superseded[&group[0]] {
			from -= 2
		}
	}
	return toggles[from:]
}

// withoutTakenBack drops each toggle that its own writer or an undo has reversed, together with that reversal.
func withoutTakenBack(toggles []toggle) []toggle {
	if len(toggles) == 1 {
		return toggles
	}
	var standing []toggle
	for _, t := range toggles {
		top := len(standing) - 1
		if top >= 0 && reverses(t, standing[top]) {
			standing = standing[:top]
		} else {
			standing = append(standing, t)
		}
	}
	return standing
}

func reverses(t, earlier toggle) bool {
	byHand := !t.restyled && t.step.owner() == earlier.step.owner()
	return byHand || t.step.undoes()
}
