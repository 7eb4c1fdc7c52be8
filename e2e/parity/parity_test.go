// Package parity holds commit, pull and push to what plain git does.
package parity

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	_ "github.com/cotenant/cotenant/commands" // so that a change in the product invalidates cached results
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// TestSameAsGit plays each scenario of testdata twice: with plain git in a clean tree, and with cotenant beside
// a neighbour's uncommitted work. The two must end alike, unless a scenario's "refuses SETTING" says what cotenant names.
func TestSameAsGit(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "ssh-keygen")
	keys := testkit.Sandbox(t)
	keys.Sh(`for key in trusted other; do ssh-keygen -q -t ed25519 -N '' -C '' -f $key; done; echo "test@example.com $(cat trusted.pub)" >signers`)
	words, err := os.ReadFile("testdata/words.sh")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"commit", "pull", "push"} {
		scenarios, err := txtar.ParseFile(filepath.Join("testdata", command+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		for _, scenario := range scenarios.Files {
			t.Run(command+" "+scenario.Name, func(t *testing.T) {
				t.Parallel()
				testkit.EachGit(t, func(t *testing.T, sandbox *testkit.Dir) {
					play := func(tool string) string {
						path := "PATH=" + sandbox.Sh("echo $PATH")
						return playScenario(testkit.Sandbox(t).With(path, "TOOL="+tool, "KEYS="+keys.Path), string(words)+string(scenario.Data))
					}
					ours := play("cotenant")
					if strings.Contains(string(scenario.Data), "refuses ") { // the script has checked that
						return
					}
					if gits := play("git"); gits != ours {
						t.Errorf("cotenant (+) differs from git (-):\n%s", lines.Unified("git", "cotenant", []byte(gits), []byte(ours), 0))
					}
				})
			})
		}
	}
}

// playScenario returns the scenario's report. Our trailer changes a commit's id, so each id is replaced by all else that the commit holds.
func playScenario(d *testkit.Dir, script string) string {
	d = d.With("GIT_AUTHOR_DATE=1700000000 +0100", "GIT_COMMITTER_DATE=1700000500 +0200")
	parts := strings.Split(d.Sh(script+"report")+"\n", "== commit ")
	names := []string{filepath.Dir(d.Path), "TOP"}
	for _, commit := range parts[1:] {
		id, content, _ := strings.Cut(commit, "\n")
		names = append(names, id, "{\n"+strings.NewReplacer(names...).Replace(withoutOurs(content))+"}")
	}
	return strings.NewReplacer(names...).Replace(withoutOurs(parts[0]))
}

var (
	ourTrailer = regexp.MustCompile(`\n+Cotenant-Writer: .*`)
	signature  = regexp.MustCompile(`(?s)-----BEGIN SSH SIGNATURE-----.*?-----END SSH SIGNATURE-----`)
)

func withoutOurs(text string) string {
	return signature.ReplaceAllString(ourTrailer.ReplaceAllString(text, ""), "SIGNED")
}
