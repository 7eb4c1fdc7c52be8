// Package record stores cotenant's own state as versioned JSON, in single files and in logs.
package record

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"
)

// Version is written into every record.
const Version = 1

// ErrNewer reports a record from a later release.
var ErrNewer = errors.New("written by a newer cotenant")

var versionField = fmt.Appendf(nil, `{"v":%d`, Version)

// File names need not be UTF-8, which JSON cannot hold. Such a string is stored as NUL, then base64.
const rawMark = "\x00"

func escape(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return rawMark + base64.StdEncoding.EncodeToString([]byte(s))
}

func unescape(s string) string {
	if encoded, ok := strings.CutPrefix(s, rawMark); ok {
		if raw, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			return string(raw)
		}
	}
	return s
}

// Marshal encodes a struct on one line, with the version first.
func Marshal[T any](value T) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err == nil && bytes.Contains(encoded, []byte(`\ufffd`)) {
		encoded, err = json.Marshal(mapStrings(reflect.ValueOf(value), escape).Interface())
	}
	if err != nil {
		return nil, err
	}
	line := bytes.Clone(versionField)
	if len(encoded) > len("{}") {
		line = append(line, ',')
	}
	return append(append(line, encoded[1:]...), '\n'), nil
}

// Unmarshal decodes what Marshal wrote.
func Unmarshal[T any](line []byte) (T, error) {
	var value T
	rest, ok := bytes.CutPrefix(line, versionField)
	numberEnds := bytes.HasPrefix(rest, []byte(",")) || bytes.HasPrefix(rest, []byte("}"))
	if !ok || !numberEnds {
		var header struct {
			V int `json:"v"`
		}
		if json.Unmarshal(line, &header) == nil && header.V > Version {
			return value, ErrNewer
		} else if header.V != Version {
			return value, errors.New("not a cotenant record")
		}
	}
	err := json.Unmarshal(line, &value)
	if err == nil && bytes.Contains(line, []byte(`\u0000`)) {
		reflect.ValueOf(&value).Elem().Set(mapStrings(reflect.ValueOf(value), unescape))
	}
	return value, err
}

// mapStrings returns a copy of value with every string in it converted.
func mapStrings(value reflect.Value, convert func(string) string) reflect.Value {
	out := reflect.New(value.Type()).Elem()
	out.Set(value)
	switch value.Kind() {
	case reflect.String:
		out.SetString(convert(value.String()))
	case reflect.Struct:
		for i := range value.NumField() {
			if value.Type().Field(i).IsExported() {
				out.Field(i).Set(mapStrings(value.Field(i), convert))
			}
		}
	case reflect.Slice:
		out.Set(reflect.MakeSlice(value.Type(), value.Len(), value.Len()))
		for i := range value.Len() {
			out.Index(i).Set(mapStrings(value.Index(i), convert))
		}
	case reflect.Map:
		out.Set(reflect.MakeMap(value.Type()))
		for pairs := value.MapRange(); pairs.Next(); {
			out.SetMapIndex(mapStrings(pairs.Key(), convert), mapStrings(pairs.Value(), convert))
		}
	}
	return out
}
