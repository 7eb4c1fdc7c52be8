package document

import (
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// An origin is what brought a TOML key into being, which decides what may be added under the key later.
type origin uint8

const (
	undefined     origin = iota
	assigned             // a = 1, a = [] and a = {} are complete
	dottedKey            // a.b = 1 defines the table a
	ownHeader            // [a]
	deeperHeader         // [a.b] only implies the table a, which may still be defined once
	arrayOfTables        // [[a]]
)

// A definition is a key that the document has named so far.
type definition struct{ origin origin }

type keyInTable struct {
	table *definition
	name  string
}

// definitions finds keys and tables that are defined twice. The library's decoder does too, but searches all earlier
// keys for each new one, which takes seconds on a large file.
type definitions struct {
	keys   map[keyInTable]*definition
	ofItem map[*tomlItem]*definition // for the items that hold others
}

// check finds what the grammar lets through: a second definition, and a number or date that is out of range.
func (d *tomlDocument) check() error {
	known := definitions{
		keys:   make(map[keyInTable]*definition, len(d.all)),
		ofItem: map[*tomlItem]*definition{d.root: {ownHeader}},
	}
	for _, item := range d.all {
		if twice := known.add(d.root, item); twice != nil {
			return syntaxErrorAt(d.source, item.whole.start, fmt.Sprintf("%s is already defined", dottedTOML(twice)))
		}
		if err := d.checkValue(item); err != nil {
			return syntaxErrorAt(d.source, item.value.start, strings.TrimPrefix(err.Error(), "toml: "))
		}
	}
	return nil
}

// add records an item, or returns the key that the item would define for the second time.
func (s definitions) add(root, item *tomlItem) (twice Key) {
	from := item.parent
	if item.isHeader() {
		from = root
	}
	table := s.ofItem[from]
	for depth := len(from.key); depth < len(item.key); depth++ {
		place := keyInTable{table, item.key[depth]}
		if table = s.keys[place]; table == nil {
			table = &definition{}
			s.keys[place] = table
		}
		if !table.define(item.originAt(depth)) {
			return item.key[:depth+1]
		}
	}
	if len(item.items) > 0 {
		s.ofItem[item] = table
	}
	return nil
}

// originAt returns what the item makes of one part of its key.
func (i *tomlItem) originAt(depth int) origin {
	switch partsAfter := len(i.key) - 1 - depth; {
	case i.isHeader() && partsAfter == 0:
		return ownHeader
	case i.kind == unstable.ArrayTable && partsAfter == 1: // the last part is the new element's index
		return arrayOfTables
	case i.isHeader():
		return deeperHeader
	case partsAfter == 0:
		return assigned
	}
	return dottedKey
}

// define notes one more mention of a key, and reports whether TOML allows that mention.
func (d *definition) define(next origin) bool {
	definesTable := next == ownHeader || next == dottedKey
	completesImplied := d.origin == deeperHeader && definesTable
	switch {
	case d.origin == undefined, completesImplied:
		d.origin = next
		return true
	case next == deeperHeader:
		return d.origin != assigned
	case next == dottedKey, next == arrayOfTables:
		return d.origin == next
	}
	return false
}

// checkValue decodes a number or a date. The parser has already checked every other kind of value.
func (d *tomlDocument) checkValue(item *tomlItem) error {
	if item.kind != unstable.Integer && item.kind != unstable.Float && !isDate(item.kind) {
		return nil
	}
	var decoded struct{ V any }
	return toml.Unmarshal(append([]byte("V="), d.source[item.value.start:item.value.end]...), &decoded)
}

func isDate(kind unstable.Kind) bool {
	switch kind {
	case unstable.DateTime, unstable.LocalDateTime, unstable.LocalDate, unstable.LocalTime:
		return true
	}
	return false
}
