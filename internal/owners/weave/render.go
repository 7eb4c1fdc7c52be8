package weave

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Rendering is a content made from a weave.
type Rendering struct {
	snapshot.File
	ToCurrent []lines.Hunk // exactly how the file on disk differs from it, once the moves in Flipped are taken back
	Flipped   []string
	guessed   bool // ToCurrent is only a diff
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
	onlyBlanks := w.head.mode == "" && !asWritten && !slices.ContainsFunc(changes, func(change Change) bool {
		return !change.cosmetic
	})
	if !keepsName || onlyBlanks {
		return w.render(func(*line) bool { return false }, func(*move) bool { return false }, shape{})
	}
	w.chooseUnformatted(chosen, asWritten)
	keep := func(l *line) bool { return l.inHead != chosen[l] }
	for _, l := range slices.Backward(w.lines) {
		if keep(l) {
			if chosen[l] && l.alive() { // a writer's own last line ends as it does on disk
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
		matters := asWritten || shows
		return m.last().alive != m.inHead && !chosenMoves[m.id] && matters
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
		if !chosen[l] || l.dead() || !l.cosmetic || !leftOut[l.toggles[0].step] || len(l.replaced) != 1 {
			continue
		}
		halfFormatted := always && formattingLeftOut[l.toggles[0].step]
		if !l.shifted && !halfFormatted {
			continue
		}
		written := l.replaced[0]
		byAnother := !slices.Equal(written.toggles[0].step.Writers(), l.toggles[0].step.Writers())
		if byAnother && len(written.replacedBy) == 1 && !written.inHead && written.dead() {
			chosen[l], chosen[written] = false, true
		}
	}
}

// A layout is some of the weave's lines in order.
type layout struct {
	Rendering         // without its File
	all, kept []*line // all includes those that are left out
	texts     []string
	stuck     *move // a block that could not be put at its other place
}

func (w *Weave) layOut(keep func(*line) bool, flips func(*move) bool) (laid layout) {
	var flipped []*move
	laid.all, flipped, laid.stuck = w.withFlipped(flips)
	for _, m := range flipped {
		laid.Flipped = append(laid.Flipped, m.id)
	}
	laid.Flipped = lists.Distinct(laid.Flipped)
	living := 0
	for _, l := range laid.all {
		kept := l.marks == nil && keep(l)
		hunk := lines.Hunk{OldStart: len(laid.texts), NewStart: living}
		if kept {
			laid.texts, laid.kept = append(laid.texts, l.text), append(laid.kept, l)
		}
		if l.alive() {
			living++
		}
		if hunk.OldEnd, hunk.NewEnd = len(laid.texts), living; kept != l.alive() {
			laid.ToCurrent = lines.AppendJoined(laid.ToCurrent, hunk)
		}
	}
	return laid
}

// render makes a content of the lines to keep, with some blocks at their other places.
func (w *Weave) render(keep func(*line) bool, flips func(*move) bool, form shape) (Rendering, error) {
	laid := w.layOut(keep, flips)
	if laid.stuck != nil {
		return Rendering{}, &Tangle{"two moves concern the same lines", lists.Filter(w.Changes(), Change.IsMove)}
	}
	result, texts := laid.Rendering, laid.texts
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
		if tangle := w.check(laid, keep, []byte(content)); tangle != nil {
			return result, tangle
		}
	}
	result.File, err = w.encode(snapshot.NewFile([]byte(content), form.mode))
	return result, err
}

// compared makes a Rendering of a text that was not laid out from the weave's lines.
func (w *Weave) compared(text snapshot.File) (Rendering, error) {
	texts, _ := w.split(text)
	current, _ := w.living()
	file, err := w.encode(text)
	return Rendering{File: file, ToCurrent: lines.Diff(texts, current), guessed: true}, err
}

// relaidOut is compared for a text that differs from the weave's result only in layout. Its lines are matched to the
// disk by way of that result, as a diff with the disk could line up other, equal lines.
func (w *Weave) relaidOut(made Rendering, text snapshot.File) (Rendering, error) {
	result, err := w.compared(text)
	texts, _ := w.split(text)
	woven := w.textsOf(made.File)
	if err != nil || made.guessed {
		return result, err
	}
	// The moves stay moves. As a deletion and an addition, their lines would become those of whoever took them back.
	all, _, _ := w.withFlipped(listedIn(made.Flipped))
	current := livingTexts(all)
	if result.Flipped = made.Flipped; !fits(made.ToCurrent, woven, current) {
		result.ToCurrent = lines.Diff(texts, current)
		return result, nil
	}
	toDisk := placesAfter(made.ToCurrent, len(woven))
	result.ToCurrent = nil
	var gap lines.Hunk
	endGap := func(at, onDisk int) {
		if gap.OldEnd, gap.NewEnd = at, onDisk; gap.OldStart < at || gap.NewStart < onDisk {
			result.ToCurrent = append(result.ToCurrent, gap)
		}
		gap = lines.Hunk{OldStart: at + 1, NewStart: onDisk + 1}
	}
	for at, place := range placesAfter(lines.Diff(texts, woven), len(texts)) {
		if place >= 0 && toDisk[place] >= 0 {
			endGap(at, toDisk[place])
		}
	}
	endGap(len(texts), len(current))
	return result, nil
}

// placesAfter returns where each of so many lines is once hunks have been applied, or -1 if it is gone.
func placesAfter(hunks []lines.Hunk, count int) []int {
	places, at, shift := slices.Repeat([]int{-1}, count), 0, 0
	for _, h := range append(slices.Clip(hunks), lines.Hunk{OldStart: count}) {
		for ; at < h.OldStart; at++ {
			places[at] = at + shift
		}
		at, shift = h.OldEnd, h.NewEnd-h.OldEnd
	}
	return places
}
