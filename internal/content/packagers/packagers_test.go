package packagers

import (
	"strings"
	"testing"
)

func TestRewrites(t *testing.T) {
	for command, want := range map[string]string{
		"npm i left-pad":           "package.json package-lock.json npm-shrinkwrap.json",
		"npm --prefix web install": "package.json package-lock.json npm-shrinkwrap.json",
		"npm test":                 "",
		"npm run install":          "",
		"yarn":                     "package.json yarn.lock",
		"/usr/bin/go mod tidy":     "go.mod go.work go.sum go.work.sum",
		"go test ./mod":            "",
		"cargo build":              "Cargo.lock",
		"cargo add serde":          "Cargo.toml Cargo.lock",
		"make install":             "",
	} {
		if got := strings.Join(Rewrites(strings.Fields(command)), " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestPathsIn(t *testing.T) {
	for content, want := range map[string]string{
		`"a": "file:vendor/a 1.tgz", "b": "link:../b", "c": "^1.0.0"`: "vendor/a 1.tgz|../b",
		`lib = { path = "lib" }`:            "lib",
		"replace a => ../a\nuse ./b\n":      "../a|./b",
		`find-links = ["../my wheels"]`:     "../my wheels",
		`source = "https://example.test/a"`: "",
	} {
		if got := strings.Join(PathsIn([]byte(content)), "|"); got != want {
			t.Errorf("%s: got %q, want %q", content, got, want)
		}
	}
}

func TestSameDependencies(t *testing.T) {
	for _, c := range []struct {
		file, a, b string
		same       bool
	}{
		{"package.json", `{"name": "a"}`, "\ufeff{\r\n\"name\": \"a\", \"scripts\": {}}", true},
		{"package.json", `{}`, `{"overrides": {"a": "1"}}`, false},
		{"package.json", `{`, `{{`, false},
		{"pyproject.toml", "[project]\n", "[project]\n[tool.ruff]\nfix = true\n", true},
		{"pyproject.toml", "[project]\n", "[project]\n[tool.uv]\npackage = true\n", false},
		{"Gemfile", "gem 'a'\n", "gem 'b'\n", false},
	} {
		if got := SameDependencies(c.file, []byte(c.a), []byte(c.b)); got != c.same {
			t.Errorf("%s, %q and %q: got %v", c.file, c.a, c.b, got)
		}
	}
}

func TestChecksumsKeepWhatIsUsedOrUntouchedInGosOrder(t *testing.T) {
	committed := "a v1.9.0/go.mod x\nold v1.0.0 x\nunused v1.0.0 x\n"
	onDisk := "a v1.10.0 x\r\na v1.10.0/go.mod x\r\nright v1.0.0 x\r\nunused v1.0.0 x\r\n"
	got := Checksums([]byte("app a@v1.10.0\napp old@v1.0.0\nold@v1.0.0 a@v1.9.0\n"), []byte(committed), []byte(onDisk))
	if want := "a v1.9.0/go.mod x\na v1.10.0 x\na v1.10.0/go.mod x\nold v1.0.0 x\nunused v1.0.0 x\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
