package document

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/tailscale/hujson"
)

// A Document is parsed JSON or TOML. Layout and comments are in its source, and make no difference to its values.
type Document struct {
	format Format
	source []byte // without a BOM
	bom    bool
	root   *node
}

type nodeKind int

const (
	scalar nodeKind = iota
	object
	array
)

// A node is one value. Two nodes have the same digest if their values are equal, however each is spelled.
type node struct {
	kind     nodeKind
	name     string // the key in the parent object, or the index in the parent array
	digest   string
	parent   *node
	children []*node
	byName   map[string]*node // an array's elements are there under elementName too
	repeats  int              // how many names occur twice, in this node or below

	// whole and value are empty for a TOML table that is not written in braces.
	whole, value span
	pieces       []*tomlItem // the TOML headers and statements that make up the value, unless it is inside a bracket
}

func (n *node) isText() bool      { return n.kind == scalar && n.digest[0] == '"' }
func (n *node) isBracketed() bool { return n.kind != scalar && n.value != span{} }

// Parse reads a document of the format JSON or TOML.
func (f Format) Parse(content []byte) (*Document, error) {
	source, bom := bytes.CutPrefix(content, []byte(text.BOM))
	doc := &Document{format: f, source: source, bom: bom}
	if f == JSON {
		root, err := parseJSON(source)
		if err != nil {
			return nil, err
		}
		doc.root = jsonNode(root)
	} else {
		parsed, err := parseTOML(source)
		if err != nil {
			return nil, err
		}
		doc.root = tomlNode(parsed)
	}
	doc.root.seal()
	return doc, nil
}

// Content returns the document's bytes.
func (d *Document) Content() []byte {
	if d.bom {
		return slices.Concat([]byte(text.BOM), d.source)
	}
	return d.source
}

func (n *node) adopt(name string, child *node) {
	if n.byName == nil {
		n.byName = map[string]*node{}
	}
	if n.byName[name] != nil {
		n.repeats++
	}
	child.name, child.parent, n.byName[name], n.children = name, n, child, append(n.children, child)
}

func jsonNode(value *hujson.Value) *node {
	n := &node{value: span{value.StartOffset, value.EndOffset}}
	n.whole = n.value
	switch value := value.Value.(type) {
	case *hujson.Object:
		n.kind = object
		for i, member := range value.Members {
			name, _ := member.Name.Value.(hujson.Literal)
			child := jsonNode(&value.Members[i].Value)
			child.whole.start = member.Name.StartOffset
			n.adopt(name.String(), child)
		}
	case *hujson.Array:
		n.kind = array
		for i := range value.Elements {
			n.adopt(strconv.Itoa(i), jsonNode(&value.Elements[i]))
		}
	case hujson.Literal:
		if n.digest = string(value); value.Kind() == '"' {
			n.digest = `"` + value.String()
		}
	}
	return n
}

func tomlNode(doc *tomlDocument) *node {
	root := &node{kind: object}
	for _, item := range doc.all {
		n, isPiece := root, item.isHeader() || item.parent.isHeader()
		for depth, name := range item.key {
			if isPiece {
				n.pieces = append(n.pieces, item)
			}
			if doc.tables[tableName(item.key[:depth])] > 0 {
				n.kind = array
			}
			if n.byName[name] == nil {
				n.adopt(name, &node{kind: object})
			}
			n = n.byName[name]
		}
		if isPiece {
			n.pieces = append(n.pieces, item)
		}
		if item.isHeader() {
			continue
		}
		n.whole, n.value = item.whole, item.value
		switch written := string(doc.source[item.value.start:item.value.end]); item.kind {
		case unstable.InlineTable:
		case unstable.Array:
			n.kind = array
		case unstable.String:
			n.kind, n.digest = scalar, `"`+item.text
		default:
			n.kind, n.digest = scalar, written
		}
	}
	return root
}

// seal works out the digests, once all of the nodes are there.
func (n *node) seal() {
	if n.kind == scalar {
		return
	}
	parts := make([]string, len(n.children))
	seen := map[string]int{}
	for i, child := range n.children {
		child.seal()
		n.repeats += child.repeats
		parts[i] = strconv.Quote(child.name) + strconv.Quote(child.digest)
		if n.kind == array {
			n.byName[elementName(child.digest, seen[child.digest])] = child
			seen[child.digest]++
		}
	}
	if n.kind == object {
		slices.Sort(parts)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "")))
	n.digest = "{" + strconv.Itoa(int(n.kind)) + string(sum[:16])
}

// elementName names an array's element by its value and by the count of equal elements before it.
// Unlike an index, the name stays the same when other elements come and go.
func elementName(digest string, earlier int) string { return "=" + strconv.Itoa(earlier) + digest }

// names lists the children's names. An array's elements are named by elementName.
func (n *node) names() []string {
	if n == nil {
		return nil
	}
	names, seen := make([]string, len(n.children)), map[string]int{}
	for i, child := range n.children {
		if names[i] = child.name; n.kind == array {
			names[i] = elementName(child.digest, seen[child.digest])
			seen[child.digest]++
		}
	}
	return names
}

// at returns the value at a key, or nil. n may be nil.
func (n *node) at(key ...string) *node {
	for _, name := range key {
		if n == nil {
			return nil
		}
		n = n.byName[name]
	}
	return n
}

// key returns where a node is, with plain indexes.
func (n *node) key() Key {
	if n.parent == nil {
		return nil
	}
	return append(n.parent.key(), n.name)
}

// meaning is the digest, or "" for no value.
func (n *node) meaning() string {
	if n == nil {
		return ""
	}
	return n.digest
}

// Equal reports whether two documents have the same values.
func (d *Document) Equal(other *Document) bool { return d.root.digest == other.root.digest }
