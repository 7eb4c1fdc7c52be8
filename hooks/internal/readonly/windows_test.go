package readonly

import (
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
)

func wantReaches(t *testing.T, shell text.Shell, table map[Reach][]string) {
	for want, commands := range table {
		for _, command := range commands {
			if got := Of(shell, command); got != want {
				t.Errorf("%q reaches %d, want %d", command, got, want)
			}
		}
	}
}

func TestReachInPowerShell(t *testing.T) {
	wantReaches(t, text.PowerShell, map[Reach][]string{
		Reads: {
			"", "git status -sb; git.exe log --oneline -5 2>&1 | Select-Object -First 3", `Get-Content .\a -TotalCount 5 2>$null`,
			"gci -r -File | ? { $_.Length -gt 1kb } | % { '{0}' -f $_.FullName.ToLower() }", "$all = gc a; $all[1..5]",
			"if (Test-Path a) { cat a } else { 'no' }", "foreach ($f in ls) { (gc $f).Count }", "rg -n word src | sls x",
			"echo 'rm a' # ; rm a", "ls a `\r\n -Force", "<# rm a #> pwd", "echo @'\n$(rm a)\n'@", "gci | select @{ n = 'KB'; e = { [math]::Round($_.Length) } }",
		},
		Mends:   {"'/dump' >> .git/info/exclude", "cotenant doctor"},
		Removes: {"Remove-Item -Recurse -Force build, dist -ea 0", `rm .\src\c`},
		Anything: {
			"gci | ri", "ri $x", "ri *", "ri a -Include b", "rm -rf a", "gci | % Delete", "gci | % { $_.Delete() }", "(gi a).Replace('b', 'c')",
			"[IO.File]::Create('a')", "[IO.StreamWriter]'a'", "'a' -as 'IO.StreamWriter'", `${C:\a} = ''`, "$env:PATH = '.'; git status",
			"foreach ($env:PATH in '.') { git status }", "$PSDefaultParameterValues = @{}", "(gi a).IsReadOnly = $true", "gc a > b", "gc a *> b",
			"'a' 2> b", "gc a > $nul", "echo 12>b", `echo "$(ri a; make)"`, "echo @\"\n$(make)\n\"@", "echo (make)", "gci | Sort-Object { make }",
			"echo @{ a = make }", "echo 'a’; make; ‘b'", "echo a # b\rmake", "echo a#b; make", `echo "a\"; make; "\"`, "& $x", ". ./a.ps1", `.\ls`,
			"function ls { make }; ls", "sort -o b a", "sort.exe /o b a", "git log --output=b", "git log @flags", "git log $x", "git --% log",
			`git log 'a" --output="b'`, "tee a", "sc a b", "iex 'ls'", "Get-Anything", "ls; if (", "ls <a",
			"echo (gi a)?.Delete()", "echo $file?.Delete()", "echo a ` >$name.txt", "echo -a`;make", "ls -Force`\nmake", "-a#;make", "echo $?[0]#;make",
			"compare a.png b.png out.png", "SORT -o b a",
		},
	})
}

func TestReachInCmd(t *testing.T) {
	wantReaches(t, text.Cmd, map[Reach][]string{
		Reads:   {"dir /s /b 2>nul", `type a | findstr "x & y"`, "@echo a ^> b", "cd src && git status 2>&1", "if exist a (type a) else echo no", "if 1 geq 2 dir"},
		Mends:   {"echo /dump >>.git/info/exclude"},
		Removes: {"rd /s /q build"},
		Anything: {
			"del a", "echo a>b", ">b echo a", "echo 'a & make'", `echo "a\" & make`, "echo %X%", "sort /o b a", "dir\nmake", "if exist a make",
			"(dir) >b", "set PATH=. & git status", "for %f in (a) do dir", "git log --output=b", "dir >",
			"test", "call test", "ps", "echo a ^> b | more", "if a== b make", "if cmdextversion 1 make",
		},
	})
}
