package weave

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// A move is a block of lines that a step took elsewhere. The weave moves the very lines, deleted ones too, so that each
// keeps its history. Three marks stay in it: two around the block, and one where else the block can be.
type move struct {
	id                string
	start, end, other *line
	toggles           []toggle // alive is moved; the first made it
	inHead            bool
	// reorders says that the lines stayed in their block, so that a later move of them owes nothing to this one.
	reorders bool
}

func (m *move) last() toggle { return m.toggles[len(m.toggles)-1] }

// nameMoves returns the journal's name for all of a step's moves: the content that they led to, and a mark for each
// time before.
func (w *Weave) nameMoves(step *Step) string {
	id := step.After.ID
	for slices.ContainsFunc(w.moves, func(m *move) bool { return m.id == id }) {
		id += "+"
	}
	return id
}

// markStep adds and removes every mark, which is therefore never part of a content.
var markStep = &Step{}

func cameAndWent(step *Step) []toggle { return []toggle{{step: step, alive: true}, {step: step}} }

func (w *Weave) newMove(step *Step, id string) *move {
	m := &move{id: id, toggles: []toggle{{step: step, alive: true}}}
	mark := func() *line {
		return &line{lineLinks: &lineLinks{marks: m}, toggles: cameAndWent(markStep)}
	}
	m.start, m.end, m.other = mark(), mark(), mark()
	w.moves = append(w.moves, m)
	return m
}

// flipped returns lines with the block at its other place.
// It fails if later moves have put that place inside the block.
func (m *move) flipped(all []*line) ([]*line, bool) {
	start, end, other := slices.Index(all, m.start), slices.Index(all, m.end)+1, slices.Index(all, m.other)
	switch mark := []*line{m.other}; {
	case other < start:
		return slices.Concat(all[:other], all[start:end], all[other+1:start], mark, all[end:]), true
	case other >= end:
		return slices.Concat(all[:start], mark, all[end:other], all[start:end], all[other+1:]), true
	}
	return all, false
}

// isEmptied reports whether a later move has taken all of the block elsewhere again.
func (m *move) isEmptied(all []*line) bool {
	block := all[slices.Index(all, m.start):slices.Index(all, m.end)]
	return !slices.ContainsFunc(block, isVisible) && slices.ContainsFunc(block, func(l *line) bool {
		return l.marks != nil && l == l.marks.other && !slices.Contains(block, l.marks.start) &&
			l.marks.toggles[0].step.index > m.toggles[0].step.index && l.marks.last().alive
	})
}

func isVisible(l *line) bool { return l.alive() && !lines.IsBlank(l.text) }

// withFlipped returns the weave's lines with some blocks at their other places, and the moves that could be flipped.
func (w *Weave) withFlipped(wanted func(*move) bool) (all []*line, done []*move, stuck *move) {
	all = w.lines
	for _, m := range slices.Backward(w.moves) {
		if !wanted(m) {
			continue
		}
		if !m.reorders && m.isEmptied(all) {
			stuck = m
		}
		var ok bool
		if all, ok = m.flipped(all); ok {
			done = append(done, m)
		} else {
			stuck = m
		}
	}
	return all, done, stuck
}

func listedIn(ids []string) func(*move) bool {
	return func(m *move) bool { return slices.Contains(ids, m.id) }
}

// takeBackMoves repeats what a discard or a rewind did to earlier moves.
func (w *Weave) takeBackMoves(step *Step) {
	var done []*move
	w.lines, done, _ = w.withFlipped(listedIn(step.Flipped))
	for _, m := range done {
		m.toggles = append(m.toggles, toggle{step: step, alive: !m.last().alive})
	}
}

