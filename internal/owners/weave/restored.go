package weave

import (
	"hash/crc32"
	"math"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// A writer may type a deleted block in again. Unless the weave knows its lines, a share could hold them twice.

// A deletion is the lines that one hunk took out and did not replace.
type deletion struct {
	step  *Step
	lines []*line
}

// A fingerprint stands for some lines in any order, without the blank ones.
type fingerprint struct {
	count int
	sum   uint64
}

func fingerprintOf(texts []string) (print fingerprint) {
	for _, text := range texts {
		if !lines.IsBlank(text) {
			print.count, print.sum = print.count+1, print.sum+uint64(crc32.ChecksumIEEE([]byte(text)))
		}
	}
	return print
}

func (w *Weave) noteDeletion(step *Step, places []int, h lines.Hunk) {
	gone := deletion{step: step}
	for _, place := range places[h.OldStart:h.OldEnd] {
		gone.lines = append(gone.lines, w.lines[place])
	}
	if print := fingerprintOf(plainTexts(gone.lines)); print.count > 0 {
		w.deletions[print] = append(w.deletions[print], gone)
	}
}

// deletionsLike lists, the latest first, the deletions that still stand and had the same lines as a block.
func (w *Weave) deletionsLike(texts []string) (found []deletion) {
	if len(w.deletions) == 0 {
		return nil
	}
	for _, gone := range slices.Backward(w.deletions[fingerprintOf(texts)]) {
		isOutdated := func(l *line) bool {
			stands := l.last().step == gone.step || l.last().step.undoes() // an undo may have made it stand again
			return l.alive() || !stands
		}
		if !slices.ContainsFunc(gone.lines, isOutdated) {
			found = append(found, gone)
		}
	}
	return found
}

// findRestored slides each insertion that brings a deleted block back to that block, and returns the blocks by hunk.
func (w *Weave) findRestored(hunks []lines.Hunk, old, next []string) map[int][]*line {
	restored, taken := map[int][]*line{}, map[*line]bool{}
	for i, h := range hunks {
		if h.OldStart != h.OldEnd {
			continue
		}
		for _, gone := range w.deletionsLike(next[h.NewStart:h.NewEnd]) {
			if taken[gone.lines[0]] {
				continue
			}
			// The block may have gone with the blank line above it, and come back with the one below.
			for _, block := range [][]*line{gone.lines, withoutBlankEdges(gone.lines)} {
				if restored[i] == nil && w.slideTo(deletion{gone.step, block}, hunks, i, old, next) {
					restored[i], taken[gone.lines[0]] = block, true
				}
			}
		}
	}
	return restored
}

// slideTo slides an insertion to where it holds a deleted block, and brings that block there.
func (w *Weave) slideTo(gone deletion, hunks []lines.Hunk, i int, old, next []string) bool {
	up, down := leeway(hunks, i, old, next)
	for by := up; by <= down; by++ {
		moved := shifted(hunks[i], by)
		if offsetIn(next[moved.NewStart:moved.NewEnd], gone.lines) >= 0 && w.bring(gone, moved.OldStart) {
			hunks[i] = moved
			return true
		}
	}
	return false
}

// offsetIn returns where some texts have a block with only blank lines before it, or -1.
func offsetIn(texts []string, block []*line) int {
	hasText := func(text string, l *line) bool { return text == l.text }
	for at := 0; at+len(block) <= len(texts); at++ {
		if slices.EqualFunc(texts[at:at+len(block)], block, hasText) {
			return at
		} else if !lines.IsBlank(texts[at]) {
			break
		}
	}
	return -1
}

func withoutBlankEdges(block []*line) []*line {
	for lines.IsBlank(block[0].text) {
		block = block[1:]
	}
	for lines.IsBlank(block[len(block)-1].text) {
		block = block[:len(block)-1]
	}
	return block
}

// placesOf is revivals for a block that is known to come back. It is nil if the region does not hold the block.
func placesOf(block, region, fresh []*line) []int {
	places, offset, found := slices.Repeat([]int{-1}, len(fresh)), offsetIn(plainTexts(fresh), block), 0
	for place, l := range region {
		if offset >= 0 && found < len(block) && l == block[found] {
			places[offset+found] = place
			found++
		}
	}
	if found < len(block) {
		return nil
	}
	return places
}

// bring puts deleted lines just before the living line at, with any older ones in the way. They may pass only lines
// that were written after they went: no content has had both, so nothing has settled their order.
func (w *Weave) bring(gone deletion, at int) bool {
	_, places := w.living()
	from, to := w.region(places, at, at)
	start, end := slices.Index(w.lines, gone.lines[0]), slices.Index(w.lines, gone.lines[len(gone.lines)-1])+1
	if isThere := start >= from && end <= to; isThere || start >= end {
		return start < end
	}
	// The block goes after the gap's dead lines, but never between one of them and its replacement.
	entry := to
	if at := slices.IndexFunc(w.lines[from:to], func(l *line) bool { return len(l.replacedBy) > 0 }); at >= 0 {
		entry = from + at
	}
	span := w.lines[min(start, entry):max(end, from)]
	came := func(l *line) int { return l.toggles[0].step.index }
	firstLiving := math.MaxInt
	for _, l := range span {
		if l.alive() || l.marks != nil {
			firstLiving = min(firstLiving, came(l))
		}
	}
	var older, younger []*line
	lastWent, firstCame := gone.step.index, math.MaxInt
	for _, l := range span {
		if l.dead() && l.last().step.index < firstLiving {
			older, lastWent = append(older, l), max(lastWent, l.last().step.index)
		} else {
			younger, firstCame = append(younger, l), min(firstCame, came(l))
		}
	}
	inHead := func(l *line) bool { return l.inHead }
	metInHead := slices.ContainsFunc(older, inHead) && slices.ContainsFunc(younger, inHead)
	switch {
	case metInHead || lastWent >= firstCame:
		return false
	case end <= from:
		copy(span, slices.Concat(younger, older))
	case start >= to:
		copy(span, slices.Concat(older, younger))
	default:
		return false
	}
	return true
}

// noteRetyped remembers fresh lines that say the same as a deleted block elsewhere, which makes the two one change.
func (w *Weave) noteRetyped(fresh []*line) {
	texts := plainTexts(fresh)
	if like := w.deletionsLike(texts); len(like) > 0 && fingerprintOf(texts).count > 1 {
		typist := fresh[0].toggles[0].step.owner()
		isOthersWork := func(l *line) bool {
			adder := l.toggles[0].step
			return w.window.isOpen(adder.index) && adder.owner() != typist
		}
		if like[0].step.owner() != typist || slices.ContainsFunc(like[0].lines, isOthersWork) {
			w.retyped = append(w.retyped, slices.Concat(like[0].lines, fresh))
		}
	}
}

func plainTexts(group []*line) []string {
	return textsOf(group, func(text string) string { return text })
}
