package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// align marks the lines that HEAD has, given that the weave stands at the anchor.
func (w *Weave) align(head snapshot.File, exact bool) {
	var headTexts []string
	headTexts, w.head = w.split(head)
	texts, places := w.living()
	origin := w.window.steps[0]
	if origin.Kind != "" && origin.Note != adopted {
		origin = &Step{}
	}
	if !exact || !fits(w.window.hunks, headTexts, texts) || w.deletesElsewhere(headTexts, places) {
		w.lines = markHead(w.lines, headTexts, origin, w.guessHead(headTexts), func(*line) bool { return true })
		return
	}
	for _, place := range places {
		w.lines[place].inHead = true
	}
	if len(w.window.hunks) == 0 {
		return
	}
	probable := w.guessHead(headTexts)
	var woven []*line
	done := 0
	for _, h := range w.window.hunks {
		for _, place := range places[h.NewStart:h.NewEnd] {
			w.lines[place].inHead = false
		}
		from, to := w.region(places, h.NewStart, h.NewEnd)
		woven = append(woven, w.lines[done:from]...)
		marked := markHead(w.lines[from:to], headTexts[h.OldStart:h.OldEnd], origin, probable, (*line).dead)
		woven, done = append(woven, marked...), to
	}
	w.lines = append(woven, w.lines[done:]...)
}

// deletesElsewhere reports whether an anchor has a deletion where the weave has no deleted line at all, although the
// journal knows every change. A diff has then slid it over equal lines, and it would count as nobody's.
func (w *Weave) deletesElsewhere(headTexts []string, places []int) bool {
	if w.window.open == nil || w.window.lacksSteps || len(w.moves) > 0 {
		return false
	}
	isMisplaced := func(h lines.Hunk) bool {
		from, to := w.region(places, h.NewStart, h.NewEnd)
		return h.OldStart < h.OldEnd && !slices.ContainsFunc(w.lines[from:to], (*line).dead)
	}
	return slices.ContainsFunc(w.window.hunks, isMisplaced) &&
		!slices.Contains(matchPreferring(w.lines, headTexts, w.guessHead(headTexts), func(*line) bool { return true }), -1)
}

// markHead finds HEAD's texts among a region's possible lines, the probable ones first, and returns the new region.
// Texts that the weave never saw were deleted before its history.
func markHead(
	region []*line, texts []string, origin *Step, probable map[*line]bool, possible func(*line) bool,
) []*line {
	var woven []*line
	at := 0
	for i, place := range matchPreferring(region, texts, probable, possible) {
		if place >= 0 {
			region[place].inHead = true
			woven, at = append(woven, region[at:place+1]...), place+1
		} else {
			woven = append(woven, &line{text: texts[i], inHead: true, toggles: cameAndWent(origin), lineLinks: noLinks})
		}
	}
	return append(woven, region[at:]...)
}

// guessHead says which lines HEAD probably has. A line with a text of its own speaks for itself.
// One of many, such as a brace, goes with a neighbour that has the same history, or else with its steps.
func (w *Weave) guessHead(headTexts []string) map[*line]bool {
	inHead, inWeave := map[string]int{}, map[string]int{}
	for _, text := range headTexts {
		inHead[text]++
	}
	for _, l := range w.lines {
		inWeave[l.text]++
	}
	distinct := func(l *line) bool { return inWeave[l.text] == 1 || inHead[l.text] == 0 }
	committed := map[*Step]bool{}
	var credit func(l *line)
	credit = func(l *line) {
		if step := l.toggles[0].step; !committed[step] {
			committed[step] = true
			for _, old := range l.replaced {
				credit(old)
			}
		}
	}
	for _, l := range w.lines {
		if distinct(l) && inHead[l.text] > 0 {
			credit(l)
		}
	}
	// Where a step deleted lines of which HEAD has no trace, the braces that it deleted have gone too.
	traced, seen := map[*Step]bool{}, map[*Step]map[*line]bool{}
	for _, l := range w.lines {
		if step := l.last().step; l.dead() && distinct(l) && !traced[step] {
			if seen[step] == nil {
				seen[step] = map[*line]bool{}
			}
			traced[step] = descends(l, seen[step], func(l *line) bool { return distinct(l) && inHead[l.text] > 0 })
		}
	}
	probable := map[*line]bool{}
	for run := range runs(w.lines) {
		guess := false
		for _, t := range run[0].toggles {
			trace, known := traced[t.step]
			deletedWithoutTrace := !t.alive && known && !trace
			if t.step.index == 0 || t.step.Kind == journal.Pull || committed[t.step] || deletedWithoutTrace {
				guess = t.alive
			}
		}
		if i := slices.IndexFunc(run, distinct); i >= 0 {
			guess = inHead[run[i].text] > 0
		}
		for _, l := range run {
			if distinct(l) {
				guess = inHead[l.text] > 0
			}
			probable[l] = guess
		}
	}
	return probable
}

// descends reports whether a line, or one that it replaced however indirectly, is wanted.
func descends(l *line, seen map[*line]bool, wanted func(*line) bool) bool {
	if wanted(l) {
		return true
	}
	if len(l.replaced) == 0 || seen[l.replaced[0]] {
		return false
	}
	seen[l.replaced[0]] = true
	return slices.ContainsFunc(l.replaced, func(old *line) bool { return descends(old, seen, wanted) })
}

// reunite mends an undo that brought lines of HEAD back as equal ones beside them, such as an older block's brace.
// Left apart, they would count as a deletion and an addition, of which a commit might take one.
func (w *Weave) reunite() {
	revived := func(l *line) bool { return l.alive() && !l.inHead && len(l.toggles) > 1 && l.last().step.undoes() }
	twins := func(gone, back *line) bool {
		return gone.dead() && gone.inHead && revived(back) && gone.text == back.text
	}
	shown := slices.DeleteFunc(slices.Clone(w.lines), func(l *line) bool { return l.dead() && !l.inHead })
	for at := 1; at < len(shown); at++ {
		if shown[at-1].alive() == shown[at].alive() {
			continue
		}
		for n := min(at, len(shown)-at, farthestSlide); n > 0; n-- {
			above, below := shown[at-n:at], shown[at:at+n]
			if slices.EqualFunc(above, below, twins) || slices.EqualFunc(below, above, twins) {
				for _, l := range shown[at-n : at+n] {
					l.inHead, l.reunited = l.alive(), true
				}
				at += n
				break
			}
		}
	}
}
