package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

const goodSettings = "# the team's settings\n[files]\nledgers = ['log']\n"

func loadIn(d *testkit.Dir) *Config {
	d.T.Helper()
	repo, err := git.Open(d.T.Context(), d.Path)
	if err != nil {
		d.T.Fatal(err)
	}
	return Load(repo, filepath.Join(repo.Dir, "memory.json"))
}

func TestTheLastGoodSettingsStayInForce(t *testing.T) {
	const commit = "git add .cotenant.toml; git commit -qm settings"
	sources := map[string]func(d *testkit.Dir){
		"loaded":    func(d *testkit.Dir) { loadIn(d) },
		"committed": func(d *testkit.Dir) { d.Sh(commit + "; echo junk >.git/memory.json") },
		"committed before a broken one": func(d *testkit.Dir) {
			d.Sh(commit + "; echo 'oops = 1' >>.cotenant.toml; " + commit)
		},
	}
	for source, know := range sources {
		d := testkit.Repo(t)
		d.Write(FileName, goodSettings)
		know(d)
		for _, broken := range []string{
			"", "\n", "[files", "[files]\nledger = ['log']", "[files]\nledgers = 'log'", "# the te", "\x00\x00\x00",
			"<<<<<<< ours\n[files]\n=======\n>>>>>>> theirs\n",
		} {
			d.Write(FileName, broken)
			got := loadIn(d)
			if !got.Files.Ledgers.Match("log") || got.Unknown("log") != nil || got.Privacy.Prompts ||
				!strings.Contains(got.Warning(), "last good") {
				t.Errorf("%s, then %q: got the ledgers %q and the warning %q", source, broken, got.Files.Ledgers.Lines(), got.Warning())
			}
		}
	}
}

func TestSettingsCanBeGivenUpOnPurpose(t *testing.T) {
	for _, script := range []string{
		"rm .cotenant.toml", "echo '# none' >.cotenant.toml", "sed -i.old 3d .cotenant.toml",
		": >.cotenant.toml; git add .cotenant.toml; git commit -qm empty",
	} {
		d := testkit.Repo(t)
		d.Write(FileName, goodSettings)
		loadIn(d)
		d.Sh(script)
		if got := loadIn(d); got.Files.Ledgers.Match("log") || got.Broken() != nil {
			t.Errorf("%s: got the ledgers %q and %v", script, got.Files.Ledgers.Lines(), got.Broken())
		}
	}
}

func TestWithoutGoodSettingsOnlyTheConfigurationIsKnown(t *testing.T) {
	d := testkit.Repo(t)
	d.Write(FileName, goodSettings+"oops = 1\n")
	if got := loadIn(d); got.Unknown("log") == nil || got.Unknown(FileName) != nil {
		t.Errorf("got %v for a file, and %v for the configuration", got.Unknown("log"), got.Unknown(FileName))
	}
}
