package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
)

// windowsProject has a neighbour's work in src/app.ts, notes.md and docs, and claude-me's in mine.ts and scratch.txt.
func windowsProject(t *testing.T) *testkit.Dir {
	d := testkit.Sandbox(t)
	d.Sh(`git init -q; mkdir src docs dist node_modules; printf 'one\ntwo\n' | tee src/app.ts mine.ts README.md docs/index.md
		echo '{"version": "1.0.0"}' >package.json; printf 'dist/\nnode_modules/\n*.log\n' >.gitignore
		git add .; git commit -qm first; git archive -o ../old.zip HEAD; echo built | tee dist/app.js node_modules/x.js; echo logged >run.log`)
	d.Edit("bob", "src/app.ts notes.md 'docs/my plan.md'", "echo bob >>src/app.ts; echo notes >notes.md; echo plan >'docs/my plan.md'")
	d.Edit("claude-me", "mine.ts scratch.txt", "echo mine >>mine.ts; echo scratch >scratch.txt")
	return d
}

// startPowerShell returns a function that runs a command in a directory, and gives its errors. One process serves all.
func startPowerShell(d *testkit.Dir) func(dir, command string) (errors string) {
	const server = `Set-Alias rm Remove-Item # as on Windows
	while ($line = [Console]::In.ReadLine()) {
		$request = $line | ConvertFrom-Json
		Set-Location -LiteralPath $request.dir; [Environment]::CurrentDirectory = $request.dir; $Error.Clear()
		try { & ([scriptblock]::Create($request.command)) *>&1 | Out-Null } catch { }
		[Console]::Out.WriteLine('ended ' + ($Error -join ' ').ReplaceLineEndings(' '))
	}`
	process := withQuietPowerShell(d).With("CLAUDE_CODE_SESSION_ID=me").Command("pwsh", "-NoProfile", "-NonInteractive", "-Command", server)
	requests, _ := process.StdinPipe()
	output, _ := process.StdoutPipe()
	if err := process.Start(); err != nil {
		d.T.Fatal(err)
	}
	d.T.Cleanup(func() { _, _ = requests.Close(), process.Wait() })
	lines := bufio.NewScanner(output)
	return func(dir, command string) string {
		err := json.NewEncoder(requests).Encode(map[string]string{"dir": dir, "command": command})
		for err == nil && lines.Scan() {
			if errors, ended := strings.CutPrefix(lines.Text(), "ended "); ended {
				return errors
			}
		}
		d.T.Fatalf("pwsh ended at %s: %v", command, err)
		return ""
	}
}

// Each command really runs. One that is denied then runs with the guard's tables off, which leaves only the safety net.
// In the lists, ⏎ stands for a line break.
func TestPowerShellCommandsAreJudgedAndLoseNothing(t *testing.T) {
	t.Parallel()
	project := windowsProject(t)
	run, copies, denials := startPowerShell(project), 0, 0
	for _, list := range []string{"harmful", "harmless"} {
		for line := range strings.Lines(projectFile(t, "e2e/testdata/powershell/"+list+".txt")) {
			command := strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n")
			copies++
			d := project.In(fmt.Sprint("../", copies))
			project.Run("", "cp", "-a", ".", d.Path).Exits(0)
			before := map[string]string{"mine.ts": d.Read("mine.ts"), "scratch.txt": d.Read("scratch.txt")}
			for _, file := range []string{"src/app.ts", "notes.md", "docs/my plan.md", "run.log"} { // no copy has these saves yet
				before[file] = d.Read(file) + "saved " + file + "\n"
				d.Write(file, before[file])
			}
			agent := newAgent(d, "claude", "me")
			call := agent.toolCall("PowerShell", payloadFields{"command": command})
			if answer := agent.send(agent.before, call); strings.Contains(answer, `"deny"`) {
				if list == "harmless" {
					t.Fatalf("%s\nwas denied: %s", command, answer)
				}
				denials++
				unguarded := d.With("COTENANT_FAILPOINT=fail:guard.tables").Run(agent.payload(agent.before, call), "cotenant", "hook", "claude")
				if unguarded.Exits(0).Stdout != "" {
					t.Fatalf("%s\nwas denied without the tables: %s", command, unguarded)
				}
			} else if list == "harmful" {
				t.Logf("passed: %s", command)
			}
			problems := run(d.Path, command)
			agent.finish(call)
			lost := restoreAll(d, command, before)
			isOthers := func(file string) bool { return !slices.Contains([]string{"mine.ts", "scratch.txt", "run.log"}, file) }
			if list == "harmful" && !slices.ContainsFunc(lost, isOthers) || list == "harmless" && problems != "" {
				t.Errorf("%s\nis not %s as it was meant to be: it took %q; %s", command, list, lost, problems)
			}
		}
	}
	if denials < 39 {
		t.Errorf("only %d commands were denied", denials)
	}
}

