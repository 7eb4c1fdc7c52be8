package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// This file holds the two exact rules. They go by the order of the uncommitted steps, and need no diff.

// A selection picks the steps that a command takes.
type selection func(*Step) bool

// splits reports whether it takes some of the appends that a step holds, so that no stored content parts the two.
func (picks selection) splits(step *Step) bool { return slices.ContainsFunc(step.appends, picks) }

// namesOf returns how an anchor after the last of some steps lists each.
func namesOf(steps []*Step) []string {
	names, later := make([]string, len(steps)), map[string]int{}
	for i, step := range slices.Backward(steps) {
		names[i] = journal.OpenName(step.After, later[step.After.ID])
		later[step.After.ID]++
	}
	return names
}

func (w *Weave) isRecorded() bool       { return w.window.isRecorded(w.headVersion) }
func (w *Weave) isOpen(step *Step) bool { return w.window.isOpen(step.index) }

// Uncommitted lists the steps that no commit is known to have taken, even if nothing is left of their lines.
func (w *Weave) Uncommitted() []*Step { return lists.Filter(w.window.steps, w.isOpen) }

// openSteps lists the uncommitted steps in order. A first one without a writer stands for any that cannot be found.
func (w *Weave) openSteps() []*Step {
	steps := w.window.steps[w.window.base+1:]
	if w.isRecorded() && !w.window.lacksSteps {
		return lists.Filter(steps, w.isOpen)
	}
	seen := map[int]bool{} // by index, which an append and a lost step have in common with the step that holds them
	for _, change := range w.Changes() {
		for _, author := range change.Authors {
			seen[author.index] = true
		}
	}
	for _, o := range w.lineOverlaps() {
		for _, step := range o.Steps() {
			seen[step.index] = true
		}
	}
	return append([]*Step{{}}, lists.Filter(steps, func(s *Step) bool { return w.isOpen(s) || seen[s.index] })...)
}

// standingSteps is openSteps without any series by one writer that ends with the content that it began with.
func (w *Weave) standingSteps(picks selection) (standing []*Step) {
	for _, step := range w.openSteps() {
		standing = append(standing, step)
		for at, earlier := range slices.Backward(standing) {
			alike := earlier.owner() == step.owner() && picks(earlier) == picks(step)
			if !alike || earlier.index <= w.window.anchor || len(earlier.appends) > 0 || earlier.From != "" {
				break
			}
			if w.before(earlier) == step.After {
				standing = standing[:at]
				break
			}
		}
	}
	return standing
}

func (w *Weave) before(step *Step) snapshot.Version { return w.window.steps[step.index-1].After }

// lastOfFirst applies the first rule. If the picked steps all came before the others, it returns the step
// whose content is HEAD's with exactly their changes.
func (w *Weave) lastOfFirst(picks selection) (*Step, bool) {
	standing := w.standingSteps(picks)
	count := len(lists.Filter(standing, picks))
	if count == 0 || !all(standing[:count], picks) || slices.ContainsFunc(standing, picks.splits) {
		return nil, false
	}
	if w.renamer != nil && !slices.Contains(standing[:count], w.renamer) {
		return nil, false
	}
	// An earlier content than the one that HEAD was cut from lacks some of HEAD.
	last := max(standing[count-1].index, w.window.anchor)
	return w.window.steps[last], count == len(standing) || standing[count].index > last
}

// beforeLast applies the second rule. If the picked steps all came after the others, it returns the step before them.
func (w *Weave) beforeLast(picks selection) (*Step, bool) {
	standing := w.standingSteps(picks)
	first := slices.IndexFunc(standing, picks)
	if first < 0 || !all(standing[first:], picks) || slices.ContainsFunc(standing, picks.splits) {
		return nil, false
	}
	undoesRename := w.renamer != nil && w.renamer.index >= standing[first].index
	if undoesRename || standing[first].index <= w.window.anchor || w.picksOrigin(picks) {
		return nil, false
	}
	return w.window.steps[standing[first].index-1], true
}

func all(steps []*Step, picks selection) bool {
	return !slices.ContainsFunc(steps, func(step *Step) bool { return !picks(step) })
}

// storedAfter returns the content that a step left, byte for byte.
func (w *Weave) storedAfter(step *Step) (Rendering, error) {
	file, err := w.loadRaw(step.After)
	return Rendering{File: file}, err
}

// backTo is storedAfter for an undo, whose hunks tell a later replay which lines have come back.
func (w *Weave) backTo(step *Step) (Rendering, error) {
	result, err := w.storedAfter(step)
	if err != nil || w.opaque {
		return result, err
	}
	then := func(toggles []toggle) (alive bool) {
		for _, t := range toggles {
			if t.step.index <= step.index {
				alive = t.alive
			}
		}
		return alive
	}
	flips := func(m *move) bool { return then(m.toggles) != m.last().alive }
	laid := w.layOut(func(l *line) bool { return then(l.toggles) }, flips)
	if texts := w.textsOf(result.File); laid.stuck == nil && slices.Equal(laid.texts, texts) {
		result.ToCurrent, result.Flipped = laid.ToCurrent, laid.Flipped
	}
	return result, nil
}

// textsOf returns the lines of a content as it would be on disk.
func (w *Weave) textsOf(file snapshot.File) []string {
	decoded, _ := w.decode(file) // what cannot be decoded equals no other text
	texts, _ := w.split(snapshot.File{Version: file.Version, Content: decoded.Content})
	return texts
}

// Anchor describes a commit of part of the file, so that a later replay knows which lines and steps it took.
func (w *Weave) Anchor(committed Part) journal.Event {
	var open []string
	var seqs []journal.Position
	var gaps []journal.OpenGap
	names := namesOf(w.window.steps)
	for _, step := range w.openSteps() {
		switch {
		case step.index > 0 && !committed.picks(step):
			open = append(open, names[step.index])
			if step.madeAt() != 0 && !step.Unknown() {
				seqs = append(seqs, step.madeAt())
			} else {
				gaps = append(gaps, journal.OpenGap{Before: w.before(step), After: step.After})
			}
		case step.index == 0:
			open = append(open, journal.OpenUnknown)
		}
	}
	return journal.Event{
		Kind: journal.Anchor, Before: committed.Version, After: w.current.Version,
		Hunks: committed.ToCurrent, Flipped: committed.Flipped, Open: open, OpenSeqs: seqs, OpenGaps: gaps,
		SinceSeq: w.window.since, ReadAfter: w.lastAppend,
	}
}

// picksOrigin reports whether the picked work includes an adopted edit with which the history begins.
// No content from before that edit is stored, so only the lines tell what it did.
func (w *Weave) picksOrigin(picks selection) bool {
	origin := w.window.steps[0]
	return origin.Note == adopted && picks(origin) && w.hasUnseenChange()
}

// hasUnseenChange reports whether the disk differs from HEAD in something that no step of the window did.
func (w *Weave) hasUnseenChange() bool {
	return slices.ContainsFunc(w.Changes(), func(change Change) bool {
		return slices.ContainsFunc(change.Authors, func(author *Step) bool { return author.index <= w.window.base })
	})
}
