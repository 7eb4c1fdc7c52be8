package document

import (
	"bytes"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// insertPieces adds a TOML value that is written as statements, or as headers with statements below.
func (d *Document) insertPieces(parent *node, place int, from *Document, added *node) ([]byte, error) {
	var statements, sections string
	newline := lineEnding(d.source)
	for _, piece := range added.pieces {
		written := string(from.source[lineStart(from.source, piece.whole.start):piece.whole.end])
		statement := span{skipBlanks([]byte(written), 0), len(written)}
		withOwn := withComments([]byte(written), statement, from.source, piece.whole)
		switch {
		case piece.isHeader() && sections != "":
			sections += newline + string(withOwn) + newline
		case piece.isHeader() || sections != "":
			sections += string(withOwn) + newline
		case len(piece.parent.key) != sectionDepth(parent):
			return nil, errLayout // the two documents define the value's table in different ways
		default:
			statements += string(withOwn) + newline
		}
	}
	source := lines.Ended(d.source)
	if sections != "" {
		source = insertSections(source, d.placeOfSections(source, parent, place), sections, newline)
	}
	if statements != "" {
		source = insert(source, placeOfStatements(source, parent, place), statements)
	}
	if len(lines.Ended(d.source)) > len(d.source) {
		source = bytes.TrimSuffix(source, []byte(newline))
	}
	return source, nil
}

// sectionDepth is the length of the key of the header under which a table's statements are written.
func sectionDepth(table *node) int {
	for ; table.parent != nil; table = table.parent {
		if depth := len(table.key()); slices.ContainsFunc(table.pieces, isHeaderAt(depth)) {
			return depth
		}
	}
	return 0
}

func nextLine(source []byte, at int) int { return at + bytes.IndexByte(source[at:], '\n') + 1 }

func placeOfStatements(source []byte, parent *node, place int) int {
	for _, child := range slices.Backward(parent.children[:place]) {
		if own := leadingStatements(child.pieces); len(own) > 0 {
			return nextLine(source, own[len(own)-1].whole.end)
		}
	}
	depth := len(parent.key())
	if at := slices.IndexFunc(parent.pieces, isHeaderAt(depth)); at >= 0 {
		return nextLine(source, parent.pieces[at].whole.end)
	}
	if len(parent.pieces) == 0 {
		return len(source)
	}
	return commentsAbove(source, parent.pieces[0].whole.start).start
}

func leadingStatements(pieces []*tomlItem) []*tomlItem {
	if header := slices.IndexFunc(pieces, (*tomlItem).isHeader); header >= 0 {
		return pieces[:header]
	}
	return pieces
}

// isHeaderAt returns a test for a header whose key has depth parts.
func isHeaderAt(depth int) func(*tomlItem) bool {
	return func(item *tomlItem) bool { return item.isHeader() && len(item.key) == depth }
}

// placeOfSections returns the offset for new sections: before the header of a later child of the parent, or else
// before the first header that follows all of the parent's children.
func (d *Document) placeOfSections(source []byte, parent *node, place int) int {
	later := d.root.pieces
	if last := len(parent.pieces) - 1; last >= 0 {
		later = later[slices.Index(later, parent.pieces[last])+1:]
	}
	for _, child := range slices.Backward(parent.children[place:]) {
		if len(child.pieces) > 0 && child.pieces[0].isHeader() {
			later = child.pieces
		}
	}
	if at := slices.IndexFunc(later, (*tomlItem).isHeader); at >= 0 {
		return commentsAbove(source, later[at].whole.start).start
	}
	return len(source)
}

func insertSections(source []byte, at int, sections, newline string) []byte {
	if at < len(source) {
		sections += newline
	}
	if at > 0 && !bytes.HasSuffix(source[:at], []byte(newline+newline)) {
		sections = newline + sections
	}
	return insert(source, at, sections)
}
