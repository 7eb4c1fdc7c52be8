package weave

import (
	"fmt"
	"slices"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Tangle says why one writer's changes cannot be parted from the rest.
type Tangle struct {
	Problem string   // as in: would not be valid Go
	Lines   []Change // those that show it, where some do
}

func (t *Tangle) Error() string { return t.Problem }

func (w *Weave) check(laid layout, keep func(*line) bool, content []byte) *Tangle {
	if tangle := w.checkBlocks(laid.kept); tangle != nil {
		return tangle
	}
	if tangle := w.checkStrays(laid); tangle != nil {
		return tangle
	}
	if tangle := w.checkOrphans(laid.all, keep); tangle != nil {
		return tangle
	}
	if tangle := w.checkTables(content); tangle != nil {
		return tangle
	}
	return w.checkSyntax(content)
}

// checkBlocks refuses to keep a line without the block that it was written into, where that block is not committed.
func (w *Weave) checkBlocks(kept []*line) *Tangle {
	texts, places := w.living()
	isKept, keptAt := make(map[*line]bool, len(kept)), make(map[*line]int, len(kept))
	keptTexts := make([]string, len(kept))
	for i, l := range kept {
		isKept[l], keptAt[l], keptTexts[i] = true, i, l.text
	}
	parents, keptParents := lines.Holders(w.path, texts), lines.Holders(w.path, keptTexts)
	var previous *line
	for i, place := range places {
		l := w.lines[place]
		if lines.IsBlank(l.text) {
			continue
		}
		above := previous
		if previous = l; l.inHead || !isKept[l] {
			continue
		}
		shiftLeftOut := above != nil && above.shifted && !isKept[above]
		if shiftLeftOut && writtenAt(l) > above.toggles[0].step.index && lines.IndentMatters(w.path) {
			return w.tangle("a line would lose the indentation that is around it", above, l)
		}
		// An appended entry goes at the end of the file, whatever block is there.
		isEntry := l.toggles[0].step.Kind == journal.Append && lines.Indent(l.text) == ""
		if parents[i] < 0 || isEntry {
			continue
		}
		opener := w.lines[places[parents[i]]]
		if isKept[opener] || writtenAt(l) < writtenAt(opener) {
			continue
		}
		// An opener that was only changed is kept in its earlier form.
		at := keptParents[keptAt[l]]
		if at < 0 || !descends(opener, map[*line]bool{}, func(l *line) bool { return l == kept[at] }) {
			return w.tangle("a line would be cut out of a block that is not committed", opener, l)
		}
	}
	return nil
}

// checkStrays refuses to take a move back if a line that was added since would then be in another block.
func (w *Weave) checkStrays(laid layout) *Tangle {
	first := slices.IndexFunc(w.moves, listedIn(laid.Flipped))
	if first < 0 {
		return nil
	}
	inResult, onDisk := w.holdersOf(laid.kept), w.holdersOf(lists.Filter(w.lines, (*line).alive))
	whenWritten := map[int]map[*line]*line{}
	for _, l := range laid.kept {
		written, step := asWritten(l), writtenAt(l)
		addedSince := !l.inHead && l.alive() && len(written.replaced) == 0 && step > w.moves[first].toggles[0].step.index
		if !addedSince || !lines.IsTelling(l.text) || areForms(inResult[l], onDisk[l]) {
			continue
		}
		if whenWritten[step] == nil {
			then := w.momentAfter(step)
			whenWritten[step] = w.holdersOf(lists.Filter(then.order, then.holds))
		}
		if !areForms(inResult[l], whenWritten[step][written]) {
			return w.tangle("a line would end up in another block than it was written in", l)
		}
	}
	return nil
}

// holdersOf gives each line of a content the one that opens its block, or nil.
func (w *Weave) holdersOf(content []*line) map[*line]*line {
	holders := make(map[*line]*line, len(content))
	for at, holder := range lines.Holders(w.path, plainTexts(content)) {
		if holder >= 0 {
			holders[content[at]] = content[holder]
		}
	}
	return holders
}

// areForms reports whether two lines are the same, or one was written in place of the other.
func areForms(a, b *line) bool {
	comesFrom := func(later, earlier *line) bool {
		return descends(later, map[*line]bool{}, func(l *line) bool { return l == earlier })
	}
	return a == b || a != nil && b != nil && (comesFrom(a, b) || comesFrom(b, a))
}

// checkOrphans refuses to keep a deleted line of HEAD without the block that it was in.
func (w *Weave) checkOrphans(all []*line, keep func(*line) bool) *Tangle {
	committed := lists.Filter(all, func(l *line) bool { return l.inHead })
	if !slices.ContainsFunc(committed, func(l *line) bool { return l.dead() && !keep(l) }) {
		return nil
	}
	for i, parent := range lines.Parents(textsOf(committed, func(text string) string { return text })) {
		l := committed[i]
		keptThoughDeleted := parent >= 0 && l.dead() && !lines.IsBlank(l.text) && keep(l)
		if keptThoughDeleted && !keep(committed[parent]) && !stillOpens(committed[parent]) {
			return w.tangle("a line would be left without the block that it was in", committed[parent], l)
		}
	}
	return nil
}

// stillOpens reports whether a deleted line's block lives on in what replaced it, which {} in place of { does not.
func stillOpens(opener *line) bool {
	opens := func(l *line) bool { return lines.Nesting([]string{l.text}).Opens > 0 }
	return len(opener.replacedBy) > 0 && (!opens(opener) || slices.ContainsFunc(opener.replacedBy, opens))
}

// writtenAt is the index of the step that wrote a line, however it has been formatted since.
func writtenAt(l *line) int { return asWritten(l).toggles[0].step.index }

func (w *Weave) tangle(problem string, shown ...*line) *Tangle {
	isShown := func(change Change) bool { return slices.Contains(shown, change.line) }
	return &Tangle{problem, lists.Filter(w.Changes(), isShown)}
}

// checkSyntax refuses a content that does not parse, or whose brackets do not pair, if those of HEAD and the disk do.
func (w *Weave) checkSyntax(content []byte) *Tangle {
	head, current := w.headContent, w.current.Content
	if format := document.SyntaxOf(w.path); format != document.Plain {
		if err := format.Breaks(content, head, current); err != nil {
			return &Tangle{Problem: fmt.Sprintf("the result would not be valid %s (%v)", format, err)}
		}
		return nil
	}
	whole := func(content []byte) bool { return lines.Nesting(lines.Split(content)) == lines.Nest{} }
	if !whole(content) && whole(head) && whole(current) {
		return &Tangle{Problem: "the result would have a bracket without its partner"}
	}
	return nil
}
