package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// during runs an agent's command that does nothing itself, while the person's editor does something.
func (a *fakeAgent) during(command, save string) {
	a.dir.T.Helper()
	call := a.begin(a.shellCall(command))
	a.dir.Sh(save)
	a.finish(call)
}

func oneAgent(t *testing.T) (*testkit.Dir, *fakeAgent) {
	d := testkit.Repo(t)
	d.Sh("mkdir src; seq 9 >src/c; git add src; git commit -qm src")
	a := newAgent(d, "claude", "one")
	a.prompted()
	return d, a
}

func TestASaveDuringACommandIsNotDestroyed(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.run("echo own >>b")
	a.during("npm test", "echo saved >>b; echo saved >>src/c; echo diary >src/notes")
	wantOwner(d, "src/c", "unknown likely maybe claude-one")
	wantOwner(d, "b", "shared likely claude-one maybe claude-one")
	a.terminal().Try("cotenant who src/c").Says("writer unknown", "may be the person's save")
	for _, command := range []string{
		"git checkout -- b", "git restore .", "git reset --hard", "git stash -u", "git clean -fd", "rm src/c", "rm -r src",
		"rm src/n*", "find . -name notes -delete", "echo x >src/notes",
	} {
		a.denied(a.shellCall(command), "may be the person's", "cotenant discard --likely")
	}
	a.terminal().Try("cotenant discard src; cotenant discard --likely .; cotenant rewind 1 --likely src/none").
		Says("cotenant discard --likely src/c src/notes")
	a.terminal().Try("cotenant discard b").Says("cotenant discard --likely b")
	d.Prints("tail -qn1 b src/c src/notes", "saved\nsaved\ndiary")

	a.run("rm src/notes")
	d.Prints("cotenant backup restore --vanished >&2; cat src/notes", "diary")
	a.run(offered(t, a.denied(a.shellCall("git checkout src/c")), "cotenant discard --likely"))
	d.Prints("git diff --name-only", "b")
}

func TestASaveDuringACommandIsCommittedOnlyByName(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.run("echo own >>a; echo own >src/own")
	a.during("make", "echo diary >src/notes; echo made >>b; mkdir gen; echo made >gen/x")
	a.denied(a.shellCall("git add src"), "sweep", "may hold the person's saves")
	a.terminal().Try("cotenant commit -m own src && cotenant commit -m own --mine --likely").Exits(0).
		Says("may be the person's saves", "--mine --likely b gen/x src/notes")
	d.Prints("git status --short -uall | xargs", "M b ?? gen/x ?? src/notes")
	a.run("cotenant commit -m made b gen")
	d.Prints("git status --short", "?? src/notes")
}

func TestMineWithAFilesNameLeavesASaveBesideOwnLines(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.run("sed -i 1s/1/own/ src/c")
	a.during("npm test", "echo saved >>src/c")
	a.terminal().Try("cotenant commit -m own --mine src/c").Exits(0).Says("--mine --likely src/c")
	d.Prints("git diff -U0 | grep '^+[^+]'", "+saved")

	two := newAgent(d, "claude", "two")
	two.prompted()
	two.terminal().Try("cotenant commit -m x src/c").Exits(3).
		Says("lines that may be the person's", "if the person asked")
	d.Try("cotenant commit -m saved src/c").Exits(0).Says("may be the person's save")
}

func TestASaveThatItsAgentsScriptOrToolTakesHasVanished(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.during("npm test", "echo saved | tee -a a b notes; echo first >made")
	for _, call := range []struct{ tool, script, lost string }{
		{"Bash", "git checkout -q a", "a"}, {"mcp__fs__write_file", "echo other >b", "b"}, {"Bash", "rm notes", "notes"},
	} {
		told := a.uses(call.tool, payloadFields{"command": "npm run clean", "path": "b"}, call.script)
		wantWords(t, told, "restore --vanished "+call.lost)
	}
	if told := a.uses("Bash", payloadFields{"command": "npm test"}, "echo second >made"); told != "" {
		t.Errorf("of a program that wrote its output again it was told: %s", told)
	}
	d.Prints("cotenant backup restore --vanished a notes >&2; tail -qn1 a notes", "saved\nsaved")
}

func TestARefusedPullDoesNotCallASaveTheAgents(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	d.Remote().Sh("sed -i 1s/1/theirs/ src/c; git commit -qam theirs; git push -q")
	a.during("npm test", "echo saved >>src/c")
	d.Try("cotenant pull").Exits(4).Says("by claude-one or the person")
}

func TestALossIsToldOnlyOnce(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	d.Sh("sed -i s/5/saved/ src/c")
	file := payloadFields{"path": "src/c"}
	wantWords(t, a.uses("mcp__fs__edit_file", file, "sed -i s/saved/first/ src/c"), "backup restore src/c")
	if told := a.uses("mcp__fs__edit_file", file, "sed -i s/first/second/ src/c"); told != "" {
		t.Errorf("of its own line it was told: %s", told)
	}
	d.Try("cotenant status").Says("vanished")
}

func TestASaveInALongToolsFileIsToldByItsTime(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.uses("mcp__jest__run_tests", payloadFields{"file": "a"}, "sleep 2.1; echo saved >>a; sleep 2.1")
	wantOwner(d, "a", "unknown likely maybe claude-one")
}

func TestThePersonClaimsASaveDuringACommand(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.run("sed -i 1s/1/own/ src/c")
	a.during("make", "echo saved >>src/c; echo saved >>b")
	d.Sh("sed -i s/5/unseen/ src/c; cotenant commit -m saved --mine src/c")
	d.Prints("git show HEAD:src/c | xargs", "1 2 3 4 unseen 6 7 8 9 saved")
	wantOwner(d, "src/c", "other certain claude-one")
	d.Sh("cotenant adopt b")
	wantOwner(d, "b", "you certain person")
}

