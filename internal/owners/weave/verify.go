package weave

import (
	"bytes"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// This file checks what the weave has made against the stored contents alone, as the weave rests on diffs.

// A Merger merges two contents that come from a base, as git does.
type Merger func(base, ours, theirs []byte) (merged []byte, clean bool, err error)

// A stretch is the change from one stored content to another.
type stretch struct{ from, to snapshot.Version }

// stretches returns the changes that some steps made, with neighbouring steps joined.
func (w *Weave) stretches(steps []*Step) (found []stretch) {
	for _, step := range steps {
		if last := len(found) - 1; last >= 0 && found[last].to == w.before(step) {
			found[last].to = step.After
		} else {
			found = append(found, stretch{w.before(step), step.After})
		}
	}
	return found
}

// verifyShare checks HEAD with a writer's steps. under are the changes by others that it has too.
func (w *Weave) verifyShare(made Rendering, r Request, under []Change) (Rendering, error) {
	if err := w.checkCopies(made, r.picks); err != nil {
		return made, err
	}
	if !w.canMerge(r.picks) || w.leavesLikely(r) {
		return made, w.checkWhole(made)
	}
	if len(under) > 0 {
		r.Merge = nil
	}
	taken := lists.Filter(w.standingSteps(r.picks), r.picks)
	found, err := w.remake(w.headContent, w.stretches(taken), r.Merge)
	if err == nil && len(under) == 0 {
		err = w.checkReordering(made, w.headVersion, taken)
	}
	if err != nil {
		return made, err
	}
	for _, change := range under {
		if change.line.inHead {
			found.tally.add([]byte(change.line.text), -1)
		} else {
			found.tally.add([]byte(change.line.text), 1)
		}
	}
	if found.clean && w.isFormattedLater(r.picks) && haveSameWords(found.merged, w.text(made.File)) {
		return made, nil
	}
	return w.settle(made, found)
}

func (w *Weave) verifyUndo(made Rendering, picks selection, merge Merger) (Rendering, error) {
	if !w.canMerge(picks) {
		return made, w.checkWhole(made)
	}
	undone := lists.Filter(w.standingSteps(picks), picks)
	if len(undone) > 0 {
		staying := lists.Filter(w.window.steps[undone[0].index:], func(s *Step) bool { return !slices.Contains(undone, s) })
		if err := w.checkReordering(made, w.before(undone[0]), staying); err != nil {
			return made, err
		}
	}
	var reversed []stretch
	for _, s := range slices.Backward(w.stretches(undone)) {
		reversed = append(reversed, stretch{s.to, s.from})
	}
	found, err := w.remake(w.current.Content, reversed, merge)
	if err != nil {
		return made, err
	}
	return w.settle(made, found)
}

// canMerge reports whether the picked steps are known to be wholly uncommitted, each between two stored texts.
func (w *Weave) canMerge(picks selection) bool {
	if w.opaque || w.renamer != nil || slices.ContainsFunc(w.window.steps, picks.splits) || w.picksOrigin(picks) {
		return false
	}
	isGuessed := func(step *Step) bool {
		isSure := w.isRecorded() && !w.window.lacksSteps && !step.Compacted
		return step.index <= w.window.anchor && !isSure
	}
	if slices.ContainsFunc(lists.Filter(w.openSteps(), picks), isGuessed) || w.wasPulledToo(picks) {
		return false
	}
	return !slices.ContainsFunc(w.lines, func(l *line) bool { // formatting that went into another writer's commit
		adder := l.toggles[0].step
		return l.inHead && l.cosmetic && w.isOpen(adder) && picks(adder)
	})
}

// wasPulledToo reports whether a pull has brought in a change that a picked step had made here, uncommitted.
func (w *Weave) wasPulledToo(picks selection) bool {
	pull := 0
	for _, step := range w.window.steps {
		if step.Kind == journal.Pull {
			pull = step.index
		}
	}
	return pull > 0 && slices.ContainsFunc(w.lines, func(l *line) bool {
		at := slices.IndexFunc(l.toggles, func(t toggle) bool { return w.isOpen(t.step) })
		if at < 0 {
			return false
		}
		first := l.toggles[at]
		return picks(first.step) && first.step.index < pull && first.alive == l.inHead
	})
}

// A tally counts a text's bytes, without those that formatters change. However the lines of a result are arranged,
// its tally is that of the content it starts from, plus what each change adds and less what each takes away.
type tally [256]int

func (t *tally) add(content []byte, sign int) {
	for _, b := range bytes.TrimPrefix(content, []byte(text.BOM)) {
		t[b] += sign
	}
	for _, b := range []byte(" \t\r\n\f\v,;()'\"") {
		t[b] = 0
	}
}

// A remaking is what the stored contents say of a result.
type remaking struct {
	start   []byte
	changes []stretch
	merge   Merger

	tally  tally
	merged []byte // git's result, if clean
	clean  bool
}

// remake makes some changes to a content, one after the other.
func (w *Weave) remake(content []byte, changes []stretch, merge Merger) (remaking, error) {
	found := remaking{start: content, changes: changes, merge: merge, merged: content, clean: merge != nil}
	found.tally.add(content, 1)
	for _, change := range changes {
		from, err := w.load(change.from)
		if err != nil {
			return found, err
		}
		to, err := w.load(change.to)
		if err != nil {
			return found, err
		}
		found.tally.add(from.Content, -1)
		found.tally.add(to.Content, 1)
		if found.clean {
			if found.merged, found.clean, err = merge(from.Content, found.merged, to.Content); err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

// settle returns git's result if it merged cleanly. The weave's must agree with that in all but layout.
func (w *Weave) settle(made Rendering, found remaking) (Rendering, error) {
	text, merged := w.text(made.File), found.merged
	byGit := found.tally
	byGit.add(merged, -1)
	found.tally.add(text, -1)
	// git makes a change once if both sides seem to have made it, as when one takes a line out and the other moved it.
	onlyGitMiscounts := found.tally == tally{} && byGit != tally{}
	if found.clean && !bytes.Equal(merged, text) && (onlyGitMiscounts || w.isMisplaced(merged, made)) {
		found.clean = false
	}
	switch {
	case !found.clean && made.guessed:
		return w.withComments(made, found)
	case !found.clean && found.tally != tally{}:
		const problem = "equal lines hide whose each is, and the result would have too many or too few"
		return Rendering{}, &Tangle{Problem: problem}
	case !found.clean:
		return made, w.checkWhole(made)
	case bytes.Equal(merged, text):
		return made, w.checkLandmarks(made)
	case !made.Exists() && lines.IsBlank(string(merged)): // a file that only this writer had lines in
		return made, nil
	case !made.Exists() || !w.differInLayout(merged, text):
		return Rendering{}, &Tangle{Problem: "git would part them in another way, and nothing tells which is right"}
	}
	if err := w.checkLandmarks(made); err != nil {
		return Rendering{}, err
	}
	if tangle := w.checkSyntax(merged); tangle != nil {
		return made, nil // git knows nothing of commas
	}
	return w.relaidOut(made, snapshot.NewFile(merged, made.Mode))
}

func (w *Weave) differInLayout(a, b []byte) bool {
	if haveSameWords(a, b) && unpunctuated(string(a)) == unpunctuated(string(b)) {
		return true
	}
	one, other := w.parseText(a), w.parseText(b)
	return one != nil && other != nil && one.Equal(other)
}

// text returns a content that is as on disk in UTF-8.
func (w *Weave) text(file snapshot.File) []byte {
	decoded, _ := w.decode(file) // what cannot be decoded equals no other text
	return decoded.Content
}

// isFormattedLater reports whether somebody else has reformatted a line that a picked step wrote.
func (w *Weave) isFormattedLater(picks selection) bool {
	return slices.ContainsFunc(w.lines, func(l *line) bool {
		if !l.cosmetic || l.dead() || l.inHead || picks(l.toggles[0].step) {
			return false
		}
		return descends(l, map[*line]bool{}, func(old *line) bool { return picks(old.toggles[0].step) })
	})
}

// mayTakeFormatting reports whether later formatting can go with an exact share. A step that did more than format
// must stay whole if several writers follow, or the next one's share would no longer be a stored content.
func (w *Weave) mayTakeFormatting(picks selection) bool {
	later := lists.Filter(w.openSteps(), func(step *Step) bool { return !picks(step) })
	if !(&lineGroup{steps: later}).hasRivals() {
		return true
	}
	formats, rewrites := map[*Step]bool{}, map[*Step]bool{}
	for _, l := range w.lines {
		adder := l.toggles[0].step
		formats[adder] = formats[adder] || l.cosmetic
		isNew := !l.cosmetic && !lines.IsBlank(l.text)
		rewrites[adder] = rewrites[adder] || isNew
	}
	return !slices.ContainsFunc(later, func(step *Step) bool { return formats[step] && rewrites[step] })
}

// sayTheSame reports whether two contents differ only in what a formatter changes.
func (w *Weave) sayTheSame(a, b snapshot.File) bool {
	one, other := w.text(a), w.text(b)
	return a.Mode == b.Mode && haveSameWords(one, other) &&
		unparenthesised(string(one)) == unparenthesised(string(other))
}

// checkWhole refuses a result that has only some of a block which one step inserted, and which is still whole on disk.
func (w *Weave) checkWhole(made Rendering) error {
	if w.opaque || made.guessed || len(w.moves) > 0 || len(made.ToCurrent) == 0 {
		return nil // its hunks do not say which lines of the disk it has
	}
	disk, places := w.living()
	isLeftOut, isInHead := make([]bool, len(disk)), make([]bool, len(disk))
	for at, place := range places {
		isInHead[at] = w.lines[place].inHead
	}
	for _, h := range made.ToCurrent {
		copy(isLeftOut[h.NewStart:], slices.Repeat([]bool{true}, h.NewEnd-h.NewStart))
	}
	if err := w.checkLandmarks(made); err != nil {
		return err
	}
	if result := w.textsOf(made.File); w.hasNewSeam(result, disk) || w.hasNewFiller(result, disk) {
		return &Tangle{Problem: "equal lines hide where each block ends"}
	}
	check := wholeness{disk: disk, isLeftOut: isLeftOut, deleted: map[string]bool{}}
	var next []string
	reached := -1
	for _, step := range w.openSteps() {
		if step.index == 0 {
			continue
		}
		old := next
		if reached != step.index-1 {
			old = w.storedTexts(w.before(step))
		}
		next, reached = w.storedTexts(step.After), step.index
		isOwnBlock := !step.undoes() && step.Kind != journal.Pull && len(step.appends) == 0 && w.Lost == nil
		check.wasTaken = nil
		mayBePartlyCommitted := step.index <= w.window.anchor && (step.Compacted || !w.isRecorded())
		if mayBePartlyCommitted {
			check.wasTaken = isInHead
		}
		hunks := lines.Diff(old, next)
		for _, h := range hunks {
			for _, text := range old[h.OldStart:h.OldEnd] {
				check.deleted[text] = true
			}
		}
		for _, h := range hunks {
			if isOwnBlock && h.OldStart == h.OldEnd && !check.holds(next, h.NewStart, h.NewEnd) {
				return &Tangle{Problem: "a block of lines would be cut in two"}
			}
		}
	}
	return nil
}

// hasNewSeam reports whether a result puts a line right after an equal one, as neither HEAD nor the disk does.
// That is what is left of two blocks that were cut at different places, as in BEGIN; BEGIN.
func (w *Weave) hasNewSeam(result, disk []string) bool {
	doubled := func(texts []string) map[string]bool {
		found, previous := map[string]bool{}, ""
		for _, text := range texts {
			if text == previous && lines.IsTelling(text) {
				found[text] = true
			}
			previous = text
		}
		return found
	}
	inHead, onDisk := doubled(lines.Split(w.headContent)), doubled(disk)
	for text := range doubled(result) {
		if !inHead[text] && !onDisk[text] {
			return true
		}
	}
	return false
}

func (w *Weave) storedTexts(version snapshot.Version) []string {
	file, _ := w.load(version) // the weave has noted it if it is lost
	texts, _ := w.split(file)
	return texts
}

type wholeness struct {
	disk      []string
	isLeftOut []bool          // for each line of the disk
	wasTaken  []bool          // the same for earlier commits, if those may have cut the block; else nil
	deleted   map[string]bool // texts that a block may bring back, which are then not its own
}

// holds reports whether a block is all taken or all left out, at one of the places that equal lines around it allow.
func (c wholeness) holds(texts []string, start, end int) bool {
	length := end - start
	for start > 0 && end-start < length+farthestSlide && texts[start-1] == texts[start-1+length] {
		start--
	}
	for end < len(texts) && end-start < length+2*farthestSlide && texts[end] == texts[end-length] {
		end++
	}
	found := false
	for at := 0; length > 1 && at+end-start <= len(c.disk); at++ {
		if !slices.Equal(c.disk[at:at+end-start], texts[start:end]) {
			continue
		}
		found = true
		for from := at; from+length <= at+end-start; from++ {
			if c.isUniform(from, from+length) {
				return true
			}
		}
	}
	return !found
}

func (c wholeness) isUniform(from, to int) bool {
	taken, left := false, false
	for at := from; at < to; at++ {
		wasTaken := c.wasTaken != nil && c.wasTaken[at]
		if text := c.disk[at]; !lines.IsBlank(text) && !c.deleted[text] && !wasTaken {
			taken, left = taken || !c.isLeftOut[at], left || c.isLeftOut[at]
		}
	}
	return !taken || !left
}
