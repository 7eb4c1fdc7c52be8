package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// An Undo is the result of reversing some steps and keeping all others.
type Undo struct {
	Rendering
	Blockers  []*Step   // later steps that changed the same lines; if any, there is no Rendering
	Overlaps  []Overlap // where they did, if lines show it
	Committed bool      // some of the steps are in HEAD, and stay
	Lost      *Step     // a needed content is no longer stored; if so, there is no Rendering
}

// Undo reverses the steps that selected picks. pastHeads are the contents that
// HEAD has had since before the first of them, the latest first, or none if it has not changed.
func (c *Chain) Undo(
	contents Contents, pastHeads []snapshot.File, selected func(*Step) bool, merge Merger,
) (Undo, error) {
	picks := func(step *Step) bool { return selected(step) || slices.ContainsFunc(step.appends, selected) }
	first := slices.IndexFunc(c.steps, picks)
	if first < 0 {
		return Undo{Rendering: Rendering{File: contents.Current}}, nil
	}
	unmoved := len(pastHeads) == 0
	limit := len(c.steps)
	if unmoved { // a return to HEAD's content by hand is a step to undo, not a commit
		limit = max(first, 1)
	}
	found := c.window(limit)
	settled := found.base
	if !unmoved {
		found, settled = c.withCancelled(found, first, pastHeads, selected)
	}
	w := c.weave(found, contents)
	u := undoer{Weave: w, moved: !unmoved, targets: map[*line]bool{}, heads: pastHeads, held: map[*line]int{}}
	u.result.Committed = !slices.Contains(w.window.steps[w.window.base+1:], c.steps[first])
	u.selected = func(step *Step) bool {
		isSettled := step.index <= w.window.base || step.index <= settled && !w.isOpen(step)
		if isSettled || !selected(step) {
			return false
		}
		// A writer's commit of its own lines settles all that it had done, even what left no trace in HEAD.
		return unmoved || !c.committedByWriter(step, pastHeads)
	}
	if !u.result.Committed {
		u.result.Committed = selected(c.steps[first]) && !u.selected(c.steps[first])
	}
	before, exact := w.beforeLast(u.selected)
	if exact && !slices.ContainsFunc(w.window.steps[:w.window.anchor+1], u.selected) {
		var err error
		u.result.Rendering, err = w.backTo(before)
		return u.result, err
	}
	if w.Lost != nil && slices.Index(c.steps, w.Lost) >= first-1 {
		return Undo{Lost: w.Lost}, nil
	}
	for _, head := range pastHeads {
		texts, _ := w.split(head)
		for l, held := range w.guessHead(texts) {
			if held {
				u.held[l]++
			}
		}
	}
	if blocked := u.blockedByOverlaps(); len(blocked.Blockers) > 0 {
		return blocked, nil
	}
	undone, err := u.byKey(u.run())
	if err == nil && len(undone.Blockers) == 0 {
		undone.Rendering, err = w.verifyUndo(undone.Rendering, u.selected, merge)
	}
	return undone, err
}

// blockedByOverlaps finds the later steps of other writers on the lines of selected ones.
func (u *undoer) blockedByOverlaps() (blocked Undo) {
	owners := map[string]bool{}
	for _, step := range lists.Filter(u.window.steps, u.selected) {
		owners[step.owner()] = true
	}
	for owner := range owners {
		for _, o := range u.OverlapsOf(owner) {
			own, _ := o.SideOf(owner)
			first := slices.IndexFunc(own.Steps, u.selected)
			if first < 0 {
				continue
			}
			later := lists.Filter(o.Steps(), func(s *Step) bool {
				return s.owner() != owner && s.index > own.Steps[first].index
			})
			if len(later) > 0 {
				blocked.Blockers, blocked.Overlaps = union(blocked.Blockers, later), append(blocked.Overlaps, o)
			}
		}
	}
	return blocked
}

// committedByWriter reports whether a step's writer has since made a partial commit that still stands.
func (c *Chain) committedByWriter(step *Step, heads []snapshot.File) bool {
	return !step.Likely && slices.ContainsFunc(c.anchors, func(anchor journal.Event) bool {
		if anchor.Writer != step.Writer || step.Position() >= anchor.Position() {
			return false
		}
		isCommit := func(head snapshot.File) bool { return head.ID == anchor.Before.ID }
		return anchor.Before.ID == c.head.ID || slices.ContainsFunc(heads, isCommit)
	})
}

type undoer struct {
	*Weave
	result   Undo
	selected func(*Step) bool
	moved    bool // HEAD's content has changed since the first selected step
	targets  map[*line]bool
	heads    []snapshot.File // the past contents of HEAD
	held     map[*line]int   // how many of them had the line
}

func (u *undoer) run() (Undo, error) {
	for _, l := range u.lines {
		u.target(l)
	}
	form := u.targetShape()
	if u.renamer != nil && u.selected(u.renamer) {
		for _, step := range u.window.steps[u.renamer.index:] {
			if !u.selected(step) {
				u.result.Blockers = append(u.result.Blockers, step)
			}
		}
		clear(u.targets)
		form = shape{}
	}
	if len(u.result.Blockers) > 0 {
		return u.result, nil
	}
	var err error
	u.result.Rendering, err = u.render(func(l *line) bool { return u.targets[l] }, u.flips, form)
	return u.result, err
}

// flips reports whether a block would be at its other place without the selected steps.
func (u *undoer) flips(m *move) bool {
	moved := false
	for _, t := range m.toggles {
		committed := u.moved && t.step.index <= u.window.anchor && t.alive == m.inHead
		if !u.selected(t.step) || committed {
			moved = t.alive
		}
		if committed && u.selected(t.step) {
			u.result.Committed = true
		}
	}
	return moved != m.last().alive
}

