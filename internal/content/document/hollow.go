package document

import (
	"bytes"

	"github.com/tailscale/hujson"
)

// parseJSONAlong is parseJSON for an edit of one key. The objects and arrays that the key cannot lead through come
// back empty, at their true offsets, as building their nodes is most of the cost of a set.
func parseJSONAlong(source []byte, key Key) (*hujson.Value, error) {
	if err := checkJSON(source); err != nil {
		return nil, err
	}
	return parseJSON(hollow(source, key))
}

// hollow blanks the insides of the objects and arrays that are off a key's way. The source must be valid.
func hollow(source []byte, key Key) []byte {
	hollowed := bytes.Clone(source)
	var name []byte // the last string, which in an object names the value that follows
	depth, blankDepth, blankFrom := 0, 0, 0
	for at, token := range jsonTokens(source) {
		switch token[0] {
		case '"':
			name = token[1 : len(token)-1]
		case '{', '[':
			if depth++; blankDepth == 0 && !key.mayEnter(depth-1, name) {
				blankDepth, blankFrom = depth, at+1
			}
		default:
			if depth == blankDepth {
				for i := blankFrom; i < at; i++ {
					hollowed[i] = ' '
				}
				blankDepth = 0
			}
			depth--
		}
	}
	return hollowed
}

// mayEnter reports whether a value that is so many levels down, and follows a name as written, may be on the key's way.
func (k Key) mayEnter(level int, name []byte) bool {
	if level == 0 || level > len(k) {
		return level == 0
	}
	part := k[level-1]
	return part == string(name) || isIndex(part) || bytes.IndexByte(name, '\\') >= 0
}

// hasJSONKey reports whether a content is valid JSON with a value at a key.
func hasJSONKey(source []byte, key Key) bool {
	node, err := parseJSONAlong(source, key)
	for depth := 0; err == nil && node != nil && depth < len(key); depth++ {
		node, _, err = jsonChild(node, key, depth)
	}
	return err == nil && node != nil
}
