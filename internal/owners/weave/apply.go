package weave

import (
	"bytes"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/text"
)

// apply moves the weave on to the content after a step.
func (w *Weave) apply(step *Step, file snapshot.File) {
	next, form := w.split(file)
	authorOf := w.appenders(step, file, next)
	if old := w.shape(); old != form {
		author := step
		keepsMode := old.mode == "" || old.mode == form.mode
		if len(next) > 0 && keepsMode { // an append made the file, or ended the file's last line
			author = authorOf(len(next) - 1)
		}
		w.shapes = append(w.shapes, shapeChange{author, old, form})
	}
	w.takeBackMoves(step)
	hunks, places, links, restored := w.compare(step, next)
	woven := make([]*line, 0, len(w.lines)+len(next)-min(len(next), len(places)))
	done := 0
	for n, h := range hunks {
		from, to := w.region(places, h.OldStart, h.OldEnd)
		fresh := newLines(next, h, authorOf)
		revived := revivals(step, w.lines[from:to], fresh, restored[n])
		switch isNew := !slices.ContainsFunc(revived, func(place int) bool { return place >= 0 }); {
		case len(fresh) == 0:
			w.noteDeletion(step, places, h)
		case h.OldStart == h.OldEnd && isNew:
			w.noteInsertion(fresh[0].toggles[0].step, places, h.OldStart, fresh)
			w.noteRetyped(fresh)
		}
		woven = append(append(woven, w.lines[done:from]...), rework(step, w.lines[from:to], fresh, revived, links)...)
		done = to
	}
	w.lines = append(woven, w.lines[done:]...)
}

// newLines makes the lines that a hunk adds. There may be a million, so they share what they can.
func newLines(texts []string, h lines.Hunk, authorOf func(int) *Step) []*line {
	texts = texts[h.NewStart:h.NewEnd]
	made, fresh := make([]line, len(texts)), make([]*line, len(texts))
	rest := copyOf(texts) // a copy, or each line would keep its whole version of the file in memory
	var added []toggle
	for i, text := range texts {
		if author := authorOf(h.NewStart + i); added == nil || added[0].step != author {
			added = []toggle{{step: author, alive: true}}
		}
		made[i] = line{text: rest[:len(text)], toggles: added, lineLinks: noLinks}
		fresh[i], rest = &made[i], rest[len(text):]
	}
	return fresh
}

// copyOf joins texts into a new string.
func copyOf(texts []string) string {
	if len(texts) == 1 {
		return strings.Clone(texts[0])
	}
	return strings.Join(texts, "")
}

// compare makes the moves that lead to the next content, and returns the hunks that remain, with the places of the
// living lines.
// restored has, by hunk, the deleted lines that it is known to bring back.
func (w *Weave) compare(
	step *Step, next []string,
) (hunks []lines.Hunk, places []int, links linker, restored map[int][]*line) {
	old, places := w.living()
	if step.Hunks != nil && fits(step.Hunks, old, next) {
		return step.Hunks, places, linker{read: unpunctuated}, nil
	}
	hunks = lines.Diff(old, next)
	spans := step.Spans
	if len(spans) > 0 && fits(spans, old, next) {
		hunks = diffWithin(spans, old, next)
	} else {
		spans = nil
	}
	if moves := lines.Moves(old, next, hunks, w.moveKey); len(moves) > 0 {
		w.relocate(step, moves, old, next, places)
		old, places = w.living()
		hunks, spans = lines.Diff(old, next), nil
	}
	read := readingFor(step, hunks, next)
	if better := read.reformatting(hunks, old, next); better != nil && !step.undoes() {
		indentMatters := lines.IndentMatters(w.path)
		return better, places, linker{read, !indentMatters, indentMatters && changesBlocks(better, old, next)}, nil
	}
	hunks = w.slide(step, hunks, spans, places, old, next)
	if restored = w.findRestored(hunks, old, next); len(restored) > 0 {
		_, places = w.living()
	}
	return hunks, places, linker{read: read}, restored
}

// diffWithin compares only the spans in which an edit tool said that it worked.
func diffWithin(spans []lines.Hunk, old, next []string) (hunks []lines.Hunk) {
	for _, span := range spans {
		for _, h := range lines.Diff(old[span.OldStart:span.OldEnd], next[span.NewStart:span.NewEnd]) {
			hunks = lines.AppendJoined(hunks, lines.Hunk{
				OldStart: span.OldStart + h.OldStart, OldEnd: span.OldStart + h.OldEnd,
				NewStart: span.NewStart + h.NewStart, NewEnd: span.NewStart + h.NewEnd,
			})
		}
	}
	return hunks
}

// moveKey is how lines are compared to find moves. Each step has mostly the lines of the last, so the answers are kept.
func (w *Weave) moveKey(text string) string {
	key, known := w.moveKeys[text]
	if !known {
		text = strings.Clone(text) // or it would keep its whole version of the file in memory
		key = unpunctuated(text)
		w.moveKeys[text] = key
	}
	return key
}