// committed reports whether HEAD already has what a toggle did to a line.
func (u *undoer) committed(l *line, t toggle) bool {
	if !u.moved || t.step.index > u.window.anchor || t.alive != l.inHead {
		return false
	}
	if !t.alive {
		return u.held[l] > 0 || u.superseded(l.replacedBy, map[*line]bool{})
	}
	committedSince := l.alive() && u.held[l] < len(u.heads)
	return t.step == l.toggles[0].step || committedSince
}

// superseded reports whether lines derived from a group have been committed.
func (u *undoer) superseded(group []*line, seen map[*line]bool) bool {
	if len(group) == 0 || seen[group[0]] {
		return false
	}
	seen[group[0]] = true
	return slices.ContainsFunc(group, func(l *line) bool {
		return l.inHead || u.held[l] > 0 || u.superseded(l.replacedBy, seen)
	})
}

func (u *undoer) target(l *line) bool {
	if alive, known := u.targets[l]; known {
		return alive
	}
	u.targets[l] = false
	alive := u.replay(l, u.wasAdded(l))
	last := l.last()
	// The formatting is taken back, but not what others have since done to the formatted lines.
	if alive && last.restyled {
		wanted := lists.Filter(l.replacedBy, u.stillWanted)
		if alive = len(wanted) > 0; alive && len(wanted) < len(l.replacedBy) {
			u.blockOn(l.replacedBy)
		}
	}
	onlyFormatted := l.cosmetic && !l.shifted && len(l.replaced) == 1 && u.wasAdded(l.replaced[0])
	deletedByOthers := !last.alive && !u.selected(last.step)
	if deletedByOthers && !u.wasAdded(l) && !onlyFormatted &&
		survives(l.replacedBy, map[*line]bool{}) && !l.replacedBy[0].cosmetic {
		u.result.Blockers = union(u.result.Blockers, []*Step{last.step})
	}
	u.targets[l] = alive
	return alive
}

// replay returns whether a line would be there without the selected steps, given whether it was added.
func (u *undoer) replay(l *line, added bool) bool {
	alive, before := added, added
	for i, t := range l.toggles[1:] {
		switch {
		case u.selected(t.step):
			if u.committed(l, t) {
				alive, u.result.Committed = t.alive, true
			}
		case t.step.undoes() && u.cancels(l, i):
			alive = before
		default:
			alive, before = t.alive, alive
		}
	}
	return alive
}

// cancels reports whether the undo that follows a line's toggle number i merely cancels that toggle.
func (u *undoer) cancels(l *line, i int) bool {
	previous, undo := l.toggles[i], l.toggles[i+1]
	if previous.restyled {
		return true
	}
	return i > 0 && !u.selected(previous.step) && undo.takesBack(previous)
}

// takesBack reports whether an undo only reversed the previous toggle, and so neither writes nor deletes the line.
func (t toggle) takesBack(previous toggle) bool {
	reversesOwnEdit := !previous.step.undoes() && previous.step.Writer == t.step.Writer
	return t.alive || reversesOwnEdit
}

// stillWanted reports whether a formatted line's text would be there, in that form or a later one, if only its
// formatting were kept.
func (u *undoer) stillWanted(l *line) bool {
	if l.last().restyled {
		return slices.ContainsFunc(l.replacedBy, u.stillWanted)
	}
	return u.replay(l, true)
}

func (u *undoer) blockOn(group []*line) {
	for _, l := range group {
		if l.dead() && !u.selected(l.last().step) {
			u.result.Blockers = union(u.result.Blockers, []*Step{l.last().step})
		}
	}
}

// wasAdded reports whether a line would have been added without the selected steps.
func (u *undoer) wasAdded(l *line) bool {
	first := l.toggles[0]
	if u.selected(first.step) {
		// A line that HEAD has was committed, whatever became of it afterwards.
		deletedButHeld := l.dead() && u.held[l] > 0
		committed := u.committed(l, first) || deletedButHeld
		u.result.Committed = u.result.Committed || committed
		return committed
	}
	if l.cosmetic && !l.inHead { // a reformatted line goes with its original
		return slices.ContainsFunc(l.replaced, u.wasAdded)
	}
	return true
}

// survives reports whether uncommitted lines derived from a group are still in the file.
func survives(group []*line, seen map[*line]bool) bool {
	if len(group) == 0 || seen[group[0]] {
		return false
	}
	seen[group[0]] = true
	return slices.ContainsFunc(group, func(l *line) bool {
		if l.alive() {
			return !l.inHead
		}
		return survives(l.replacedBy, seen)
	})
}

func (u *undoer) targetShape() shape {
	var form shape
	undoneExistence := false
	for _, change := range u.shapes {
		committed := u.moved && change.step.index <= u.window.anchor && change.to == u.head
		exists := existence.differs(change.from, change.to)
		switch {
		case u.selected(change.step) && !committed:
			if exists && change.to.mode == "" {
				undoneExistence = true
			}
		case exists && undoneExistence && change.to.mode != "": // somebody made a new file where ours was deleted
			u.result.Blockers = union(u.result.Blockers, []*Step{change.step})
		case exists || committed:
			form = change.to
		case permissions.differs(change.from, change.to) && form.mode != "":
			form.mode = change.to.mode
		case byteOrderMark.differs(change.from, change.to):
			form.bom = change.to.bom
		default:
			form.unended = change.to.unended
		}
	}
	return form
}
