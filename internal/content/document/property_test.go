package document

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

// A generator writes documents in every layout that it knows. Each comment and name is unique.
type generator struct {
	*rand.Rand
	count int
}

func (g *generator) oneOf(choices ...string) string {
	g.count++
	return strings.ReplaceAll(choices[g.IntN(len(choices))], "%", fmt.Sprint(g.count))
}

func (g *generator) list(open, end string, gap, item func() string, trailingComma bool) string {
	items := make([]string, g.IntN(4))
	for i := range items {
		items[i] = gap() + item() + gap()
	}
	if trailingComma && len(items) > 0 && g.IntN(3) == 0 {
		items = append(items, "")
	}
	return open + strings.Join(items, ",") + gap() + end
}

func (g *generator) jsonGap() string {
	return g.oneOf("", "", "", " ", "\n", "\n  ", "\n\t", " // note%, ]\n", "/* note% \" } */", "/*\n note% */")
}

func (g *generator) jsonValue(depth int) string {
	switch kind := g.IntN(4); {
	case depth == 0 || depth < 3 && kind == 0:
		return g.list("{", "}", g.jsonGap, func() string {
			return g.oneOf(`"k%"`, `"a.b/%"`, `"\u00e9\"%"`, `"%"`) + g.jsonGap() + ":" + g.jsonGap() + g.jsonValue(depth+1)
		}, true)
	case depth < 3 && kind == 1:
		return g.list("[", "]", g.jsonGap, func() string { return g.jsonValue(depth + 1) }, true)
	}
	return g.oneOf("%", "-1.50E+400", "null", "true", `""`, `"// , ] \\"`, `"日本"`)
}

func (g *generator) tomlName() string { return g.oneOf("k%", "k%", `"a.b %"`, `'#=%'`, "%") }

func (g *generator) tomlValue(depth int) string {
	switch kind := g.IntN(5); {
	case depth < 2 && kind == 0:
		return g.list("{", "}", func() string { return g.oneOf("", " ") }, func() string { return g.tomlPair(depth + 1) }, false)
	case depth < 2 && kind == 1:
		gap := func() string { return g.oneOf("", "", " ", "\n  ", " # note%, ]\n") }
		return g.list("[", "]", gap, func() string { return g.tomlValue(depth + 1) }, true)
	}
	return g.oneOf("%", "0xff", "1_0.5", "-inf", "true", "1979-05-27 07:32:00Z", `"# ] \""`, "''", "'''\n[x]\n'''", `"""a""""`)
}

func (g *generator) tomlPair(depth int) string {
	return g.oneOf("", "", "", "dotted.", "dotted . deeper.") + g.tomlName() + g.oneOf("=", " = ", "\t=  ") + g.tomlValue(depth)
}

func (g *generator) toml() string {
	var out strings.Builder
	line := func(statement string) {
		out.WriteString(g.oneOf("", "", "  ", "\n", "# note%\n") + statement + g.oneOf("\n", "\n", " # note%\n"))
	}
	pairs := func() {
		for range g.IntN(3) {
			line(g.tomlPair(0))
		}
	}
	pairs()
	for range g.IntN(5) {
		line(g.oneOf("[t%]", "[ implied.t% ]", "[implied.more.t%]", "[[array]]", "[[ array ]]\n[array.sub]", "[[array]]\n[[array.inner]]", "[[implied.array]]", "[[array]]\n[array.x.y]\n[u%]\n[array.x.z]"))
		pairs()
	}
	return strings.TrimSuffix(out.String(), g.oneOf("", "\n"))
}

func generate(format Format, seed uint64) []byte {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	source := g.toml()
	if format == JSON {
		source = g.jsonGap() + g.jsonValue(0) + g.jsonGap()
	}
	return []byte(g.oneOf("", "", "\ufeff") + strings.ReplaceAll(source, "\n", g.oneOf("\n", "\r\n")))
}

func TestEveryPlaceInGeneratedDocumentsCanBeSetAndUnset(t *testing.T) {
	t.Parallel()
	for _, format := range []Format{JSON, TOML} {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(120) {
				source := generate(format, seed)
				before, err := decode(format, source)
				if err != nil {
					t.Fatalf("seed %d gave %q: %v", seed, source, err)
				}
				for _, at := range places(before, nil) {
					checkPlace(t, format, source, before, at)
					if _, scalar := at.value.(string); scalar && format == TOML {
						result, _ := format.Apply(source, Edit{Key: at.key, Operation: Unset})
						if note := []byte("note"); bytes.Count(result, note) != bytes.Count(source, note) {
							t.Fatalf("unset %s in %q lost a comment: %q", at.key, source, result)
						}
					}
				}
			}
		})
	}
}

func FuzzJSONEditor(f *testing.F) { fuzzEditor(f, JSON) }
func FuzzTOMLEditor(f *testing.F) { fuzzEditor(f, TOML) }

func fuzzEditor(f *testing.F, format Format) {
	for seed := range uint64(16) {
		f.Add(generate(format, seed), "dotted.k1", `[1, {"a": "b"}]`, uint(seed))
	}
	f.Fuzz(func(t *testing.T, source []byte, typed, value string, choice uint) {
		invalid := format.Check(source)
		if key, err := ParseKey(typed); err == nil {
			result, err := format.Apply(source, Edit{Key: key, Operation: Operation(choice % 4), Value: value, Typing: Typing(choice % 3)})
			if _, syntax := errors.AsType[*SyntaxError](err); syntax != (invalid != nil) {
				t.Fatalf("editing says %v, but checking says %v", err, invalid)
			}
			if err == nil && format.Check(result) != nil {
				t.Fatalf("the result %q does not parse", result)
			}
		}
		// The model cannot name a key that is not UTF-8, and a short document cannot reach the nesting limit.
		if invalid != nil || !utf8.Valid(source) || len(source) > MaxDepth {
			return
		}
		before, err := decode(format, source)
		if err != nil {
			t.Fatalf("accepted what a reader refuses: %v", err)
		}
		// The TOML reader flattens an array that holds a table with an empty key.
		misread := format == TOML && (bytes.Contains(source, []byte(`""`)) || bytes.Contains(source, []byte("''")))
		if all := places(before, nil); len(all) > 0 && !misread {
			checkPlace(t, format, source, before, all[choice%uint(len(all))])
		}
	})
}
