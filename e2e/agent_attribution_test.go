package e2e

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

func twoAgents(t *testing.T) (d *testkit.Dir, one, two *fakeAgent) {
	d = testkit.Repo(t)
	one, two = newAgent(d, "claude", "one"), newAgent(d, "codex", "two")
	one.prompted()
	two.prompted()
	return d, one, two
}

func (a *fakeAgent) editCall(path, old, next string) payloadFields {
	return a.toolCall("Edit", payloadFields{"file_path": a.dir.Path + "/" + path, "old_string": old, "new_string": next})
}

func TestAgentEditsAndPatchesAreCertain(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	d.Sh("seq 9 >gone; seq 20 >old; git add gone old; git commit -qm more")
	edit := one.begin(one.editCall("a", "a1", "one"))
	patch := two.begin(two.patchCall("*** Update File: b\n@@\n-b1\n+two\n*** Add File: deep/new\n+new\n*** Delete File: gone\n*** Update File: old\n*** Move to: moved\n@@\n+21"))
	d.Write("a", "one\na2\na3\n")
	d.Sh("printf 'two\\nb2\\nb3\\n' >b; mkdir deep; echo new >deep/new; rm gone old; seq 21 >moved; echo saved >by-editor")
	one.finish(edit)
	two.finish(patch)
	wantOwner(d, "a", "other certain claude-one")
	for _, path := range []string{"b", "deep/new", "gone", "old", "moved"} {
		wantOwner(d, path, "other certain codex-two")
	}
	wantOwner(d, "by-editor", "unknown none")
}

func TestAgentEditIsNotCreditedWithAnEditorsSave(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	// The call waits for approval while the person saves the same file.
	edit := one.begin(one.editCall("a", "a1", "one"))
	d.Write("a", "one\na2\na3\nperson\n")
	one.finish(edit)
	if verdict := who(d, "a"); verdict.Confidence == "certain" && verdict.Owner != "shared" {
		t.Errorf("the person's line is credited to the agent: %+v", verdict)
	}
	one.denied(one.shellCall("git restore a"), "not yours")
}

func TestAgentFailedEditIsNotBlamed(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	edit := one.begin(one.editCall("a", "a1", "one"))
	d.Sh("echo person >>a")
	one.send("PostToolUseFailure", edit)
	wantOwner(d, "a", "unknown none")
}

func TestAgentShellWritesAreFoundByComparing(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	d.Write("../generate", "#!/bin/sh\necho made >>\"$1\"\n")
	one.run("echo one >>a")
	wantOwner(d, "a", "other certain claude-one")
	reading := two.begin(two.shellCall("grep -r x . | sort; git log; git stash list"))
	one.run("../generate alone")
	two.finish(reading)
	wantOwner(d, "alone", "unknown likely maybe claude-one")

	first, second := one.begin(one.shellCall("../generate both")), two.begin(two.shellCall("make"))
	d.Sh("../generate both")
	two.finish(second)
	one.finish(first)
	if verdict := who(d, "both"); verdict.Confidence == "certain" || !slices.Equal(verdict.Maybe, []string{"claude-one", "codex-two"}) {
		t.Errorf("want both candidates: %+v", verdict)
	}
	one.denied(one.shellCall("rm both"), "not yours")

	long := two.begin(two.shellCall("make"))
	one.writes("during", "x\n")
	two.finish(long)
	wantOwner(d, "during", "other certain claude-one")
}

func TestAgentCallsWithNoAfterEventAreSettled(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	one.begin(one.shellCall("make"))
	d.Sh("echo made >>a")
	wantOwner(d, "a", "unknown likely maybe claude-one")
	one.prompted()
	d.Sh("echo later >later")
	wantOwner(d, "a", "unknown likely maybe claude-one")
	wantOwner(d, "later", "unknown none")

	one.begin(one.writeCall("landed", "x\n"))
	one.begin(one.writeCall("b", "declined\n"))
	d.Sh("echo x >landed")
	two.run("echo two >>b")
	one.send(one.stop, nil)
	wantOwner(d, "landed", "other certain claude-one")
	if verdict := who(d, "b"); !slices.Equal(verdict.Writers, []string{"codex-two"}) {
		t.Errorf("a declined write is blamed: %+v", verdict)
	}
}

