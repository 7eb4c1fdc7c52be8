package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
)

// decode reads a document into maps, slices and scalars written as text, without the editors' help.
func decode(format Format, source []byte) (any, error) {
	source = bytes.TrimPrefix(source, []byte("\ufeff"))
	var value any
	if format == TOML {
		_, err := toml.Decode(string(source), &value)
		return plain(value), err
	}
	standard, err := hujson.Standardize(append(bytes.Clone(source), '\n'))
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(standard))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return plain(value), err
}

func plain(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			value[name] = plain(child)
		}
		return value
	case string:
		return strconv.Quote(value)
	}
	if items := reflect.ValueOf(value); items.Kind() == reflect.Slice {
		list := make([]any, items.Len())
		for i := range list {
			list[i] = plain(items.Index(i).Interface())
		}
		return list
	}
	return fmt.Sprint(value)
}

// A place is a key with the value that is there, or nil where one can be added.
type place struct {
	key   Key
	value any
}

func places(value any, key Key) []place {
	var found []place
	below := func(name string, child any) {
		key := slices.Concat(key, Key{name})
		found = append(append(found, place{key, child}), places(child, key)...)
	}
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			below(name, value[name])
		}
		if value["new key"] == nil {
			below("new key", nil)
			found = append(found, place{slices.Concat(key, Key{"new key", "inner"}), nil})
		}
	case []any:
		for i, child := range value {
			below(strconv.Itoa(i), child)
		}
		below(strconv.Itoa(len(value)), nil)
	}
	return found
}

// with returns a copy of root that has value at key, or nothing there if value is nil.
func with(root any, key Key, value any) any {
	if len(key) == 0 {
		return value
	}
	if list, ok := root.([]any); ok {
		i, _ := strconv.Atoi(key[0])
		list = append(slices.Clone(list), nil)
		list[i] = with(list[i], key[1:], value)
		return slices.DeleteFunc(list, func(item any) bool { return item == nil })
	}
	table := map[string]any{}
	if old, ok := root.(map[string]any); ok {
		maps.Copy(table, old)
	}
	if table[key[0]] = with(table[key[0]], key[1:], value); table[key[0]] == nil {
		delete(table, key[0])
	}
	return table
}

// matchesAfterUnset allows for a TOML table or array of tables that was only implied by what was removed.
func matchesAfterUnset(format Format, before, after any, key Key) bool {
	for ; len(key) > 0; key = key[:len(key)-1] {
		before = with(before, key, nil)
		if reflect.DeepEqual(before, after) {
			return true
		}
		emptied := func(p place) bool {
			return p.value != nil && slices.Equal(p.key, key[:len(key)-1]) && reflect.ValueOf(p.value).Len() == 0
		}
		if format != TOML || !slices.ContainsFunc(places(before, nil), emptied) {
			break
		}
	}
	return false
}

func isSubsequence(part, whole []byte) bool {
	for _, b := range whole {
		if len(part) > 0 && part[0] == b {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// checkPlace sets and unsets one place, and compares the meaning and the bytes with what they should be.
func checkPlace(t *testing.T, format Format, source []byte, before any, at place) {
	t.Helper()
	apply := func(edit Edit) ([]byte, any) {
		t.Helper()
		result, err := format.Apply(source, edit)
		if err != nil {
			t.Fatalf("%+v in %q: %v", edit, source, err)
		}
		after, err := decode(format, result)
		if err != nil {
			t.Fatalf("%+v in %q gave %q: %v", edit, source, result, err)
		}
		return result, after
	}
	// An object is the one kind of value that fits everywhere, an array of tables included.
	const object = `{"set": 7}`
	result, after := apply(Edit{Key: at.key, Value: object, Typing: Raw})
	if want := with(before, at.key, map[string]any{"set": "7"}); !reflect.DeepEqual(after, want) {
		t.Fatalf("set %s in %q gave %q\n got: %v\nwant: %v", at.key, source, result, after, want)
	}
	switch old := at.value.(type) {
	case nil:
		if !isSubsequence(source, result) {
			t.Fatalf("adding %s to %q lost bytes: %q", at.key, source, result)
		}
		return
	case string:
		result, _ = apply(Edit{Key: at.key, Value: "7654321", Typing: Raw})
		if !replacesOnly(format, source, result, "7654321", old) {
			t.Fatalf("set %s in %q changed other bytes: %q", at.key, source, result)
		}
	}
	result, after = apply(Edit{Key: at.key, Operation: Unset})
	if !matchesAfterUnset(format, before, after, at.key) || !isSubsequence(result, source) {
		t.Fatalf("unset %s in %q gave %q", at.key, source, result)
	}
}

// replacesOnly reports whether result is source with literal in place of exactly the text of the scalar old.
func replacesOnly(format Format, source, result []byte, literal, old string) bool {
	for at := range result {
		tail, found := bytes.CutPrefix(result[at:], []byte(literal))
		if !found || at+len(tail) >= len(source) || !bytes.HasPrefix(source, result[:at]) || !bytes.HasSuffix(source, tail) {
			continue
		}
		removed := string(source[at : len(source)-len(tail)])
		wrapped := map[Format]string{JSON: `{"k":[%s]}`, TOML: "k=[%s]"}[format]
		value, err := decode(format, fmt.Appendf(nil, wrapped, removed))
		if err == nil && len(bytes.Trim([]byte(removed), whitespace+",")) == len(removed) && reflect.DeepEqual(value, map[string]any{"k": []any{old}}) {
			return true
		}
	}
	return false
}
