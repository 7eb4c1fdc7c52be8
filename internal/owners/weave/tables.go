package weave

import (
	"iter"
	"strings"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/system/text"
)

// In TOML a line's meaning depends on the header above it, so right lines in a wrong place still parse.

var tableHeader = text.Pattern(`^\[\[?([^\[\]=,]+)\]\]?\s*(?:#.*)?$`)

// A tableEntry is a line that sets a key, with the table that it stands in. A header is one without a text.
type tableEntry struct{ table, text string }

func tableEntries(content []byte) iter.Seq[tableEntry] {
	return func(yield func(tableEntry) bool) {
		table := ""
		for text := range strings.Lines(string(content)) {
			if text = strings.TrimSpace(text); strings.HasPrefix(text, "[") && tableHeader().MatchString(text) {
				table, text = strings.ReplaceAll(tableHeader().FindStringSubmatch(text)[1], " ", ""), ""
			} else if strings.HasPrefix(text, "#") || !strings.Contains(text, "=") {
				continue
			}
			if !yield(tableEntry{table, text}) {
				return
			}
		}
	}
}

// checkTables refuses a result that has a key in another table than any stored content had it, unless that table
// was only renamed.
func (w *Weave) checkTables(content []byte) *Tangle {
	if document.FormatOf(w.path) != document.TOML {
		return nil
	}
	unseen, tables := map[tableEntry]bool{}, map[string]bool{"": true}
	for entry := range tableEntries(content) {
		if tables[entry.table] = true; entry.text != "" {
			unseen[entry] = true
		}
	}
	for stored := range w.storedContents {
		for entry := range tableEntries(stored) {
			delete(unseen, entry)
		}
		if len(unseen) == 0 {
			return nil
		}
	}
	for stored := range w.storedContents {
		stoodIn, had := map[string]string{}, map[string]bool{"": true}
		for entry := range tableEntries(stored) {
			stoodIn[entry.text], had[entry.table] = entry.table, true
		}
		for entry := range unseen {
			if table, stood := stoodIn[entry.text]; stood && (tables[table] || had[entry.table]) {
				return &Tangle{Problem: "a key would end up in another table"}
			}
		}
	}
	return nil
}

// storedContents yields the disk's content, HEAD's, and that after each step.
func (w *Weave) storedContents(yield func([]byte) bool) {
	if !yield(w.current.Content) || !yield(w.headContent) {
		return
	}
	for _, step := range w.window.steps {
		file, _ := w.load(step.After) // the weave has noted it if it is lost
		if !yield(file.Content) {
			return
		}
	}
}