// appenders returns who added each line of a step's content: an append whose bytes are still there, or the step.
func (w *Weave) appenders(step *Step, file snapshot.File, texts []string) func(int) *Step {
	if len(step.appends) == 0 || w.opaque {
		return func(int) *Step { return step }
	}
	starts := make([]int64, len(texts))
	if len(texts) > 0 && bytes.HasPrefix(file.Content, []byte(text.BOM)) {
		starts[0] = int64(len(text.BOM))
	}
	for i := 1; i < len(texts); i++ {
		starts[i] = starts[i-1] + int64(len(texts[i-1]))
	}
	authors := slices.Repeat([]*Step{step}, len(texts))
	for _, appended := range step.appends {
		appended.index = step.index
		entry := appended.Entry
		end := entry.Offset + entry.Length
		if entry.Offset < 0 || entry.Summed < 0 || entry.Summed > end || end > int64(len(file.Content)) ||
			crc32.ChecksumIEEE(file.Content[end-entry.Summed:end]) != entry.CRC {
			continue
		}
		for i, _ := slices.BinarySearch(starts, entry.Offset); i < len(starts) && starts[i] < end; i++ {
			authors[i] = appended
		}
	}
	return func(i int) *Step { return authors[i] }
}

// rework deletes a region's living lines and puts fresh ones there, and returns the new region.
func rework(step *Step, region, fresh []*line, revived []int, links linker) []*line {
	if len(region) == 0 {
		return fresh
	}
	entry := entryOf(region, len(fresh) > 0 && lines.IsComment(fresh[len(fresh)-1].text))
	var removed, added []*line
	for _, l := range region {
		if l.alive() {
			l.toggles = append(l.toggles, toggle{step: step, alive: false})
			if l.replacedBy != nil {
				l.replacedBy = nil
			}
			removed = append(removed, l)
		}
	}
	for i, l := range fresh {
		if revived[i] < 0 {
			added = append(added, l)
		}
	}
	if !step.undoes() {
		links.link(removed, added)
	}
	// A replacement goes right after what it replaces, so that either can be left out in place.
	var woven []*line
	at := 0
	for i, l := range fresh {
		upTo := at
		if revived[i] >= 0 {
			author := l.toggles[0].step
			l, upTo = region[revived[i]], revived[i]
			l.toggles = append(l.toggles, toggle{step: author, alive: true})
		} else if len(l.replaced) > 0 || entry > at {
			limit := len(region)
			if later := slices.IndexFunc(revived[i:], func(place int) bool { return place >= 0 }); later >= 0 {
				limit = revived[i+later]
			}
			if upTo = max(at, min(entry, limit)); len(l.replaced) > 0 {
				upTo = at + 1 + slices.Index(region[at:limit], l.replaced[len(l.replaced)-1])
			}
		}
		woven, at = append(append(woven, region[at:upTo]...), l), upTo
		if revived[i] >= 0 {
			at++
		}
	}
	return append(woven, region[at:]...)
}

// revivals finds the fresh lines that bring deleted ones back. A stray "}" must
// not count, so outside an undo all that one step deleted here must return.
func revivals(step *Step, region, fresh, known []*line) []int {
	if known != nil {
		if places := placesOf(known, region, fresh); places != nil {
			return places
		}
	}
	if len(fresh) == 0 || !slices.ContainsFunc(region, (*line).dead) {
		return slices.Repeat([]int{-1}, len(fresh))
	}
	back := map[string]bool{}
	for _, l := range fresh {
		back[l.text] = true
	}
	probable := map[*line]bool{}
	for run := range runs(region) {
		whole := !slices.ContainsFunc(run, func(l *line) bool { return !back[l.text] })
		for _, l := range run {
			probable[l] = whole
			if whole && step.undoes() {
				probable[l] = l.last().step.Writer == step.Writer
			}
		}
	}
	matches := matchPreferring(region, plainTexts(fresh), probable, (*line).dead)
	if step.undoes() {
		return matches
	}
	for i, match := range matches {
		// To format a line again, after a formatter's work was taken back, is no more than formatting.
		undoneFormatting := match >= 0 && region[match].cosmetic && region[match].last().step.undoes()
		if undoneFormatting && slices.ContainsFunc(region[match].replaced, (*line).alive) {
			matches[i] = -1
		}
	}
	isNew := false
	for i, match := range matches {
		if match < 0 && !lines.IsBlank(fresh[i].text) {
			isNew = true
			break
		}
	}
	for i, match := range matches {
		// A new block may happen to have a line that was once changed here, in a block that has gone since.
		wasReplaced := match >= 0 && len(region[match].replacedBy) > 0
		if isNew && wasReplaced && !survives(region[match].replacedBy, map[*line]bool{}) {
			matches[i] = -1
		}
	}
	missing := map[*Step]int{}
	for _, l := range region {
		if !l.alive() {
			missing[l.last().step]++
		}
	}
	for _, match := range matches {
		if match >= 0 {
			missing[region[match].last().step]--
		}
	}
	for i, match := range matches {
		if match >= 0 && missing[region[match].last().step] > 0 {
			matches[i] = -1
		}
	}
	return matches
}

func textsOf(group []*line, convert func(string) string) []string {
	texts := make([]string, len(group))
	for i, l := range group {
		texts[i] = convert(l.text)
	}
	return texts
}