// restoreAll brings back the files whose earlier content is nowhere in the tree, and lists them.
func restoreAll(d *testkit.Dir, command string, before map[string]string) (lost []string) {
	var onDisk strings.Builder
	_ = filepath.WalkDir(d.Path, func(file string, entry fs.DirEntry, _ error) error {
		if entry.Name() == ".git" {
			return fs.SkipDir
		}
		content, _ := os.ReadFile(file) // a directory has none
		onDisk.Write(content)
		return nil
	})
	for file, content := range before {
		if strings.Contains(onDisk.String(), content) {
			continue
		}
		lost = append(lost, file)
		result := d.Run("", "cotenant", "backup", "restore", file)
		if now, _ := os.ReadFile(filepath.Join(d.Path, file)); string(now) != content {
			d.T.Errorf("%s\ntook %s, which came back as %q from %s", command, file, now, result)
		}
	}
	return lost
}

func TestCmdAndNestedShellsAreJudged(t *testing.T) {
	t.Parallel()
	d := windowsProject(t).As("claude-me")
	for _, c := range []struct {
		shell           string
		denied, allowed []string
	}{
		{"cmd", []string{
			`del src\app.ts`, `DEL /Q /F "docs\my plan.md"`, `del /s/q *.ts`, `del /q src`, `rd /s /q src`, `if exist src (rmdir /s /q src) else (echo no)`,
			`cd /d src && erase app.ts`, `echo.>notes.md`, `type nul > src\app.ts`, `copy /y README.md notes.md`, `move README.md src\app.ts`,
			`for %f in (*.md) do @del "%f"`, `for /f %f in ('git ls-files -o') do del %f`, `for /d /r . %d in (src) do rd /s /q "%d"`,
			`git fetch 2>nul & git reset --hard`, `if not "%X%"=="" git clean -fd`, `powershell -c "ri notes.md"`, `del %CD%\notes.md`,
			`rd/s/q src`, `del run.log,notes.md`,
		}, []string{
			`dir /s /b`, `type src\app.ts | findstr one`, `rd /s /q dist`, `rd src`, `del /s *.log`, `del scratch.txt`, `echo more>>notes.md`,
			`echo git reset --hard ^& del notes.md`, `rem & git reset --hard`, `copy notes.md copy.md >nul`, `ren scratch.txt notes.md`,
			`git commit -m "a > notes.md & git reset --hard" mine.ts`, `pushd dist & del /q *.* & popd`,
		}},
		{"sh", []string{
			`pwsh -NoProfile -c "git reset --hard"`, `powershell.exe -ExecutionPolicy Bypass Remove-Item notes.md`, `cmd //c 'rd /s /q src'`,
			`cmd.exe /d /c del "docs/my plan.md"`, `powershell -EncodedCommand cgBpACAAbgBvAHQAZQBzAC4AbQBkAA==`, `pwsh -wd src -c 'del app.ts'`,
			"pwsh -Command - <<'E'\nClear-Content notes.md\nE", `pwsh -c 'Get-Date' >notes.md`, `pwsh -cwa 'ri notes.md' x`,
		}, []string{`pwsh -c 'Get-Content notes.md'`, `pwsh -File clean.ps1`, `cmd /c "echo git reset --hard"`}},
		{"powershell", []string{`cmd /c "rd /s /q src"`, `pwsh -c { git clean -fd }`, `rm -rf src`, `& "C:\Program Files\Git\cmd\git.exe" reset --hard`},
			[]string{`cmd /c "rd /s /q dist"`, `Remove-Item Env:\notes.md`}},
	} {
		for _, command := range c.denied {
			d.Run("", "cotenant", "guard", "--shell", c.shell, "--", command).Exits(3)
		}
		for _, command := range c.allowed {
			d.Run("", "cotenant", "guard", "--shell", c.shell, "--", command).Exits(0)
		}
	}
	d.Try("cotenant guard --shell fish -- ls").Exits(2).Says("sh, powershell and cmd")
}

