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
