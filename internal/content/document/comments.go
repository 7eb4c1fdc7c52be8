package document

import (
	"bytes"
	"slices"
	"strings"
)

// A value's comments are those on the lines directly above it, and the one that ends its last line.

func commentsAbove(source []byte, at int) span {
	end := lineStart(source, at)
	start := end
	for _, own := indentAt(source, at); own && start > 0; {
		above := lineStart(source, start-1)
		first := skipBlanks(source, above)
		afterComment := skipComment(source, first)
		if afterComment == first || skipBlanks(source, afterComment) != lineEnd(source, first) {
			break
		}
		start = above
	}
	return span{start, end}
}

// commentAfter returns the comment that follows a value on its line, with the blanks before the comment.
// If there is none, the span is empty and at the line's end, and ok reports whether a comment could go there.
func commentAfter(source []byte, at int) (comment span, ok bool) {
	if next := skipBlanks(source, at); next < len(source) && source[next] == ',' {
		at = next + 1
	}
	end := lineEnd(source, at)
	if skipBlanks(source, skipComment(source, skipBlanks(source, at))) != end {
		return span{at, at}, false
	}
	return span{at, end}, true
}

// withComments copies a value's comments from the source from to the value at a place, unless they are there already.
func withComments(source []byte, at span, from []byte, theirs span) []byte {
	isNew := func(comment span) bool {
		return !bytes.Contains(source, bytes.TrimSpace(from[comment.start:comment.end]))
	}
	after, _ := commentAfter(from, theirs.end)
	above := commentsAbove(from, theirs.start)
	newAbove := isNew(above)
	if end, ok := commentAfter(source, at.end); ok && isNew(after) {
		source = insert(source, end.end, string(from[after.start:after.end]))
	}
	if _, own := indentAt(source, at.start); own && newAbove {
		source = insert(source, lineStart(source, at.start), string(from[above.start:above.end]))
	}
	return source
}

// withoutComments removes each of a value's comments that the document other lacks.
// With gap, a blank line above the value goes too.
func withoutComments(source []byte, at span, other *Document, gap bool) []byte {
	after, _ := commentAfter(source, at.end)
	above := commentsAbove(source, at.start)
	for _, comment := range []span{after, above} {
		if other == nil || !bytes.Contains(other.source, bytes.TrimSpace(source[comment.start:comment.end])) {
			source = splice(source, comment, "")
		} else if comment == above && above.end > above.start {
			gap = false
		}
	}
	if newline := lineEnding(source); gap && bytes.HasSuffix(source[:above.start], []byte(newline+newline)) {
		source = splice(source, span{above.start - len(newline), above.start}, "")
	}
	return source
}

// Comments counts each comment of a document.
func (d *Document) Comments() map[string]int {
	var values []span
	var collect func(*node)
	collect = func(n *node) {
		if n.kind == scalar {
			values = append(values, n.value)
		}
		for _, child := range n.children {
			collect(child)
		}
	}
	collect(d.root)
	slices.SortFunc(values, func(a, b span) int { return a.start - b.start })
	counts, at := map[string]int{}, 0
	for _, value := range append(values, span{len(d.source), len(d.source)}) {
		for ; at < value.start; at++ {
			if quote := d.source[at]; quote == '"' || quote == '\'' { // a name
				at += 1 + max(0, bytes.IndexByte(d.source[at+1:], quote))
			} else if end := skipComment(d.source, at); end > at {
				counts[strings.TrimSpace(string(d.source[at:end]))]++
				at = end - 1
			}
		}
		at = max(at, value.end)
	}
	return counts
}

// CommentsOfLine lists the comments on one line of JSON or TOML.
func CommentsOfLine(line string) (comments []string) {
	source, quote := []byte(line), byte(0)
	for at := 0; at < len(source); at++ {
		switch c := source[at]; {
		case quote == '"' && c == '\\':
			at++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		default:
			if end := skipComment(source, at); end > at {
				comments, at = append(comments, line[at:end]), end-1
			}
		}
	}
	return comments
}
