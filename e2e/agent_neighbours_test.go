package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

func TestAnEditToANeighboursLinesIsDeniedOnceAndTheNeighbourIsTold(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	one.send(one.prompt, payloadFields{"prompt": "Fix the login form"})
	one.reads("a")
	one.writes("a", "a1\nones\na3\n")
	patch := func(old, next string) payloadFields {
		return two.patchCall("*** Update File: a\n@@\n-" + old + "\n+" + next)
	}
	two.begin(patch("a3", "beside"))
	two.begin(two.patchCall("*** Update File: a\n@@\n-a1\n-ones\n+ones\n+a1")) // a move keeps the line
	d.Sh("cotenant checkpoint --as claude-one -m 'The login form'; cotenant checkpoint --as codex-two -m Search")
	two.denied(patch("ones", "twos"), "claude-one", "The login form", "+2")
	two.denied(patch("ones", "another"), "claude-one")
	if got := one.reads("b"); got != one.neutral {
		t.Errorf("told of a denied edit: %s", got)
	}
	call := two.begin(patch("ones", "twos"))
	d.Write("a", "a1\ntwos\na3\n")
	two.finish(call)
	wantWords(t, one.contextOf(one.after, one.reads("b")), "codex-two (task: Search) is changing lines", "Changed since you read them: a (by codex-two)")
	if got := one.reads("b"); got != one.neutral {
		t.Errorf("told twice: %s", got)
	}
	two.writes("new", "twos\n")
	one.denied(one.editCall("new", "twos", "ones"), "codex-two")
	two.send(two.end, nil)
	one.begin(one.editCall("new", "twos", "other"))
}

func TestAWriteOverUnreadWorkPassesOnlyAfterARead(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, kind string) {
		d := testkit.Repo(t)
		d.Sh("echo draft >new")
		d.Edit("bob", "b", "echo bob >>b")
		a := newAgent(d, kind, "one")
		a.writes("a", "committed, so nobody's\n")
		a.writes("a", "its own\n")
		for _, path := range []string{"new", "b"} {
			a.denied(a.writeCall(path, "x\n"), "read it first")
			a.run(offered(t, a.denied(a.writeCall(path, "x\n")), "cotenant read"))
			a.writes(path, "x\n")
		}
		d.Prints("cotenant backup restore new >&2; cat new", "draft")
	})
}

func TestAFailedCommandsOutputLeadsToTheNeighbour(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	two.writes("pkg/lib.go", "half(\n")
	one.writes("pkg/mine.go", "mine\n")
	fails := func(command, output string) string {
		call := one.begin(one.shellCall(command))
		call["error"] = "Exit code 1\n" + output
		return one.send("PostToolUseFailure", call)
	}
	wantWords(t, fails("make", "main.go:1: undefined: half"), "codex-two", "cotenant try") // once, whatever it names
	for command, output := range map[string]string{"make": "pkg/mine.go:1: bad\nother/lib.go:1: bad", "grep -n x pkg/*": "pkg/lib.go:1:x", "cotenant try -- make": "pkg/lib.go:1"} {
		if got := fails(command, output); got != "" {
			t.Errorf("%s: %s", command, got)
		}
	}
	for _, output := range []string{"    lib.go:12: failed", `File "` + d.Path + `/pkg/lib.go", line 3`, "../pkg/lib.go(1,1): error"} {
		one.prompted()
		wantWords(t, fails("make", output), "pkg/lib.go, in that output", "codex-two", "cotenant try")
		if got := fails("make", output); got != "" {
			t.Errorf("told twice in a turn: %s", got)
		}
	}
}

func TestWorkFoundDuringAnUnfinishedCallIsProtectedLikeUnknownWork(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "claude", "one")
	a.prompted()
	a.writes("b", "its own\n")
	a.begin(a.shellCall("make"))
	d.Sh("echo saved >>a; echo saved >new")
	for range 2 { // while the call is open, and once the next prompt has closed it
		wantOwner(d, "a", "unknown likely maybe claude-one")
		a.denied(a.shellCall("git checkout -- a"), "not yours", "cotenant discard --likely a")
		a.denied(a.shellCall("rm new"), "not yours")
		a.prompted()
	}
	a.run("cotenant discard a new; cotenant rewind 1 a new")
	a.terminal().Prints("cotenant diff --likely --json | grep -o '\"paths\":[^]]*]'", `"paths":["b"]`)
	a.send(a.end, nil)
	d.Prints("cotenant adopt --as ann --from claude-one --json; tail -n1 a", `{"paths":["b"]}`+"\nsaved")
	a.run("cotenant adopt a")
	a.run("git checkout -- a")
}