func TestFormattingDuringACommandIsNoSave(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.during("npm run format", "sed -i 's/^/  /' b")
	wantOwner(d, "b", "other likely claude-one")
	a.run("git checkout b")
}

func TestASaveInALongCommandsNamedFileIsToldByItsTime(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	call := a.begin(a.shellCall("perl -pi -e s/1/x/ a b && make >log"))
	d.Sh("sed -i s/1/x/ a b; sleep 2.1; echo saved >>a; echo built >log")
	d.Sh(`touch -r "$(find .git/cotenant -path '*calls/*.json')" b`) // however slow this machine was
	a.finish(call)
	wantOwner(d, "a", "unknown likely maybe claude-one")
	wantOwner(d, "b", "other certain claude-one")
	wantOwner(d, "log", "other certain claude-one")
}

func TestAnAgentsCommitLeavesUnknownLines(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	d.Sh("cotenant install; sed -i s/1/debug/ src/c; sed -i 's/^/ /' b")
	a.run("echo own | tee -a src/c b")
	a.denied(a.shellCall("git add src/c && git commit -m x"), "may be the person's", "--mine")
	for _, command := range []string{"cotenant commit -m x src/c", "cotenant add src/c", "git commit -m x src/c"} {
		a.terminal().Try(command).Fails().Says("may be the person's", "debug")
	}
	a.run("cotenant commit -m formatted b; cotenant commit -m own --mine src/c")
	d.Prints("git diff -U0 | grep '^+[^+]'", "+debug")
	a.run("cotenant commit -m asked --take src/c")
}

func TestALintersFixInACommitHookStopsNoAgent(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\ngrep -q fixed a || { echo fixed >>a; exit 1; }\n")
	d.Sh("chmod +x .git/hooks/pre-commit; cotenant install")
	a.run("echo own >>a")
	a.run("git commit -m x a || true")
	a.run("git commit -m x a")
	d.Prints("git status --short", "")
}

func TestAdoptTakesOnlyTheLinesThatAreNobodys(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	lines := func(path string) (owners []string) {
		for _, line := range who(d, path).Lines {
			owners = append(owners, line.Text+":"+strings.Join(line.Writers, ","))
		}
		return owners
	}
	want := func(path, owners string) {
		t.Helper()
		if got := strings.Join(lines(path), " "); got != owners {
			t.Fatalf("%s: got %q, want %q", path, got, owners)
		}
	}
	d.Sh("sed -i 's/a1/x/; s/a3/y/' a; printf 'p\\nq\\n' >new")
	a.run("cotenant adopt a:3 new:1")
	want("a", "a1: x: a3:claude-one y:claude-one")
	want("new", "p:claude-one q:")
	a.run("cotenant commit -m part --mine")
	d.Prints("git show HEAD:a HEAD:new | xargs", "a1 a2 y p")
	a.terminal().Try("cotenant adopt a:0").Exits(2)

	d.Edit("bob", "src/c", "echo bob >>src/c")
	d.Sh("sed -i 1d src/c")
	a.run("cotenant adopt src/c")
	want("src/c", "1:claude-one bob:bob")

	d.Sh("echo reviewed >>b; cotenant branch --as ann review; cotenant commit --as ann -m b b; sed -i s/b1/saved/ b")
	a.run("cotenant adopt --take b; cotenant commit -m saved --mine b")
	d.Prints("git show HEAD:b | xargs", "saved b2 b3")
}

func TestFilesNamedThroughAListAreNamed(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		"grep -rl '^5$' src | xargs sed -i s/5/x/", "git grep -lz '^5$' | xargs -0 sed -i s/5/x/",
		"sed -i s/5/x/ $(grep -l '^5$' src/*)", "find src -name c -exec sed -i s/5/x/ {} +",
		"find src -type f | xargs grep -l 5 | while read f; do echo x >>$f; done",
	} {
		d, a := oneAgent(t)
		a.during(command, command+"; echo saved >>b")
		wantOwner(d, "src/c", "other certain claude-one")
		wantOwner(d, "b", "unknown likely maybe claude-one")
	}
}

func TestOnlyWhatReachesTheAgentIsRead(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	d.Sh("echo saved >>a")
	for _, command := range []string{"cat a | wc -l", "cat a | grep a2", "n=$(cat a)", "sed -n '$=' a", "cat a | head >../copy"} {
		a.run(command)
		a.denied(a.shellCall("echo x >a"), "read it first")
	}
	a.run("cat a | head -20")
	a.run("echo x >a")
}

func TestThePersonsStarIsASweep(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	d.Sh("cotenant install; echo saved >>b")
	a.run("echo own >>a")
	d.Try("git add * && git commit -m all").Fails().Says("swept 2 files")
	d.Sh("git reset -q; git add a b; git commit -m both")
}

func TestAFileManagersLitterIsNobodysWork(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.run("mkdir out; echo x >out/f")
	d.Sh("echo x | tee out/.DS_Store out/Thumbs.db ._a")
	d.Prints("cotenant status | grep -c 'Store\\|Thumbs\\|_a' || true", "0")
	a.run("rm -r out")
	d.Prints("cotenant status | grep -c 'Store\\|Thumbs' || true", "0")
}

func TestARetargetedLinkIsItsMakers(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	d.Sh("ln -s src current; git add current; git commit -qm link")
	a.run("ln -sfn gone current")
	wantOwner(d, "current", "other certain claude-one")
}
