package weave

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// A result may put a line that the disk lacks beside one that HEAD lacks. Neither of those two tells their order, and
// the weave only guesses it. But if one of the lines was deleted and written again, an earlier content may have had both.

// earlierContents is how far before the window the search for such a content goes.
const earlierContents = 32

// unorderedRuns lists the runs of a result's landmarks whose order neither HEAD nor the disk settles.
func unorderedRuns(landmarks []string, inHead, onDisk map[string][]sighting) (unordered [][]string) {
	isNew := func(text string) bool { return len(inHead[text]) == 0 }
	isGone := func(text string) bool { return len(onDisk[text]) == 0 }
	start := 0
	for at := 0; at <= len(landmarks); at++ {
		if at < len(landmarks) && (isNew(landmarks[at]) || isGone(landmarks[at])) {
			continue
		}
		run := landmarks[start:at]
		if slices.ContainsFunc(run, func(text string) bool { return isNew(text) && isGone(text) }) {
			run = landmarks[max(start-1, 0):min(at+1, len(landmarks))] // neither has it, so nothing places it among the rest
		}
		if len(run) > 1 && slices.ContainsFunc(run, isNew) && slices.ContainsFunc(run, isGone) {
			unordered = append(unordered, run)
		}
		start = at + 1
	}
	return unordered
}

// contradictsHistory reports whether two lines of a run stood the other way round in the last content that had both.
func (w *Weave) contradictsHistory(unordered [][]string) bool {
	if len(unordered) == 0 {
		return false
	}
	steps := w.chain.steps[max(0, len(w.chain.steps)-len(w.window.steps)-earlierContents):]
	forms := w.formsIn(steps)
	wanted := map[string]bool{}
	for _, text := range slices.Concat(unordered...) {
		wanted[forms.of(text)] = true
	}
	var newer []map[string]int
	for _, version := range w.latestFirst(steps) {
		places := forms.placesIn(w.storedTexts(version), wanted)
		for _, run := range unordered {
			if hasOpenSwap(run, forms, places, newer) {
				return true
			}
		}
		newer = append(newer, places)
	}
	return false
}

// latestFirst lists the disk and HEAD, and then what some steps left and what was committed among them.
func (w *Weave) latestFirst(steps []*Step) []snapshot.Version {
	versions := []snapshot.Version{w.current.Version, w.headVersion}
	for _, step := range slices.Backward(steps) {
		versions = append(versions, step.After)
		for _, anchor := range slices.Backward(w.chain.anchors) {
			if anchor.After == step.After {
				versions = append(versions, anchor.Before)
			}
		}
	}
	return versions
}

// hasOpenSwap reports whether a content has two lines of a run in the opposite order, and no newer one has both.
func hasOpenSwap(run []string, forms lineForms, places map[string]int, newer []map[string]int) bool {
	previous := ""
	for _, text := range run {
		form := forms.of(text)
		if places[form] <= 0 {
			continue
		}
		hasBoth := func(other map[string]int) bool { return other[previous] > 0 && other[form] > 0 }
		if places[form] < places[previous] && !slices.ContainsFunc(newer, hasBoth) {
			return true
		}
		previous = form
	}
	return false
}

// lineForms leads from each text that a line has had towards one that stands for them all.
type lineForms map[string]string

func (forms lineForms) of(text string) string {
	for forms[text] != "" {
		text = forms[text]
	}
	return text
}

// formsIn takes two texts for one line if a step put one in the place of the other.
func (w *Weave) formsIn(steps []*Step) lineForms {
	forms := lineForms{}
	var old []string
	for _, step := range steps {
		next := w.storedTexts(step.After)
		for _, h := range lines.Diff(old, next) {
			for i := 0; h.OldEnd-h.OldStart == h.NewEnd-h.NewStart && i < h.OldEnd-h.OldStart; i++ {
				if was, is := forms.of(old[h.OldStart+i]), forms.of(next[h.NewStart+i]); was != is {
					forms[strings.Clone(is)] = strings.Clone(was) // or each would keep its whole content in memory
				}
			}
		}
		old = next
	}
	return forms
}

// placesIn returns the number of each wanted line in a content, or -1 if it has the line twice.
func (forms lineForms) placesIn(texts []string, wanted map[string]bool) map[string]int {
	places := map[string]int{}
	for at, text := range texts {
		switch form := forms.of(text); {
		case !wanted[form]:
		case places[form] == 0:
			places[strings.Clone(form)] = at + 1
		default:
			places[strings.Clone(form)] = -1
		}
	}
	return places
}

// checkReordering refuses a result whose lines have changed places, if none of the steps that it adds to a stored
// content has moved any. Landmarks see to this where nothing has been moved at all.
func (w *Weave) checkReordering(made Rendering, start snapshot.Version, steps []*Step) error {
	if len(w.moves) == 0 || made.guessed || w.Lost != nil {
		return nil
	}
	bare := reading(strings.TrimSpace) // a moved line is often indented anew
	result := bare.all(w.textsOf(made.File))
	before := bare.all(w.storedTexts(start))
	if keepsOrder(result, before) {
		return nil
	}
	touched := map[string]bool{}
	for _, step := range steps {
		old, next := bare.all(w.storedTexts(w.before(step))), bare.all(w.storedTexts(step.After))
		if !keepsOrder(next, old) || w.hasMoves(step) {
			return nil
		}
		for _, h := range lines.Diff(old, next) {
			for _, text := range slices.Concat(old[h.OldStart:h.OldEnd], next[h.NewStart:h.NewEnd]) {
				touched[text] = true
			}
		}
	}
	if keepsOrder(slices.DeleteFunc(result, func(text string) bool { return touched[text] }), before) {
		return nil
	}
	return &Tangle{Problem: "lines that were moved would not return to their order"}
}

// joinsStrangers reports whether a content has two lines in a row that are so in no stored content of the file.
// Beside an overlap, where the weave takes lines that have left the disk, that is the sign of a cut block.
func (w *Weave) joinsStrangers(file snapshot.File) bool {
	unseen := seamsOf(w.textsOf(file))
	unseen.remove(lines.Split(w.headContent))
	for _, step := range w.openSteps() {
		if len(unseen) > 0 {
			unseen.remove(w.storedTexts(step.After))
		}
	}
	return len(unseen) > 0
}

// A seam is two lines in a row.
type seam [2]string

type seamSet map[seam]bool

func seamsOf(texts []string) seamSet {
	seams := seamSet{}
	for i := 1; i < len(texts); i++ {
		seams[seam{texts[i-1], texts[i]}] = true
	}
	return seams
}

// remove takes out the seams that a content has.
func (s seamSet) remove(texts []string) {
	for i := 1; i < len(texts); i++ {
		delete(s, seam{texts[i-1], texts[i]})
	}
}
