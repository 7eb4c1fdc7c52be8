package weave

import "github.com/cotenant/cotenant/internal/content/document"

// In TOML a line's meaning depends on the header above it, so right lines in a wrong place still parse.

// checkTables refuses a result that has a key in another table than any stored content had it, unless that table
// was only renamed.
func (w *Weave) checkTables(content []byte) *Tangle {
	if document.FormatOf(w.path) != document.TOML {
		return nil
	}
	unseen, tables := map[document.TOMLEntry]bool{}, map[string]bool{"": true}
	for entry := range document.TOMLEntries(content) {
		if tables[entry.Table] = true; entry.Line != "" {
			unseen[entry] = true
		}
	}
	for stored := range w.storedContents {
		for entry := range document.TOMLEntries(stored) {
			delete(unseen, entry)
		}
		if len(unseen) == 0 {
			return nil
		}
	}
	for stored := range w.storedContents {
		stoodIn, had := map[string]string{}, map[string]bool{"": true}
		for entry := range document.TOMLEntries(stored) {
			stoodIn[entry.Line], had[entry.Table] = entry.Table, true
		}
		for entry := range unseen {
			if table, stood := stoodIn[entry.Line]; stood && (tables[table] || had[entry.Table]) {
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
