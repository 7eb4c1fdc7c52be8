package ledger

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/system/text"
)

func TestAStampReadsBack(t *testing.T) {
	now := time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC)
	for entry, isJSON := range map[string]bool{"did: this": false, `{"a":1}`: true, `{}`: true, `{"writer":"eve"}`: true, `[1]`: true, `"2001-01-01"`: true} {
		line := Stamp([]byte(entry), now, "bob", isJSON)
		if got := parse("log", text.BOM+string(line)+"\r\n"); !got.Time.Equal(now) || got.Writer != "bob" || isJSON && !json.Valid(line) {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}

func TestOnlyAStampNamesAWriter(t *testing.T) {
	for _, line := range []string{"bob: x", "2024-01-02 fix: x", "2024-01-02T03:04:05Z fixed the bug: x", "2024-13-45T03:04:05Z bob: x", `{"writer":3}`} {
		if got := parse("log", line); got.Writer != "" {
			t.Errorf("%q: got the writer %q", line, got.Writer)
		}
	}
}

func TestNamingFindsWholePathsOnly(t *testing.T) {
	for line, want := range map[string]int{
		"a.go": 1, "see a.go.": 1, "(./a.go:12)": 1, "`a.go` and a.go": 1, "a.go\r\nthen a.go\r\n": 2, "and so a.go...": 1, "**a.go**": 1,
		"data.go": 0, "x/a.go": 0, "../a.go": 0, "a.go.bak": 0, "a.gold": 0, "éa.go": 0,
	} {
		if got := (Tail{Path: "log", Text: line}).Naming("a.go", 5); len(got) != want {
			t.Errorf("%q: got %+v", line, got)
		}
	}
}
