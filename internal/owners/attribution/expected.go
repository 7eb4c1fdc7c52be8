package attribution

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A save can land in a file that a call names, as while the call waits for approval.
// What the call said it would write tells the two apart.

func candidate(w *workspace.Workspace, call journal.Call, change Change) Candidate {
	found := Candidate{Call: call}
	if found.expects(change) {
		return found
	}
	if said, known := compareWithExpected(w, call, change.Path, change.After); known {
		if found.Exceeded = said.isExceededFrom(w, change.Before); call.Kind == journal.Edit {
			found.Shown, found.Missing = said.progress()
		}
	} else if len(call.Supplied) > 0 && call.Names(change.Path) {
		found.Exceeded = mixesSupplied(w, call, change)
	}
	return found
}

// An expectation is a file as a call found it, as the call was to leave it, and as it is.
type expectation struct {
	path                     string
	before, expected, actual snapshot.File
	isFormatted              bool // the call gives it to a formatter
}

// compareWithExpected reports false if the call's result was not foreseen, or a content is not stored.
func compareWithExpected(
	w *workspace.Workspace, call journal.Call, path string, version snapshot.Version,
) (expectation, bool) {
	if call.Expected[path] == "" {
		return expectation{}, false
	}
	before, beforeErr := w.Store.Get(call.Before[path])
	expected, expectedErr := w.Store.Get(snapshot.Version{ID: call.Expected[path], Mode: version.Mode})
	actual, actualErr := w.Store.Get(version)
	said := expectation{path, before, expected, actual, slices.Contains(call.Formatted, path)}
	return said, cmp.Or(beforeErr, expectedErr, actualErr) == nil
}

// progress counts the lines that the call was to add or remove, by whether the file shows that.
func (e expectation) progress() (shown, missing int) {
	made := lines.Gained(e.before.Content, e.actual.Content)
	for line, meant := range lines.Gained(e.before.Content, e.expected.Content) {
		if meant*made[line] > 0 {
			shown++
		} else {
			missing++
		}
	}
	return shown, missing
}

// lacksKeptLine reports whether the forecast lacks a line that the file had and still has.
// It is then older than a neighbour's write, and the file never held it.
func (e expectation) lacksKeptLine() bool {
	kept := lines.Gained(e.expected.Content, e.actual.Content)
	for line, had := range lines.Gained(e.expected.Content, e.before.Content) {
		if had > 0 && kept[line] > 0 {
			return true
		}
	}
	return false
}

// hasSameWords reports whether the file is as expected but for spacing or order, which a tool may change itself.
func (e expectation) hasSameWords() bool {
	words := func(file snapshot.File) []string { return slices.Sorted(strings.FieldsSeq(string(file.Content))) }
	return slices.Equal(words(e.expected), words(e.actual))
}

// isMet reports whether the file is as expected, but for what a formatter does.
func (e expectation) isMet() bool {
	if e.isFormatted { // which may also change a list's marks, or the case of a number
		expected, actual := strings.ToLower(string(e.expected.Content)), strings.ToLower(string(e.actual.Content))
		if len(writer.NewWords(expected, actual))+len(writer.NewWords(actual, expected)) == 0 {
			return true
		}
	}
	return e.hasSameWords() || weave.OnlyFormats(e.path, e.expected, e.actual)
}

// isExceededFrom reports whether the file has gained or lost a line since a version that the call did not foretell.
func (e expectation) isExceededFrom(w *workspace.Workspace, version snapshot.Version) bool {
	from, err := w.Store.Get(version)
	if err != nil || version == e.before.Version && e.isMet() {
		return false
	}
	meant := lines.Gained(e.before.Content, e.expected.Content)
	for line, made := range lines.Gained(from.Content, e.actual.Content) {
		if made*meant[line] <= 0 {
			return true
		}
	}
	return false
}

// mixesSupplied reports whether a change adds both words that an unknown tool was given, and others.
// A tool that was given none of them may have made them all up, as a generator does.
func mixesSupplied(w *workspace.Workspace, call journal.Call, change Change) bool {
	before, beforeErr := w.Store.Get(change.Before)
	after, afterErr := w.Store.Get(change.After)
	if cmp.Or(beforeErr, afterErr) != nil || lines.IsBinary(after.Content) {
		return false
	}
	added := writer.NewWords(string(before.Content), string(after.Content))
	supplied := lists.Filter(added, func(word uint16) bool {
		_, found := slices.BinarySearch(call.Supplied, word)
		return found
	})
	return len(supplied) > 0 && len(supplied) < len(added)
}

// splitAtExpected cuts a gap in two if the file shows what a call was to write, and something else too.
func splitAtExpected(w *workspace.Workspace, call journal.Call, path string, gap Gap) []Gap {
	if call.Expected[path] == gap.After.ID || !gap.After.Exists() {
		return []Gap{gap}
	}
	said, known := compareWithExpected(w, call, path, gap.After)
	shown, missing := said.progress()
	if !known || shown == 0 || said.hasSameWords() {
		return []Gap{gap}
	}
	expected := snapshot.Version{ID: call.Expected[path], Mode: gap.After.Mode}
	own, rest := Gap{gap.Before, expected, gap.Follows}, Gap{expected, gap.After, gap.Follows}
	switch {
	case call.Kind == journal.Edit && missing == 0: // an edit tool changes no other lines, but a command may
		return []Gap{own}
	case said.lacksKeptLine(), !said.isExceededFrom(w, gap.Before):
		return []Gap{gap}
	}
	return []Gap{own, rest}
}
