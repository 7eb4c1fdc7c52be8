package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// A landmark is a line that neither HEAD nor the disk has twice. With a neighbour it identifies its block.
// Landmarks show a block that was deleted and written again, and so comes out twice or in another place.

// A sighting is one place of a line among those that are not blank.
type sighting struct {
	at           int
	above, below string
}

func (s sighting) isLike(other sighting) bool {
	return s.above == other.above || s.below == other.below
}

func sightingsIn(texts []string) (solid []string, byText map[string][]sighting) {
	solid, byText = slices.DeleteFunc(slices.Clone(texts), lines.IsBlank), map[string][]sighting{}
	for at, text := range solid {
		seen := sighting{at: at}
		if at > 0 {
			seen.above = solid[at-1]
		}
		if at+1 < len(solid) {
			seen.below = solid[at+1]
		}
		byText[text] = append(byText[text], seen)
	}
	return solid, byText
}

// checkLandmarks refuses a result that has a block twice, or two blocks in an order that nobody gave them.
func (w *Weave) checkLandmarks(made Rendering) error {
	if len(w.deletions) == 0 || len(w.moves) > 0 || made.guessed {
		return nil
	}
	disk, _ := w.living()
	solid, inResult := sightingsIn(w.textsOf(made.File))
	_, inHead := sightingsIn(lines.Split(w.headContent))
	_, onDisk := sightingsIn(disk)
	var landmarks []string
	for _, text := range solid {
		if len(inHead[text]) > 1 || len(onDisk[text]) > 1 || !lines.IsTelling(text) {
			continue
		}
		if seen := inResult[text]; len(seen) == 1 {
			landmarks = append(landmarks, text)
		} else if seen[0].isLike(seen[1]) {
			return &Tangle{Problem: "a block that was deleted and written again would be there twice"}
		}
	}
	if w.hasTwoForms(landmarks, inResult, inHead, onDisk) {
		return &Tangle{Problem: "a block that was deleted and written again would be there in two versions"}
	}
	if hasSwap(landmarks, inResult, inHead, onDisk) || hasSwap(landmarks, inResult, onDisk, inHead) ||
		w.contradictsHistory(unorderedRuns(landmarks, inHead, onDisk)) {
		return &Tangle{Problem: "a block that was deleted and written again would change places with another"}
	}
	return nil
}

// hasTwoForms reports whether a result has a line that the disk lacks, and in a like place an earlier or later form of it.
func (w *Weave) hasTwoForms(landmarks []string, inResult, inHead, onDisk map[string][]sighting) bool {
	isGone := func(text string) bool { return len(onDisk[text]) == 0 }
	isNew := func(text string) bool { return len(inHead[text]) == 0 }
	if !slices.ContainsFunc(landmarks, isGone) {
		return false
	}
	forms, firstOf := w.formsIn(w.window.steps), map[string]string{}
	for _, text := range landmarks {
		first, seen := firstOf[forms.of(text)]
		if !seen {
			firstOf[forms.of(text)] = text
			continue
		}
		areApart := isGone(first) != isGone(text) && (isNew(first) || isNew(text))
		if areApart && inResult[first][0].isLike(inResult[text][0]) {
			return true
		}
	}
	return false
}

// hasSwap reports whether two landmarks have the opposite order in one content, and do not both stand in the other.
func hasSwap(landmarks []string, inResult, inOne, inOther map[string][]sighting) bool {
	previous := ""
	for _, text := range landmarks {
		if len(inOne[text]) == 0 || !inResult[text][0].isLike(inOne[text][0]) {
			continue
		}
		swapped := previous != "" && inOne[text][0].at < inOne[previous][0].at
		if swapped && len(inOther[text])+len(inOther[previous]) < 2 {
			return true
		}
		previous = text
	}
	return false
}

// isMisplaced reports whether git's clean merge has the lines of the weave's result, but in an order that the disk
// contradicts. Among repeated lines git's diff may line up the wrong ones, and its result then says no more than a
// conflict would. The weave's must have the order of both the disk and HEAD.
func (w *Weave) isMisplaced(merged []byte, made Rendering) bool {
	if len(w.moves)+len(w.retyped) > 0 || made.guessed || !made.Exists() {
		return false
	}
	byGit, _ := sightingsIn(lines.Split(merged))
	byWeave, _ := sightingsIn(lines.Split(w.text(made.File)))
	if !slices.Equal(slices.Sorted(slices.Values(byGit)), slices.Sorted(slices.Values(byWeave))) {
		return false
	}
	disk, head := lines.Split(w.current.Content), lines.Split(w.headContent)
	return !keepsOrder(byGit, disk) && keepsOrder(byWeave, disk) && keepsOrder(byWeave, head)
}

// keepsOrder reports whether the lines that two contents each have just once are in the same order in both.
func keepsOrder(texts, other []string) bool {
	solid, here := sightingsIn(texts)
	_, there := sightingsIn(other)
	reached := -1
	for _, text := range solid {
		if len(here[text]) == 1 && len(there[text]) == 1 {
			if there[text][0].at < reached {
				return false
			}
			reached = there[text][0].at
		}
	}
	return true
}
