package weave

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/content/lines"
)

// A Change is one uncommitted line, or a change to the file as a whole.
type Change struct {
	Number  int // in the file if added, in HEAD if deleted, 0 for the whole file
	Text    string
	Deleted bool
	Authors []*Step
	line    *line
	aspect  aspect
	move    *move
	spot    *document.Spot
	// besideKeys marks a comment or a mode in a split by key.
	besideKeys bool
	cosmetic   bool
}

// Cosmetic reports whether the change leaves what is committed saying the same, as a formatter's does.
func (c Change) Cosmetic() bool { return c.cosmetic }

// IsLine reports whether the change adds or deletes one line, whose Text it has.
func (c Change) IsLine() bool { return c.line != nil && c.Number > 0 }

// IsMove reports whether the change puts some lines in another place.
func (c Change) IsMove() bool { return c.move != nil }

// An aspect is one part of a shape.
type aspect int

const (
	existence aspect = iota + 1
	permissions
	finalNewline
	byteOrderMark
)

func (a aspect) differs(x, y shape) bool {
	switch {
	case a == existence:
		return (x.mode == "") != (y.mode == "")
	case x.mode == "" || y.mode == "":
		return false
	case a == permissions:
		return x.mode != y.mode
	case a == byteOrderMark:
		return x.bom != y.bom
	}
	return (x.unended == "") != (y.unended == "")
}

// Changes lists how the file differs from HEAD, and by whom.
func (w *Weave) Changes() []Change {
	if !w.changesFound {
		w.changes, w.changesFound = w.findChanges(), true
	}
	return slices.Clone(w.changes)
}

func (w *Weave) findChanges() []Change {
	var changes []Change
	finder := authorFinder{weave: w, added: map[**line][]*Step{}, deleted: map[**line][]*Step{}}
	number, headNumber := 0, 0
	for _, l := range w.lines {
		if l.alive() {
			number++
		}
		if l.inHead {
			headNumber++
		}
		change := Change{
			Number: number, Text: strings.TrimRight(l.text, "\r\n"), line: l, cosmetic: lines.IsBlank(l.text),
		}
		switch {
		case l.alive() == l.inHead:
			continue
		case l.alive():
			change.Authors = finder.ofAdded(l)
		default:
			change.Number, change.Deleted, change.Authors = headNumber, true, finder.ofDeleted(l)
		}
		if w.opaque {
			change.Number, change.Text, change.Authors = 0, "content", withAppenders(change.Authors)
		}
		changes = append(changes, change)
	}
	w.creditPassages(changes, finder)
	return slices.Concat(changes, w.moveChanges(), w.shapeChanges(len(changes) > 0))
}

// withAppenders adds the appends to a file too large to check them in.
func withAppenders(authors []*Step) []*Step {
	for _, author := range authors {
		authors = append(slices.Clip(authors), author.appends...)
	}
	return authors
}

func (w *Weave) shapeChanges(linesChanged bool) []Change {
	var changes []Change
	if w.renamer != nil {
		changes = append(changes, Change{Text: "renamed", Authors: []*Step{w.renamer}, aspect: existence})
	}
	now := w.shape()
	descriptions := []string{
		existence:     "created or deleted",
		permissions:   "mode " + now.mode,
		finalNewline:  "final newline",
		byteOrderMark: "byte order mark",
	}
	for a, text := range descriptions {
		// Whoever has lines in a file accounts for the file's existence.
		accountedFor := aspect(a) == existence && linesChanged && now.mode != ""
		if a == 0 || !aspect(a).differs(w.head, now) || accountedFor {
			continue
		}
		author := &Step{}
		for _, change := range w.standingShapes() {
			if aspect(a).differs(change.from, change.to) || change.from.mode == "" {
				author = change.step
			}
		}
		changes = append(changes, Change{Text: text, Authors: []*Step{author}, aspect: aspect(a)})
	}
	return changes
}

// standingShapes leaves out each change of shape that an undo has reversed, together with that undo.
func (w *Weave) standingShapes() (standing []shapeChange) {
	for _, change := range w.shapes {
		top := len(standing) - 1
		if top >= 0 && change.step.undoes() && w.isOpen(standing[top].step) && change.to == standing[top].from {
			standing = standing[:top]
		} else {
			standing = append(standing, change)
		}
	}
	return standing
}

// An authorFinder remembers its answer for each group of lines, since a whole hunk shares one.
type authorFinder struct {
	weave          *Weave
	added, deleted map[**line][]*Step
}

