package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

func checkJSON(source []byte) error {
	if err := checkJSONDepth(source); err != nil || json.Valid(source) {
		return err
	}
	_, err := parseJSON(source)
	return err
}

// jsonTokens yields the offset and text of each string and bracket that is outside a comment.
func jsonTokens(source []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for i := 0; i < len(source); i++ {
			start := i
			switch source[i] {
			case '"':
				for i++; i < len(source) && source[i] != '"'; i++ {
					if source[i] == '\\' {
						i++
					}
				}
			case '/':
				i = max(i, skipComment(source, i)-1)
				continue
			case '{', '[', '}', ']':
			default:
				continue
			}
			if !yield(start, source[start:min(i+1, len(source))]) {
				return
			}
		}
	}
}

// checkJSONDepth runs before the parser, which recurses without a limit.
func checkJSONDepth(source []byte) error {
	depth := 0
	for at, token := range jsonTokens(source) {
		switch token[0] {
		case '{', '[':
			if depth++; depth > MaxDepth {
				return syntaxErrorAt(source, at, tooDeep)
			}
		case '}', ']':
			depth--
		}
	}
	return nil
}

func parseJSON(source []byte) (*hujson.Value, error) {
	if err := checkJSONDepth(source); err != nil {
		return nil, err
	}
	// The parser wants a final comment ended by a newline.
	root, err := hujson.Parse(append(slices.Clip(source), '\n'))
	if err == nil {
		return &root, nil
	}
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column)
	offset := column - 1
	linesBefore := max(0, min(line-1, bytes.Count(source, []byte("\n"))+1))
	for _, earlier := range bytes.SplitAfterN(source, []byte("\n"), line)[:linesBefore] {
		offset += len(earlier)
	}
	parts := strings.SplitN(err.Error(), ": ", 3)
	return nil, syntaxErrorAt(source, offset, parts[len(parts)-1])
}

type jsonDocument struct {
	source []byte
	unit   string // one level of indentation; "" in a one-line document
	colon  string
}

func editJSON(source []byte, edit Edit) ([]byte, error) {
	root, err := parseJSONAlong(source, edit.Key)
	if err != nil {
		return nil, err
	}
	doc := jsonDocument{source: source, unit: "  ", colon: ": "}
	if top := doc.list(root); len(top.items) > 0 {
		if indent, own := top.ownLines(); !own {
			doc.unit = ""
		} else if indent != "" {
			doc.unit = indent
		}
		if object, ok := root.Value.(*hujson.Object); ok && len(object.Members[0].Value.BeforeExtra) == 0 {
			doc.colon = ":"
		}
	}
	node := root
	for depth := range edit.Key {
		child, index, err := jsonChild(node, edit.Key, depth)
		switch {
		case err != nil:
			return nil, err
		case child == nil && edit.Operation == Unset:
			return source, nil
		case child == nil:
			return doc.create(node, depth, edit)
		case edit.Operation == Unset && depth == len(edit.Key)-1:
			if node.Value.Kind() == '{' {
				return editJSON(doc.list(node).remove(index), edit) // the name may be there twice
			}
			return doc.list(node).remove(index), nil
		}
		node = child
	}
	return doc.change(node, edit)
}

