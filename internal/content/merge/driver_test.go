package merge

import (
	"testing"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
)

func TestADriverDropsNeitherSideOfAFile(t *testing.T) {
	const (
		keepCurrent   = "true"
		keepOther     = "cp %B %A"
		preferCurrent = "git merge-file --ours %A %O %B"
		highest       = "sort -n %A %B | tail -1 >%O; cp %O %A"
	)
	for name, c := range map[string]struct{ driver, base, theirs, ours, want string }{
		"the current side is kept":        {keepCurrent, "1,2,3,", "x,2,3,", "1,2,y,", "conflict"},
		"the other side is kept":          {keepOther, "1,2,3,", "x,2,3,", "1,2,y,", "conflict"},
		"a deletion is passed over":       {keepCurrent, "1,2,3,", "x,2,3,", "1,2,", "conflict"},
		"one side has both changes":       {keepCurrent, "1,2,3,", "x,2,y,", "1,2,y,", "x,2,y,"},
		"a preference that is not needed": {preferCurrent, "1,2,3,", "x,2,3,", "1,2,y,", "x,2,y,"},
		"a preference that drops a line":  {preferCurrent, "1,2,3,", "x,2,3,", "z,2,y,", "conflict"},
		"a choice made by content":        {highest, "1,", "2,", "3,", "3,"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Write(".gitattributes", "text merge=own\n")
			d.With("DRIVER=" + c.driver).Sh(`git config merge.own.driver "$DRIVER"`)
			repo, _ := git.Find(t.Context(), d.Path)
			sides := Sides{Base: ledgerOf(c.base), Theirs: ledgerOf(c.theirs), Ours: ledgerOf(c.ours)}
			merged, clean, err := Rules{Repo: repo, KindOf: kindOf}.File(t.Context(), "text", sides)
			if err != nil || clean != (c.want != "conflict") {
				t.Fatalf("got %q, clean %v, %v; want %s", merged, clean, err, c.want)
			}
			if clean && string(merged) != string(ledgerOf(c.want)) {
				t.Errorf("got %q, want %s", merged, c.want)
			}
		})
	}
}
