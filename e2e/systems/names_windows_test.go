package systems

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/cotenant/cotenant/internal/system/text"
)

func shortName(t *testing.T, file string) string {
	short := make([]uint16, windows.MAX_PATH)
	_, err := windows.GetShortPathName(windows.StringToUTF16Ptr(file), &short[0], uint32(len(short)))
	must(t, err)
	return windows.UTF16ToString(short)
}

func TestGuardKnowsWindowsSpellings(t *testing.T) {
	t.Parallel()
	d := repo(t)
	const name = "Sources/A long name.txt"
	edit(d, "ann", name, "work\n")
	file := filepath.Join(d.Path, name)
	inGitBash := "/" + strings.ToLower(d.Path[:1]) + filepath.ToSlash(d.Path[2:])
	for _, command := range []string{
		"rm " + text.ScriptQuote(`sources\a LONG name.txt. `),
		"rm " + text.ScriptQuote(`\\?\`+file),
		"rm " + text.ScriptQuote(shortName(t, file)),
		"rm " + text.ScriptQuote(inGitBash) + "/sources/*.txt",
		"cd " + text.ScriptQuote("/cygdrive"+inGitBash) + " && " + `'C:\Git\bin\GIT.EXE' clean -fd ` + text.ScriptQuote(inGitBash+"/Sources"),
	} {
		d.Cotenant("guard", "--as", "bob", "--", command).Fails().Says(name + " (ann)")
	}
	d.Cotenant("commit", "--as", "ann", "-m", "x", inGitBash+"/SOURCES/a long name.TXT").Exits(0)
	if got := d.Git("show", "--format=", "--name-only"); got != name {
		t.Errorf("the commit has %q", got)
	}
}

func TestNamesThatWindowsReserves(t *testing.T) {
	t.Parallel()
	d := repo(t)
	d.Run("text", "cotenant", "write", "aux.c").Fails().Says("Windows reserves")
	d.Run("text", "cotenant", "write", "notes:old").Fails().Says("Windows allows no")

	peer := d.Remote()
	peer.Git("-c", "core.protectNTFS=false", "update-index", "--add", "--cacheinfo", "100644,"+d.Git("rev-parse", "HEAD:a")+",aux.c")
	peer.Git("-c", "core.protectNTFS=false", "commit", "-qm", "x")
	peer.Git("push", "-q")
	edit(d, "ann", "a", "work\n")
	d.Cotenant("pull").Fails().Says("aux.c")
	if got := d.Git("status", "--porcelain") + " " + d.Git("rev-list", "--count", "HEAD"); got != " M a 1" {
		t.Errorf("the pull left %q", got)
	}
	d.Cotenant("try", "--rev", "origin/main", "--", "show", "a").Fails().Says("aux.c")
}

// Git Bash makes such a file of "2>nul". Most programs, and git, then open the device in its place.
func TestFileWithADevicesNameHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	d := repo(t)
	for _, name := range []string{"nul", "CON"} {
		file := `\\?\` + d.Path + `\` + name
		must(t, os.WriteFile(file, []byte("noise\n"), 0o666))
		t.Cleanup(func() { must(t, os.Remove(file)) })
	}
	d.Cotenant("run", "--as", "ann", "a", "--", "put", "a", "work\n").Exits(0)
	d.Cotenant("status").Exits(0).Says("ann")
	d.Cotenant("try", "--as", "ann", "--", "show", "a").Exits(0).Says("work")
	d.Cotenant("commit", "--as", "ann", "-m", "x", "nul").Fails().Says("nul")
	d.Cotenant("commit", "--as", "ann", "-m", "x", "--mine").Exits(0)
	if got := d.Git("show", "--format=", "--name-only"); got != "a" {
		t.Errorf("the commit has %q", got)
	}
}

func TestFileWithADevicesNameHasACopy(t *testing.T) {
	t.Parallel()
	d := repo(t)
	d.Write(".git/info/exclude", "data\n")
	exact := func(name string) string { return `\\?\` + filepath.Join(d.Path, name) }
	names := []string{"nul", "src/aux.c", "src/notes.", "data/CON", "con/plain"}
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(exact(name)), 0o777))
		must(t, os.WriteFile(exact(name), []byte("in "+name), 0o666))
		t.Cleanup(func() { _ = os.Remove(exact(name)) }) // a failure may have left none
	}
	hook := func(event, session, tool string, input map[string]string) {
		t.Helper()
		payload, err := json.Marshal(map[string]any{
			"hook_event_name": event, "session_id": session, "cwd": d.Path, "tool_name": tool, "tool_input": input,
		})
		must(t, err)
		if answer := d.Run(string(payload), "cotenant", "hook", "claude").Exits(0); strings.Contains(answer.Stdout, "deny") {
			t.Fatalf("%v is denied: %s", input, answer.Stdout)
		}
	}
	call := func(session, tool string, input map[string]string, does func()) {
		t.Helper()
		hook("PreToolUse", session, tool, input)
		does()
		hook("PostToolUse", session, tool, input)
	}
	wantBack := func(names ...string) {
		t.Helper()
		for _, name := range names {
			if got, err := os.ReadFile(exact(name)); string(got) != "in "+name {
				t.Errorf("%s holds %q (%v)", name, got, err)
			}
		}
	}

	call("ann", "Bash", map[string]string{"command": "rm nul; make clean"}, func() {
		for _, name := range names {
			must(t, os.Remove(exact(name)))
		}
	})
	d.Cotenant("backup", "restore", "nul").Exits(0)
	wantBack("nul")
	d.Cotenant("backup", "restore", "--vanished").Exits(0)
	wantBack(names...)

	call("bob", "Write", map[string]string{"file_path": d.Path + `\src\aux.c`, "content": "new"}, func() {
		must(t, os.WriteFile(exact("src/aux.c"), []byte("new"), 0o666))
	})
	d.Cotenant("backup", "restore", "src/aux.c").Exits(0)
	wantBack("src/aux.c")

	for _, session := range []string{"ann", "bob", "ann"} {
		call(session, "Bash", map[string]string{"command": "make 2>nul"}, func() {
			must(t, os.WriteFile(exact("nul"), []byte(session), 0o666))
		})
	}
}
