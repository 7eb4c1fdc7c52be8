package weave

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Rendering is a content made from a weave.
type Rendering struct {
	snapshot.File
	ToCurrent []lines.Hunk // exactly how the file on disk differs from it, once the moves in Flipped are taken back
	Flipped   []string
}

// FromCurrent returns the hunks that turn the file on disk into the rendering.
func (r Rendering) FromCurrent() []lines.Hunk {
	hunks := make([]lines.Hunk, len(r.ToCurrent))
	for i, h := range r.ToCurrent {
		hunks[i] = lines.Hunk{OldStart: h.NewStart, OldEnd: h.NewEnd, NewStart: h.OldStart, NewEnd: h.OldEnd}
	}
	return hunks
}

// With returns HEAD's content with only the given changes made. It fails with a *Tangle if they do not stand alone.
func (w *Weave) With(changes []Change) (Rendering, error) { return w.with(changes, false) }

// ToCommit is With for a commit, which takes lines as they were written if it leaves their formatter's other work out.
func (w *Weave) ToCommit(changes []Change) (Rendering, error) { return w.with(changes, true) }

func (w *Weave) with(changes []Change, asWritten bool) (Rendering, error) {
	if slices.ContainsFunc(changes, func(change Change) bool { return change.spot != nil || change.besideKeys }) {
		return w.withKeys(changes, asWritten)
	}
	chosen, chosenMoves := map[*line]bool{}, map[string]bool{}
	form, now := w.head, w.shape()
	keepsName := w.renamer == nil
	for _, change := range changes {
		if chosen[change.line] = true; change.move != nil {
			chosenMoves[change.move.id] = true
		}
		switch change.aspect {
		case existence:
			form, keepsName = now, true
			if w.renamer != nil && w.head.mode != "" {
				form = w.head
			}
		case permissions:
			form.mode = now.mode
		case finalNewline:
			form.unended = now.unended
		case byteOrderMark:
			form.bom = now.bom
		}
	}
	onlyBlanks := w.head.mode == "" && !asWritten && !slices.ContainsFunc(changes, func(change Change) bool { return !change.cosmetic })
	if !keepsName || onlyBlanks {
		return w.render(func(*line) bool { return false }, func(*move) bool { return false }, shape{})
	}
	w.chooseUnformatted(chosen, asWritten)
	keep := func(l *line) bool { return l.inHead != chosen[l] }
	for _, l := range slices.Backward(w.lines) {
		if keep(l) {
			if chosen[l] { // a writer's own last line ends as it does on disk
				form.unended = ""
				if _, places := w.living(); w.lines[places[len(places)-1]] == l || w.head.unended != "" {
					form.unended = now.unended
				}
			}
			break
		}
	}
	// A move that cannot be seen is left as it is on disk, for a rewind may yet bring its lines back.
	seen := w.moveChanges()
	return w.render(keep, func(m *move) bool {
		shows := slices.ContainsFunc(seen, func(change Change) bool { return change.move.id == m.id })
		return m.last().alive != m.inHead && !chosenMoves[m.id] && (asWritten || shows)
	}, form)
}

// chooseUnformatted keeps a content from holding half of a reindented block, which may not parse.
// Without always, it does so only where the indentation may have a meaning.
func (w *Weave) chooseUnformatted(chosen map[*line]bool, always bool) {
	leftOut, formattingLeftOut := map[*Step]bool{}, map[*Step]bool{}
	for _, l := range w.lines {
		if l.alive() && !l.inHead && !chosen[l] && !lines.IsBlank(l.text) {
			step := l.toggles[0].step
			leftOut[step], formattingLeftOut[step] = true, formattingLeftOut[step] || l.cosmetic
		}
	}
	for _, l := range w.lines {
		if !chosen[l] || l.dead() || !l.cosmetic || !leftOut[l.toggles[0].step] || len(l.replaced) != 1 || !l.shifted && (!always || !formattingLeftOut[l.toggles[0].step]) {
			continue
		}
		written := l.replaced[0]
		byAnother := !slices.Equal(written.toggles[0].step.Writers(), l.toggles[0].step.Writers())
		if byAnother && len(written.replacedBy) == 1 && !written.inHead && written.dead() {
			chosen[l], chosen[written] = false, true
		}
	}
}

// render makes a content of the lines to keep, with some blocks at their other places.
func (w *Weave) render(keep func(*line) bool, flips func(*move) bool, form shape) (Rendering, error) {
	var texts []string
	var keptLines []*line
	var result Rendering
	all, flipped, stuck := w.withFlipped(flips)
	if stuck != nil {
		return result, &Tangle{"two moves concern the same lines", lists.Filter(w.Changes(), func(c Change) bool { return c.move != nil })}
	}
	for _, m := range flipped {
		result.Flipped = append(result.Flipped, m.id)
	}
	result.Flipped = lists.Distinct(result.Flipped)
	living := 0
	for _, l := range all {
		kept := l.marks == nil && keep(l)
		hunk := lines.Hunk{OldStart: len(texts), OldEnd: len(texts), NewStart: living, NewEnd: living}
		if kept {
			texts, keptLines = append(texts, l.text), append(keptLines, l)
		}
		if l.alive() {
			living++
		}
		if kept == l.alive() {
			continue
		}
		if last := len(result.ToCurrent) - 1; last >= 0 && result.ToCurrent[last].OldEnd == hunk.OldStart && result.ToCurrent[last].NewEnd == hunk.NewStart {
			hunk, result.ToCurrent = result.ToCurrent[last], result.ToCurrent[:last]
		}
		hunk.OldEnd, hunk.NewEnd = len(texts), living
		result.ToCurrent = append(result.ToCurrent, hunk)
	}
	if form.mode == "" && len(texts) == 0 {
		return result, nil
	}
	for _, fallback := range []shape{w.shape(), w.head, {mode: git.ModeFile}} {
		if form.mode == "" {
			form.mode, form.bom = fallback.mode, fallback.bom
		}
	}
	var err error
	if w.opaque && len(texts) > 0 {
		version := snapshot.Version{ID: texts[len(texts)-1], Mode: form.mode}
		result.File = w.current
		if version != w.current.Version {
			result.File, err = w.load(version)
		}
		return result, err
	}
	content := form.bom + strings.Join(texts, "")
	if trimmed, ok := strings.CutSuffix(content, form.unended); ok {
		content = trimmed
	} else {
		content = strings.TrimSuffix(content, "\n")
	}
	if content != string(w.current.Content) && content != string(w.headContent) {
		if tangle := cmp.Or(w.checkBlocks(keptLines), w.checkOrphans(all, keep), w.checkSyntax([]byte(content))); tangle != nil {
			return result, tangle
		}
	}
	result.File, err = w.encode(snapshot.NewFile([]byte(content), form.mode))
	return result, err
}

// Anchor describes a commit of part of the file, so that a later replay knows exactly which lines it took.
func (w *Weave) Anchor(committed Rendering) journal.Event {
	return journal.Event{
		Kind: journal.Anchor, Before: committed.Version, After: w.current.Version, Hunks: committed.ToCurrent, Flipped: committed.Flipped,
		SinceSeq: w.window.since, ReadAfter: w.lastAppend,
	}
}
