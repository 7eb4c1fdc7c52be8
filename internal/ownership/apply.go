package ownership

import (
	"hash/crc32"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// apply moves the weave on to the content after a step.
func (w *Weave) apply(step *Step, file snapshot.File) {
	next, form := w.split(file)
	authorOf := w.appenders(step, file, next)
	if old := w.shape(); old != form {
		author := step
		if len(next) > 0 && (old.mode == "" || old.mode == form.mode) { // an append made the file, or ended its last line
			author = authorOf(len(next) - 1)
		}
		w.shapes = append(w.shapes, shapeChange{author, old, form})
	}
	old, places := w.living()
	hunks := step.Hunks
	if hunks == nil || !fits(hunks, old, next) {
		hunks = w.slide(step, lines.Diff(old, next), places, old, next)
	}
	woven := make([]*line, 0, len(w.lines)+len(next)-min(len(next), len(old)))
	done := 0
	for _, h := range hunks {
		from, to := w.region(places, h.OldStart, h.OldEnd)
		fresh := make([]*line, h.NewEnd-h.NewStart)
		for i := range fresh {
			// A copy, or each line would keep its whole version of the file in memory.
			fresh[i] = &line{text: strings.Clone(next[h.NewStart+i]), toggles: []toggle{{authorOf(h.NewStart + i), true}}}
		}
		woven = append(append(woven, w.lines[done:from]...), rework(step, w.lines[from:to], fresh)...)
		done = to
	}
	w.lines = append(woven, w.lines[done:]...)
}

// appenders returns who added each line of a step's content: an append whose bytes are still there, or the step.
func (w *Weave) appenders(step *Step, file snapshot.File, texts []string) func(int) *Step {
	if len(step.appends) == 0 || w.opaque {
		return func(int) *Step { return step }
	}
	starts := make([]int64, len(texts))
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
func rework(step *Step, region, fresh []*line) []*line {
	revived := revivals(step, region, fresh)
	var removed, added []*line
	for _, l := range region {
		if l.alive() {
			l.toggles, l.replacedBy = append(l.toggles, toggle{step, false}), nil
			removed = append(removed, l)
		}
	}
	for i, l := range fresh {
		if revived[i] < 0 {
			added = append(added, l)
		}
	}
	if !step.undoes() {
		link(removed, added)
	}
	// A replacement goes right after what it replaces, so that either can be left out in place.
	var woven []*line
	at := 0
	for i, l := range fresh {
		upTo := at
		if revived[i] >= 0 {
			author := l.toggles[0].step
			l, upTo = region[revived[i]], revived[i]
			l.toggles = append(l.toggles, toggle{author, true})
		} else if len(l.replaced) > 0 {
			limit := len(region)
			if later := slices.IndexFunc(revived[i:], func(place int) bool { return place >= 0 }); later >= 0 {
				limit = revived[i+later]
			}
			upTo = at + 1 + slices.Index(region[at:limit], l.replaced[len(l.replaced)-1])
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
func revivals(step *Step, region, fresh []*line) []int {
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
			probable[l] = whole && (!step.undoes() || l.last().step.Writer == step.Writer)
		}
	}
	matches := matchPreferring(region, textsOf(fresh, func(text string) string { return text }), probable, (*line).dead)
	if step.undoes() {
		return matches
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

// unformatted leaves out what formatters change. Commas stay, as one that is added for a new line must go with it.
func unformatted(text string) string {
	bare := strings.Join(strings.Fields(text), "")
	if strings.ContainsAny(bare, "$`") { // the kind of quotes decides what these mean
		return bare
	}
	return strings.ReplaceAll(bare, "'", `"`)
}

// link records which lines replace which.
func link(removed, added []*line) {
	if len(removed) == 0 || len(added) == 0 {
		return
	}
	join := func(old, next []*line, cosmetic bool) {
		for _, l := range old {
			l.replacedBy = next
		}
		for _, l := range next {
			l.replaced, l.cosmetic = old, cosmetic && len(old) > 0
		}
	}
	oldBare, newBare := textsOf(removed, unformatted), textsOf(added, unformatted)
	for _, h := range eachCommon(oldBare, newBare, func(i, j int) { join(removed[i:i+1], added[j:j+1], true) }) {
		old, next := removed[h.OldStart:h.OldEnd], added[h.NewStart:h.NewEnd]
		rewrapped := strings.Join(oldBare[h.OldStart:h.OldEnd], "") == strings.Join(newBare[h.NewStart:h.NewEnd], "")
		if len(old) != len(next) || rewrapped {
			join(old, next, rewrapped)
			continue
		}
		for i := range old {
			join(old[i:i+1], next[i:i+1], false)
		}
	}
}
