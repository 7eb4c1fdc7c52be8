package systems

import (
	"strings"
	"testing"
)

// Windows counts a .js file as a program, and Go looks in the current directory first.
func TestFileWithAProgramsNameDoesNotHideIt(t *testing.T) {
	t.Parallel()
	d := repo(t).With("PATHEXT=.COM;.EXE;.BAT;.CMD;.JS")
	d.Write("git.js", "export {}\n")
	d.Write("words.bat", "@echo the wrong one\r\n")
	d.Cotenant("run", "--as", "alice", "--", "words", "the right one").Exits(0).Says("the right one")
}

// npm, pnpm and gradlew are batch files, whose arguments cmd reads.
func TestArgumentsOfABatchFileStayText(t *testing.T) {
	t.Parallel()
	d := repo(t)
	d.Write("my tools/npm.cmd", "@words %*\r\n")
	// The quote comes last: a Go program, unlike node and other C programs, takes "" for the end of the quoting too.
	args := []string{"plain", "x>a", "one|two&three", "lib@^1.0", "", "two words", `D:\my dir\`, "%OS%", "5%", `x"&y`}
	got := d.Cotenant(append([]string{"run", "--as", "alice", "--", "./my tools/npm"}, args...)...).Exits(0)
	if want := strings.Join(args, "\n") + "\n"; got.Stdout != want {
		t.Errorf("want %q from %s", want, got)
	}
	d.Cotenant("run", "--as", "alice", "--", "./my tools/npm", "one\ntwo").Exits(126).Says("line break")
}
