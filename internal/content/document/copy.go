package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Transplant gives a document what another has at a spot.
type Transplant struct {
	Spot
	From *Document
	// Left are the comments that stayed in the document when it lost the value. See Spot.CommentsLeft.
	Left []string
}

var errLayout = errors.New("the layout of the file does not allow it")

// mostWork bounds the bytes parsed for one set of copies. The whole document is parsed again after each copy.
const mostWork = 200 << 20

// With returns the document with some values taken from other documents, spelled as in those. All other bytes stay.
func (d *Document) With(copies []Transplant) (*Document, error) {
	if len(copies)*len(d.source) > mostWork {
		return nil, errors.New("too many keys have changed")
	}
	// Additions go first. An added value can then find its place beside neighbours that are about to be removed,
	// and no list loses its layout by being empty on the way.
	ordered := slices.Concat(lists.Filter(copies, Transplant.adds), lists.Filter(copies, func(c Transplant) bool {
		return !c.adds()
	}))
	for _, next := range ordered {
		changed, err := d.with(next)
		if err != nil {
			failedAt := cmp.Or(next.From.root.at(next.key...), d.root.at(next.key...), d.root)
			return nil, fmt.Errorf("at %s: %w", failedAt.key(), err)
		}
		d = changed
	}
	return d, nil
}

func (c Transplant) adds() bool { return c.In(c.From) != "" }

func (d *Document) with(c Transplant) (result *Document, err error) {
	own, wanted := d.root.at(c.key...), c.From.root.at(c.key...)
	shellStillInUse := c.shell && own != nil && len(own.children) > 0
	switch {
	case c.In(d) == c.In(c.From) || shellStillInUse:
		return d, nil
	case wanted == nil:
		return d.without(own, c.From)
	case own != nil && own.value != span{} && wanted.value != span{}:
		result, err = d.next(splice(d.source, own.value, d.fitted(c.From, wanted.value, own.whole.start)))
	case own != nil:
		if result, err = d.without(own, d); err == nil {
			c.Left = c.CommentsLeft(d, result)
			result, err = result.rejoining(c)
		}
	default:
		result, err = d.rejoining(c)
	}
	if err == nil && c.In(result) != c.In(c.From) {
		err = errLayout
	}
	return result, err
}

func (d *Document) next(source []byte) (*Document, error) {
	next, err := d.format.Parse(source)
	if err != nil {
		return nil, errLayout
	}
	next.bom = d.bom
	return next, nil
}

// adding copies the outermost value that is missing on the way to a spot, and then removes all of that value except
// the spot.
func (d *Document) adding(c Transplant) (*Document, error) {
	depth := 0
	for d.root.at(c.key[:depth+1]...) != nil {
		depth++
	}
	parent, added := d.root.at(c.key[:depth]...), c.From.root.at(c.key[:depth+1]...)
	if parent.kind != added.parent.kind {
		return nil, errLayout
	}
	source, err := d.insert(parent, placeFor(parent, added), c.From, added)
	if err == nil {
		d, err = d.next(source)
	}
	deepest := len(c.key) - 1
	if c.shell { // a shell is added without its children
		deepest++
	}
	for depth++; err == nil && depth <= deepest; depth++ {
		for _, name := range slices.Backward(d.root.at(c.key[:depth]...).names()) {
			leadsToSpot := depth < len(c.key) && name == c.key[depth]
			if err == nil && !leadsToSpot {
				d, err = d.without(d.root.at(append(slices.Clip(c.key[:depth]), name)...), nil)
			}
		}
	}
	return d, err
}

// placeFor returns where among a parent's children a value from another document belongs: between the same neighbours,
// and after the children that the other document lacks. Names that are sorted in both documents stay sorted.
func placeFor(parent, added *node) int {
	own, theirs := parent.names(), added.parent.names()
	at := slices.Index(added.parent.children, added)
	from, to := 0, len(own)
	for _, name := range theirs[:at] {
		from = max(from, slices.Index(own, name)+1)
	}
	for _, name := range theirs[at+1:] {
		if place := slices.Index(own, name); place >= from {
			to = min(to, place)
		}
	}
	if parent.kind == object && slices.IsSorted(theirs) && slices.IsSorted(own) {
		place, _ := slices.BinarySearch(own, added.name)
		return place
	}
	return to
}

func (d *Document) insert(parent *node, place int, from *Document, added *node) ([]byte, error) {
	switch {
	case parent.isBracketed() && added.parent.isBracketed() && added.value != span{}:
		return d.insertInList(parent, place, from, added), nil
	case len(added.pieces) > 0 && !parent.isBracketed():
		return d.insertPieces(parent, place, from, added)
	}
	return nil, errLayout
}

func (d *Document) list(n *node) list {
	items := list{source: d.source, span: n.value}
	for _, child := range n.children {
		items.items = append(items.items, child.whole)
	}
	return items
}

func (d *Document) insertInList(parent *node, place int, from *Document, added *node) []byte {
	items, theirs, newline := d.list(parent), from.list(added.parent), lineEnding(d.source)
	var source []byte
	var start, length int
	if len(items.items) == 0 { // an empty list takes the other document's whole layout
		first, last := theirs.items[0], theirs.items[len(theirs.items)-1]
		before, after := blanksBefore(from.source, first.start), blanksBefore(from.source, theirs.end-1)
		if theirs.commaAfter(len(theirs.items)-1) >= last.end {
			after = "," + after
		}
		inside := span{items.end - 1 - len(blanksBefore(d.source, items.end-1)), items.end - 1}
		item := string(from.source[added.whole.start:added.whole.end])
		source, start, length = splice(d.source, inside, before+item+after), inside.start+len(before), len(item)
	} else if neighbour := items.items[min(place, len(items.items)-1)]; place == len(items.items) {
		item := d.fitted(from, added.whole, neighbour.start)
		source = items.add(item, " ")
		start, length = neighbour.end+bytes.Index(source[neighbour.end:], []byte(item)), len(item)
	} else {
		item := d.fitted(from, added.whole, neighbour.start)
		gap := blanksBefore(d.source, items.items[len(items.items)-1].start)
		start = neighbour.start
		if indent, own := indentAt(d.source, start); own {
			start, gap = skipBlanks(d.source, commentsAbove(d.source, start).start), newline+indent
		}
		source, length = insert(d.source, start, item+","+gap), len(item)
	}
	return withComments(source, span{start, start + length}, from.source, added.whole)
}

func blanksBefore(source []byte, at int) string {
	return string(source[len(bytes.TrimRight(source[:at], whitespace)):at])
}

// fitted returns part of another document, with d's line ends and the indentation of d's line at the offset at.
func (d *Document) fitted(from *Document, part span, at int) string {
	written := string(from.source[part.start:part.end])
	if d.format == TOML { // a string there may span lines
		return written
	}
	theirs, _ := indentAt(from.source, part.start)
	own, _ := indentAt(d.source, at)
	return strings.ReplaceAll(written, lineEnding(from.source)+theirs, lineEnding(d.source)+own)
}

// without removes a value, and each of the value's comments that the document other lacks. other may be nil.
func (d *Document) without(n *node, other *Document) (*Document, error) {
	if n == nil || n.parent == nil {
		return nil, errLayout
	}
	source := d.source
	for i, at := range slices.Backward(n.spans()) {
		isHeader := len(n.pieces) > 0 && n.pieces[i].isHeader()
		source = withoutComments(source, at, other, isHeader)
	}
	source, err := d.format.Apply(source, Edit{Key: n.key(), Operation: Unset})
	if err != nil {
		return nil, errLayout
	}
	return d.next(source)
}
