package spelling

import (
	"errors"
	"path/filepath"
	"reflect"
	"testing"
)

func TestWindowsSpellings(t *testing.T) {
	const both, bashOnly, powerShellOnly = 0, 1, 2
	for _, row := range []struct {
		typed, want string
		in          int
	}{
		{`a`, `D:\repo\sub\a`, both},
		{``, `D:\repo\sub`, both},
		{`.\src\c`, `D:\repo\sub\src\c`, both},
		{`..\a/b\\c\`, `D:\repo\a\b\c`, both},
		{`..\..\..\..`, `D:\`, both},
		{`d:/repo/a`, `D:\repo\a`, both},
		{`/d:/repo/a`, `D:\repo\a`, both},
		{`c:\`, `C:\`, both},
		{`d:a`, `D:\repo\sub\a`, both},
		{`e:a`, `E:\a`, both},
		{`\repo\a`, `D:\repo\a`, both},
		{`/repo/a`, `D:\repo\a`, both},
		{`\d\a`, `D:\d\a`, both},
		{`\\?\d:\repo\a`, `D:\repo\a`, both},
		{`//?/D:/repo/a`, `D:\repo\a`, both},
		{`\\.\D:\repo\a`, `D:\repo\a`, both},
		{`\??\D:\repo\a`, `D:\repo\a`, both},
		{`\\?\UNC\host\share\a`, `\\host\share\a`, both},
		{`//host/share/x/../../a`, `\\host\share\a`, both},
		{`\\.\pipe\x`, `\\.\pipe\x`, both},
		{`src.\notes.md. .`, `D:\repo\sub\src\notes.md`, both},
		{`.env`, `D:\repo\sub\.env`, both},
		{`ab::$data`, `D:\repo\sub\ab`, both},
		{`café 1.md`, `D:\repo\sub\café 1.md`, both},
		{`/d/repo/a`, `D:\repo\a`, bashOnly},
		{`/c`, `C:\`, bashOnly},
		{`/cygdrive/e/a`, `E:\a`, bashOnly},
		{`/proc/cygdrive/e/a`, `E:\a`, bashOnly},
		{`/tmp/x`, `C:\Users\me\Temp\x`, bashOnly},
		{`/tmp`, `C:\Users\me\Temp`, bashOnly},
		{`/tmpx`, `D:\tmpx`, bashOnly},
		{`/dev/null`, `\\.\NUL`, bashOnly},
		{`/dev/stderr`, `\\.\dev\stderr`, bashOnly},
		{`nul`, `D:\repo\sub\nul`, bashOnly},
		{`nul`, `\\.\NUL`, powerShellOnly},
		{`/d/repo/a`, `D:\d\repo\a`, powerShellOnly},
		{`/tmp/x`, `D:\tmp\x`, powerShellOnly},
	} {
		for _, shell := range []int{bashOnly, powerShellOnly} {
			system := windows{dir: `D:\repo\sub`, temp: `C:\Users\me\Temp`, gitBash: shell == bashOnly}
			if got := system.path(row.typed); got != row.want && (row.in == both || row.in == shell) {
				t.Errorf("%s in %+v is %s, want %s", row.typed, system, got, row.want)
			}
		}
	}
}

func TestWindowsSpellingsInOtherDirectories(t *testing.T) {
	for _, row := range [][3]string{
		{``, `src/a`, `src\a`}, {``, `/d/a`, `D:\a`}, {``, `\a`, `\a`}, {`\\host\share\x`, `\a`, `\\host\share\a`},
		{`\\host\share`, `a`, `\\host\share\a`}, {`C:\`, `a`, `C:\a`},
	} {
		if got := (windows{dir: row[0], gitBash: true}).path(row[1]); got != row[2] {
			t.Errorf("%s in %q is %s, want %s", row[1], row[0], got, row[2])
		}
	}
}

func TestNamesThatWindowsReserves(t *testing.T) {
	for file, allowed := range map[string]bool{
		`D:\repo\CON`: false, `D:\repo\aux.c`: false, `D:\repo\Nul .tar.gz`: false, `D:\lpt1\a`: false, `D:\repo\ab:c`: false,
		`D:\repo\what?`: false, `D:\repo\console.c`: true, `D:\repo\com10`: true, `D:\repo\my.aux`: true, `\\con\aux\a`: true,
	} {
		if err := errors.Join(checkAllowedOnWindows(file), checkNotReservedOnWindows(file)); (err == nil) != allowed {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestBackslashSeparatesInWindowsShells(t *testing.T) {
	dir := Of(t.TempDir()).From("")
	if got := OfWindowsShell(`.\src\c`).From(dir); got != filepath.Join(dir, "src", "c") {
		t.Errorf("got %s", got)
	}
}

func TestProgram(t *testing.T) {
	for word, want := range map[string]string{
		`git`: "git", `/usr/bin/git`: "git", `C:\Git\mingw64\bin\git.exe`: "git", `GIT.EXE`: "git", `/c/Git/cmd/Git.exe`: "git",
		`NoSuchProgram`: "NoSuchProgram",
	} {
		if got := Program(word); got != want {
			t.Errorf("%s starts %q, want %q", word, got, want)
		}
	}
}

func TestSpellingsCannotBeCompared(t *testing.T) {
	if reflect.TypeFor[Path]().Comparable() {
		t.Error("two spellings of one file would compare as different")
	}
}
