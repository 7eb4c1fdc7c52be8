package weave

import (
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
)

// An insertion is some lines that were put between two lines of another writer's paragraph.
type insertion struct {
	above, below *line // in their first forms
	first        *line
	rest         []*line
}

// noteInsertion remembers fresh lines that go before the living line at, if that is inside another writer's block.
func (w *Weave) noteInsertion(step *Step, places []int, at int, fresh []*line) {
	if step.undoes() || step.Kind == journal.Pull || step.Kind.Cooperative() {
		return
	}
	// The step's writer may have put lines here before.
	neighbour := func(from, direction int) *line {
		for ; from >= 0 && from < len(places); from += direction {
			l := w.firstForm(w.lines[places[from]])
			if adder := l.toggles[0].step; adder.owner() != step.owner() || adder.index <= w.window.base || l.inHead {
				return l
			}
		}
		return nil
	}
	above, below := neighbour(at-1, -1), neighbour(at, 1)
	if above == nil || below == nil || above.toggles[0].step != below.toggles[0].step {
		return
	}
	betweenParagraphs := lines.IsBlank(above.text) || lines.IsBlank(below.text)
	inList := opening(above.text) == opening(below.text) && opening(above.text) == opening(fresh[0].text)
	if above.toggles[0].step.index > w.window.base && !betweenParagraphs && !inList {
		w.insertions = append(w.insertions, insertion{above, below, fresh[0], fresh[1:]})
	}
}

// firstForm returns the line from which uncommitted changes have made l, or l.
func (w *Weave) firstForm(l *line) *line {
	for len(l.replaced) > 0 && !l.inHead && l.toggles[0].step.index > w.window.base {
		l = l.replaced[0]
	}
	return l
}

// asWritten returns the line of which a formatter made l, or l.
func asWritten(l *line) *line {
	for l.cosmetic {
		l = l.replaced[0]
	}
	return l
}

// opening is a line's indentation with its first word or sign, which the entries of a list have in common.
func opening(text string) string {
	start := len(lines.Indent(text))
	length := strings.IndexFunc(text[start:], func(r rune) bool { return !unicode.IsLetter(r) })
	return text[:min(len(text), start+max(length, 1))]
}