// Codex names its tool Bash, and runs the login shell unless the model asks for another.
func TestACommandInAnUnknownShellIsJudgedByEveryReading(t *testing.T) {
	t.Parallel()
	d := windowsProject(t).With("SHELL=/usr/bin/pwsh")
	agent := newAgent(d, "codex", "me")
	for _, command := range []string{`ri .\notes.md`, "for f in notes.md; do rm $f; done"} {
		wantWords(t, agent.denied(agent.shellCall(command)), "notes.md")
	}
	agent.begin(agent.shellCall("@'\nit's\ngit reset --hard\nisn't it\n'@ | Set-Content new.md"))
	// Only PowerShell has Set-Location, so no shell would stay behind and remove this notes.md.
	agent.finish(agent.begin(agent.shellCall("Set-Location src; rm notes.md")))
	agent.denied(agent.shellCall("echo Set-Location; for f in notes.md; do rm $f; done"))

	// This only reads in PowerShell. In sh it runs make.
	d.Write("run.log", "saved\n")
	call := agent.begin(agent.shellCall("echo `make`"))
	d.Sh("rm run.log")
	agent.finish(call)
	d.Prints("cotenant backup restore run.log >/dev/null; cat run.log", "saved")
}

func TestWhatAnAgentReadsAndWritesInPowerShellCounts(t *testing.T) {
	t.Parallel()
	d := windowsProject(t)
	agent := newAgent(d, "claude", "me")
	call := func(command string) payloadFields {
		return agent.toolCall("PowerShell", payloadFields{"command": command})
	}
	const overwrite = `Set-Content .\notes.md 'notes', 'more'`
	agent.finish(agent.begin(call(`Get-Content notes.md | Measure-Object; $all = Get-Content notes.md`)))
	agent.denied(call(overwrite))
	agent.finish(agent.begin(call(`Get-Content .\notes.md | Select-Object -First 9`)))
	writing := agent.begin(call(overwrite + `; 'new' | Out-File src\new.ts`))
	d.Sh("echo more >>notes.md; echo new >src/new.ts")
	agent.finish(writing)
	agent.terminal().Prints("cotenant commit -m new --mine src >/dev/null 2>&1; git show --format= --name-only", "src/new.ts")
}

func TestHintsSurvivePowerShell(t *testing.T) {
	t.Parallel()
	d := withQuietPowerShell(testkit.Sandbox(t))
	words := []string{
		"plain", "two words", "it's", "it’s", "it's $5 'or' `6`", "$id.tsx", "a,b", "@name", "@scope/name", "-x.txt", "stash@{0}",
		`C:\my files\a`, "[id]", "#", "a;b", "1kb", "é",
	}
	for _, shell := range []string{"pwsh", "bash"} {
		if got := d.Run("", shell, "-c", `/usr/bin/printf '%s|' `+text.Quote(words...)); got.Stdout != strings.Join(words, "|")+"|" {
			t.Error(got)
		}
	}
	got := d.Run("", "pwsh", "-c", text.ForPowerShell(`sh -c 'echo 1 && echo 2' && sh -c "exit 1" && echo 3`))
	if got.Stdout != "1\n2\n" || strings.Count(got.String(), "&&") != 1 {
		t.Error(got)
	}
}
