package attribution

import (
	"testing"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

func TestAChangeIsNotCutAtAForecastFromBeforeANeighboursWrite(t *testing.T) {
	w := &workspace.Workspace{Store: snapshot.At(t.TempDir())}
	stored := func(content string) snapshot.Version {
		file := snapshot.NewFile([]byte(content), git.ModeFile)
		if err := w.Store.Put(file); err != nil {
			t.Fatal(err)
		}
		return file.Version
	}
	const neighbours, own = "func a() {\n}\n", "func b() {\n}\n"
	gap := Gap{Before: stored(neighbours), After: stored(neighbours + own)}
	call := journal.Call{
		Kind: journal.Edit, Before: map[string]snapshot.Version{"f": gap.Before}, Expected: map[string]string{"f": stored(own).ID},
	}
	if cut := splitAtExpected(w, call, "f", gap); len(cut) != 1 || cut[0] != gap {
		t.Errorf("the change became %v", cut)
	}
}
