package e2e

import (
	"path/filepath"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// withFixture is an empty directory, whose scripts find a folder of testdata in $STORED.
func withFixture(t *testing.T, name string) *testkit.Dir {
	t.Helper()
	return testkit.Sandbox(t).With("STORED=" + filepath.Join(testkit.ProjectRoot(), "e2e", "testdata", name))
}

// storedWithHistory is a repository as a release left it, which must open without a warning.
func storedWithHistory(t *testing.T, name string) *testkit.Dir {
	t.Helper()
	d := withFixture(t, name)
	d.Sh(`git init -q -b main .; git fast-import --quiet <"$STORED/history"; git reset -q --hard
		cp "$STORED"/tree/* .; cp -R "$STORED/state" .git/cotenant`)
	if result := d.Try("cotenant status").Exits(0); result.Stderr != "" {
		t.Fatal(result)
	}
	return d
}

// storedByFormat1 is a repository as the first release left it, in the middle of a killed rewind.
func storedByFormat1(t *testing.T) *testkit.Dir {
	t.Helper()
	d := withFixture(t, "format-1")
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

func TestStateOfFormat2OpensWhole(t *testing.T) {
	t.Parallel()
	d := storedWithHistory(t, "format-2")
	wantLines(d, "a", "+bob bob")
	d.Try("cotenant blame a").Exits(0).Says("ann  the first task")
	d.Try("cotenant blame e").Exits(0).Says("ann  the first task")
	d.As("dan").Prints("cotenant append log.md more; cotenant commit -m more --mine >/dev/null; git show fix:log.md fix:b | xargs", "first dan more first dan")
	d.Prints(`cotenant backup restore c "$(cotenant backup list c | awk '/before a discard/ { print $1 }')" >/dev/null; cat c`, "first\ndiscarded")
	d.Prints("cotenant backup restore d >/dev/null; cat d", "first\nvanished")
	d.As("cat").Prints("cotenant rewind 2 >/dev/null; cat many/* | uniq -c | xargs", "200 same")

	// The counter still merges as a sum.
	d.Sh(`git switch -qc upstream; echo '{"n": 5}' >../m.json; git update-index --cacheinfo 100644,$(git hash-object -w ../m.json),m.json
		git commit -qm five; git symbolic-ref HEAD refs/heads/main; git reset -q; git branch -qu upstream`)
	d.Prints("cotenant pull --carry >/dev/null; cat m.json", `{"n": 6}`)

	d.Sh("cp .git/cotenant/hooks/* .git/hooks; git add -A")
	d.Try("git commit -m all").Fails().Says("swept")
}

func TestStateOfFormat3OpensWhole(t *testing.T) {
	t.Parallel()
	d := storedWithHistory(t, "format-3")
	d.Try("cotenant branch").Exits(0).Says("ann: lower", "bob: upper, 1 ahead of and 0 behind lower", "parked by cat")
	d.Try("cotenant resolve overlap").Says("overlap:3")
	d.Try("cotenant log erased").Exits(0).Says("dan", "eve") // the overlap itself is listed for seven days only
	d.As("dan").Prints("cotenant commit -m settled --mine settled >/dev/null; git show :settled | xargs", "1 2 dan 4 5")
	d.As("eve").Prints("cotenant discard overlap >/dev/null; xargs <overlap", "1 2 dan 4 5")
	d.Prints("for f in wiped dismissed; do cotenant backup restore $f >/dev/null; done; grep -h eve wiped dismissed | xargs", "eve eve")
	d.Prints("for f in current removed; do cotenant backup restore data/$f >/dev/null; done; cat data/* | xargs", "current removed")
	d.As("bob").Prints("cotenant commit --undo >/dev/null; git show upper:stacked | head -1; cotenant diff | grep '^+[a-z]'", "ann\n+bob")
	d.As("cat").Prints("cotenant branch parked/cat >/dev/null; head -1 parked", "cat")

	d.Sh("cp .git/cotenant/hooks/* .git/hooks; chmod +x .git/hooks/*; git add -A")
	d.Try("git commit -m all").Fails().Says("swept")
}

func TestAGapThatACommitOfFormat3LeftOutStaysUncommitted(t *testing.T) {
	t.Parallel()
	d := storedWithHistory(t, "format-3-gap")
	d.Sh("cotenant --as ann commit -m ann --mine; cotenant --as bob commit -m bob --mine --likely a")
	d.Prints("git show HEAD:a | xargs", "dan 1 2 3 bob 4 ann")
}

func TestAStepThatACommitOfFormat3LeftOutStaysUncommittedAfterALateReturn(t *testing.T) {
	t.Parallel()
	d := storedWithHistory(t, "format-3-return")
	d.Sh(`printf '%s\n' dan 1 2 two 3 4 ann | cotenant --as dan write --take a; cotenant --as dan commit -m two --mine`)
	d.Prints("git show HEAD:a | xargs", "dan 1 2 two 3 4")
}

func TestAStandbyOfFormat3ComesBackWithItsRuling(t *testing.T) {
	t.Parallel()
	d := withFixture(t, "format-3-standby")
	d.Sh(`shelf=$HOME/.local/state/cotenant/standby/$(printf %s "$(pwd -P)" | sha256sum | cut -c1-24)
		mkdir -p "$shelf"; tar -xmzf "$STORED/standby.tar.gz" --no-same-owner -C "$shelf"; cp "$STORED"/tree/* .
		cotenant backup restore .git; git fsck --no-dangling
		git init -q --bare ../origin.git; git push -q ../origin.git 'refs/remotes/origin/*:refs/heads/*'`)
	wantLines(d, "a", "-3 bob; +bob bob")
	// Without the ruling, this pull would ask whether the peer's increment is a squash.
	d.As("ann").Prints("cotenant pull --carry >/dev/null; cat m.json; xargs <a", "{\"n\": 7}\npeer 2 bob")
}

func TestASubagentsTaskOfFormat2IsShownToItsReadersUntilPurged(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	parent := newAgent(d, "claude", "one")
	parent.prompted()
	parent.send("SubagentStart", payloadFields{"agent_id": "sub"})
	write := parent.writeCall("new", "x\n")
	write["agent_id"] = "sub"
	parent.begin(write)
	d.Write("new", "x\n")
	parent.finish(write)
	// Format 2 kept it in the subagent's own record, and nowhere else.
	d.Sh(`sed -i 's/"parent":/"task":"plum0rchard",&/' .git/cotenant/journal/writers/*.json`)
	d.Try("cotenant status --json").Says("plum0rchard")
	d.Try("cotenant backup list --all").Says("plum0rchard")
	for _, other := range []*fakeAgent{parent, newAgent(d, "claude", "two")} {
		const all = "cotenant status --json; cotenant log --json; cotenant blame new; cotenant backup list --all"
		other.terminal().Prints("("+all+") | grep -c plum0rchard || true", "0")
	}
	parent.send("SubagentStop", payloadFields{"agent_id": "sub"})
	d.Try("cotenant blame new").Says("plum0rchard")
	d.Prints("cotenant backup purge --prompts >&2; grep -rl plum0rchard .git || true", "")
}
