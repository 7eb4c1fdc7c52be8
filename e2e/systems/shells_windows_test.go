package systems

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
)

// A client says how an agent starts a hook on Windows.
type client struct {
	name, file, event string
	field             string // of the handler, which holds the line for Windows
	tool, command     string // a call that would take alice's work
	neutral           string
	inCmd, inBash     bool // besides PowerShell
}

var clients = []client{
	{name: "claude", file: ".claude/settings.json", tool: "PowerShell", command: `rm .\né`, inBash: true},
	{name: "codex", file: ".codex/hooks.json", field: "commandWindows", tool: "Bash", command: `Clear-Content né`, inCmd: true},
	{name: "copilot", file: ".github/hooks/cotenant.json", field: "powershell", tool: "Bash", command: `ri .\NÉ`},
	{name: "cursor", file: ".cursor/hooks.json", event: "preToolUse", tool: "Shell", command: `gci n? | ri`, neutral: "{}"},
	{name: "gemini", file: ".gemini/settings.json", event: "BeforeTool", tool: "run_shell_command", command: `'' | Out-File né`},
	{name: "qwen", file: ".qwen/settings.json", tool: "run_shell_command", command: `del .\né`, inCmd: true, inBash: true},
}

// installedLine returns the command that the agent would take from its settings.
func (c client) installedLine(d *testkit.Dir) string {
	var settings struct {
		Hooks map[string][]map[string]json.RawMessage
	}
	must(d.T, json.Unmarshal([]byte(d.Read(c.file)), &settings))
	handlers := settings.Hooks[c.event]
	if nested := handlers[0]["hooks"]; nested != nil {
		must(d.T, json.Unmarshal(nested, &handlers))
	}
	var line string
	must(d.T, json.Unmarshal(handlers[0][cmp.Or(c.field, "command")], &line))
	return line
}

func (c client) payload(d *testkit.Dir) string {
	encoded, err := json.Marshal(map[string]any{
		"hook_event_name": c.event, "session_id": "me", "cwd": d.Path, "tool_name": c.tool,
		"tool_input": map[string]string{"command": c.command},
	})
	must(d.T, err)
	return string(encoded)
}

// starts lists the ways in which the agent may start a line.
func (c client) starts(line string) [][]string {
	script := line
	if c.name == "cursor" {
		script = `Get-Content -LiteralPath ..\payload.json -Raw | & { $input | ` + line + " }"
	}
	starts := [][]string{{"pwsh", "-NoProfile", "-NonInteractive", "-Command", script}}
	if c.inCmd {
		starts = append(starts, []string{"cmd", "/d", "/s", "/c", line})
	}
	if c.inBash {
		starts = append(starts, []string{"bash", "-c", line})
	}
	return starts
}

// withoutCotenant leaves a teammate's PATH.
func withoutCotenant(d *testkit.Dir) *testkit.Dir {
	var path []string
	for dir := range strings.SplitSeq(os.Getenv("PATH"), ";") {
		if _, err := exec.LookPath(dir + `\cotenant`); err != nil {
			path = append(path, dir)
		}
	}
	return d.With("PATH=" + strings.Join(path, ";"))
}

func quietPowerShell(d *testkit.Dir) *testkit.Dir {
	testkit.Need(d.T, "pwsh")
	return d.With("POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1")
}

func TestEachAgentsHookLineDeniesInItsShells(t *testing.T) {
	t.Parallel()
	for _, c := range clients {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.event = cmp.Or(c.event, "PreToolUse")
			d := quietPowerShell(testkit.Repo(t))
			d.Cotenant("install", "--agent", c.name).Exits(0)
			edit(d, "alice", "né", "alice's\n")
			payload := c.payload(d)
			d.Write("../payload.json", payload)
			for _, start := range c.starts(c.installedLine(d)) {
				got := d.Run(payload, start...).Exits(0).Says(`"deny"`, "alice")
				if !json.Valid([]byte(got.Stdout)) || got.Stderr != "" {
					t.Errorf("want only an answer from %s", got)
				}
				got = withoutCotenant(d).Run(payload, start...).Exits(0)
				if strings.TrimSpace(got.Stdout) != c.neutral || got.Stderr != "" {
					t.Errorf("want a neutral answer from %s", got)
				}
			}
		})
	}
}

// On Linux a backslash is part of a program's argument, so only here do these name alice's file.
func TestProgramsTakeBackslashesInWindowsShells(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write("src/c", "c\n")
	d.Git("add", ".")
	d.Git("commit", "-qm", "c")
	edit(d, "alice", "src/c", "alice's\n")
	for command, shell := range map[string]string{
		`git restore .\src\c`: "powershell", `git -C .\src checkout -- .`: "cmd", `npx rimraf .\src`: "powershell",
		`& $env:ComSpec /c "del ` + d.Path + `\src\c"`: "powershell",
	} {
		d.As("bob").Cotenant("guard", "--shell", shell, "--", command).Exits(3).Says("alice")
	}
}

func TestHintsCanBePastedInEachShell(t *testing.T) {
	t.Parallel()
	d := quietPowerShell(repo(t))
	const file = "it's a (né), b&c.txt"
	d.Write(file, "found\n")
	self, err := os.ReadFile(os.Args[0])
	must(t, err)
	d.Write("my tools/show.exe", string(self))
	hint := text.QuoteProgram(d.In("my tools/show.exe").Path) + " " + text.Quote(file)
	d.Run("", "pwsh", "-NoProfile", "-Command", hint).Exits(0).Says("found")
	d.Run("", "bash", "-c", hint).Exits(0).Says("found")
	d.With("HINT="+hint).Run("", "cmd", "/d", "/c", "%HINT%").Exits(0).Says("found") // Go would escape its quotes
}
