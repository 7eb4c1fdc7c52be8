package weave

import (
	"maps"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// A split by key moves values, and only the comments of the keys that come or go. This file moves the other comments.

// hasChangedComments reports whether a file that can be read by key has other comments on disk than in HEAD.
func (w *Weave) hasChangedComments() bool {
	k := w.keys()
	return k != nil && !maps.Equal(k.head.Comments(), k.disk().Comments())
}

// everHadComments reports whether any version of a file that can be read by key has a comment.
func (w *Weave) everHadComments() bool {
	hasSome := func(version *document.Document) bool { return len(version.Comments()) > 0 }
	k := w.keys()
	return k != nil && (hasSome(k.head) || slices.ContainsFunc(k.versions, hasSome))
}

// hidesOthersComments reports whether a split by key may overlook somebody else's comment, as on a line with a key.
func (w *Weave) hidesOthersComments(split Split, picks selection) bool {
	isByKey := len(split.Mine) > 0 && split.Mine[0].spot != nil
	return isByKey && w.hasChangedComments() && !all(w.standingSteps(picks), picks)
}

// isOnComments reports whether the writers have changed the same comment, which no key shows.
func (o Overlap) isOnComments() bool {
	return o.replacesOthersComment() || slices.ContainsFunc(o.lines, func(l *line) bool {
		pending := o.pending[l]
		byAnother := func(t toggle) bool { return !t.restyled && t.step.owner() != pending[0].step.owner() }
		return lines.IsComment(l.text) && !l.cosmetic && slices.ContainsFunc(pending, byAnother)
	})
}

// replacesOthersComment reports whether a step took away a comment that another writer had put in, as after a value.
func (o Overlap) replacesOthersComment() bool {
	steps := o.Steps()
	slices.SortFunc(steps, func(a, b *Step) int { return a.index - b.index })
	writerOf := map[string]string{}
	for _, step := range steps {
		added := o.commentsAfter(step.index)
		addCounts(added, o.commentsAfter(step.index-1), -1)
		for comment, count := range added {
			if writer, isNew := writerOf[comment]; count > 0 {
				writerOf[comment] = step.owner()
			} else if isNew && writer != step.owner() {
				return true
			}
		}
	}
	return false
}

// commentsAfter counts the comments that the overlap's lines had after a step, whatever their spacing.
func (o Overlap) commentsAfter(step int) map[string]int {
	counts := map[string]int{}
	for _, l := range o.lines {
		if o.holds(l, step) {
			for _, comment := range document.CommentsOfLine(l.text) {
				counts[strings.Join(strings.Fields(comment), "")]++
			}
		}
	}
	return counts
}

// withComments gives a result by key the comments that the same changes leave, or fails with a *Tangle.
func (w *Weave) withComments(made Rendering, found remaking) (Rendering, error) {
	if found.merge == nil || !w.everHadComments() {
		return made, nil
	}
	byKey, start := w.parse(made.File), w.parseText(found.start)
	wanted := map[string]int{}
	if start != nil { // it is nil for a file that HEAD lacks
		wanted = start.Comments()
	}
	var changes [][2]*document.Document
	for _, change := range found.changes {
		from, to := w.parseStored(change.from), w.parseStored(change.to)
		if from == nil || to == nil {
			return made, nil // a writer passed through a version that does not parse, so its comments are not known
		}
		changes = append(changes, [2]*document.Document{from, to})
		addCounts(wanted, from.Comments(), -1)
		addCounts(wanted, to.Comments(), 1)
	}
	if byKey == nil || maps.Equal(byKey.Comments(), wanted) {
		return made, nil
	}
	refusal := &Tangle{Problem: "a comment cannot be parted from the keys around it"}
	content := byKey.Content()
	for _, change := range changes {
		// With the result's values in both, the two differ only in comments and layout.
		from, to := withValuesOf(byKey, change[0]), withValuesOf(byKey, change[1])
		if from == nil || to == nil {
			return Rendering{}, refusal
		}
		if maps.Equal(from.Comments(), to.Comments()) {
			continue
		}
		merged, clean, err := found.merge(from.Content(), content, to.Content())
		if err != nil {
			return Rendering{}, err
		} else if !clean {
			return Rendering{}, refusal
		}
		content = merged
	}
	if result := w.parseText(content); result == nil || !result.Equal(byKey) || !maps.Equal(result.Comments(), wanted) {
		return Rendering{}, refusal
	}
	return w.compared(snapshot.NewFile(content, made.Mode))
}

// parseStored returns nil for a content that does not parse.
func (w *Weave) parseStored(version snapshot.Version) *document.Document {
	for at, steps := range w.keys().steps {
		if steps[len(steps)-1].After == version {
			return w.keys().versions[at]
		}
	}
	file, err := w.loadRaw(version)
	if err != nil {
		return nil
	}
	return w.parse(file)
}

// withValuesOf returns a document with all the values of source, or nil if its layout does not allow that.
func withValuesOf(source, layout *document.Document) *document.Document {
	var copies []document.Transplant
	for _, spot := range document.Spots(source, layout) {
		copies = append(copies, document.Transplant{Spot: spot, From: source})
	}
	result, _ := layout.With(copies)
	return result
}

func addCounts(sum, counts map[string]int, sign int) {
	for text, count := range counts {
		if sum[text] += sign * count; sum[text] == 0 {
			delete(sum, text)
		}
	}
}