func TestASessionEndsWithItsProcess(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	program := exec.Command("sleep", "600")
	if err := program.Start(); err != nil {
		t.Fatal(err)
	}
	a := newAgent(d.With(fmt.Sprint("CLAUDE_PID=", program.Process.Pid)), "claude", "one")
	a.writes("a", "mine\n")
	a.begin(a.shellCall("make"))
	d.Try("cotenant commit --as bob -m taken a").Exits(3).Says("still active")
	_ = errors.Join(program.Process.Kill(), program.Wait())
	d.Sh("echo saved >>b")
	wantOwner(d, "b", "unknown none")
	d.Sh("cotenant commit --as bob -m taken a")

	// A wrapper around the hook ends each time, and the agent does not.
	wrapped := newAgent(d, "codex", "two")
	for range 3 {
		d.Run(wrapped.payload(wrapped.prompt, nil), "timeout", "60", "cotenant", "hook", "codex").Exits(0)
	}
	d.Try("cotenant status").Says("codex-two (working, turn 3")
}

func TestTasksAreMaskedOrNotStored(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "claude", "0199a213-81c0-7800-8aa1-bbab2a035a53")
	described := func() provenance.Session {
		return testkit.JSON[provenance.Tree](d, "cotenant status --json").Writers[0]
	}
	a.send(a.prompt, payloadFields{"prompt": "Deploy with\nAPI_KEY=hunter2hunter2 today"})
	a.send(a.prompt, payloadFields{"prompt": "<task-notification>done</task-notification>"})
	if got := described(); got.Task != "Deploy with API_KEY=[masked] today" || got.Resume != "claude --resume "+a.session || got.Agent != "claude" || !got.Active {
		t.Errorf("got %+v", got)
	}
	d.Sh("cotenant set .cotenant.toml privacy.prompts false")
	a.send(a.prompt, payloadFields{"prompt": "unspeakable"})
	a.send("SubagentStart", payloadFields{"agent_id": "x", "prompt": "unspeakable"})
	a.send(a.prompt, payloadFields{"agent_id": "x", "prompt": "unspeakable"})
	if got := described(); got.Task != "" {
		t.Errorf("got %+v", got)
	}
	d.Try("grep -r -e hunter2 -e unspeakable .git ~").Exits(1)
}

func TestABriefingStaysShort(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	for n := range 10 {
		a := newAgent(d, "claude", fmt.Sprint("a long id of session ", n))
		a.send(a.prompt, payloadFields{"prompt": strings.Repeat("a long task ", 50)})
		for _, part := range []string{"View", "Model", "Controller", "Test", "Story"} {
			a.writes(fmt.Sprintf("src/components/Writer%d%s.tsx", n, part), "x\n")
		}
	}
	a := newAgent(d, "claude", "the eleventh long id")
	briefing := a.contextOf(a.start, a.send(a.start, nil))
	t.Logf("%d characters", utf8.RuneCountInString(briefing))
	if utf8.RuneCountInString(briefing) >= 1200 || strings.Count(briefing, "\nby claude-") != 10 {
		t.Errorf("%d characters: %s", utf8.RuneCountInString(briefing), briefing)
	}
	alone := newAgent(testkit.Repo(t), "claude", "one")
	if briefing := alone.send(alone.start, nil); strings.Contains(briefing, "shared") || strings.Contains(briefing, "Also active") {
		t.Errorf("alone, it is told: %s", briefing)
	}
}

func TestGeminisCommitThatCannotBeForeseenIsDenied(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "gemini", "one")
	const command = `git add "$FILE" && git commit -m x`
	a.begin(a.shellCall(command))
	d.Edit("bob", "b", "echo bob >>b")
	a.denied(a.shellCall(command), "a call of its own")
	other := newAgent(d, "claude", "two") // its git hooks run
	other.begin(other.shellCall(command))
}

func TestWipedGitHooksAreReportedOnce(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant install --agent claude; rm .git/hooks/pre-push")
	a := newAgent(d, "claude", "one")
	wantWords(t, a.notice(), "(pre-push)", "cotenant install")
	if got := a.notice(); got != "" {
		t.Errorf("told twice: %s", got)
	}
	d.Try("cotenant status").Exits(0).Says("(pre-push)")
	d.Prints("cotenant install >&2; cotenant status | grep -c hooks || :", "0")
}
