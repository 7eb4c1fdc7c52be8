package document

import (
	"bytes"
	"strings"
)

// Lines returns the first and last line of what a document has at the spot, counted from 1.
// Where it has nothing, or a table that is spread over headers, last is first-1 and first is near where it would be.
func (s Spot) Lines(d *Document) (first, last int) {
	lineAt := func(offset int) int { return 1 + bytes.Count(d.source[:offset], []byte("\n")) }
	if n := d.root.at(s.key...); n != nil && n.value != (span{}) {
		return lineAt(n.whole.start), lineAt(n.value.end - 1)
	}
	for depth := len(s.key) - 1; depth > 0; depth-- {
		if holder := d.root.at(s.key[:depth]...); holder != nil && holder.value != (span{}) {
			return lineAt(holder.whole.start), lineAt(holder.whole.start) - 1
		}
	}
	return 1, 0
}

// Text returns the key and its value as the document writes them, in lines. It has none if the key is not there.
func (s Spot) Text(d *Document) (texts []string) {
	n := d.root.at(s.key...)
	if n == nil {
		return nil
	}
	if n.value == (span{}) {
		return []string{s.Describe(d)}
	}
	for line := range strings.Lines(string(d.source[n.whole.start:n.value.end])) {
		texts = append(texts, line)
	}
	return texts
}
