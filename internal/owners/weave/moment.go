package weave

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A lineSet is some of a weave's lines.
type lineSet map[*line]bool

func (s lineSet) add(group ...*line) {
	for _, l := range group {
		s[l] = true
	}
}

// A moment is a content that the file had, or could have had.
type moment struct {
	order []*line // the whole weave, with its blocks where they then were
	holds func(*line) bool
	form  shape
}

// momentAfter returns the moment that followed the step at an index.
func (w *Weave) momentAfter(index int) moment {
	order, _, _ := w.withFlipped(func(m *move) bool { return stateAfter(m.toggles, index) != m.last().alive })
	then := moment{order: order, holds: func(l *line) bool { return stateAfter(l.toggles, index) }}
	for _, change := range w.shapes {
		if change.step.index <= index {
			then.form = change.to
		}
	}
	return then
}

// momentBefore returns the one that preceded the step at an index. The first step has only HEAD before it.
func (w *Weave) momentBefore(index int) moment {
	if index > 0 {
		return w.momentAfter(index - 1)
	}
	return moment{w.momentAfter(0).order, func(l *line) bool { return l.inHead }, w.head}
}

func stateAfter(toggles []toggle, index int) (alive bool) {
	for _, t := range toggles {
		if t.step.index <= index {
			alive = t.alive
		}
	}
	return alive
}

func (m moment) texts() []string {
	return textsOf(lists.Filter(m.order, m.holds), func(text string) string { return text })
}

func (m moment) lastLine() *line {
	for _, l := range slices.Backward(m.order) {
		if m.holds(l) {
			return l
		}
	}
	return nil
}

// taking returns the moment with some lines as they are in another.
func (m moment) taking(chosen lineSet, other moment) moment {
	result := moment{order: m.order, form: m.form, holds: func(l *line) bool {
		if chosen[l] {
			return other.holds(l)
		}
		return m.holds(l)
	}}
	last := result.lastLine()
	switch {
	case last == nil && other.form.mode == "":
		result.form = shape{}
	case last != nil && m.form.mode == "":
		result.form = other.form
	case last != m.lastLine() && last == other.lastLine(): // whether the file ends in a newline goes with its last line
		result.form.unended = other.form.unended
	}
	return result
}

// hunksTo returns exactly how the moment's lines become those of another, if no block moves between the two.
func (m moment) hunksTo(next moment) (hunks []lines.Hunk) {
	oldAt, newAt := 0, 0
	for _, l := range m.order {
		hunk := lines.Hunk{OldStart: oldAt, NewStart: newAt}
		was, is := m.holds(l), next.holds(l)
		if was {
			oldAt++
		}
		if is {
			newAt++
		}
		if was == is {
			continue
		}
		last := len(hunks) - 1
		if last >= 0 && hunks[last].OldEnd == hunk.OldStart && hunks[last].NewEnd == hunk.NewStart {
			hunk, hunks = hunks[last], hunks[:last]
		}
		hunk.OldEnd, hunk.NewEnd = oldAt, newAt
		hunks = append(hunks, hunk)
	}
	return hunks
}

// fileAt returns a moment as it would be on disk.
func (w *Weave) fileAt(m moment) (snapshot.File, error) {
	texts := m.texts()
	switch {
	case m.form.mode == "":
		return snapshot.File{}, nil
	case w.opaque && len(texts) > 0:
		return w.storedAs(texts[len(texts)-1])
	}
	content := m.form.bom + strings.Join(texts, "")
	if m.form.unended != "" {
		content = strings.TrimSuffix(strings.TrimSuffix(content, "\n"), strings.TrimSuffix(m.form.unended, "\n"))
	}
	return w.encode(snapshot.NewFile([]byte(content), m.form.mode))
}

// storedAs returns a content that the file has had, by its id.
func (w *Weave) storedAs(id string) (snapshot.File, error) {
	version := snapshot.Version{ID: id, Mode: w.head.mode}
	for _, step := range w.window.steps {
		if step.After.ID == id {
			version = step.After
		}
	}
	if version == w.current.Version {
		return w.current, nil
	}
	return w.load(version)
}
