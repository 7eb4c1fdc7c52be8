package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestTenProcessesAppendAHundredEntriesEach(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	padding := strings.Repeat("x", 5000) // more than a page, so that a write could tear
	for _, result := range runCopiesAtOnce(d.With("PAD="+padding), 10, `for i in $(seq 0 99); do cotenant --as $N --timeout 10m append log.md "$N $i $PAD"; done`) {
		result.Exits(0)
	}
	next, total := map[string]int{}, 0
	for line := range strings.Lines(d.Read("log.md")) {
		writer := line[:1]
		if line != fmt.Sprintf("%s %d %s\n", writer, next[writer], padding) {
			t.Fatalf("after %d entries by %s comes %.40q", next[writer], writer, line)
		}
		next[writer]++
		total++
	}
	if total != 1000 {
		t.Fatalf("%d entries, want 1000", total)
	}
	d.Prints("git status --porcelain --ignored", "?? log.md")
}

func TestTenProcessesSetAHundredKeysEach(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	for _, result := range runCopiesAtOnce(d, 10, `for i in $(seq 0 99); do cotenant --as $N --timeout 10m set m.json $N.k$i $i; done`) {
		result.Exits(0)
	}
	var manifest map[string]map[string]int
	if err := json.Unmarshal([]byte(d.Read("m.json")), &manifest); err != nil {
		t.Fatal(err)
	}
	for _, writer := range "abcdefghij" {
		for i := range 100 {
			if got, ok := manifest[string(writer)][fmt.Sprint("k", i)]; !ok || got != i {
				t.Fatalf("%c.k%d was lost", writer, i)
			}
		}
	}
	if keys := strings.Count(d.Read("m.json"), `"k`); keys != 1000 {
		t.Fatalf("%d keys, want 1000", keys)
	}
	d.Prints("git status --porcelain --ignored", "?? m.json")
}

func TestEverySpellingOfAPathSharesOneLock(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	d.Sh("mkdir sub && ln -s sub/n.toml link.toml && ln -s sub alias")
	for _, result := range runCopiesAtOnce(d, 6, `for path in sub/n.toml link.toml alias/n.toml "$PWD/sub/../sub/n.toml"; do
		cotenant --timeout 10m set "$path" n --inc; cotenant --timeout 10m update "$path" -- awk '{ print "n = " $3 + 1 }'; done`) {
		result.Exits(0)
	}
	d.Prints("test -L link.toml; cat sub/n.toml; ls -A sub", "n = 48\nn.toml\nn.toml.bak")
}

func TestAScriptsFlockIsHonoured(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "flock")
	d := testkit.Repo(t)
	d.Write("m.toml", "k = 1\n")
	holder := startLockHolder(d, "flock", "m.toml", "sh", "-c", "echo held; cat")
	for _, command := range []string{"append m.toml x=1", "set m.toml k 2", "unset m.toml k", "write m.toml --take", "update m.toml -- tac"} {
		d.Try("cotenant --timeout 20ms " + command).Exits(5).Says("m.toml")
	}
	d.Prints("cotenant read m.toml", "k = 1")
	holder.finish()
	startLockHolder(d, "sh", "-c", `cotenant update m.toml -- sh -c 'echo held >&4; cat <&5; cat' 4>&1 5<&0`)
	d.Try("flock -n m.toml true").Exits(1)
}

func TestAScriptQueuedOnAReplacedFileStillRunsAlone(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "flock", "/proc/self/exe") // only Linux tells that the old file is still open
	d := testkit.Sandbox(t)
	d.Write("n.toml", "n = 0\n")
	replacer := startLockHolder(d, "sh", "-c", `cotenant update n.toml -- sh -c 'echo held >&4; cat <&5; tr 0 1' 4>&1 5<&0`)
	script := startLockHolder(d, "sh", "-c", "exec 9<n.toml; echo queued; flock 9; cat n.toml; flock -n n.toml echo overlap")
	replacer.finish()
	if _, output := script.finish(); output != "n = 1\n" {
		t.Fatalf("the script printed %q", output)
	}
}

func TestAnEditorThatTakesNoLockKeepsItsSave(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(_ *testing.T, d *testkit.Dir, _ string) {
		for _, save := range []string{"echo editor >f", "echo editor >new; mv new f"} {
			for _, before := range []string{"echo old >f", "rm f"} {
				d.Try(before + "; cotenant update f -- sh -c '" + save + "; echo mine'").Exits(4).Says("does not take the lock")
				wantFileContent(d, "f", "editor\n")
			}
		}
	})
}
