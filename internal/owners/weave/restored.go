package weave

import (
	"hash/crc32"
	"math"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// A writer may type a deleted block in again. Unless the weave sees the same lines in it, a share could hold them twice.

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
	if print := fingerprintOf(plainTexts(gone.lines)); print.count > 0 && !step.undoes() {
		w.deletions[print] = append(w.deletions[print], gone)
	}
}

// deletionsLike lists, the latest first, the deletions that still stand and had the same lines as a block.
func (w *Weave) deletionsLike(texts []string) (found []deletion) {
	if len(w.deletions) == 0 {
		return nil
	}
	for _, gone := range slices.Backward(w.deletions[fingerprintOf(texts)]) {
		if !slices.ContainsFunc(gone.lines, func(l *line) bool { return l.alive() || l.last().step != gone.step }) {
			found = append(found, gone)
		}
	}
	return found
}

// findRestored slides each insertion that brings a deleted block back to where that block is, and returns those blocks by hunk.
func (w *Weave) findRestored(hunks []lines.Hunk, old, next []string) map[int][]*line {
	restored, taken := map[int][]*line{}, map[*line]bool{}
	for i, h := range hunks {
		if h.OldStart != h.OldEnd {
			continue
		}
		for _, gone := range w.deletionsLike(next[h.NewStart:h.NewEnd]) {
			up, down := leeway(hunks, i, old, next)
			for by := up; by <= down && restored[i] == nil && !taken[gone.lines[0]]; by++ {
				moved := shifted(h, by)
				if slices.Equal(plainTexts(gone.lines), next[moved.NewStart:moved.NewEnd]) && w.bring(gone, moved.OldStart) {
					hunks[i], restored[i], taken[gone.lines[0]] = moved, gone.lines, true
				}
			}
		}
	}
	return restored
}

// bring puts deleted lines just before the living line at, with any older ones in the way. They may pass only lines
// that were written after they went: no content has had both, so nothing has settled their order.
func (w *Weave) bring(gone deletion, at int) bool {
	_, places := w.living()
	from, to := w.region(places, at, at)
	start, end := slices.Index(w.lines, gone.lines[0]), slices.Index(w.lines, gone.lines[len(gone.lines)-1])+1
	if start >= end || start >= from && end <= to {
		return start < end
	}
	span := w.lines[min(start, to):max(end, from)]
	var older, younger []*line
	lastWent, firstCame := 0, math.MaxInt
	for _, l := range span {
		if came := l.toggles[0].step.index; came > gone.step.index {
			younger, firstCame = append(younger, l), min(firstCame, came)
		} else if l.alive() || l.marks != nil {
			return false
		} else {
			older, lastWent = append(older, l), max(lastWent, l.last().step.index)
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
		if like[0].step.owner() != fresh[0].toggles[0].step.owner() {
			w.retyped = append(w.retyped, slices.Concat(like[0].lines, fresh))
		}
	}
}

func plainTexts(group []*line) []string {
	return textsOf(group, func(text string) string { return text })
}
