package options

import (
	"slices"
	"strings"
	"testing"
)

func TestGitFlagsAreReadAsGitReadsThem(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		line, flag string
		has        bool
		operands   string
	}{
		{"commit -nm fix a", "no-verify", true, "a"},
		{"commit -mn a", "no-verify", false, "a"},
		{"commit -m --no-verify", "no-verify", false, ""},
		{"commit --no-verify --verify", "no-verify", false, ""},
		{"-C dir -c k=v reset HEAD --har", "hard", true, "HEAD"},
		{"add -- -A", "all", false, "-A"},
		{"push --force --no-force", "force", false, ""},
		{"push --force-if-includes", "force", false, ""},
	} {
		got := ParseGit(strings.Fields(test.line))
		if got.Has(test.flag) != test.has || !slices.Equal(got.Operands, strings.Fields(test.operands)) {
			t.Errorf("git %s: got %+v", test.line, got.Parsed)
		}
	}
}
