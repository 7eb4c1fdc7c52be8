package document

import "testing"

func TestMergeByKey(t *testing.T) {
	for _, c := range []struct {
		path, base, theirs, ours string
		want                     string // "" for a conflict
	}{
		{"f.json", `{"a": 1}`, `{"a": 1, "b": 2}`, `{"a": 3}`, `{"a": 3, "b": 2}`},
		{"f.json", `{"a": 1, "b": 2}`, `{"a": 1}`, `{"a": 3, "b": 2}`, `{"a": 3}`},
		{"f.json", `{"a": 1}`, `{"a": 2}`, `{"a": 3}`, ""},
		{"f.json", `{"a": {"x": 1}}`, `{}`, `{"a": {"x": 2}}`, ""},
		{"f.json", `{"a": 1}`, `{"a": 1, "b": 2}`, `{"a": 1, "b": 3}`, ""},
		{"f.json", `{"n": 1}`, `{"n": 2}`, `{"n": 4}`, `{"n": 5}`},
		{"f.json", "\ufeff{\r\n  \"a\": 1\r\n}", "\ufeff{\r\n  \"a\": 1,\r\n  \"é\": 2\r\n}", "\ufeff{\r\n  \"a\": 3\r\n}", "\ufeff{\r\n  \"a\": 3,\r\n  \"é\": 2\r\n}"},
		{"f.toml", "t = { a = 1, b = 1 } # why\n", "t = { a = 2, b = 1 } # why\n", "t = { a = 1, b = 3 } # why\n", "t = { a = 2, b = 3 } # why\n"},
		{"f.toml", "a = 1\n", "a = 2\n", "", ""},
		{"f.json", `{"a": ["x"]}`, `{"a": ["x", "-w", "4"]}`, `{"a": ["x", "-r", "4"]}`, ""},
		{"f.json", `{"a": ["x"]}`, `{"a": ["x", "y"]}`, `{"a": ["x", "y", "z"]}`, `{"a": ["x", "y", "z"]}`},
	} {
		merged, err := FormatOf(c.path).Merge([]byte(c.base), []byte(c.theirs), []byte(c.ours), []Key{{"n"}})
		if (err != nil) != (c.want == "") || err == nil && string(merged) != c.want {
			t.Errorf("%q and %q merged into %q, %v; want %q", c.theirs, c.ours, merged, err, c.want)
		}
	}
}

func TestYAMLMayBeOfVersion12(t *testing.T) {
	if err := YAML.Check([]byte("%YAML 1.2\n---\na: \"x\\/y \\\\/\"\n")); err != nil {
		t.Error(err)
	}
}
