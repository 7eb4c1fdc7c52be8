package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestAgentHookIsNeutralOnBadPayloads(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, kind string) {
		d := testkit.Repo(t)
		a := newAgent(d, kind, "../../escape\n")
		payloads := []string{
			"", "{", "null", "[]", "7", "{}", "\xff\x00", strings.Repeat("[", 100_000), `{"hook_event_name":7,"cwd":[],"tool_input":3}`,
			a.payload("FromTheFuture", nil), a.payload(a.before, nil), a.payload(a.after, a.shellCall("make")),
			a.payload(a.before, payloadFields{"tool_name": a.shell, "tool_input": nil}),
			a.payload(a.before, a.toolCall("Unheard", payloadFields{"command": "git add -A"})),
			a.payload(a.before, a.toolCall(a.shell, payloadFields{"command": []string{"ls"}})),
			a.payload(a.before, a.shellCall("echo 'open")), a.payload(a.before, a.shellCall(strings.Repeat("(", 1<<19))),
			a.payload(a.before, a.writeCall("a/below-a-file", "x")), a.payload(a.before, a.writeCall("nul\x00", "x")), a.payload(a.after, a.readCall(".")),
			a.payload(a.prompt, payloadFields{"cwd": d.Path + "/../missing"}), a.payload(a.prompt, payloadFields{"cwd": d.Path + "/../home"}),
		}
		if kind == "cursor" {
			payloads = append(payloads, strings.Repeat(" ", 65<<20))
		}
		for _, payload := range payloads {
			if answer := a.feed(payload); answer != a.neutral {
				t.Errorf("%.200q got %q", payload, answer)
			}
		}
		d.Prints("git status --porcelain; ls ..", "home\ntmp\nwork")
	})
}

func TestAgentHookLeavesNothingInAFolderThatIsNoRepository(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, kind string) {
		a := newAgent(testkit.Sandbox(t), kind, "one")
		wantWords(t, a.send(a.start, nil), "You are "+a.name())
		for _, event := range []string{a.prompt, a.before, a.after, a.stop, a.end} {
			if answer := a.send(event, a.shellCall("make >out")); answer != a.neutral {
				t.Errorf("%s got %q", event, answer)
			}
		}
		a.dir.Prints("ls -A", "")
	})
}

func TestAgentHookSurvivesAPanicAndTellsDoctor(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, kind string) {
		d := testkit.Repo(t)
		a := newAgent(d, kind, "one")
		result := d.With("COTENANT_FAILPOINT=fail:agent.answer").Run(a.payload(a.before, a.shellCall("git add -A")), "cotenant", "hook", kind).Exits(0)
		if strings.TrimSpace(result.Stdout) != a.neutral || strings.Count(result.Stderr, "\n") != 1 || !strings.Contains(result.Stderr, "failpoint reached") {
			t.Errorf("want a neutral answer, and only the failpoint's own line, from %s", result)
		}
		d.Try("cotenant doctor").Says("panic")
	})
}

func TestAgentHookGoesOnWhenItCannotKeepState(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]string{
		"read-only git directory": "chmod -R a-w .git",
		"state is a file":         "echo x >.git/cotenant",
		"broken config":           "cotenant set .cotenant.toml live.idle 1h; echo '[nope' >.cotenant.toml",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			t.Cleanup(func() { d.Try("chmod -R u+w .git") })
			d.Sh("echo unknown >>b; " + damage)
			a := newAgent(d, "cursor", "one")
			if answer := a.prompted(); answer != a.neutral {
				t.Errorf("got %q", answer)
			}
			a.writes("a", "mine\n")
			a.run("echo x >new")
			a.denied(a.shellCall("git restore b"), "not yours")
			if _, err := os.Stat(d.Path + "/new"); err != nil {
				t.Error(err)
			}
		})
	}
}
