package weave_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/cotenant/cotenant/internal/content/document"
)

var jsonSource = keyedSource("package.json", document.JSON, json.Unmarshal, reformatJSON, `{
  "name": "app",
  "version": "1.0.0",
  "scripts": { "build": "tsc", "test": "vitest" },
  "files": [
    "dist",
    "README.md"
  ],
  "dependencies": {
    "chalk": "^5.3.0",
    "react": "^18.2.0"
  },
  "engines": {
    "node": ">=20"
  }
}
`)

var tomlSource = keyedSource("Cargo.toml", document.TOML, toml.Unmarshal, reformatTOML, `# The workspace's only package.
name = "app"
files = ["dist", "README.md"]
scripts = { build = "make", test = "check" }

[dependencies]
log = "0.4" # until the next release
serde = "1.0"

[engines]
rust = "1.80"
`)

// keyedSource plays on tables of strings, of which "extra" is not there at first, and on the array "files".
func keyedSource(path string, format document.Format, decode func([]byte, any) error, reformat func(*sourceGame, string) string, start string) language {
	facts := func(content string) (facts []string, err error) {
		var top map[string]any
		err = decode([]byte(content), &top)
		for name, value := range top {
			switch value := value.(type) {
			case map[string]any:
				for key, inner := range value {
					facts = append(facts, fmt.Sprint(name, ".", key, " ", inner))
				}
			case []any:
				for _, element := range value {
					facts = append(facts, fmt.Sprint(name, "=", element, " listed"))
				}
			default:
				facts = append(facts, fmt.Sprint(name, " ", value))
			}
		}
		slices.Sort(facts)
		return facts, err
	}
	apply := func(g *sourceGame, key string, operation document.Operation) string {
		content, _ := format.Apply([]byte(g.tree.disk()), document.Edit{Key: strings.Split(key, "."), Operation: operation, Value: g.name()})
		return string(content)
	}
	existing := func(g *sourceGame, wanted func(key string) bool) string {
		var keys []string
		for _, fact := range g.read(g.tree.disk()) {
			if key, _, _ := strings.Cut(fact, " "); !strings.Contains(key, "=") && wanted(key) {
				keys = append(keys, key)
			}
		}
		if len(keys) == 0 {
			return g.name()
		}
		return keys[g.IntN(len(keys))]
	}
	free := func(g *sourceGame, writer string) string {
		return existing(g, func(key string) bool { return !g.othersTouched(writer, key+" ") })
	}
	add := func(g *sourceGame, _ string) string {
		return apply(g, []string{"dependencies.", "dependencies.", "scripts.", "engines.", "extra.", ""}[g.IntN(6)]+g.name(), document.Set)
	}
	return language{
		path: path, facts: facts, start: func(*sourceGame) string { return start },
		edits: []func(*sourceGame, string) string{
			add, add, add, reformat,
			func(g *sourceGame, writer string) string { return apply(g, free(g, writer), document.Set) },
			func(g *sourceGame, writer string) string { return apply(g, free(g, writer), document.Unset) },
			func(g *sourceGame, _ string) string { return apply(g, "files", document.Append) },
			func(g *sourceGame, _ string) string { return apply(g, "files.0", document.Unset) },
		},
		intrusions: []func(*sourceGame, string) string{func(g *sourceGame, writer string) string {
			return apply(g, existing(g, func(key string) bool { return g.othersTouched(writer, key+" ") }), document.Set)
		}},
	}
}

// reformatJSON indents anew, and half of the time sorts the keys too, as npm does.
func reformatJSON(g *sourceGame, _ string) string {
	content := json.RawMessage(g.tree.disk())
	var top map[string]any
	if g.IntN(2) == 0 && json.Unmarshal(content, &top) == nil {
		content, _ = json.Marshal(top)
	}
	var out bytes.Buffer
	_ = json.Indent(&out, bytes.ReplaceAll(bytes.TrimSpace(content), []byte(`\u003e`), []byte(">")), "", []string{"  ", "    ", "\t"}[g.IntN(3)])
	return out.String() + "\n"
}

// reformatTOML changes the spacing, or else moves the last table up.
func reformatTOML(g *sourceGame, _ string) string {
	sections := strings.Split(strings.TrimSuffix(g.tree.disk(), "\n"), "\n\n[")
	if last := len(sections) - 1; last > 1 && g.IntN(2) == 0 {
		return strings.Join(slices.Concat(sections[:1], sections[last:], sections[1:last]), "\n\n[") + "\n"
	}
	return regexp.MustCompile(` *= *`).ReplaceAllString(g.tree.disk(), []string{"=", " = ", "  = "}[g.IntN(3)])
}
