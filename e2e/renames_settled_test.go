package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// renameBase has the committed files old and other. Each writer has begun its first turn.
func renameBase(t *testing.T) *testkit.Dir {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("seq 1 9 >old; seq 11 13 >other; git add .; git commit -qm base; cotenant checkpoint --as ann; cotenant checkpoint --as bob")
	return d
}

func TestResolveLeavesNoHalfOfALikelyRenameToCommit(t *testing.T) {
	t.Parallel()
	for name, rename := range map[string]string{
		"as it is":               "mv old new",
		"without the other line": "mv old new; sed -i s/ann/bob/ new",
	} {
		t.Run(name, func(t *testing.T) {
			d := renameBase(t)
			d.Edit("ann", "old", "sed -i s/5/ann/ old")
			d.Edit("bob", "", rename)
			d.Try("cotenant resolve old --keep bob") // a file that has only moved has no overlap
			d.As("bob").Try("cotenant commit -m x --mine").Exits(0).Says("--likely")
			d.Prints("git ls-tree --name-only HEAD old new", "old")
			commitsOwn(d, "ann")
			d.As("bob").Sh("cotenant commit -m x --mine --likely old new")
			d.Prints("git status --porcelain; git ls-tree --name-only HEAD old new", "new")
		})
	}
}

func TestRewindAcrossARenameOntoAFile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ annEdits, rewinder, want string }{
		"by the renamer":                       {"", "bob", "1 2 3 4 5 6 7 8 9 - 11 12 13"},
		"by the renamer, onto others' lines":   {"other", "bob", "1 2 3 4 5 6 7 8 9 - 11 ann 13"},
		"by the renamer, of others' lines":     {"old", "bob", "1 ann 3 4 5 6 7 8 9 - 11 12 13"},
		"by the writer whose lines were moved": {"old", "ann", "- 1 2 3 4 5 6 7 8 9"},
	} {
		t.Run(name, func(t *testing.T) {
			d := renameBase(t)
			if c.annEdits != "" {
				d.Edit("ann", c.annEdits, "sed -i 2s/.*/ann/ "+c.annEdits)
			}
			d.Edit("bob", "old other", "mv old other")
			moved := d.Read("other")
			d.As(c.rewinder).Sh("cotenant rewind 1")
			d.Prints("{ [ ! -e old ] || cat old; echo -; cat other; } | xargs", c.want)
			if c.rewinder == "bob" && c.annEdits != "" {
				d.As("ann").Try("cotenant diff").Says("+ann")
				d.As("bob").Prints("cotenant diff", "")
			}
			d.As(c.rewinder).Sh("cotenant rewind --undo")
			wantOnDisk(d, "other", moved)
		})
	}
}

func TestARewindOfARenameOntoAFileMovesNoLinesOutOfReach(t *testing.T) {
	d := renameBase(t)
	d.Edit("ann", "old", "sed -i s/5/ann/ old")
	d.Edit("bob", "old other", "mv old other")
	d.As("bob").Try("cotenant rewind 1 other").Exits(4)
	d.Edit("ann", "other", "sed -i s/ann/again/ other")
	d.As("bob").Try("cotenant rewind 1").Exits(4).Says("cotenant resolve")
}
