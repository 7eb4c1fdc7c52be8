package copies

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

func TestPruneThinsOutALargeFileThatIsLostAgainAndAgain(t *testing.T) {
	t.Parallel()
	w, random := inprocess.Open(testkit.Repo(t), "ann"), rand.NewChaCha8([32]byte{})
	for path, size := range map[string]int{"out/app": 1<<20 + 1000, ".env": 100} {
		for range 6 {
			content := make([]byte, size)
			_, _ = random.Read(content) // it never fails
			file := snapshot.NewFile(content, git.ModeFile)
			inprocess.Must(t, w.Store.Keep(file))
			inprocess.Must(t, w.Journal.AddCopies(journal.Copy{
				Time: time.Now(), Path: path, Version: file.Version, Discarded: true, Lost: true,
			}))
		}
	}
	_, err := prune(t.Context(), w, false, true)
	inprocess.Must(t, err)
	for path, want := range map[string]string{"out/app": "k--kkk", ".env": "kkkkkk"} {
		got := ""
		for _, one := range w.Journal.Copies(path) {
			got += map[bool]string{true: "k", false: "-"}[w.Store.Has(one.Version)]
		}
		if got != want {
			t.Errorf("of the copies of %s, %s are kept, want %s", path, got, want)
		}
	}
}
