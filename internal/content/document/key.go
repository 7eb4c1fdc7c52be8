package document

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/system/text"
)

// A Key is the names and array indexes that lead to a value.
type Key []string

// ParseKey reads a JSON pointer or a dotted key. A dotted key may begin as in jq or JSONPath, and may have parts in
// quotes or brackets.
func ParseKey(typed string) (key Key, err error) {
	if pointer, ok := strings.CutPrefix(typed, "/"); ok {
		for part := range strings.SplitSeq(pointer, "/") {
			key = append(key, strings.NewReplacer("~1", "/", "~0", "~").Replace(part))
		}
	} else if key, err = parseDotted(typed); err != nil {
		return nil, err
	}
	if len(key) > MaxDepth {
		return nil, errors.New("the key is " + tooDeep)
	}
	if !utf8.ValidString(typed) {
		return nil, errors.New("the key is not valid UTF-8")
	}
	return key, nil
}

var (
	subscript  = text.Pattern(`^\[(\d+|-|"(?:[^"\\]|\\.)*"|'[^']*')\]`)
	quotedPart = text.Pattern(`^("(?:[^"\\]|\\.)*"|'[^']*')(?:$|[.[])`)
)

func parseDotted(typed string) (key Key, err error) {
	rest := typed
	if strings.HasPrefix(rest, "$.") || strings.HasPrefix(rest, "$[") {
		rest = rest[1:]
	}
	for rest = strings.TrimPrefix(rest, "."); len(key) == 0 || rest != ""; {
		if len(key) > 0 && rest[0] == '.' {
			rest = rest[1:]
		}
		var part string
		if part, rest = nextPart(rest); part == "" {
			return nil, fmt.Errorf("the key %q has an empty part; write it as a.b or /a/b", typed)
		}
		if unquoted, err := strconv.Unquote(part); err == nil && part[0] == '"' {
			part = unquoted
		} else if len(part) > 1 && part[0] == '\'' && part[len(part)-1] == '\'' {
			part = part[1 : len(part)-1]
		} else if strings.HasSuffix(part, "[]") || strings.HasSuffix(part, "[*]") || strings.HasSuffix(part, "[-1]") {
			return nil, fmt.Errorf("the key %q has a part that is no name or index; to add to an array, use --append",
				typed)
		}
		key = append(key, part)
	}
	return key, nil
}

// nextPart cuts off one name, which keeps its quotes, or one index.
func nextPart(typed string) (part, rest string) {
	isSubscript := func(s string) []string {
		if !strings.HasPrefix(s, "[") { // most keys need no regular expression
			return nil
		}
		return subscript().FindStringSubmatch(s)
	}
	if match := isSubscript(typed); match != nil {
		return match[1], typed[len(match[0]):]
	}
	if strings.IndexAny(typed, `"'`) == 0 {
		if match := quotedPart().FindStringSubmatch(typed); match != nil {
			return match[1], typed[len(match[1]):]
		}
	}
	for rest = typed; rest != "" && rest[0] != '.' && isSubscript(rest) == nil; rest = rest[1:] {
		if strings.HasPrefix(rest, `\.`) {
			rest = rest[1:]
		}
		part += rest[:1]
	}
	return part, rest
}

func (k Key) String() string {
	if len(k) == 0 {
		return "the top level"
	}
	return strconv.Quote(strings.Join(k, "."))
}

func (k Key) startsWith(prefix Key) bool {
	return len(k) >= len(prefix) && slices.Equal(k[:len(prefix)], prefix)
}

// pointer spells the key as a JSON pointer, which has only one reading.
func (k Key) pointer() (spelled string) {
	for _, part := range k {
		spelled += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(part)
	}
	return text.Quote(spelled)
}
