package git_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
)

func TestBoolReadsEachSpellingAsGitDoes(t *testing.T) {
	t.Parallel()
	spellings := []string{
		"", "=", "= true", "= False", "= yes", "= NO", "= on", "= Off", "= 1", "= 0", "= 00", "= -0", "= +0", "= 0x0",
		"= 0k", "= 10", "= -1", "= 0x10", "= 1K", `= " 0"`,
	}
	d, config := testkit.Repo(t), "[test]\n"
	for i, spelling := range spellings {
		config += fmt.Sprintf("key%d %s\n", i, spelling)
	}
	d.Write(".git/config", d.Read(".git/config")+config)
	repo, _ := git.Find(t.Context(), d.Path)
	settings, err := repo.Settings(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	verdicts := strings.Split(d.Sh("git config --type=bool --get-regexp '^test[.]'"), "\n")
	for i, spelling := range spellings {
		key := fmt.Sprint("test.key", i)
		if on := verdicts[i] == key+" true"; settings.Bool(key) != on || settings.IsOff(key) == on {
			t.Errorf("%q: git says %s", spelling, verdicts[i])
		}
	}
}

func TestABareRepositoryHasNoTreeInAnySpelling(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	config := d.Read(".git/config")
	for spelling, bare := range map[string]bool{"bare=true": true, "Bare = yes": true, "bare": true, "bare = no": false} {
		d.Write(".git/config", config+"[core]\n"+spelling+"\n")
		if _, err := git.Find(t.Context(), d.Path); (err != nil) != bare {
			t.Errorf("%q: got %v", spelling, err)
		}
	}
}

func TestStoredMode(t *testing.T) {
	const plain, runs, link = git.ModeFile, git.ModeExecutable, git.ModeSymlink
	for _, c := range []struct{ off, onDisk, known, want string }{
		{"", runs, plain, runs},
		{"", plain, link, plain},
		{"core.filemode", runs, plain, plain},
		{"core.filemode", plain, runs, runs},
		{"core.filemode", runs, "", plain},
		{"core.filemode", runs, link, plain},
		{"core.filemode", link, plain, link},
		{"core.symlinks", plain, link, link},
	} {
		if got := (git.Settings{{Key: c.off, Value: "off"}}).StoredMode(c.onDisk, c.known); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestSharesWithGroup(t *testing.T) {
	for value, want := range map[string]bool{
		"group": true, "all": true, "yes": true, "1": true, "2": true, "0660": true,
		"": false, "umask": false, "off": false, "0": false, "0600": false,
	} {
		if got := (git.Settings{{Key: "core.sharedrepository", Value: value}}).SharesWithGroup(); got != want {
			t.Errorf("%q: got %v", value, got)
		}
	}
}
