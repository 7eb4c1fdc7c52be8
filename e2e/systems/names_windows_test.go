package systems

import (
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
