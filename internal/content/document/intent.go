package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Interpret fits an edit to the document, so that a new key is the one that the writer meant by typed.
// The remark explains a choice that could surprise. A content that does not parse is left for Apply to report.
func (f Format) Interpret(content []byte, typed string, edit Edit) (fitted Edit, remark string, err error) {
	if !f.mayMislead(content, typed, edit) {
		return edit, "", nil
	}
	doc, parseErr := f.Parse(content)
	if parseErr != nil {
		return edit, "", nil //nolint:nilerr // Apply says where
	}
	isPointer := strings.HasPrefix(typed, "/")
	if whole := doc.root.existing(edit.Key); whole != nil && !isPointer {
		edit.Key = whole
	} else if doc.root.at(typed) != nil && !isPointer {
		edit.Key = Key{typed}
	}
	if doc.root.at(edit.Key...) != nil || edit.Operation == Unset {
		return edit, "", nil
	}
	depth := 0
	for doc.root.at(edit.Key[:depth+1]...) != nil {
		depth++
	}
	parent := doc.root.at(edit.Key[:depth]...)
	if !isPointer {
		if remark, err = checkNewKey(parent, edit.Key, depth, typed); err != nil {
			return edit, "", err
		}
	}
	switch {
	case edit.Operation != Set || edit.Typing != Auto || !isNumber(edit.Value):
	case namesVersion(edit.Key):
		edit.Typing, remark = String, edit.Value+" was stored as a string, as versions are; for a number, give --raw"
	case depth == len(edit.Key)-1:
		edit.Typing, remark = typingBeside(parent, edit.Value, remark)
	}
	return edit, remark, nil
}

// mayMislead reports whether an edit could be read in two ways. The commonest edits cannot, and so need no extra parse.
func (f Format) mayMislead(content []byte, typed string, e Edit) bool {
	hasDottedNames := func(name string) bool { return bytes.Contains(content, []byte(name+".")) }
	if strings.ContainsAny(typed, "/:=[") || slices.ContainsFunc(e.Key, isIndex) ||
		slices.ContainsFunc(e.Key[:len(e.Key)-1], hasDottedNames) {
		return true
	}
	mayBeVersion := e.Operation == Set && e.Typing == Auto && isNumber(e.Value) // if its key is new
	return mayBeVersion && (f != JSON || !hasJSONKey(bytes.TrimPrefix(content, []byte(text.BOM)), e.Key))
}

func isIndex(part string) bool { return part != "" && strings.Trim(part, "0123456789") == "" }

func isNumber(value string) bool {
	return json.Unmarshal([]byte(value), new(float64)) == nil && strings.TrimSpace(value) != "null"
}

// existing finds an existing key by joining some parts of key into one dotted name, such as "editor.fontSize".
// The result is nil if there is no such key.
func (n *node) existing(key Key) Key {
	if len(key) == 0 {
		return Key{}
	}
	for end := 1; end <= len(key); end++ {
		name := strings.Join(key[:end], ".")
		if child := n.at(name); child != nil {
			if rest := child.existing(key[end:]); rest != nil {
				return append(Key{name}, rest...)
			}
		}
	}
	return nil
}

// checkNewKey looks at the parts of a dotted key, from depth on, that are about to be made in parent.
func checkNewKey(parent *node, key Key, depth int, typed string) (remark string, err error) {
	name := key[depth]
	either := func(meant Key) error {
		return fmt.Errorf("the new key %q may mean %s or %s; give one of those", typed, meant.pointer(), key.pointer())
	}
	at := strings.IndexAny(name, "/:")
	if at > 0 && parent.at(name[:at]) != nil && parent.at(name[:at]).kind != scalar {
		return "", either(slices.Concat(key[:depth], strings.Split(name, name[at:at+1]), key[depth+1:]))
	}
	continuesName := func(sibling *node) bool { return strings.HasPrefix(sibling.name, name+".") }
	if depth < len(key)-1 && slices.ContainsFunc(parent.children, continuesName) {
		return "", either(append(slices.Clip(key[:depth]), strings.Join(key[depth:], ".")))
	}
	for i, part := range key[depth:] {
		switch inArray := i == 0 && parent.kind == array; {
		case !inArray && isIndex(part) && strings.Contains(typed, "["+part+"]"):
			return "", fmt.Errorf("%s is no array; to begin one, use --append", key[:depth+i])
		case !inArray && isIndex(part) && i > 0:
			remark = fmt.Sprintf("%s was made an object with the key %q; to begin an array, use --append",
				key[:depth+i], part)
		case strings.ContainsAny(part, "=["):
			remark = fmt.Sprintf("a key was made whose name is %q", part)
		}
	}
	return remark, nil
}

// namesVersion reports whether a number for a key is the version of a dependency.
func namesVersion(key Key) bool {
	at := slices.IndexFunc(key, func(part string) bool {
		return strings.HasSuffix(strings.ToLower(part), "dependencies")
	})
	if at < 0 {
		return false
	}
	return at == len(key)-2 || key[len(key)-1] == "version"
}

// typingBeside decides how a number is stored under a new key. Beside versions that are strings, as in a list of
// dependencies, the number becomes a string too.
func typingBeside(parent *node, number, remark string) (Typing, string) {
	scalars := lists.Filter(parent.children, func(n *node) bool { return n.kind == scalar })
	allText := len(scalars) > 0 && !slices.ContainsFunc(scalars, func(n *node) bool { return !n.isText() })
	allVersions := allText && !slices.ContainsFunc(scalars, func(n *node) bool {
		return strings.IndexAny(n.digest[1:], "0123456789^~=><*") != 0
	})
	hasPoint := strings.Contains(number, ".")
	enoughEvidence := hasPoint || len(scalars) > 1
	hasTrailingZero := hasPoint && strings.HasSuffix(number, "0")
	switch {
	case allVersions && enoughEvidence:
		return String, number + " was stored as a string, like the values beside it; for a number, give --raw"
	case allText || hasTrailingZero:
		return Auto, number + " was stored as a number; for a string, give --string"
	}
	return Auto, remark
}
