package e2e

import (
	"path/filepath"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// storedByFormat1 is a repository as the first release left it, in the middle of a killed rewind.
func storedByFormat1(t *testing.T) *testkit.Dir {
	t.Helper()
	d := testkit.Sandbox(t).With("STORED=" + filepath.Join(testkit.ProjectRoot(), "e2e", "testdata", "format-1"))
	d.Sh(`sh -e "$STORED/repository.sh"; cp "$STORED"/tree/* .; cp -R "$STORED/state" .git/cotenant`)
	return d
}

func TestStateOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	d := storedByFormat1(t)
	if result := d.Try("cotenant status").Exits(0); result.Stderr != "cotenant: note: finished an interrupted rewind by cat\n" {
		t.Fatal(result)
	}
	wantContent(d, "c", "first\n")
	wantLines(d, "a", "+ann ann; +bob bob")
	wantLines(d, "log.md", "+entry bob")
	d.Try("cotenant log").Exits(0).Says("the first turn", "discard")
	d.As("ann").Try("cotenant checkpoint list --json").Exits(0).Says(`"label":"the first turn"`, `"boundary":4`)
	d.As("ann").Prints("cotenant rewind 1 >/dev/null; cat a; cotenant checkpoint", "first\nbob\nturn 2")
	d.As("ann").Sh("echo seen | cotenant write b")
	d.Prints("cotenant backup restore m.json bak >/dev/null; cat m.json", "{}")
	d.Prints(`cotenant backup restore b "$(cotenant backup list b | awk '/before a discard/ { print $1 }')" >/dev/null; cat b`, "first\ndiscarded")
	d.Try("cotenant related a").Exits(0).Says("log.md")
	d.Try("cotenant lock nightly").Exits(0).Says("never run")
}

func TestHookScriptsOfFormat1StillGuard(t *testing.T) {
	t.Parallel()
	d := storedByFormat1(t)
	d.Sh("cp .git/cotenant/hooks/* .git/hooks; cotenant doctor; git add -A")
	d.Try("git commit -m all").Fails().Says("swept")
	d.Prints("cotenant uninstall >/dev/null; ls .git/hooks | grep -vc sample || true", "0")
}
