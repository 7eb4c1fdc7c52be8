package merge

import (
	"slices"
	"strings"
	"testing"
)

func TestMisorders(t *testing.T) {
	for name, c := range map[string]struct {
		base, theirs, ours, merged, history string // the history is newest first
		want                                bool
	}{
		"as on disk":                    {"a,b,", "a,t,b,", "a,o,b,", "a,t,o,b,", "a,t,x,o,b,", false},
		"not as on disk":                {"a,b,", "a,t,b,", "a,o,b,", "a,o,t,b,", "a,t,x,o,b,", true},
		"formatted since":               {"a,b,", "a,t=1,b,", "a,o,b,", "a,o,t=1,b,", "a,t = 1,o,b,", true},
		"in the place of a moved block": {"a,m,b,c,", "a,t,b,c,m,", "a,o,m,b,c,", "a,o,t,b,c,m,", "a,t,o,b,c,m,", true},
		"beside a block that moved on":  {"m,a,b,c,", "a,b,m,c,", "m,a,b,o,c,", "a,b,m,o,c,", "m,a,b,o,c,|a,b,o,m,c,", true},
		"the same, in its order":        {"m,a,b,c,", "a,b,m,c,", "m,a,b,o,c,", "a,b,o,m,c,", "m,a,b,o,c,|a,b,o,m,c,", false},
		"swapped, and swapped back":     {"a,", "a,t,", "a,o,", "a,t,o,", "a,t,o,|a,o,t,", false},
		"never together":                {"a,", "a,t,", "a,o,", "a,t,o,", "a,o,|a,t,", false},
		"apart in the merge":            {"a,", "t,a,", "a,o,", "t,a,o,", "a,o,t,", false},
	} {
		var history [][]byte
		for content := range strings.SplitSeq(c.history, "|") {
			history = append(history, ledgerOf(content))
		}
		sides := Sides{Base: ledgerOf(c.base), Theirs: ledgerOf(c.theirs), Ours: ledgerOf(c.ours)}
		if got := Misorders(sides, ledgerOf(c.merged), slices.Values(history)); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
