package document

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

func editTOML(source []byte, edit Edit) ([]byte, error) {
	doc, err := parseTOML(source)
	if err != nil {
		return nil, err
	}
	key := edit.Key
	if edit.Operation == Append && doc.tables[tableName(key)] > 0 {
		return doc.appendTable(key, edit)
	}
	holder := doc.root // the deepest item that the key lies in or names
	for _, item := range doc.all {
		if key.startsWith(item.key) && len(item.key) > len(holder.key) {
			holder = item
		}
	}
	depth := len(holder.key)
	switch {
	case depth == len(key) && !holder.isHeader() && edit.Operation != Unset:
		return doc.change(holder, edit)
	case slices.ContainsFunc(doc.all, func(item *tomlItem) bool { return item.key.startsWith(key) }):
		return doc.replaceWhole(holder, edit)
	case holder.kind == unstable.Array:
		if _, err := arrayIndex(key, depth, len(holder.items)); err != nil {
			return nil, err
		}
	case !holder.isHeader() && holder.kind != unstable.InlineTable:
		return nil, throughScalar(key, depth)
	}
	for ; depth < len(key); depth++ {
		if length := doc.tables[tableName(key[:depth])]; length > 0 && edit.Operation != Unset {
			if _, err := arrayIndex(key, depth, length); err != nil {
				return nil, err
			}
			return doc.setInNewTable(depth, edit)
		}
	}
	if edit.Operation == Unset {
		return source, nil
	}
	return doc.create(holder, edit)
}

