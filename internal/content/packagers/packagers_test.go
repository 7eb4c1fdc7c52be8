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
