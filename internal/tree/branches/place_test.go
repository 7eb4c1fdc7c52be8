package branches

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

// Ann wrote her line below one that Bob has since moved away, in a commit that her branch lacks.
func TestALineKeepsItsPlaceBesideABlockThatOnlyTheBranchStillHas(t *testing.T) {
	d := testkit.Repo(t)
	text := func(words string) string { return strings.ReplaceAll(words+" ", " ", "\n") }
	blob := func(words string) git.Blob {
		return git.Blob{Mode: git.ModeFile, ID: strings.TrimSpace(d.Run(text(words), "git", "hash-object", "-w", "--stdin").Stdout)}
	}
	d.Write("a", text("first moved second third"))
	tip := d.Sh("git commit -qam tip; git rev-parse HEAD")
	inprocess.Edit(d, "ann", "a", text("first moved ann second third"))
	inprocess.Edit(d, "bob", "a", text("first ann second third moved"))

	change := git.Change{Path: "a", Old: blob("first second third moved"), New: blob("first ann second third moved")}
	placed, err := Place(t.Context(), inprocess.Open(d, "ann"), journal.Branch{Name: "fix", Tip: tip}, []git.Change{change}, "committed")
	inprocess.Must(t, err)
	d.Prints("git show "+placed[0].New.ID+" | xargs", "first moved ann second third")
}
