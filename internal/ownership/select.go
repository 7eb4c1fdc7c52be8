package ownership

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// A Split sorts a file's changes by whether they are one writer's.
type Split struct {
	Mine       []Change
	Likely     []Change // the writer's, but not for certain
	Others     []Change
	Collisions []Change // the writer's and somebody else's at once
}

// Split sorts the changes. Likely ones count as the writer's if the file was named.
func (w *Weave) Split(writer string, named bool) Split {
	var split Split
	for _, change := range w.Changes() {
		own, certain := 0, true
		for _, author := range change.Authors {
			if author.By(writer) {
				own, certain = own+1, certain && !author.Likely
			}
		}
		switch {
		case own == 0:
			split.Others = append(split.Others, change)
		case own < len(change.Authors):
			split.Collisions = append(split.Collisions, change)
		case certain || named:
			split.Mine = append(split.Mine, change)
		default:
			split.Likely = append(split.Likely, change)
		}
	}
	split.Others = slices.DeleteFunc(split.Others, func(change Change) bool {
		if !splitsOwnEdit(change, split.Mine) {
			return false
		}
		split.Collisions = append(split.Collisions, change)
		return true
	})
	return split
}

// splitsOwnEdit reports whether an unknown writer changed one line of a multi-line edit by the caller.
// Committing the other lines without it could leave code that does not compile.
func splitsOwnEdit(change Change, mine []Change) bool {
	if change.line == nil || change.Deleted || !change.Authors[0].Unknown() {
		return false
	}
	return slices.ContainsFunc(change.line.replaced, func(old *line) bool {
		return !old.inHead && slices.ContainsFunc(mine, func(own Change) bool { return !own.Deleted && slices.Contains(own.Authors, old.toggles[0].step) })
	})
}

// A Rendering is a content made from a weave.
type Rendering struct {
	snapshot.File
	ToCurrent []lines.Hunk // exactly how the file on disk differs from it
}

// FromCurrent returns the hunks that turn the file on disk into the rendering.
func (r Rendering) FromCurrent() []lines.Hunk {
	hunks := make([]lines.Hunk, len(r.ToCurrent))
	for i, h := range r.ToCurrent {
		hunks[i] = lines.Hunk{OldStart: h.NewStart, OldEnd: h.NewEnd, NewStart: h.OldStart, NewEnd: h.OldEnd}
	}
	return hunks
}

// EveryLine returns the lines that the file has, with those that it has lost in their places.
func (w *Weave) EveryLine() []byte {
	var all []byte
	for _, l := range w.lines {
		all = append(all, l.text...)
	}
	return all
}

// Renamer returns the uncommitted rename that gave the file its name, or nil.
func (w *Weave) Renamer() *Step { return w.renamer }

// With returns HEAD's content with only the given changes made.
func (w *Weave) With(changes []Change) (Rendering, error) { return w.with(changes, false) }

// ToCommit is With for a commit, which takes lines as they were written if it leaves their formatter's other work out.
func (w *Weave) ToCommit(changes []Change) (Rendering, error) { return w.with(changes, true) }

func (w *Weave) with(changes []Change, asWritten bool) (Rendering, error) {
	chosen := map[*line]bool{}
	form, now := w.head, w.shape()
	keepsName := w.renamer == nil
	for _, change := range changes {
		chosen[change.line] = true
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
		}
	}
	if !keepsName {
		return w.render(func(*line) bool { return false }, shape{})
	}
	if asWritten {
		w.chooseUnformatted(chosen)
	}
	keep := func(l *line) bool { return l.inHead != chosen[l] }
	for _, l := range slices.Backward(w.lines) {
		if keep(l) {
			if chosen[l] { // a writer's own last line ends as it does on disk
				form.unended = ""
				if _, places := w.living(); w.lines[places[len(places)-1]] == l || w.head.unended != "" {
					form.unended = now.unended
				}
			}
			break
		}
	}
	return w.render(keep, form)
}

// chooseUnformatted keeps a commit from holding half of a reindented block, which may not parse.
func (w *Weave) chooseUnformatted(chosen map[*line]bool) {
	leftOut := map[*Step]bool{}
	for _, l := range w.lines {
		if l.alive() && !l.inHead && l.cosmetic && !chosen[l] {
			leftOut[l.toggles[0].step] = true
		}
	}
	for _, l := range w.lines {
		if !chosen[l] || l.dead() || !l.cosmetic || !leftOut[l.toggles[0].step] || len(l.replaced) != 1 {
			continue
		}
		written := l.replaced[0]
		byAnother := !slices.Equal(written.toggles[0].step.Writers(), l.toggles[0].step.Writers())
		if byAnother && len(written.replacedBy) == 1 && !written.inHead && written.dead() {
			chosen[l], chosen[written] = false, true
		}
	}
}

func (w *Weave) render(keep func(*line) bool, form shape) (Rendering, error) {
	var texts []string
	var result Rendering
	living := 0
	for _, l := range w.lines {
		kept := keep(l)
		hunk := lines.Hunk{OldStart: len(texts), OldEnd: len(texts), NewStart: living, NewEnd: living}
		if kept {
			texts = append(texts, l.text)
		}
		if l.alive() {
			living++
		}
		if kept == l.alive() {
			continue
		}
		if last := len(result.ToCurrent) - 1; last >= 0 && result.ToCurrent[last].OldEnd == hunk.OldStart && result.ToCurrent[last].NewEnd == hunk.NewStart {
			hunk, result.ToCurrent = result.ToCurrent[last], result.ToCurrent[:last]
		}
		hunk.OldEnd, hunk.NewEnd = len(texts), living
		result.ToCurrent = append(result.ToCurrent, hunk)
	}
	if form.mode == "" && len(texts) == 0 {
		return result, nil
	}
	for _, fallback := range []string{w.shape().mode, w.head.mode, "100644"} {
		if form.mode == "" {
			form.mode = fallback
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
	content := strings.Join(texts, "")
	if trimmed, ok := strings.CutSuffix(content, form.unended); ok {
		content = trimmed
	} else {
		content = strings.TrimSuffix(content, "\n")
	}
	result.File = snapshot.NewFile([]byte(content), form.mode)
	return result, nil
}

// Anchor describes a commit of part of the file, so that a later replay knows exactly which lines it took.
func (w *Weave) Anchor(committed Rendering) journal.Event {
	return journal.Event{
		Kind: journal.Anchor, Before: committed.Version, After: w.current.Version, Hunks: committed.ToCurrent, SinceSeq: w.window.since,
	}
}