// alignAcrossMoves is align for a HEAD that may lack some of the moves so far.
func (w *Weave) alignAcrossMoves(head snapshot.File, exact bool) {
	headTexts, _ := w.split(head)
	all, flipped, _ := w.withFlipped(listedIn(w.window.flipped))
	hunksFit := func() bool { return exact && fits(w.window.hunks, headTexts, livingTexts(all)) }
	// The anchor of a commit by key has a plain diff, which fits although it names none of the moves that were left out.
	isUncommitted := func(m *move) bool { return m.last().alive && w.isOpen(m.last().step) }
	omitsMoves := len(flipped) == 0 && slices.ContainsFunc(w.moves, isUncommitted)
	if omitsMoves || len(w.moves) > 0 && !hunksFit() {
		all, flipped = w.nearestTo(headTexts)
	}
	if w.lines = all; !hunksFit() {
		flipped = append(flipped, w.displace(headTexts)...)
	}
	w.align(head, exact)
	for _, m := range w.moves {
		m.inHead = m.last().alive != slices.Contains(flipped, m)
	}
	for _, m := range slices.Backward(flipped) {
		w.lines, _ = m.flipped(w.lines)
	}
}

// nearestTo flips the moves of each step for which that brings the weave nearer to a content.
func (w *Weave) nearestTo(texts []string) (all []*line, flipped []*move) {
	read := reading(strings.TrimSpace) // a moved line is often indented anew
	distance := func(all []*line) (count int) {
		for _, h := range lines.Diff(read.all(texts), read.all(livingTexts(all))) {
			count += h.OldEnd - h.OldStart + h.NewEnd - h.NewStart
		}
		return count
	}
	var ids, tried []string
	all, least := w.lines, distance(w.lines)
	for _, m := range slices.Backward(w.moves) {
		if slices.Contains(tried, m.id) {
			continue
		}
		tried = append(tried, m.id)
		next, done, _ := w.withFlipped(listedIn(append(ids, m.id)))
		// A diff is as long for a block that is one place off as for one that is far away.
		if far := distance(next); far < least || far == least && disorder(next, texts) < disorder(all, texts) {
			all, flipped, least, ids = next, done, far, append(ids, m.id)
		}
	}
	return all, flipped
}

func livingTexts(all []*line) (texts []string) {
	for _, l := range all {
		if l.alive() {
			texts = append(texts, l.text)
		}
	}
	return texts
}

// relocate makes a step's moves on the way from old to next. places are those of the living lines.
func (w *Weave) relocate(step *Step, moves []lines.Move, old, next []string, places []int) {
	holes, arrivals := map[int][]*line{}, map[int][]*line{} // by the place of the line that they go before
	taken, id, holders := make([]bool, len(w.lines)), w.nameMoves(step), lines.Holders(w.path, old)
	isFew := len(moves) <= 100 // each check may read the whole file
	for _, found := range moves {
		from, to := w.withDeleted(places[found.Start], places[found.End-1]+1)
		gapStart, gapEnd := w.region(places, found.To, found.To)
		target := gapStart + entryOf(w.lines[gapStart:gapEnd], false)
		for _, piece := range w.wholePieces(from, to) {
			m := w.newMove(step, id)
			m.reorders = isFew && found.StaysInBlock(old, next, holders)
			holes[piece[0]] = append(holes[piece[0]], m.other)
			block := w.lines[piece[0]:piece[1]]
			arrivals[target] = slices.Concat(arrivals[target], []*line{m.start}, block, []*line{m.end})
			copy(taken[piece[0]:], slices.Repeat([]bool{true}, piece[1]-piece[0]))
		}
	}
	woven := make([]*line, 0, len(w.lines)+3*len(moves))
	for place := 0; place <= len(w.lines); place++ {
		woven = append(append(woven, arrivals[place]...), holes[place]...)
		if place < len(w.lines) && !taken[place] {
			woven = append(woven, w.lines[place])
		}
	}
	w.lines = woven
}

