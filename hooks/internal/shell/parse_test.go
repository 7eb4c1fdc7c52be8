package shell

import (
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
)

func programs(script string) []string {
	var found []string
	for _, command := range Parse(text.Sh, script, "/") {
		found = append(found, strings.ReplaceAll(strings.Join(command.Args, "|"), Unknown, "?"))
	}
	return found
}

func TestWordsThatOnlyRunningWouldTellStayUnknown(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`rm $(pick)`:                  "rm|?",
		`rm "$(pick)/src"`:            "rm|?/src",
		`eval "$(pick)"`:              "?",
		`sh -c "rm '$X'"`:             "rm|?",
		`x="a b"; rm $x "$x"`:         "rm|a|b|a b",
		`f() { rm "$@"; }; f 'a b' c`: "rm|a b|c",
		`x=; rm -f $x`:                "rm|-f",
		"echo ok\nif":                 "?",
	} {
		if got := programs(script); len(got) == 0 || got[len(got)-1] != want {
			t.Errorf("%s: got %q, want it to end in %q", script, got, want)
		}
	}
}

// A fatal error would exit 2, which every agent takes for a denial.
func TestEnormousScriptsAreGivenUpOn(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"nested":    strings.Repeat("$(", 100_000),
		"keywords":  strings.Repeat("if ", 50_000),
		"long list": strings.Repeat("a && ", 20_000) + "a",
		"recursive": "f() { f; f; }; f",
		"doubling":  "x=ab; " + strings.Repeat("x=$x$x; ", 18) + `echo "` + strings.Repeat("$x", 50_000) + `"`,
		"too large": strings.Repeat("#", MaxSize+1),
	} {
		if !slices.ContainsFunc(programs(script), func(line string) bool { return strings.Contains(line, "?") }) {
			t.Errorf("%s: want a command that cannot be judged", name)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"git status && (cd a; rm -rf b) | tee c", `sh -c 'x=1; echo "$x" >$(pwd)/y'`, "cat <<E | bash\nls `id`\nE", "f() { \"$@\"; }; f env -S 'a b' c",
		"for i in {1..3}; do xargs -I{} find . -exec rm {} \\; ; done", "case $a in b) trap c EXIT;; esac", "cotenant run -- flock f -c x", "a[1]=${b:-$((2/0))}",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, script string) {
		if strings.Contains(script, "*") { // a pattern could walk the whole disk
			return
		}
		for _, command := range Parse(text.Sh, script, dir) {
			if command.Dir == "" {
				t.Errorf("%q has no directory", command.Args)
			}
		}
		// Whatever the text, it is data once it is quoted.
		quoted := Parse(text.Sh, "echo '"+strings.ReplaceAll(script, "'", `'\''`)+"'", dir)
		if len(quoted) != 1 || len(quoted[0].Overwrites) > 0 || quoted[0].Program() != "echo" && Known(quoted[0].Program()) {
			t.Errorf("quoted text was taken for code: %+v", quoted)
		}
	})
}
