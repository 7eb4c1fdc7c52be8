package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestAgentSettingsSurviveInstallAndUninstallByteForByte(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, kind string) {
		d, file, event := testkit.Repo(t), dialects[kind].settings, dialects[kind].before
		d.Sh("cotenant install --agent " + kind + " && test -f " + file + " && cotenant uninstall && test ! -e ." + kind)
		for _, original := range []string{
			"", "{}", "{\n}\n", `{"hooks":{}}`, `{"version":1,"hooks":{"` + event + `":[]}}`,
			"\ufeff{\r\n\t\"model\": \"x\",\r\n\t\"big\": 12345678901234567890\r\n}\r\n",
			"// why\n{\n    \"a\": [1, 2], // two\n    \"b\": \"\\u00e9 <&>\"\n}\n",
			"{\n  \"hooks\": {\n    \"" + event + "\": [\n      {\"matcher\": \"X\", \"hooks\": [{\"type\": \"command\", \"command\": \"lint\"}]}\n    ]\n  },\n  \"z\": 1\n}\n",
		} {
			d.Write(file, original)
			d.Sh("cotenant install --agent " + kind)
			installed := d.Read(file)
			wantWords(t, installed, "cotenant hook "+kind)
			if d.Sh("cotenant install --agent " + kind); d.Read(file) != installed {
				t.Errorf("a second install changed %q", installed)
			}
			if d.Sh("cotenant uninstall"); d.Read(file) != original {
				t.Errorf("got %q back, want %q", d.Read(file), original)
			}
		}
	})
}

func TestAgentUninstallKeepsWhatWasAddedSince(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`cotenant install --agent claude && cotenant set .claude/settings.json model opus &&
		cotenant set .claude/settings.json --append /hooks/Stop/0/hooks '{"command":"chime"}' && cotenant uninstall`)
	d.Prints(`tr -d ' \n' <.claude/settings.json`, `{"hooks":{"Stop":[{"hooks":[{"command":"chime"}]}]},"model":"opus"}`)
}

func TestAgentInstallLeavesUnreadableSettingsAlone(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	for _, broken := range []string{`{"hooks": `, `[]`, `{"hooks": 3}`, `{"hooks": {"Stop": "x"}}`} {
		d.Write(".claude/settings.json", broken)
		d.Try("cotenant install --agent claude").Fails()
		if got := d.Read(".claude/settings.json"); got != broken {
			t.Errorf("%q became %q", broken, got)
		}
	}
	d.Try("cotenant install --agent claud").Exits(2).Says("did you mean claude")
}

func TestAgentSettingsWorkWithAndWithoutCotenant(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, kind string) {
		d := testkit.Repo(t)
		agent := newAgent(d, kind, "one")
		d.Sh("cotenant install --agent " + kind + " && echo unknown >>a")
		var command string
		quoted := regexp.MustCompile(`"command": ?(".*?cotenant hook \w+")`).FindStringSubmatch(d.Read(agent.settings))[1]
		if err := json.Unmarshal([]byte(quoted), &command); err != nil {
			t.Fatal(err)
		}
		payload := agent.payload(agent.before, agent.shellCall("git restore a"))
		d.Run(payload, "sh", "-c", command).Exits(0).Says(`"deny"`)
		teammate := d.Run(payload, "PATH="+d.Path, "/bin/sh", "-c", command).Exits(0)
		if strings.TrimSpace(teammate.Stdout) != agent.neutral || teammate.Stderr != "" {
			t.Errorf("want a neutral answer from %s", teammate)
		}
	})
}

func TestAgentSettingsAreCheckedByDoctor(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Try("cotenant install --agent gemini && cotenant doctor").Says("core.hooksPath")
	d.Try("cotenant unset .gemini/settings.json hooks.BeforeTool && cotenant doctor").Says("lacks the BeforeTool hook")
	d.Try("rm .gemini/settings.json && cotenant doctor").Says("have been removed")
}

