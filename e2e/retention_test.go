package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/backup"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/testkit"
)

func listedCopies(d *testkit.Dir, path string) []backup.Backup {
	d.T.Helper()
	return testkit.JSON[struct{ Backups []backup.Backup }](d, "cotenant backup list --json "+path).Backups
}

func storedBytes(d *testkit.Dir) (size int64) {
	d.T.Helper()
	objects, err := snapshot.At(filepath.Join(d.Path, ".git", "cotenant")).Objects()
	if err != nil {
		d.T.Fatal(err)
	}
	for _, object := range objects {
		size += object.Size
	}
	return size
}

func incompressible(seed, size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(content)
	return string(content)
}

func TestBackupBringsBackWhatAHardResetTook(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo person >>a; chmod +x a; cotenant --as ann checkpoint; git reset -q --hard; cotenant backup prune --all")
	d.Prints("cotenant backup restore a >/dev/null; test -x a; tail -1 a", "person")
}

func TestBackupRestoresByIDAndSavesWhatItReplaces(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	rewrites(d, "ann", "a", "one\n")
	rewrites(d, "bob", "a", "two\n")
	listed := listedCopies(d, "a")
	if len(listed) != 3 || listed[0].Writer != "bob" || listed[1].Writer != "ann" || listed[1].Kind != "snapshot" || listed[1].Path != "a" {
		t.Fatalf("got %+v", listed)
	}
	d.Prints("echo unseen >a; cotenant backup restore a "+listed[1].ID+" >/dev/null; cat a", "one")
	d.Prints("cotenant backup restore a >/dev/null; cat a", "unseen")
	d.Try("cotenant backup restore a ffffffff").Exits(1).Says("backup list")
	d.Try("cotenant backup restore b").Exits(1).Says("no copy")
	d.Try("echo junk >" + listed[0].File + "; cotenant backup restore a " + listed[0].ID).Exits(6)
	wantContent(d, "a", "unseen\n")
	if len(listedCopies(d, "")) != 4 {
		t.Fatalf("got %+v", listedCopies(d, ""))
	}
}

func TestRetentionRunsByItselfAndSparesDiscardedWork(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Write("precious", incompressible(0, 100<<10))
	d.Sh(`printf '[backup]\nmax_mib = 1\n' >.cotenant.toml; cotenant discard --take precious`)
	for i := range 12 {
		rewrites(d, "ann", "a", incompressible(i+1, 200<<10))
	}
	d.Sh("cotenant checkpoint")
	for deadline := time.Now().Add(2 * time.Minute); storedBytes(d) > 1<<20; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the store still takes %d bytes", storedBytes(d))
		}
	}
	d.Sh("cotenant backup prune --all; cotenant backup restore precious")
	if d.Read("precious") != incompressible(0, 100<<10) {
		t.Fatal("the discarded file came back changed")
	}
}

func TestRetentionNeverMovesALineToAnotherWriter(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	for i, writer := range []string{"ann", "bob", "ann"} {
		d.Edit(writer, "a", fmt.Sprintf("echo %s%d >>a", writer, i))
	}
	d.Sh("cotenant backup prune --all")
	for _, line := range who(d, "a").Lines {
		if len(line.Writers) > 0 && !strings.HasPrefix(line.Text, line.Writers[0]) {
			t.Fatalf("got %+v", line)
		}
	}
	for _, command := range []string{"commit -m A --mine", "discard a"} {
		d.As("ann").Try("cotenant "+command).Exits(6).Says("snapshot", "--take a")
	}
	d.Prints("git show HEAD:a | grep -c bob || :; grep -c bob a", "0\n1")
	d.Edit("cat", "a", "echo later >>a")
	d.As("cat").Sh("cotenant commit -m C --mine; git show HEAD:a | grep later")
}

func TestBackupKeepsEveryReplacedVersionOutsideARepository(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	d.Sh("echo '{}' >m.json; cotenant set m.json key precious; cotenant unset m.json key; cotenant backup restore m.json; grep precious m.json")
}

func TestBackupRestoresARejectedWriteOnlyByItsID(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant update a -- sed s/a1/A/")
	d.Try("echo stale | cotenant write a --as bob").Exits(4)
	d.Prints("cotenant backup restore a >/dev/null; head -1 a", "a1")
}

func TestCompactionByAnUpdateKeepsAnEditedLineItsWriter(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "a", "echo ANN >>a")
	d.Sh(`for i in $(seq 200); do for w in bob cat; do
		cotenant --as $w update a -- sh -c "echo $w$i; cat"; [ $((i % 25)) != 0 ] || cotenant --as $w commit -m x --mine a; done; done`)
	wantLines(d, "a", "+ANN ann")
}
