package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// beforeARename returns a repository in which ann and bob each have an uncommitted line in dir/old.
func beforeARename(t *testing.T) *testkit.Dir {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("mkdir dir; seq 30 >dir/old; git add dir; git commit -qm old")
	d.Edit("ann", "dir/old", "sed -i s/^5$/ann/ dir/old")
	d.Edit("bob", "dir/old", "sed -i s/^15$/bob/ dir/old")
	return d
}

// wantAddedLines checks the uncommitted lines of a file, each written as text:writer.
func wantAddedLines(d *testkit.Dir, path, want string) {
	d.T.Helper()
	var got []string
	for _, line := range who(d, path).Lines {
		if line.Change == "added" {
			got = append(got, line.Text+":"+strings.Join(line.Writers, ","))
		}
	}
	if strings.Join(got, " ") != want {
		d.T.Fatalf("who --lines %s: got %q, want %q", path, got, want)
	}
}

// Each script ends with the file at new/old. committed is where HEAD has it then, and other the person's line.
var renames = map[string]struct{ script, committed, other string }{
	"git mv":              {"git mv dir/old new", "dir/old", ""},
	"mv":                  {"mv dir/old new", "dir/old", ""},
	"with an edit":        {"mv dir/old new; sed -i s/^25$/person/ new/old", "dir/old", " person:"},
	"a directory":         {"rmdir new; git mv dir new", "dir/old", ""},
	"a chain":             {"mv dir/old 'b é'; cotenant status; mv 'b é' c; mv c new/old", "dir/old", ""},
	"there and back":      {"mv dir/old c; cotenant status; mv c dir/old; cotenant status; mv dir/old new", "dir/old", ""},
	"committed":           {"git mv dir/old new; git commit -qm moved", "new/old", ""},
	"seen, committed":     {"git mv dir/old new; cotenant status; git commit -qm moved", "new/old", ""},
	"committed, moved on": {"git mv dir/old c; git commit -qm moved; mv c new/old", "c", ""},
	"by a writer":         {"cotenant --as cat run dir new -- git mv dir/old new", "dir/old", ""},
	"by a writer's script": {
		"cotenant --as cat run dir new -- sh -c 'sed s/^25$/cat/ dir/old >new/old; rm dir/old'", "dir/old", " cat:cat",
	},
	"pulled":        {"(" + peerRenames + "); cotenant pull --carry", "new/old", ""},
	"pulled by git": {"(" + peerRenames + "); git pull -q --rebase --autostash", "new/old", ""},
}

const peerRenames = "cd ../peer; mkdir new; git mv dir/old new; sed -i s/^29$/290/ new/old; git commit -qam moved; git push -q"

func TestLinesKeepTheirWritersThroughARename(t *testing.T) {
	t.Parallel()
	for name, rename := range renames {
		t.Run(name, func(t *testing.T) {
			d := beforeARename(t)
			d.Remote()
			d.Sh("mkdir new; " + rename.script)
			ann, bob := d.As("ann"), d.As("bob")
			const words = " | grep -E '^[+]?[a-z]+$' | xargs"
			ann.Prints("cotenant diff"+words, "+ann")
			wantAddedLines(d, "new/old", "ann:ann bob:bob"+rename.other)
			if status := d.Sh("cotenant status"); strings.Contains(status, "anished") || !strings.Contains(status, "bob") {
				t.Errorf("status: %s", status)
			}

			ann.Sh("cotenant commit -m ann --mine")
			d.Prints("git show --format= --name-only; git show HEAD:"+rename.committed+words, rename.committed+"\nann")
			wantAddedLines(d, "new/old", "bob:bob"+rename.other)
			bob.Sh("cotenant discard .")
			d.Prints("sed -n '5p; 15p' new/old | xargs; ls dir 2>/dev/null || :", "ann 15")
		})
	}
}

func TestAStagedRenameGainsTheLinesThatAreCommittedUnderTheOldName(t *testing.T) {
	d := beforeARename(t)
	d.Sh("git mv dir/old new")
	d.As("bob").Try("cotenant commit -m bob --mine").Exits(0).Says("under its old name")
	d.Sh("git commit -qm moved")
	d.Prints("git show --format= --name-status", "R100\tdir/old\tnew")
	d.As("ann").Prints("cotenant commit -m ann --mine >/dev/null; git status --porcelain; grep '[a-z]' new | xargs", "ann bob")
}

func TestARenameIsFoundAfterItsFileHasBeenEditedAgain(t *testing.T) {
	d := beforeARename(t)
	d.Sh("mv dir/old new; cotenant --as cat update new -- sh -c 'cat; echo cat'")
	wantAddedLines(d, "new", "ann:ann bob:bob cat:cat")
	d.Sh("mv new newer")
	d.Edit("ann", "newer", "sed -i s/^20$/again/ newer")
	d.Sh("mv newer newest")
	wantAddedLines(d, "newest", "ann:ann bob:bob again:ann cat:cat")
}

func TestARenamerCommitsTheRenameWithoutItsNeighboursLines(t *testing.T) {
	d := beforeARename(t)
	d.Edit("cat", "dir new", "mv dir/old new")
	d.As("cat").Sh("cotenant commit -m moved --mine")
	d.Prints("git show --format= --name-status", "R100\tdir/old\tnew")
	wantAddedLines(d, "new", "ann:ann bob:bob")
}

func TestARenameThatIsCommittedWithItsLinesKeepsTheirBlame(t *testing.T) {
	d := beforeARename(t)
	d.Sh("git mv dir/old new; git commit -qam moved")
	d.Prints("cotenant blame new | awk '/^[0-9a-f]/ {print $2}' | xargs", "unknown ann unknown bob unknown")
}

func TestNewFilesKeepTheirWritersThroughARename(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	for _, writer := range []string{"ann", "bob"} {
		d.Edit(writer, "dir", fmt.Sprintf("mkdir -p dir/%s; echo the same >dir/%[1]s/file", writer))
	}
	d.Sh("mv dir moved")
	d.As("bob").Sh("cotenant commit -m bob --mine")
	d.As("ann").Sh("cotenant discard moved")
	d.Prints("git status --porcelain; git ls-files moved", "moved/bob/file")
}

func TestAFileThatOnlyResemblesADeletedOneIsNoRename(t *testing.T) {
	d := beforeARename(t)
	d.Sh("rm dir/old; seq 30 >other")
	wantOwner(d, "other", "unknown none")
	d.Try("cotenant status").Exits(0).Says("anished")
}