func (d *tomlDocument) change(item *tomlItem, edit Edit) ([]byte, error) {
	old := string(d.source[item.value.start:item.value.end])
	if edit.Operation == Increment {
		total, err := edit.addTo(old)
		if item.kind == unstable.Float && !strings.Contains(total, ".") {
			total += ".0"
		}
		return splice(d.source, item.value, total), err
	}
	if edit.Operation == Append {
		if item.kind != unstable.Array {
			return nil, notArray(edit.Key)
		}
		value, err := edit.asTOML(unstable.Invalid)
		return d.addInline(item, value), err
	}
	value, err := edit.asTOML(item.kind)
	wasLiteral := strings.HasPrefix(old, "'") && !strings.HasPrefix(old, "'''")
	canBeLiteral := err == nil && value[0] == '"' && !strings.ContainsAny(value, `'\`)
	if wasLiteral && canBeLiteral && edit.Typing != Raw {
		value = "'" + value[1:len(value)-1] + "'"
	}
	return splice(d.source, item.value, value), err
}

// replaceWhole removes a value or a table with all that is under it, and for Set puts the new value there.
func (d *tomlDocument) replaceWhole(holder *tomlItem, edit Edit) ([]byte, error) {
	switch edit.Operation {
	case Append:
		return nil, notArray(edit.Key)
	case Increment:
		return nil, fmt.Errorf("cannot add to %s: it is a table, not a number", edit.Key)
	}
	// A table that is given an object keeps its header and its place.
	var pairs []string
	var refill bool
	if edit.Operation == Set && len(holder.key) == len(edit.Key) {
		var err error
		if pairs, err = edit.asTOMLPairs(); err != nil && holder.kind == unstable.ArrayTable {
			return nil, err
		}
		refill = err == nil
	}
	source := d.source
	for _, item := range slices.Backward(d.all) {
		switch {
		case !item.key.startsWith(edit.Key):
		case refill && item == holder:
			below := strings.Join(append([]string{""}, pairs...), lineEnding(d.source))
			source = insert(source, lineEnd(source, item.whole.end), below)
		case item.isHeader() || item.parent.isHeader():
			source = removeStatement(source, item.whole)
		case len(item.parent.key) < len(edit.Key):
			source = d.list(item.parent).remove(slices.Index(item.parent.items, item))
			if item.parent.kind == unstable.Array {
				return source, nil
			}
			return editTOML(source, edit) // other dotted keys in this table may hold more of the value
		}
	}
	if edit.Operation == Unset || refill {
		return source, nil
	}
	return editTOML(source, edit)
}

// removeStatement keeps a comment that shares the statement's last line.
func removeStatement(source []byte, at span) []byte {
	at.end = skipBlanks(source, at.end)
	if at.end == lineEnd(source, at.end) {
		at.start = lineStart(source, at.start)
		if newline := bytes.IndexByte(source[at.end:], '\n'); newline >= 0 {
			at.end += newline + 1
		} else if at.start > 0 { // the file had no final newline and still has none
			at.start = len(bytes.TrimSuffix(source[:at.start-1], []byte("\r")))
		}
	}
	return splice(source, at, "")
}

func (d *tomlDocument) list(item *tomlItem) list {
	items := list{source: d.source, span: item.value}
	for _, child := range item.items {
		items.items = append(items.items, child.whole)
	}
	return items
}

func (d *tomlDocument) addInline(parent *tomlItem, item string) []byte {
	if len(parent.items) > 0 {
		return d.list(parent).add(item, " ")
	}
	if parent.kind == unstable.InlineTable {
		item = " " + item + " "
	}
	return insert(d.source, parent.value.start+1, item)
}

func (d *tomlDocument) create(holder *tomlItem, edit Edit) ([]byte, error) {
	value, err := edit.firstValue(edit.asTOML(unstable.Invalid))
	if err != nil {
		return nil, err
	}
	key, rest := edit.Key, edit.Key[len(holder.key):]
	switch {
	case holder.kind == unstable.Array && len(rest) == 1:
		return d.addInline(holder, value), nil
	case holder.kind == unstable.Array:
		return d.addInline(holder, "{ "+dottedTOML(rest[1:])+" = "+value+" }"), nil
	case holder.kind == unstable.InlineTable:
		return d.addInline(holder, dottedTOML(rest)+" = "+value), nil
	}
	// A table that dotted keys began must be continued with dotted keys.
	dotted := slices.ContainsFunc(holder.items, func(item *tomlItem) bool {
		return item.key[len(holder.key)] == rest[0]
	})
	if len(rest) > 1 && !dotted && !holder.indexed {
		last := len(key) - 1
		return d.addSection(len(d.source), "["+dottedTOML(key[:last])+"]", dottedTOML(key[last:])+" = "+value), nil
	}
	return d.addStatement(holder, dottedTOML(rest)+" = "+value), nil
}

func (d *tomlDocument) addStatement(section *tomlItem, statement string) []byte {
	newline := lineEnding(d.source)
	after := section
	if len(section.items) > 0 {
		after = section.items[len(section.items)-1]
	}
	if after != d.root {
		indent, _ := indentAt(d.source, after.whole.start)
		return insert(d.source, lineEnd(d.source, after.whole.end), newline+indent+statement)
	}
	// The first top-level key goes below the file's opening comment, but above the first table's own.
	at := len(d.source)
	if len(d.all) > 0 {
		at = 0
		if blank := bytes.LastIndex(d.source[:d.all[0].whole.start], []byte(newline+newline)); blank >= 0 {
			at = blank + len(newline)
		}
	} else if at > 0 && d.source[at-1] != '\n' {
		return insert(d.source, at, newline+statement)
	}
	return insert(d.source, at, statement+newline)
}

// addSection inserts lines after a blank one. at is the end of a line or of the file.
func (d *tomlDocument) addSection(at int, lines ...string) []byte {
	newline := lineEnding(d.source)
	section := strings.Join(lines, newline)
	switch {
	case at == 0:
		section += newline
	case d.source[at-1] == '\n':
		section = newline + section + newline
	default:
		section = newline + newline + section
	}
	return insert(d.source, at, section)
}

// appendTable adds an element to an array of tables.
func (d *tomlDocument) appendTable(array Key, edit Edit) ([]byte, error) {
	pairs, err := edit.asTOMLPairs()
	if err != nil {
		return nil, err
	}
	var header string
	var end int
	for _, item := range d.all {
		if item.key.startsWith(array) {
			end = max(end, item.whole.end)
			if item.kind == unstable.ArrayTable && len(item.key) == len(array)+1 {
				header = string(d.source[item.whole.start:item.whole.end])
			}
		}
	}
	return d.addSection(lineEnd(d.source, end), append([]string{header}, pairs...)...), nil
}

// setInNewTable handles a key that points just past the end of the array of tables at edit.Key[:depth].
func (d *tomlDocument) setInNewTable(depth int, edit Edit) ([]byte, error) {
	array := edit.Key[:depth]
	if depth == len(edit.Key)-1 {
		return d.appendTable(array, edit)
	}
	source, err := d.appendTable(array, Edit{Value: "{}"})
	if err != nil {
		return nil, err
	}
	edit.Key = slices.Concat(array, Key{strconv.Itoa(d.tables[tableName(array)])}, edit.Key[depth+1:])
	return editTOML(source, edit)
}
