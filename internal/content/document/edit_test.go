package document

import (
	"strings"
	"testing"
)

type editCase struct{ source, command, want string }

// parseCommand reads "set KEY VALUE", where the verb may also be unset, append, inc, string or raw.
func parseCommand(t *testing.T, command string) Edit {
	t.Helper()
	verb, rest, _ := strings.Cut(command, " ")
	typed, value, _ := strings.Cut(rest, " ")
	key, err := ParseKey(typed)
	if err != nil {
		t.Fatal(err)
	}
	return Edit{
		Key: key, Value: value,
		Operation: map[string]Operation{"unset": Unset, "append": Append, "inc": Increment}[verb],
		Typing:    map[string]Typing{"string": String, "raw": Raw}[verb],
	}
}

// checkEdits also tries each case with a BOM and CRLF line ends.
func checkEdits(t *testing.T, format Format, cases []editCase) {
	for _, c := range cases {
		forms := []editCase{c}
		if strings.Contains(c.source, "\n") {
			windows := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
			forms = append(forms, editCase{windows(c.source), c.command, windows(c.want)})
		}
		for _, c := range forms {
			if got, err := format.Apply([]byte(c.source), parseCommand(t, c.command)); err != nil || string(got) != c.want {
				t.Errorf("%s in %q\n got: %q, %v\nwant: %q", c.command, c.source, got, err, c.want)
			}
		}
	}
}

func TestJSONEditsChangeOnlyTheBytesConcerned(t *testing.T) {
	t.Parallel()
	checkEdits(t, JSON, []editCase{
		{`{"z":1.0e400, "a" : 1}`, "set a 2", `{"z":1.0e400, "a" : 2}`},
		{`{"v":"1.0"}`, "set v 1.10", `{"v":"1.10"}`},
		{`{"v":"1.0"}`, "raw v 2", `{"v":2}`},
		{`{"v":1}`, "string v <2>", `{"v":"<2>"}`},
		{`{"v":1}`, "set v ", `{"v":""}`},
		{`{"a.b":1,"c/d":1}`, `set "a.b" 2`, `{"a.b":2,"c/d":1}`},
		{`{"a.b":1,"c/d":1}`, "set /c~1d 2", `{"a.b":1,"c/d":2}`},
		{`{"\u0061":1}`, "set a 2", `{"\u0061":2}`},
		{`{"a":1,"a":2}`, "set a 3", `{"a":1,"a":3}`},
		{`{"a":1,"b":0,"a":2}`, "unset a", `{"b":0}`},
		{`{"x":{"a":["]"]},"a":/* "b" */{"b":[1],"c":{"}":"\""}}}`, "append a.b 2", `{"x":{"a":["]"]},"a":/* "b" */{"b":[1,2],"c":{"}":"\""}}}`},
		{`{"\u0061":{"b":1},"l":["x",{"b":1}]}`, "set a.b 2", `{"\u0061":{"b":2},"l":["x",{"b":1}]}`},
		{`{"n":9007199254740993}`, "inc n 2", `{"n":9007199254740995}`},
		{`{"n":0.10}`, "inc n 0.2", `{"n":0.30}`},
		{`{"l":[1, 2]}`, "unset l.0", `{"l":[2]}`},
		{`{"l":[1,2]}`, "append l x", `{"l":[1,2,"x"]}`},
		{`[[1]]`, "set /0/- 2", `[[1, 2]]`},
		{"{\n\t\"a\": 1 // why\n}\n", "set b.c 2", "{\n\t\"a\": 1, // why\n\t\"b\": {\n\t\t\"c\": 2\n\t}\n}\n"},
		{"{\n    \"a\": 1,\n}", "set b 2", "{\n    \"a\": 1,\n    \"b\": 2,\n}"},
		{"{\n  \"a\": 1, // one\n  \"b\": 2\n}\n", "unset b", "{\n  \"a\": 1 // one\n}\n"},
		{"{\n  // nothing yet\n}\n", "set a 1", "{\n  \"a\": 1\n  // nothing yet\n}\n"},
		{"{ // settings\n}\n", "set a 1", "{ // settings\n  \"a\": 1\n}\n"},
		{"{\n  \"a\": 1\n}\n", "unset missing.too", "{\n  \"a\": 1\n}\n"},
	})
}

func TestTOMLEditsChangeOnlyTheBytesConcerned(t *testing.T) {
	t.Parallel()
	checkEdits(t, TOML, []editCase{
		{"a   =  1 # why\n", "set a 2", "a   =  2 # why\n"},
		{"v = '1.0'\n", "set v 1.10", "v = '1.10'\n"},
		{"v = '1.0'\n", "set v it's", "v = \"it's\"\n"},
		{"d = 2020-01-01\n", "set d 2021-02-03", "d = 2021-02-03\n"},
		{"n = 1\n", "raw n 0xff", "n = 0xff\n"},
		{"n = 1_000\n", "inc n 1", "n = 1001\n"},
		{"n = 1e3\n", "inc n 1", "n = 1001.0\n"},
		{"# file\n\n# table\n[t]\n", "set a 1", "# file\na = 1\n\n# table\n[t]\n"},
		{"[t]\n  a = 1\n\n[u]\n", "set t.b 2", "[t]\n  a = 1\n  b = 2\n\n[u]\n"},
		{"a = 1\n", "set t.u.b 2", "a = 1\n\n[t.u]\nb = 2\n"},
		{"t.a = 1\n", "set t.b 2", "t.a = 1\nt.b = 2\n"},
		{"'a.b' = 1\n", "set /a.b 2", "'a.b' = 2\n"},
		{"t = { a = 1 }\n", "set t.b x", "t = { a = 1, b = \"x\" }\n"},
		{"t = { a = 1, b = 2 }\n", "unset t.b", "t = { a = 1 }\n"},
		{"l = [\n  1, # one\n]\n", "append l 2", "l = [\n  1, # one\n  2,\n]\n"},
		{"[[p]]\na = 1\n[[p]]\na = 2\n", "set p.1.a 3", "[[p]]\na = 1\n[[p]]\na = 3\n"},
		{"[[p]]\na = 1\n[[p]]\na = 2\n", "unset p.0", "[[p]]\na = 2\n"},
		{"[[p]]\na = 1\n\n[u]\n", `append p {"a":2}`, "[[p]]\na = 1\n\n[[p]]\na = 2\n\n[u]\n"},
		{"[[p]]\na = 1\n[[p]]\na = 2\n", `set p.0 {"b":3}`, "[[p]]\nb = 3\n[[p]]\na = 2\n"},
		{"[t]\na = 1\n\n# u\n[u]\n", `set t {"b":2}`, "[t]\nb = 2\n\n# u\n[u]\n"},
		{"[t]\na = 1 # why\n[t.u]\n[v]\n", "unset t", "# why\n[v]\n"},
		{"a = 1\nb = 2", "unset b", "a = 1"},
	})
}