func TestAgentBackgroundCommandIsFollowedUntilTheTurnEnds(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	one.finish(one.begin(one.toolCall("Bash", payloadFields{"command": "make watch", "run_in_background": true})))
	d.Sh("echo built >out")
	one.send(one.stop, nil)
	wantOwner(d, "out", "unknown likely maybe claude-one")
	one.terminal().Try("cotenant rewind 1 --dry-run").Says("background")
}

func TestAgentUnjudgeableCommandRunsAfterASnapshot(t *testing.T) {
	t.Parallel()
	for _, command := range []string{`eval "$(cat ../wipe)"`, `sh ../wipe`, `rm $(cat ../names)`} {
		d, one, _ := twoAgents(t)
		d.Sh("echo 'rm b' >../wipe; echo b >../names; echo typed >b")
		one.begin(one.shellCall(command)) // with no after-event, only the snapshot can hold it
		d.Sh(command)
		d.Prints("test ! -e b && cotenant backup restore b >&2 && cat b", "typed")
	}
}

func TestAgentHookSparesGit(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, kind string) {
		d := testkit.Repo(t)
		git, err := exec.LookPath("git")
		if err != nil {
			t.Fatal(err)
		}
		d.Write("../spy/git", "#!/bin/sh\necho \"$*\" >>\"$HOME/git-calls\"\nexec "+text.ScriptQuote(git)+" \"$@\"\n")
		a := newAgent(d.With("PATH="+d.Path+"/../spy:"+d.Sh(`echo "$PATH"`)), kind, "one")
		a.prompted()
		wantWords(t, d.Read("../home/git-calls"), "status")
		d.Write("../home/git-calls", "")
		for _, command := range []string{"ls -la", "cat a | grep x 2>/dev/null", "git status && git diff", "git log -3; git stash list", "rg -n x . | head", "find . -name '*.go'"} {
			a.finish(a.begin(a.shellCall(command)))
		}
		a.reads("a")
		// The first read of a content asks whether the file is ignored, as it may then not be copied.
		if calls := d.Read("../home/git-calls"); strings.Count(calls, "\n") != 1 || !strings.Contains(calls, "check-ignore") {
			t.Errorf("read-only calls ran git:\n%s", calls)
		}
		d.Write("../home/git-calls", "")
		a.writes("a", "mine\n")
		a.writes("new", "mine\n")
		for call := range strings.Lines(d.Read("../home/git-calls")) {
			if !strings.HasSuffix(call, " -- a\n") {
				t.Errorf("an edit ran git on more than its file: %s", call)
			}
		}
	})
}

// A replayStep is one tool call, cut where other agents' steps may fall.
type replayStep []func()

func TestTenInterleavedAgentsAreNeverMiscredited(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { t.Parallel(); replayTenAgents(t, seed) })
	}
}

// replayTenAgents has every writer sign the lines that it adds, so that each verdict can be checked against them.
func replayTenAgents(t *testing.T, seed uint64) {
	d, random := testkit.Repo(t), rand.New(rand.NewPCG(seed, 5))
	files := strings.Fields("f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11")
	d.Sh("for f in " + strings.Join(files, " ") + "; do echo base >$f; done; git add .; git commit -qm files")
	var agents []*fakeAgent
	for i := range 10 {
		agents = append(agents, newAgent(d, []string{"claude", "codex", "gemini", "cursor"}[i%4], fmt.Sprint("s", i)))
		agents[i].prompted()
	}
	readers, serial, certain := agents[8:], 0, 0
	plan := func(a *fakeAgent) replayStep {
		serial++
		file, line := files[random.IntN(len(files))], fmt.Sprintf("%s %d\n", a.name(), serial)
		call, act := a.shellCall("grep -c x "+file), func() { d.Write(file, d.Read(file)+line) }
		switch choice := random.IntN(10); {
		case slices.Contains(readers, a) || choice == 0:
			act = func() {}
		case choice == 1:
			call, act = a.readCall(file), func() {}
		case choice == 2:
			call, act = a.shellCall("cotenant commit -m step --mine"), func() { d.As(a.name()).Try("cotenant commit -m step --mine") }
		case choice == 3:
			call = a.shellCall("./generate")
		case choice < 7 && a.kind == "claude":
			call, act = a.editCall(file, "base\n", "base\n"+line), func() { d.Write(file, strings.Replace(d.Read(file), "base\n", "base\n"+line, 1)) }
		case choice < 7 && a.kind == "codex":
			call = a.patchCall("*** Update File: " + file + "\n@@\n+" + strings.TrimSpace(line))
		default:
			call = a.shellCall("echo " + strings.TrimSpace(line) + " >>" + file)
		}
		passed, lost := false, random.IntN(12) == 0
		return replayStep{func() { passed = a.send(a.before, call) == a.neutral }, func() {
			if passed {
				act()
			}
		}, func() {
			if lost {
				a.prompted()
			} else if passed {
				a.finish(call)
			}
		}}
	}
	check := func() {
		for _, verdict := range testkit.JSON[provenance.Verdicts](d, "cotenant who --json --lines --probe 0s "+strings.Join(files, " ")).Paths {
			for _, reader := range readers {
				if slices.Contains(verdict.Writers, reader.name()) {
					t.Fatalf("a reader is blamed: %+v", verdict)
				}
			}
			for _, line := range verdict.Lines {
				if line.Confidence != "certain" {
					continue
				}
				if certain++; line.Change == "deleted" || !slices.Equal(line.Writers, strings.Fields(line.Text)[:1]) {
					t.Fatalf("%s: %+v is credited to the wrong writer\n%s", verdict.Path, line, d.Sh("cotenant log "+verdict.Path))
				}
			}
		}
	}
	pending := map[*fakeAgent]replayStep{}
	for step := 1; step <= 300; step++ {
		a := agents[random.IntN(len(agents))]
		if len(pending[a]) == 0 {
			pending[a] = plan(a)
		}
		pending[a][0]()
		if pending[a] = pending[a][1:]; step%25 == 0 {
			check()
		}
	}
	if t.Logf("%d certain credits checked", certain); certain == 0 {
		t.Error("nothing was credited with certainty")
	}
}

