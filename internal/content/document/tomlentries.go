package document

import (
	"bytes"
	"iter"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A TOMLEntry is the line on which a key is set, with the header above it. A header is an entry without a Line.
type TOMLEntry struct{ Table, Line string }

// TOMLEntries lists a content's entries as far as it parses. It keeps none of them, and so suits a large file.
func TOMLEntries(content []byte) iter.Seq[TOMLEntry] {
	return func(yield func(TOMLEntry) bool) {
		doc := tomlDocument{source: bytes.TrimPrefix(content, []byte(text.BOM))}
		var parser unstable.Parser
		parser.Reset(doc.source)
		var entry TOMLEntry
		for parser.NextExpression() {
			if key, at := doc.readKey(parser.Expression()); parser.Expression().Kind == unstable.KeyValue {
				entry.Line = string(bytes.TrimSpace(doc.source[at.start:lineEnd(doc.source, at.start)]))
			} else {
				entry = TOMLEntry{Table: tableName(key)}
			}
			if !yield(entry) {
				return
			}
		}
	}
}
