package text

import (
	"os/exec"
	"strings"
	"testing"
)

func TestQuoteSurvivesAShell(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("missing program: bash")
	}
	words := []string{"", "plain", "two words", "it's", "$HOME", "`x`", "*", "~", "a\nb", "\x1b1", "caf\xe9", "é", `\`, "#", "!", "{a,b}", "\u202e'"}
	quoted := Quote(words...)
	out, err := exec.Command("bash", "-c", `printf '%s\0' `+quoted).Output()
	if err != nil || string(out) != strings.Join(words, "\x00")+"\x00" || !printable(quoted) {
		t.Errorf("%s gave %q, %v", quoted, out, err)
	}
}

func TestClippingCountsColumns(t *testing.T) {
	for _, c := range []struct {
		s          string
		width      int
		start, end string
	}{
		{"abcd", 4, "abcd", "abcd"}, {"abcde", 4, "abc…", "…cde"}, {"日本語", 6, "日本語", "日本語"}, {"日本語", 4, "日…", "…語"},
		{"e\u0301e\u0301", 2, "e\u0301e\u0301", "e\u0301e\u0301"}, {"ab", 1, "…", "…"}, {"ab", -3, "…", "…"},
	} {
		if start, end := Clip(c.s, c.width), ClipStart(c.s, c.width); start != c.start || end != c.end {
			t.Errorf("%q in %d columns: got %q and %q", c.s, c.width, start, end)
		}
	}
}