func TestAgentNamedWritesBesideAnotherWritersScript(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	script := one.begin(one.shellCall("make"))
	two.run("cat >new <<'E'\ntext\nE\necho more >>new")
	patch := two.begin(two.patchCall("*** Update File: a\n@@\n a1\n-a2\n+two"))
	d.Write("a", "a1\ntwo\na3\n")
	two.finish(patch)
	two.run("sort -r -o b b")
	one.finish(script)
	wantOwner(d, "new", "other certain codex-two")
	wantOwner(d, "a", "other certain codex-two")
	wantOwner(d, "b", "other likely codex-two") // its result could not be foreseen
}

// Read again afterwards, each of these commands would no longer reach the other repository.
func TestACallEndsInEveryTreeThatItBeganIn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ command, endsIn string }{
		"its list is empty by then":      {"find ../other -name '*.tmp' -delete", "."},
		"its pattern matches no more":    {"rm ../oth*/*.tmp", "."},
		"it has changed directory since": {"rm ../other/x.tmp; cd sub", "sub"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh("mkdir sub; git clone -q . ../other; echo '*.tmp' >../other/.git/info/exclude; echo x >../other/x.tmp")
			const openCalls = "ls ../other/.git/cotenant/journal/calls | wc -l | xargs"
			a := newAgent(d, "claude", "one")
			call := a.begin(a.shellCall(c.command))
			d.Prints(openCalls, "1")
			a.terminal().Sh(c.command)
			a.dir = d.In(c.endsIn)
			a.finish(call)
			d.Prints(openCalls, "0")
			d.Prints("find ../home -path '*/underway/*'", "")
		})
	}
}

func TestAReadIsOfTheFileThatWasNamedWhenTheCallBegan(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("mkdir sub; echo typed >>a; echo unread >sub/a")
	a := newAgent(d, "claude", "one")
	call := a.begin(a.shellCall("cat a; cd sub"))
	a.dir = d.In("sub")
	a.finish(call)
	a.denied(a.writeCall("a", "mine\n"), "not yours")
	a.dir = d
	a.writes("a", "mine\n")
}

func TestAnAgentIsToldOnceOfWorkThatAStaleBufferOverwrote(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	one.run("echo one >>a")
	d.Write("a", "typed\na2\na3\n")
	if notice := two.notice(); strings.Contains(notice, "gone") {
		t.Errorf("told of another's loss: %s", notice)
	}
	notice := one.notice()
	wantWords(t, notice, "change to a is gone")
	if again := one.notice(); again != "" {
		t.Errorf("told twice: %s", again)
	}
	one.run(offered(t, notice, "cotenant backup restore"))
	wantContent(d, "a", "typed\na2\na3\none\n")
}
