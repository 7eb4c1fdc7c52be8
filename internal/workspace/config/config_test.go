package config

import (
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
)

func TestParseReadsEveryKeyHoweverTheFileWasSaved(t *testing.T) {
	const whole = `[files] # patterns
ledgers = ["log.md", "journal/*.md", "!journal/index.md", "./top.md"]
manifests = ["**/manifest.json"]
generated = ["dist/"]
[staging]
sweep = "warn"
[push]
allow_force = ["wip/*"]
[live]
recent = "90s"
idle = "2d"
[backup]
generations = 0
spacing = "0s"
`
	for _, content := range []string{whole, text.BOM + strings.ReplaceAll(whole, "\n", "\r\n"), strings.TrimSpace(whole)} {
		c, err := Parse([]byte(content))
		if err != nil {
			t.Fatal(err)
		}
		if c.Staging.Sweep != Warn || c.Live.Recent.Duration != 90*time.Second || c.Live.Idle.Duration != 48*time.Hour ||
			c.Backup.Generations != 0 || c.Backup.Spacing.Duration != 0 || c.Backup.MaxTurns != 100 || !c.Files.Manifests.Match("x/manifest.json") {
			t.Errorf("got %+v", c)
		}
		for path, want := range map[string]bool{
			"log.md": true, "x/log.md": true, "journal/1.md": true, "x/journal/1.md": false, "journal/index.md": false,
			"top.md": true, "x/top.md": false, "dist/a/b": true, "dist": false, "go.sum": false,
		} {
			if c.Communal(path) != want {
				t.Errorf("Communal(%q) should be %v", path, want)
			}
		}
		for ref, want := range map[string]bool{"refs/heads/wip/a": true, "refs/heads/wip/a/b": true, "refs/heads/wip": false, "refs/tags/wip/a": false} {
			if c.Push.AllowForce.Match(ref) != want {
				t.Errorf("AllowForce.Match(%q) should be %v", ref, want)
			}
		}
	}
}

func TestParseNamesTheLineOfEachMistake(t *testing.T) {
	for content, want := range map[string]string{
		"[files]\nledger = []":                      "did you mean files.ledgers?",
		"\n[file]\nledgers = []":                    "did you mean files?",
		"\nsweep = 'deny'":                          "did you mean staging.sweep?",
		"[live]\nIdle = '1m'":                       "did you mean live.idle?",
		"[live]\nidle = 30":                         "not a duration",
		"[live]\nidle = '-1m'":                      "not a duration",
		"[live]\nidle = ['1m']":                     "live.idle",
		"[staging]\nsweep = true":                   `"deny", "own", "warn" or "allow"`,
		"[files]\nledgers = 'log.md'":               "list of patterns",
		"[files]\nledgers = ['[a']":                 "not a valid pattern",
		"[files]\nledgers = ['../log.md']":          "inside the working tree",
		"[files]\nledgers = ['journal\\today.md']":  "forward slashes",
		"[backup]\ngenerations = '3'":               "whole number",
		"\nfiles = 3":                               "files",
		"\na" + strings.Repeat(".a", 5000) + " = 1": "nested deeper",
		"[live]\n[live]":                            "",
		"[live]\nidle = \u201c1m\u201d":             "",
		"[push]\nallow_force = ['wip/*' 'other/*']": "",
	} {
		if _, err := Parse([]byte(content)); err == nil {
			t.Errorf("%q was accepted", content)
		} else if got := failure.From(err).Explain(); !strings.Contains(got, "line 2") || !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want line 2 and %q", content, got, want)
		}
	}
}
