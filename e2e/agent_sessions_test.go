package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

// contextOf returns the text in an answer, which must have the agent's own shape and no other key.
func (a *fakeAgent) contextOf(event, answer string) string {
	a.dir.T.Helper()
	opening, closing := `{"hookSpecificOutput":{"hookEventName":"`+event+`","additionalContext":`, "}}"
	if a.kind == "cursor" {
		opening, closing = `{"additional_context":`, "}"
	}
	var context string
	if json.Unmarshal([]byte(strings.TrimSuffix(strings.TrimPrefix(answer, opening), closing)), &context) != nil {
		a.dir.T.Fatalf("want context at %s, got %q", event, answer)
	}
	return context
}

// notice opens a turn and returns what the agent is told. Cursor is told after its next tool call.
func (a *fakeAgent) notice() string {
	a.dir.T.Helper()
	event, answer := a.prompt, a.prompted()
	if a.kind == "cursor" && answer == a.neutral {
		event, answer = a.after, a.finish(a.begin(a.shellCall("ls")))
	}
	if answer == a.neutral {
		return ""
	}
	return a.contextOf(event, answer)
}

func (a *fakeAgent) writerInShell() string {
	a.dir.T.Helper()
	var status provenance.Verdicts
	if err := json.Unmarshal([]byte(a.run("cotenant status --json")), &status); err != nil {
		a.dir.T.Fatal(err)
	}
	return status.Writer
}

func TestAgentIsOneWriterInHookAndShell(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, kind string) {
		d := testkit.Repo(t)
		// Time-ordered ids differ only at the end.
		one, two := newAgent(d, kind, "0199a213-81c0-7800-8aa1-bbab2a035a53"), newAgent(d, kind, "0199a213-81c0-7800-8aa1-bbab2a035a54")
		for _, a := range []*fakeAgent{one, two} {
			a.send(a.start, payloadFields{"source": "startup"})
		}
		one.writes("a", "one\n")
		two.writes("b", "two\n")
		first, second := one.writerInShell(), two.writerInShell()
		if first == second {
			t.Fatalf("both sessions are %s", first)
		}
		wantOwner(d, "a", "other certain "+first)
		wantOwner(d, "b", "other certain "+second)
		for _, source := range []string{"compact", "resume"} {
			one.send(one.end, nil)
			wantWords(t, one.send(one.start, payloadFields{"source": source}), "You are "+first, "by you: a")
		}
	})
}

func TestAgentKeepsItsWriterWhenCleared(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"claude", "gemini"} {
		d := testkit.Repo(t).With(fmt.Sprint("CLAUDE_PID=", os.Getpid()))
		a := newAgent(d, kind, "one")
		a.send(a.start, payloadFields{"source": "startup"})
		a.writes("a", "one\n")
		for _, session := range []string{"two", "three"} {
			a.send(a.end, payloadFields{"reason": "clear"})
			a.session = session
			wantWords(t, a.send(a.start, payloadFields{"source": "clear"}), "You are "+kind+"-one")
			if got := a.writerInShell(); got != kind+"-one" {
				t.Errorf("its shell is %s", got)
			}
		}
		a.run("git restore a")
		d.Sh("mkdir ../other")
		other := d.In("../other").Init()
		a.writes("../other/a", "one\n")
		other.Try("cotenant who a").Exits(0).Says(kind + "-one")
	}
}

func TestAgentBriefingAndNotices(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, kind string) {
		d := testkit.Repo(t)
		d.Edit("bob", "b", "echo bob >>b")
		a := newAgent(d, kind, "one")
		briefing := a.contextOf(a.start, a.send(a.start, payloadFields{"source": "startup"}))
		if wantWords(t, briefing, "You are "+a.name(), "Also active: bob", "by bob: b", "cotenant commit"); len(briefing) > 600 {
			t.Errorf("the briefing is long: %s", briefing)
		}
		a.reads("a")
		a.reads("b")
		a.writes("a", "mine\n")
		if got := a.notice(); got != "" {
			t.Errorf("told of its own change: %s", got)
		}
		d.Edit("bob", "b", "echo again >>b")
		wantWords(t, a.notice(), "Changed since you read them: b (by bob)")
		a.run("cotenant commit -m mine a")
		if got := a.notice(); got != "" {
			t.Errorf("told twice, or of committed work: %s", got)
		}
	})
}

func TestAgentWorkComesBackAfterAResetInATerminal(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, kind string) {
		d := testkit.Repo(t)
		a := newAgent(d, kind, "one")
		d.Sh("echo typed >>b; echo draft >new")
		a.prompted()
		a.writes("a", "mine\n")
		d.Sh("git reset -q --hard && git clean -fq")
		d.Prints("cotenant backup restore b >&2 && cotenant backup restore new >&2 && cat b new", "b1\nb2\nb3\ntyped\ndraft")
		notice := a.notice()
		wantWords(t, notice, "change to a is gone")
		a.run(regexp.MustCompile(`cotenant backup restore .*`).FindString(notice))
		d.Prints("cat a", "mine")
	})
}

func TestAgentIsToldOfABranchSwitchOnce(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "claude", "one")
	a.prompted()
	a.run("git switch -qc mine")
	if got := a.notice(); got != "" {
		t.Errorf("told of its own switch: %s", got)
	}
	a.writes("a", "mine\n")
	d.Sh("git switch -qc theirs")
	wantWords(t, a.notice(), "from mine to theirs")
	a.terminal().Try("cotenant commit -m mine a").Fails().Says("theirs")
	if got := a.notice(); got != "" {
		t.Errorf("told again: %s", got)
	}
}

func TestAgentSubagentWorksInItsParentsTurn(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "codex", "one")
	a.prompted()
	call := a.writeCall("new", "x\n")
	call["agent_id"] = "helper"
	a.begin(call)
	a.send(a.prompt, payloadFields{"agent_id": "helper", "prompt": "help"})
	d.Write("new", "x\n")
	a.finish(call)
	wantOwner(d, "new", "other certain codex-one/helper")
	a.terminal().Prints("cotenant rewind 1 >&2; ls", "a\nb")
}

func TestAgentOtherThanClaudeGetsItsOwnShapeFromClaudesSettings(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	cursor := newAgent(d, "cursor", "one")
	payload := cursor.payload(cursor.before, cursor.shellCall("git push -f"))
	d.Run(payload, "cotenant", "hook", "claude").Exits(0).Says(`{"permission":"deny"`)
	d.Sh("cotenant install --agent cursor")
	if got := newAgent(d, "claude", "").feed(payload); got != "{}" {
		t.Errorf("answered twice: %s", got)
	}
	copilot := `{"hook_event_name":"PreToolUse","session_id":"x","timestamp":1,"tool_name":"Bash","tool_input":{"command":"git push -f"}}`
	d.Run(copilot, "cotenant", "hook", "claude").Exits(0).Says(`{"permissionDecision":"deny"`)
}