// withDeleted widens a part of the weave over deleted lines: upwards over lines that the part's first lines replaced,
// and downwards over lines that were nested in the part.
func (w *Weave) withDeleted(from, to int) (int, int) {
	isDeleted := func(at int) bool {
		return at >= 0 && at < len(w.lines) && w.lines[at].dead() && w.lines[at].marks == nil
	}
	indent := len(lines.Indent(w.lines[from].text))
	for isDeleted(to) && len(lines.Indent(w.lines[to].text)) > indent && len(w.lines[to].replacedBy) == 0 {
		to++
	}
	for at := from - 1; isDeleted(at); at-- {
		if next := w.lines[at].replacedBy; len(next) > 0 && slices.Contains(w.lines[from:to], next[0]) {
			from = at
		}
	}
	return from, to
}

// wholePieces cuts a part of the weave at the marks of earlier blocks that lie partly outside it, so that blocks always
// nest.
func (w *Weave) wholePieces(from, to int) (pieces [][2]int) {
	part, start := w.lines[from:to], from
	liesInside := func(m *move) bool { return slices.Contains(part, m.start) && slices.Contains(part, m.end) }
	for at := from; at <= to; at++ {
		if at < to {
			if m := w.lines[at].marks; m == nil || w.lines[at] == m.other || liesInside(m) {
				continue
			}
		}
		if at > start {
			pieces = append(pieces, [2]int{start, at})
		}
		start = at + 1
	}
	return pieces
}

// entryOf returns where new lines go among the marks between two living lines: outside the blocks on either side,
// unless they head what follows, as a comment does.
func entryOf(region []*line, heads bool) int {
	entry := 0
	for at, l := range region {
		if l.alive() && slices.ContainsFunc(region, func(l *line) bool { return l.marks != nil }) {
			return at
		}
		if l.marks == nil {
			continue
		}
		endsOuterBlock := l == l.marks.end && !slices.Contains(region[:at], l.marks.start)
		if heads || endsOuterBlock {
			entry = at + 1
		}
	}
	return entry
}

// moveChanges lists the moves that HEAD lacks, if they can be seen.
func (w *Weave) moveChanges() (changes []Change) {
	asLeft := map[*Step][]*line{}
	for _, m := range w.moves {
		if m.last().alive == m.inHead {
			continue
		}
		change, shows := m.changeIn(w.lines)
		if step := m.last().step; !shows { // a share or an undo may bring back lines that were since moved away
			if asLeft[step] == nil {
				asLeft[step] = w.withoutMovesAfter(step)
			}
			change, shows = m.changeIn(asLeft[step])
		}
		if shows {
			changes = append(changes, change)
		}
	}
	return changes
}

// changeIn describes a move, and reports whether it makes a difference to some order of the weave's lines.
func (m *move) changeIn(all []*line) (change Change, shows bool) {
	change = Change{Text: "moved, and since moved again", Authors: []*Step{m.last().step}, move: m}
	if m.isEmptied(all) {
		return change, true
	}
	start, end, other := slices.Index(all, m.start), slices.Index(all, m.end), slices.Index(all, m.other)
	block, passed := all[start:end], all[min(end, other):max(start, other, min(end, other))]
	isVisible := func(l *line) bool { return l.alive() || l.inHead }
	shown := slices.IndexFunc(block, func(l *line) bool { return isVisible(l) && !lines.IsBlank(l.text) })
	if shown < 0 || !slices.ContainsFunc(passed, isVisible) {
		return change, false
	}
	committed := func(l *line) bool { return l.inHead }
	change.Text = "moved: " + strings.TrimSpace(block[shown].text)
	change.cosmetic = !slices.ContainsFunc(block, committed) || !slices.ContainsFunc(passed, committed)
	return change, true
}

// withoutMovesAfter returns the weave's lines without the uncommitted moves that anybody has made since a step.
func (w *Weave) withoutMovesAfter(step *Step) []*line {
	all, _, _ := w.withFlipped(func(m *move) bool {
		last := m.last()
		return last.alive != m.inHead && last.step.index > step.index
	})
	return all
}
