package e2e

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// withQuietPowerShell keeps pwsh off the network.
func withQuietPowerShell(d *testkit.Dir) *testkit.Dir {
	testkit.Need(d.T, "pwsh")
	return d.With("POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "NO_COLOR=1")
}

// Linux has no cmd, and its PowerShell is version 7. e2e/systems runs the same lines under Wine.
func TestHookLinesRunInEveryShell(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bash", "zsh", "fish")
	d := withQuietPowerShell(testkit.Sandbox(t))
	d.Write("../bin/cotenant", "#!/bin/sh\necho \"$*\"; /bin/cat; exit 7\n")
	const payload = `{"cwd":"/café/日本"}`
	d.Write("payload.json", payload)
	for _, agent := range agents.All {
		if agent.Settings.Plugin != "" {
			continue
		}
		lines := agent.HookLines("cotenant hook " + agent.Name)
		runs := [][]string{{"sh", "-c", lines.Command}, {"bash", "-c", lines.Command}, {"zsh", "-c", lines.Command}}
		if agent.Name == "codex" { // it uses the login shell
			runs = append(runs, []string{"fish", "--no-config", "-c", lines.Command})
		}
		inPowerShell := lines.Windows
		if inPowerShell == "" {
			inPowerShell = lines.Command
		}
		runs = append(runs, []string{"pwsh", "-NoProfile", "-Command", inPowerShell})
		if agent.Settings.Piped { // as Cursor starts a hook
			runs = append(runs, []string{"sh", "-c", lines.Command + " <<'END'\n" + payload + "\nEND"},
				[]string{"pwsh", "-NoProfile", "-Command", "Get-Content payload.json -Raw -Encoding Latin1 | & { $input | " + inPowerShell + " }"})
		}
		for _, run := range runs {
			run[0], _ = exec.LookPath(run[0])
			got := d.With("PATH="+d.Path+"/../bin:/usr/bin:/bin").Run(payload, run...).Exits(7)
			if strings.TrimSpace(got.Stdout) != "hook "+agent.Name+"\n"+payload || got.Stderr != "" {
				t.Errorf("the payload did not arrive whole: %s", got)
			}
			teammate := d.Run(payload, slices.Concat([]string{"PATH=" + d.Path}, run)...).Exits(0)
			if strings.TrimSpace(teammate.Stdout) != agent.Neutral || teammate.Stderr != "" {
				t.Errorf("want a neutral answer from %s", teammate)
			}
		}
	}
}

func TestHookLinesForShAloneAreRenewed(t *testing.T) {
	t.Parallel()
	const earlier = "command -v cotenant >/dev/null 2>&1 || exit 0; exec cotenant hook "
	for name, c := range map[string]struct{ handler, line string }{
		"claude":  {"/hooks/PreToolUse/0/hooks/0", earlier + "claude"},
		"codex":   {"/hooks/PreToolUse/0/hooks/0", earlier + "codex"},
		"copilot": {"/hooks/PreToolUse/0", earlier + "copilot"},
		"cursor":  {"/hooks/preToolUse/0", "command -v cotenant >/dev/null 2>&1 || { echo '{}'; exit 0; }; exec cotenant hook cursor"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			agent, _ := agents.Find(name)
			d, file, install := testkit.Repo(t), agent.Settings.File, "cotenant install --agent "+name
			d.Sh(install)
			current := d.Read(file)
			setLine := func(line string) {
				d.Run("", "cotenant", "set", file, c.handler+"/command", "--string", line).Exits(0)
				if field := agent.Settings.WindowsField; field != "" {
					d.Sh("cotenant unset " + file + " " + c.handler + "/" + field)
				}
			}
			setLine(c.line)
			d.Try("cotenant doctor").Exits(0).Says(file + " should be renewed: they fail in PowerShell")
			d.Try(install).Says("renewed the hooks in " + file)
			if got := d.Read(file); sortedJSON(t, got) != sortedJSON(t, current) {
				t.Errorf("got %s, want %s", got, current)
			}
			setLine("/opt/bin/cotenant hook " + name)
			d.Sh(install + "; grep -q /opt/bin/cotenant " + file + "; cotenant set " + file + " " + c.handler + "/command --string \"" + c.line + "\"")
			d.Sh("cotenant uninstall; test ! -e " + file)
		})
	}
}

func sortedJSON(t *testing.T, content string) string {
	var value any
	if err := json.Unmarshal([]byte(content), &value); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.Marshal(value)
	return string(sorted)
}
