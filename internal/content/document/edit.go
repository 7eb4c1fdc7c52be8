package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An Operation is what an Edit does at its key.
type Operation int

// The operations.
const (
	Set Operation = iota
	Unset
	Append
	Increment
)

// Typing says how an Edit's value is read.
type Typing int

// The typings.
const (
	Auto   Typing = iota // JSON if it parses and no string is being replaced; else a string
	String               // always a string
	Raw                  // never a string unless quoted
)

// An Edit is one change to a document.
type Edit struct {
	Key       Key
	Operation Operation
	Value     string
	Typing    Typing
	// OnSum, if not nil, is told the number before and after an Increment.
	// Without OnSum a caller would have to parse both contents, which takes twice as long as the edit.
	OnSum func(was, now float64)
}

func throughScalar(key Key, depth int) error {
	return fmt.Errorf("the key %s runs through %s, which is a scalar value and cannot hold keys", key, key[:depth])
}

// arrayIndex reads a key's part as an index. "-" and the length both mean a new last element.
func arrayIndex(key Key, depth, length int) (int, error) {
	if key[depth] == "-" {
		return length, nil
	}
	index, err := strconv.Atoi(key[depth])
	if err != nil || index < 0 || index > length || strconv.Itoa(index) != key[depth] {
		return 0, fmt.Errorf("%s is an array of %d, so %q is not an index into it", key[:depth], length, key[depth])
	}
	return index, nil
}

// asJSON returns the edit's value as JSON text.
func (e Edit) asJSON(replacesString bool) (string, error) {
	trimmed := strings.TrimSpace(e.Value)
	parses := json.Valid([]byte(trimmed))
	wouldRetypeString := replacesString && !strings.HasPrefix(trimmed, `"`)
	switch {
	case !utf8.ValidString(e.Value):
		return "", errors.New("the value is not valid UTF-8")
	case e.Typing == Raw && !parses:
		return "", fmt.Errorf("the value %q is not JSON; leave out --raw to store it as a string", e.Value)
	case e.Typing == Raw, e.Typing == Auto && parses && !wouldRetypeString:
		return trimmed, nil
	}
	return quoteJSON(e.Value), nil
}

func quoteJSON(s string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}

// addTo applies an Increment to a number, given as the document spells it.
func (e Edit) addTo(current string) (string, error) {
	total, err := sum(e.Key, current, e.Value)
	if err == nil && e.OnSum != nil {
		e.OnSum(numberIn(current), numberIn(total))
	}
	return total, err
}

// numberIn reads a number in any of its spellings, and anything else as 0.
func numberIn(spelled string) float64 {
	plain, _ := sum(nil, spelled, "0")
	number, _ := strconv.ParseFloat(plain, 64)
	return number
}

// sum adds two numbers exactly, keeping as many decimals as either has.
func sum(key Key, current, amount string) (string, error) {
	total, decimals := new(big.Rat), 0
	for _, number := range []string{amount, current} {
		digits := strings.ToLower(strings.ReplaceAll(number, "_", ""))
		exponent := 0
		if !strings.HasPrefix(digits, "0x") {
			mantissa, power, _ := strings.Cut(digits, "e")
			exponent, _ = strconv.Atoi(power)
			_, fraction, _ := strings.Cut(mantissa, ".")
			decimals = max(decimals, len(fraction)-exponent)
		}
		if exponent > 400 || exponent < -400 || strings.Contains(digits, "/") {
			return "", fmt.Errorf("cannot add to %s: %s is out of range", key, number)
		}
		value, ok := new(big.Rat).SetString(digits)
		if !ok {
			return "", fmt.Errorf("cannot add to %s: %.40s is not a number", key, number)
		}
		total.Add(total, value)
	}
	return total.FloatString(decimals), nil
}

func notArray(key Key) error { return fmt.Errorf("cannot append to %s: it is not an array", key) }

// firstValue is what a key that does not exist yet gets, given the edit's value as its format spells it.
func (e Edit) firstValue(spelled string, err error) (string, error) {
	switch e.Operation {
	case Increment:
		return e.addTo("0")
	case Append:
		return "[" + spelled + "]", err
	}
	return spelled, err
}
