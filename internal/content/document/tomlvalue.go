package document

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"
)

// asTOML returns the edit's value as TOML text, to replace a value of the given kind.
func (e Edit) asTOML(replaces unstable.Kind) (string, error) {
	keepsDate := e.Typing == Auto && isDate(replaces)
	if e.Typing == Raw || keepsDate {
		literal := strings.TrimSpace(e.Value)
		doc, err := parseTOML([]byte("k=" + literal))
		isOneValue := err == nil && doc.all[0].whole.end == len(doc.source)
		if isOneValue && e.Typing == Raw {
			return literal, nil
		}
		if isOneValue && isDate(doc.all[0].kind) {
			return literal, nil
		}
	}
	value, err := e.asJSON(replaces == unstable.String)
	if err != nil {
		return "", err
	}
	parsed, err := parseJSON([]byte(value))
	if err != nil {
		return "", fmt.Errorf("the value is %s", tooDeep)
	}
	return inlineTOML(parsed)
}

// asTOMLPairs returns the edit's value as the lines of a table.
func (e Edit) asTOMLPairs() ([]string, error) {
	value, err := e.asTOML(unstable.Invalid)
	if err != nil {
		return nil, err
	}
	inline, err := parseTOML([]byte("k=" + value))
	if err != nil || inline.all[0].kind != unstable.InlineTable {
		return nil, fmt.Errorf("%s leads into an array of tables, so the value must be an object", e.Key)
	}
	var pairs []string
	for _, pair := range inline.all[0].items {
		pairs = append(pairs, string(inline.source[pair.whole.start:pair.whole.end]))
	}
	return pairs, nil
}

func inlineTOML(node *hujson.Value) (string, error) {
	var parts []string
	switch value := node.Value.(type) {
	case *hujson.Object:
		for i := range value.Members {
			name, _ := value.Members[i].Name.Value.(hujson.Literal)
			inner, err := inlineTOML(&value.Members[i].Value)
			if err != nil {
				return "", err
			}
			parts = append(parts, dottedTOML(Key{name.String()})+" = "+inner)
		}
		if parts == nil {
			return "{}", nil
		}
		return "{ " + strings.Join(parts, ", ") + " }", nil
	case *hujson.Array:
		for i := range value.Elements {
			inner, err := inlineTOML(&value.Elements[i])
			if err != nil {
				return "", err
			}
			parts = append(parts, inner)
		}
		return "[" + strings.Join(parts, ", ") + "]", nil
	}
	switch literal, _ := node.Value.(hujson.Literal); literal.Kind() {
	case 'n':
		return "", errors.New("TOML has no null; use unset, or --string for the word")
	case '"':
		return quoteTOML(literal.String()), nil
	default:
		return string(literal), nil
	}
}

// quoteTOML relies on JSON's escapes being valid TOML, which also forbids a bare DEL.
func quoteTOML(s string) string { return strings.ReplaceAll(quoteJSON(s), "\x7f", `\u007f`) }

func dottedTOML(key Key) string {
	const bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = part
		if part == "" || strings.Trim(part, bare) != "" {
			parts[i] = quoteTOML(part)
		}
	}
	return strings.Join(parts, ".")
}