func TestAnInstallByAnEarlierReleaseIsRenewed(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`cotenant install --agent claude,cursor
		cotenant unset .cursor/hooks.json hooks.subagentStop
		cotenant set .claude/settings.json /hooks/PreToolUse/0/matcher 'Bash|Edit'
		cotenant set .claude/settings.json /hooks/PreToolUse/0/hooks/0/timeout 45
		cotenant set .claude/settings.json /hooks/PostToolUse/0/matcher Edit
		cotenant set .claude/settings.json --append /hooks/PostToolUse/0/hooks '{"command":"lint"}'`)
	d.Try("cotenant doctor").Exits(0).Says(".claude/settings.json should be renewed", ".cursor/hooks.json should be renewed")
	d.Try("cotenant install --agent claude,cursor").Says("renewed the hooks in .claude/settings.json")
	d.Prints("cotenant doctor | grep -c renewed || :; grep -c 'matcher\\|45' .claude/settings.json", "0\n2")
	d.Sh("cotenant uninstall")
	d.Prints(`tr -d ' \n' <.claude/settings.json | grep -o '"matcher":"Edit"\|"hooks":\[[^]]*]' | sort`, `"hooks":[{"command":"lint"}]`+"\n"+`"matcher":"Edit"`)
}

func TestTheUsersHooksActOnceAndOnlyWhereAProjectAsked(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"claude", "gemini", "cursor"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh("cotenant install --agent " + kind + "; git init -q ../other; git init -q sub/nested")
			denies := func(dir, hook, id string) bool {
				a := newAgent(d.In(dir), kind, "one")
				call := payloadFields{"tool_name": a.shell, "tool_input": payloadFields{"command": "git add -A"}, "tool_use_id": id}
				return strings.Contains(d.Run(a.payload(a.before, call), "sh", "-c", "cotenant hook "+kind+hook).Exits(0).Stdout, `"deny"`)
			}
			const relay, own = " if-installed", ""
			wantWords(t, d.Sh("cat ~/"+dialects[kind].settings), "cotenant hook "+kind+relay)
			for i, step := range []struct {
				dir, hook, id string
				denies        bool
			}{
				{"sub", relay, "1", true}, {"sub", relay, "1", true}, {"sub/nested", relay, "2", true}, {"../other", relay, "3", false},
				{".", relay, "4", true}, {".", own, "4", false}, {".", own, "5", true}, {".", relay, "5", false},
			} {
				if denies(step.dir, step.hook, step.id) != step.denies {
					t.Errorf("step %d: want %+v", i, step)
				}
			}
			d.Prints("ls ../other/.git | grep -c cotenant || :", "0")
		})
	}
}

func TestEachOfTwoEventsThatLookAlikeIsAnswered(t *testing.T) {
	t.Parallel()
	for kind, c := range map[string]struct{ install, secondHook string }{
		"claude": {"cotenant install --agent claude", " if-installed"},
		"codex":  {"cotenant install --agent codex; cotenant install --user --agent codex", ""},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh(c.install)
			a := newAgent(d, kind, "one")
			toBoth := func(event string, fields payloadFields) string {
				payload := a.payload(event, fields)
				return a.feed(payload) + d.Run(payload, "sh", "-c", "cotenant hook "+kind+c.secondHook).Exits(0).Stdout
			}
			withoutID := func(command string) payloadFields {
				return payloadFields{"tool_name": a.shell, "tool_input": payloadFields{"command": command}}
			}
			for _, save := range []string{"first", "second", "third"} {
				toBoth(a.prompt, payloadFields{"prompt": "again"})
				wantWords(t, toBoth(a.before, withoutID("git add -A")), `"deny"`)
				d.Write("draft", save)
				toBoth(a.before, withoutID("./clean"))
				d.Sh("rm draft")
				toBoth(a.after, withoutID("./clean"))
				d.Prints("cotenant backup restore draft >&2; cat draft", save)
			}
			a.terminal().Prints("cotenant checkpoint", "turn 4")
		})
	}
}
