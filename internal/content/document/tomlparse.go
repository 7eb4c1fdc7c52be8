package document

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A tomlItem is a table header, a key with its value, or an array's element.
type tomlItem struct {
	key    Key // in full, with an index after each array
	kind   unstable.Kind
	text   string // of a string, without its quotes and escapes
	whole  span
	value  span
	parent *tomlItem // the header, inline table or array that holds it
	items  []*tomlItem
	// indexed marks a header in or below an array of tables, whose key cannot be written out.
	indexed bool
}

func (i *tomlItem) isHeader() bool { return i.kind == unstable.Table || i.kind == unstable.ArrayTable }

type tomlDocument struct {
	source []byte
	root   *tomlItem
	all    []*tomlItem    // in source order
	tables map[string]int // the length of each array of tables
	deep   error
}

func tableName(key Key) string { return strconv.Itoa(len(key)) + "\x00" + strings.Join(key, "\x00") }

// parseTOML is locateTOML for a document that must be valid.
func parseTOML(source []byte) (*tomlDocument, error) {
	doc, err := locateTOML(source)
	if err != nil {
		return nil, err
	}
	if err := doc.check(); err != nil {
		return nil, err
	}
	return doc, nil
}

func locateTOML(source []byte) (*tomlDocument, error) {
	doc := &tomlDocument{source: source, root: &tomlItem{kind: unstable.Table}, tables: map[string]int{}}
	var parser unstable.Parser
	parser.Reset(source)
	section := doc.root
	for doc.deep == nil && parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			doc.addPair(node, section)
		} else {
			section = doc.addHeader(node)
		}
	}
	var problem *unstable.ParserError
	if err := parser.Error(); errors.As(err, &problem) {
		return nil, syntaxErrorAt(source, cap(source)-cap(problem.Highlight), problem.Message)
	} else if err != nil {
		return nil, syntaxErrorAt(source, 0, err.Error())
	}
	return doc, doc.deep
}

func rawSpan(node *unstable.Node) span {
	return span{int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)}
}

func (d *tomlDocument) readKey(node *unstable.Node) (Key, span) {
	var key Key
	var at span
	for parts := node.Key(); parts.Next(); {
		at.end = rawSpan(parts.Node()).end
		if key == nil {
			at.start = rawSpan(parts.Node()).start
		}
		if len(key) <= MaxDepth {
			key = append(key, string(parts.Node().Data))
		}
	}
	return key, at
}

func (d *tomlDocument) register(item *tomlItem) {
	d.all = append(d.all, item)
	if len(item.key) > MaxDepth && d.deep == nil {
		d.deep = syntaxErrorAt(d.source, item.whole.start, tooDeep)
	}
}

func (d *tomlDocument) addHeader(node *unstable.Node) *tomlItem {
	written, at := d.readKey(node)
	header := &tomlItem{kind: node.Kind}
	header.whole = span{skipBlanks(d.source, lineStart(d.source, at.start)), skipBlanks(d.source, at.end) + 1}
	for i, part := range written {
		header.key = append(header.key, part)
		name := tableName(header.key)
		if node.Kind == unstable.ArrayTable && i == len(written)-1 {
			d.tables[name]++
			header.whole.end++
		}
		if length := d.tables[name]; length > 0 {
			header.key, header.indexed = append(header.key, strconv.Itoa(length-1)), true
		}
	}
	d.register(header)
	return header
}

func (d *tomlDocument) addPair(node *unstable.Node, parent *tomlItem) int {
	written, at := d.readKey(node)
	valueStart := skipBlanks(d.source, skipBlanks(d.source, at.end)+1)
	return d.addValue(node.Value(), parent, written, at.start, valueStart)
}

// addValue returns where the value ends, which the parser does not tell for arrays and tables.
func (d *tomlDocument) addValue(node *unstable.Node, parent *tomlItem, name Key, start, valueStart int) int {
	item := &tomlItem{key: slices.Concat(parent.key, name), kind: node.Kind, parent: parent, whole: span{start, start}}
	if node.Kind == unstable.String {
		item.text = string(node.Data)
	}
	parent.items = append(parent.items, item)
	d.register(item)
	end := rawSpan(node).end
	holdsValues := node.Kind == unstable.Array || node.Kind == unstable.InlineTable
	if d.deep == nil && holdsValues {
		at := skipTrivia(d.source, valueStart+1, whitespace)
		children := node.Children()
		for ; d.deep == nil && children.Next(); at = skipTrivia(d.source, at, whitespace+",") {
			if node.Kind == unstable.InlineTable {
				at = d.addPair(children.Node(), item)
			} else {
				at = d.addValue(children.Node(), item, Key{strconv.Itoa(len(item.items))}, at, at)
			}
		}
		end = min(at+1, len(d.source))
	}
	item.whole.end, item.value = end, span{valueStart, end}
	return end
}

// TOMLLine returns the line on which a key first appears, or 1.
func TOMLLine(source []byte, key []string) int {
	if doc, err := locateTOML(source); err == nil {
		for _, item := range doc.all {
			if item.key.startsWith(key) {
				return syntaxErrorAt(source, item.whole.start, "").Line
			}
		}
	}
	return 1
}