func remembered(memory map[**line][]*Step, group []*line, of func(*line) []*Step) []*Step {
	if len(group) == 0 {
		return nil
	}
	authors, known := memory[&group[0]]
	if !known {
		memory[&group[0]] = nil // a revived line can lead back to itself
		for _, l := range group {
			authors = union(authors, of(l))
		}
		memory[&group[0]] = authors
	}
	return authors
}

func union(a, b []*Step) []*Step {
	for _, step := range b {
		if !slices.Contains(a, step) {
			a = append(slices.Clip(a), step)
		}
	}
	return a
}

// standingToggles returns a line's toggles without those that their own writer merely took back.
// Doing by hand the opposite of what a commit may hold is new work.
func (w *Weave) standingToggles(l *line) []toggle {
	if len(l.toggles) < 3 {
		return l.toggles
	}
	var stack []toggle
	for _, t := range l.toggles {
		top := len(stack) - 1
		byOneWriter := top > 0 && slices.Equal(stack[top].step.Writers(), t.step.Writers())
		if byOneWriter && w.takesBack(l, t, stack[top]) {
			stack = stack[:top]
		} else {
			stack = append(stack, t)
		}
	}
	return stack
}

// takesBack reports whether a toggle reverses an earlier one that no commit had taken.
func (w *Weave) takesBack(l *line, t, earlier toggle) bool {
	if t.step.undoes() || w.isOpen(earlier.step) || earlier.alive != l.inHead {
		return true
	}
	// If both steps are committed and HEAD still lacks the later one's change, the two went in together as nothing.
	return w.isCommitted(t.step)
}

// isCommitted reports whether the journal says for certain that a commit has taken a step.
func (w *Weave) isCommitted(step *Step) bool {
	return w.isRecorded() && !w.window.lacksSteps && !step.Compacted && !w.isOpen(step)
}

// retyper returns the step that brought a replaced line back after a commit had deleted it, or nil.
func (f authorFinder) retyper(old *line) *Step {
	if old.alive() || len(old.toggles) < 4 {
		return nil
	}
	again := old.toggles[len(old.toggles)-2].step
	if f.weave.isOpen(again) && f.weave.isCommitted(f.standing(old, true)) {
		return again
	}
	return nil
}

// standing returns the step that last gave a line a state, and did not take that back.
func (f authorFinder) standing(l *line, alive bool) *Step {
	for _, t := range slices.Backward(f.weave.standingToggles(l)) {
		if t.alive == alive {
			return t.step
		}
	}
	return l.last().step
}

// ofAdded returns who added a line, and who wrote the uncommitted lines that it replaced.
func (f authorFinder) ofAdded(l *line) []*Step {
	if authors := f.ofContent(l); len(authors) > 0 {
		return authors
	}
	return []*Step{f.standing(l, true)}
}

// ofContent is ofAdded without formatters, as formatting a line does not make it yours.
func (f authorFinder) ofContent(l *line) []*Step {
	adder := f.standing(l, true)
	if adder != l.toggles[0].step {
		return []*Step{adder}
	}
	earlier := remembered(f.added, l.replaced, func(old *line) []*Step {
		switch {
		case old.inHead:
			return nil
		case f.retyper(old) != nil:
			return []*Step{f.retyper(old)}
		case old.shifted && !l.cosmetic:
			return f.ofAdded(old)
		}
		return f.ofContent(old)
	})
	switch {
	case l.cosmetic:
		return earlier
	case adder.Unknown(): // nothing shows that the earlier work is still in it
		return []*Step{adder}
	}
	return union([]*Step{adder}, earlier)
}

// ofDeleted returns who deleted a line, and who then changed what replaced it.
func (f authorFinder) ofDeleted(l *line) []*Step {
	later := f.ofSuccessors(l)
	unknown := len(later) > 0 && !slices.ContainsFunc(later, func(s *Step) bool { return !s.Unknown() })
	if unknown && !slices.ContainsFunc(l.replacedBy, (*line).alive) {
		return later
	}
	return union([]*Step{f.standing(l, false)}, later)
}

func (f authorFinder) ofSuccessors(l *line) []*Step {
	return remembered(f.deleted, l.replacedBy, func(next *line) []*Step {
		switch {
		case next.alive():
			return nil
		case len(next.replacedBy) > 0 && next.replacedBy[0].cosmetic:
			return f.ofSuccessors(next)
		}
		return union([]*Step{f.standing(next, false)}, f.ofSuccessors(next))
	})
}