// jsonChild returns nil for a missing child. If a name occurs twice the last counts, as for most readers of JSON.
func jsonChild(node *hujson.Value, key Key, depth int) (*hujson.Value, int, error) {
	switch value := node.Value.(type) {
	case *hujson.Object:
		for i := len(value.Members) - 1; i >= 0; i-- {
			name, _ := value.Members[i].Name.Value.(hujson.Literal)
			matchesAsWritten := string(name[1:len(name)-1]) == key[depth] && !strings.Contains(key[depth], `\`)
			matchesUnescaped := bytes.IndexByte(name, '\\') >= 0 && name.String() == key[depth]
			if matchesAsWritten || matchesUnescaped {
				return &value.Members[i].Value, i, nil
			}
		}
		return nil, 0, nil
	case *hujson.Array:
		index, err := arrayIndex(key, depth, len(value.Elements))
		if err != nil || index == len(value.Elements) {
			return nil, 0, err
		}
		return &value.Elements[index], index, nil
	}
	return nil, 0, throughScalar(key, depth)
}

func (d jsonDocument) list(node *hujson.Value) list {
	items := list{source: d.source, span: span{node.StartOffset, node.EndOffset}}
	switch value := node.Value.(type) {
	case *hujson.Object:
		for _, member := range value.Members {
			items.items = append(items.items, span{member.Name.StartOffset, member.Value.EndOffset})
		}
	case *hujson.Array:
		for _, element := range value.Elements {
			items.items = append(items.items, span{element.StartOffset, element.EndOffset})
		}
	}
	return items
}

func (d jsonDocument) change(node *hujson.Value, edit Edit) ([]byte, error) {
	at := span{node.StartOffset, node.EndOffset}
	old := string(d.source[at.start:at.end])
	if edit.Operation == Increment {
		total, err := edit.addTo(old)
		return splice(d.source, at, total), err
	}
	value, err := edit.asJSON(edit.Operation == Set && node.Value.Kind() == '"')
	switch {
	case err != nil:
		return nil, err
	case edit.Operation == Append && node.Value.Kind() != '[':
		return nil, notArray(edit.Key)
	case edit.Operation == Append:
		return d.add(node, "", value), nil
	}
	indent, _ := indentAt(d.source, at.start)
	return splice(d.source, at, d.layOut(value, indent, strings.Contains(old, "\n"))), nil
}

// create adds the rest of the key, from depth on, to the deepest value that exists.
func (d jsonDocument) create(parent *hujson.Value, depth int, edit Edit) ([]byte, error) {
	value, err := edit.firstValue(edit.asJSON(false))
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Backward(edit.Key[depth+1:]) {
		value = "{" + quoteJSON(name) + d.colon + value + "}"
	}
	if parent.Value.Kind() == '[' {
		return d.add(parent, "", value), nil
	}
	return d.add(parent, quoteJSON(edit.Key[depth])+d.colon, value), nil
}

func (d jsonDocument) add(parent *hujson.Value, label, value string) []byte {
	items := d.list(parent)
	if len(items.items) > 0 {
		indent, own := items.ownLines()
		// After an object or an array that is written on one line, a new one of the same kind is written on one line
		// too.
		last := items.items[len(items.items)-1]
		closer, beforeCloser := rune(d.source[last.end-1]), rune(d.source[last.end-2])
		hasContent := strings.ContainsRune("}]", closer) && !strings.ContainsRune("{[", beforeCloser)
		onOneLine := !bytes.ContainsRune(d.source[last.start:last.end], '\n')
		compactKind := hasContent && onOneLine && closer == rune(value[len(value)-1])
		return items.add(label+d.layOut(value, indent, own && !compactKind), d.colon[1:])
	}
	inside := span{items.start + 1, items.end - 1}
	multiline := bytes.ContainsRune(d.source[inside.start:inside.end], '\n')
	isPlainElement := label == "" && value[0] != '{'
	fitsOnLine := d.unit == "" || isPlainElement
	if !multiline && fitsOnLine {
		return insert(d.source, inside.start, label+d.layOut(value, "", false))
	}
	indent, _ := indentAt(d.source, items.start)
	newline := lineEnding(d.source)
	item := newline + indent + d.unit + label + d.layOut(value, indent+d.unit, true)
	if !multiline {
		return insert(d.source, inside.start, item+newline+indent)
	}
	// A comment on the opening line stays there.
	if end := skipTrivia(d.source, inside.start, " \t"); end < inside.end {
		inside.start = end
	}
	return insert(d.source, inside.start, item)
}

// layOut indents a value like the document, or keeps it on one line.
func (d jsonDocument) layOut(value, indent string, multiline bool) string {
	var out bytes.Buffer
	switch {
	case multiline && d.unit != "":
		_ = json.Indent(&out, []byte(value), indent, d.unit) // the value is known to be valid
	case strings.ContainsAny(value, "\r\n"):
		_ = json.Compact(&out, []byte(value))
	default:
		return value
	}
	return strings.ReplaceAll(out.String(), "\n", lineEnding(d.source))
}
