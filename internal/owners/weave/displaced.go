package weave

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A merge, or a person, may commit a block in a place that it never had on disk. A diff calls that a deletion and an
// addition, and the block's writer would commit the addition again. So the weave takes it for a move by nobody.

// displacement names such moves in an anchor. Each replay finds them anew, as no step made them.
const displacement = "displaced"

// displace puts committed blocks where HEAD has them, and returns the moves, which are then flipped.
func (w *Weave) displace(headTexts []string) []*move {
	if w.opaque {
		return nil
	}
	probable := w.guessHead(headTexts)
	var texts []string
	var places []int
	for place, l := range w.lines {
		if l.marks == nil && probable[l] {
			texts, places = append(texts, l.text), append(places, place)
		}
	}
	moves := lines.Moves(texts, headTexts, lines.Diff(texts, headTexts), w.moveKey)
	moves = lists.Filter(moves, func(found lines.Move) bool {
		var block []*line
		for _, place := range places[found.Start:found.End] {
			block = append(block, w.lines[place])
		}
		return w.seemsCommitted(block)
	})
	if len(moves) == 0 {
		return nil
	}
	earlier := len(w.moves)
	w.relocate(&Step{}, moves, texts, headTexts, places)
	made := slices.Clone(w.moves[earlier:])
	for _, m := range made {
		m.id = displacement
	}
	w.moves = slices.Concat(made, w.moves[:earlier]) // they are flipped last, as the other moves were flipped first here
	return made
}

// seemsCommitted reports whether HEAD has some lines because a commit took them. It may instead have equal ones that
// left the disk before the journal began, which is likely enough of a single line.
func (w *Weave) seemsCommitted(block []*line) bool {
	telling := lists.Filter(block, func(l *line) bool { return lines.IsTelling(l.text) })
	if slices.ContainsFunc(telling, func(l *line) bool { return w.isOpen(l.toggles[0].step) }) {
		return false
	}
	isJournalled := slices.ContainsFunc(w.lines, func(l *line) bool { return l.toggles[0].step.index > 0 })
	return len(w.chain.anchors) > 0 || len(telling) > 1 && isJournalled
}

// disorder sums how far the living lines are from their places in a content. It counts those that both have just once.
func disorder(all []*line, texts []string) (sum int) {
	living, here := sightingsIn(livingTexts(all))
	other, there := sightingsIn(texts)
	isShared := func(text string) bool { return len(here[text]) == 1 && len(there[text]) == 1 }
	ranks := map[string]int{}
	for rank, text := range lists.Filter(other, isShared) {
		ranks[text] = rank
	}
	for rank, text := range lists.Filter(living, isShared) {
		sum += max(rank-ranks[text], ranks[text]-rank)
	}
	return sum
}

// checkCopies refuses a share that has a block more often than both HEAD and the disk do, unless a step that it leaves
// out has deleted the other copy. One line counts as a block if a commit may have taken its step.
// It goes by stored contents alone.
func (w *Weave) checkCopies(made Rendering, picks selection) error {
	if w.opaque {
		return nil
	}
	result := w.text(made.File)
	surplus, overHead := lines.Gained(w.current.Content, result), lines.Gained(w.headContent, result)
	isSurplus := func(text string) bool { return surplus[text] > 0 && overHead[text] > 0 }
	telling := lists.Filter(lines.Split(result), lines.IsTelling)
	if !slices.ContainsFunc(telling, isSurplus) {
		return nil
	}
	mayBeCommitted := map[string]bool{}
	for _, step := range w.openSteps() {
		isGuessed := step.index <= w.window.anchor && (!w.isRecorded() || w.window.lacksSteps)
		if step.index == 0 || picks(step) && !isGuessed {
			continue
		}
		before, beforeErr := w.load(w.before(step))
		after, err := w.load(step.After)
		if err = cmp.Or(beforeErr, err); err != nil {
			return err
		}
		gained := lines.Gained(before.Content, after.Content)
		if picks(step) {
			maps.Copy(mayBeCommitted, w.addedIfAllInHead(gained, after.Content))
			continue
		}
		for text, count := range gained {
			surplus[text] += min(count, 0)
		}
	}
	isDoubled := func(text string) bool { return isSurplus(text) && mayBeCommitted[text] }
	if repeatsPair(telling, isSurplus) || slices.ContainsFunc(telling, isDoubled) {
		return &Tangle{Problem: "a block that HEAD has in another place would be there twice"}
	}
	return nil
}

// addedIfAllInHead returns the lines that a step gained, if HEAD has each as often as the content after that step.
func (w *Weave) addedIfAllInHead(gained map[string]int, after []byte) map[string]bool {
	added, overHead := map[string]bool{}, lines.Gained(w.headContent, after)
	for text, count := range gained {
		if count <= 0 || !lines.IsTelling(text) {
			continue
		}
		if overHead[text] > 0 {
			return nil
		}
		added[text] = true
	}
	return added
}

// repeatsPair reports whether two suspect lines follow each other in more than one place.
func repeatsPair(texts []string, isSuspect func(string) bool) bool {
	seen := map[[2]string]bool{}
	for i := 1; i < len(texts); i++ {
		if pair := [2]string{texts[i-1], texts[i]}; isSuspect(pair[0]) && isSuspect(pair[1]) {
			if seen[pair] {
				return true
			}
			seen[pair] = true
		}
	}
	return false
}
