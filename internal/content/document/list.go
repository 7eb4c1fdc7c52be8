package document

import (
	"bytes"
	"slices"
	"strings"
)

// A span is a range of the source, end excluded.
type span struct{ start, end int }

// A list is a bracketed run of items between commas: an object, an array or an inline table.
type list struct {
	source []byte
	span   // with its brackets
	items  []span
}

func splice(source []byte, at span, replacement string) []byte {
	return slices.Concat(source[:at.start], []byte(replacement), source[at.end:])
}

func insert(source []byte, at int, addition string) []byte {
	return splice(source, span{at, at}, addition)
}

func lineEnding(source []byte) string {
	if i := bytes.IndexByte(source, '\n'); i > 0 && source[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func lineStart(source []byte, at int) int { return bytes.LastIndexByte(source[:at], '\n') + 1 }

// lineEnd returns where the line's terminator starts.
func lineEnd(source []byte, at int) int {
	if i := bytes.IndexAny(source[at:], "\r\n"); i >= 0 {
		return at + i
	}
	return len(source)
}

func skipBlanks(source []byte, at int) int {
	return len(source) - len(bytes.TrimLeft(source[at:], " \t"))
}

// indentAt returns the indentation of the line holding at, and whether at is the first thing on it.
func indentAt(source []byte, at int) (string, bool) {
	start := lineStart(source, at)
	end := min(skipBlanks(source, start), at)
	return string(source[start:end]), end == at
}

// skipComment steps over one comment of either format, if one starts at at.
func skipComment(source []byte, at int) int {
	switch rest := source[at:]; {
	case bytes.HasPrefix(rest, []byte("/*")):
		if end := bytes.Index(rest[2:], []byte("*/")); end >= 0 {
			return at + end + 4
		}
		return len(source)
	case bytes.HasPrefix(rest, []byte("//")), bytes.HasPrefix(rest, []byte("#")):
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		return at + len(bytes.TrimSuffix(line, []byte("\r")))
	}
	return at
}

// skipTrivia steps over comments and the given filler bytes.
func skipTrivia(source []byte, at int, filler string) int {
	for {
		next := skipComment(source, len(source)-len(bytes.TrimLeft(source[at:], filler)))
		if next == at {
			return at
		}
		at = next
	}
}

const whitespace = " \t\r\n"

// commaAfter returns the position of the comma after an item, or -1.
func (l list) commaAfter(i int) int {
	if at := skipTrivia(l.source, l.items[i].end, whitespace); l.source[at] == ',' {
		return at
	}
	return -1
}

// ownLines reports whether the items stand on lines of their own, and their indentation.
func (l list) ownLines() (string, bool) {
	if len(l.items) == 0 {
		return "", false
	}
	return indentAt(l.source, l.items[len(l.items)-1].start)
}

// add appends an item, laid out like the last item. The list must not be empty.
func (l list) add(item string, gap string) []byte {
	last := len(l.items) - 1
	comma := l.commaAfter(last)
	at := max(l.items[last].end, comma+1)
	if indent, own := l.ownLines(); own {
		gap = lineEnding(l.source) + indent
		// A comment at the end of the last item's line stays with it.
		if end := skipTrivia(l.source, at, " \t"); end < l.end-1 {
			at = end
		}
	} else if last > 0 && l.source[l.items[last].start-1] == ',' {
		gap = ""
	}
	if comma >= 0 {
		return insert(l.source, at, gap+item+",")
	}
	return insert(insert(l.source, at, gap+item), l.items[last].end, ",")
}

// remove deletes an item and one comma. Comments stay.
func (l list) remove(i int) []byte {
	item, comma := l.items[i], l.commaAfter(i)
	source := l.source
	if comma >= 0 {
		source = splice(source, span{comma, comma + 1}, "")
	}
	end := l.end - (len(l.source) - len(source))
	inside := string(source[l.start+1:item.start]) + string(source[item.end:end-1])
	after := skipBlanks(source, item.end)
	_, first := indentAt(source, item.start)
	switch {
	case len(l.items) == 1 && strings.Trim(inside, whitespace) == "":
		item = span{l.start + 1, end - 1}
	case first && after == lineEnd(source, after):
		item = span{lineStart(source, item.start), after + bytes.IndexByte(source[after:], '\n') + 1}
	case comma >= 0 || first:
		item.end = after
	default:
		item.start = len(bytes.TrimRight(source[:item.start], " \t"))
	}
	source = splice(source, item, "")
	if comma < 0 && i > 0 {
		previous := l.commaAfter(i - 1)
		source = splice(source, span{previous, previous + 1}, "")
	}
	return source
}
