package document

import (
	"errors"
	"strings"
	"testing"
)

func TestTOMLCheckRefusesEverySecondDefinition(t *testing.T) {
	// The fault is in the last line of each.
	for name, source := range map[string]string{
		"a key":                                "a = 1\n'a' = 2",
		"a header":                             "[a]\n[b]\n[a]",
		"a header after a dotted key":          "[tool]\nlint.width = 90\n[tool.lint]",
		"a header after a longer dotted key":   "a.b.c = 1\n[a]",
		"a dotted key after a header":          "[a.b]\n[a]\nb.c = 1",
		"a header for an implied, then dotted": "[a.b.c]\n[a]\nb.d = 1\n[a.b]",
		"a value over a dotted table":          "a.b = 1\na = 2",
		"a value over an implied table":        "[a.b.c]\n[a]\nb = 1",
		"a dotted key through a value":         "a = 1\na.b = 2",
		"a dotted key into an inline table":    "a = {b = 1}\na.c = 2",
		"a header for an inline table":         "a = {}\n[a]",
		"a header below an inline table":       "a = {}\n[a.b]",
		"a header below an array":              "a = [{}]\n[a.0.b]",
		"a key in an inline table":             "a = [{b = 1, b = 2}]",
		"an inline table in an inline table":   "a = {b = {}, b.c = 2}",
		"an array of tables after an array":    "a = []\n[[a]]",
		"an array of tables after a table":     "[a]\n[[a]]",
		"an array of tables after an implied":  "[a.b]\n[[a]]",
		"a table after an array of tables":     "[[a]]\n[a]",
		"a dotted key into an array":           "[[a.b]]\n[a]\nb.c = 1",
		"a table in one element":               "[[a]]\nb.c = 1\n[a.b]",
		"a number out of range":                "\na = [9223372036854775808]",
		"a day that does not exist":            "\na = 2023-02-30",
	} {
		var problem *SyntaxError
		err := TOML.Check([]byte(source))
		if !errors.As(err, &problem) || problem.Line != strings.Count(source, "\n")+1 {
			t.Errorf("%s: got %v, want an error in the last line of %q", name, err, source)
		}
	}
}

func TestTOMLCheckAllowsATableToBeContinued(t *testing.T) {
	for _, source := range []string{
		"a.b = 1\nc = 2\na.d = 3",
		"[a.b]\n[a]",
		"a.b.c = 1\n[a.b.d]\n[[a.e]]",
		"[a.b.c]\n[a]\nb.d = 1",
		"[[a]]\nb.c = 1\n[a.d]\n[[a]]\n[a.b]\n[a.d]\n[a.0]",
		"a = [{b.c = 1, b.d = 2}, {b = 1}]",
		"a = 1\nA = 2\n'a.b' = 3",
	} {
		if err := TOML.Check([]byte(source)); err != nil {
			t.Errorf("%q: %v", source, err)
		}
	}
}

func TestNoFormatIsJudgedAsAnother(t *testing.T) {
	for _, c := range []struct {
		path, content string
		edit, check   Format
	}{
		{"r.json5", "{\n  a: 'x',\n}\n", Plain, Plain},
		{"R.JSON5", `{"a": 'x'}`, Plain, Plain},
		{"r.json5", `{"a": 1}`, JSON, Plain},
		{"web/.babelrc", `{"a": 0x1}`, Plain, Plain},
		{"setup.ini", "[a]\nb = 1\n", Plain, Plain},
		{"flow.yaml", `{"a": b}`, Plain, YAML},
		{"unheard.of", "{ pkgs }: pkgs.hello", Plain, Plain},
		{"settings", "{ // why\n  a: 1 }", Plain, Plain},
		{"events", "{\"a\": 1}\n{\"a\": 2}\n", JSON, JSONLines},
		{"torn", "{ /* why */\n  \"a\": ", JSON, JSON},
		{"torn", "{", JSON, JSON},
		{"torn.json", "{a", JSON, JSON},
		{"Pipfile", "[a]\nb = 1\n", TOML, TOML},
	} {
		edit, check := Guess(c.path, []byte(c.content)), GuessSyntax(c.path, []byte(c.content))
		if edit != c.edit || check != c.check {
			t.Errorf("%s with %q is edited as %q and checked as %q, want %q and %q", c.path, c.content, edit, check, c.edit, c.check)
		}
	}
}
