package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cotenant/cotenant/internal/system/git"
)

func TestASettingThatIsOffSharesNothing(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for value, want := range map[string]bool{"group": true, "off": false, "umask": false} {
		dir := t.TempDir()
		if err := git.Anywhere(dir, "init", "-q").Env(git.RepositoryVariables...).Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		config := []byte("[core]\nsharedRepository = " + value + "\n")
		if err := os.WriteFile(filepath.Join(dir, ".git", "config"), config, 0o600); err != nil {
			t.Fatal(err)
		}
		repo, err := git.Find(t.Context(), dir)
		if err != nil || isSharedBySetting(repo) != want {
			t.Errorf("%s: want %v, got the opposite or %v", value, want, err)
		}
	}
}
