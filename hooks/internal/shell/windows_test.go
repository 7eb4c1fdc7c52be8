package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
)

// restated lists a script's commands in sh's terms, with paths relative to dir.
func restated(language text.Shell, script, dir string) string {
	var all []string
	for _, command := range Parse(language, script, dir) {
		words := slices.Clone(command.Args)
		for _, file := range command.Overwrites {
			words = append(words, ">"+file)
		}
		for _, file := range command.Appends {
			words = append(words, ">>"+file)
		}
		all = append(all, strings.Join(words, " "))
	}
	return filepath.ToSlash(strings.NewReplacer(dir+string(filepath.Separator), "", Unknown, "?").Replace(strings.Join(all, "; ")))
}

func TestPowerShellIsRestated(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for _, file := range []string{"a.md", "b.MD", "src/c.md", "src/[id]/d.ts", ".git/e.md", ".git/né"} {
		file = filepath.Join(dir, file)
		if os.MkdirAll(filepath.Dir(file), 0o777) != nil || os.WriteFile(file, nil, 0o666) != nil {
			t.Fatal("cannot write", file)
		}
	}
	for script, want := range map[string]string{
		`ri *.md -Exclude a*`:                                               "rm -f -- b.MD",
		`ri -Rec -Path:src -Confirm:$false`:                                 "rm -r -- src",
		`ri src -Recurse:$false -WhatIf:$false`:                             "rm -f -- src",
		`ri src –Recurse -Include *.ts`:                                     "rm -r -- src/[id]/d.ts",
		`ri src -r -Exclude c.md`:                                           "rm -r -- src/[id]/d.ts",
		`ri -LiteralPath 'src\[id]\d.ts'`:                                   "rm -f -- src/[id]/d.ts",
		`gci -r *.md | ri`:                                                  "rm -f -- a.md b.MD src/c.md",
		`gci src -Directory | gci | ri`:                                     "rm -f -- src/[id]/d.ts",
		`gci -r -af | ? FullName -NotMatch '\\src\\' | ri`:                  "rm -f -- a.md b.MD",
		`gci | ? { $_.Name -in 'a.md', 'x' -or $false } | ri`:               "rm -f -- a.md",
		`gci | ? { -not $_.PSIsContainer } | % Name | ri`:                   "rm -f -- a.md b.MD",
		`gci | ? Length -gt 0 | ri`:                                         "rm -f -- ?",
		`gci *.md | % { mv $_ "$($_.BaseName).txt" }`:                       "mv -n -- a.md a.txt; mv -n -- b.MD b.txt",
		`$d = 'src'; ri $d\c.md, ($d + '/x'), $other`:                       "rm -f -- src/c.md src/x ?",
		`function f($p = 'a.md') { ri $p }; f b.MD`:                         "rm -f -- ?",
		`function unused { git clean -f }`:                                  "",
		`gci *.md | % -Process { ri $_ }`:                                   "rm -f -- a.md; rm -f -- b.MD",
		`Microsoft.PowerShell.Management\Remove-Item a.md`:                  "rm -f -- a.md",
		`if (!(Test-Path a.md)) { sc a.md x }`:                              "",
		`if (Test-Path a.md) { ac a.md x } else { sc a.md x }`:              ">>a.md",
		`if (-not (Test-Path x)) { git a } else { git b }`:                  "git a; git b",
		`git a; if (!(Test-Path a.md)) { git b }`:                           "git a; git b",
		`$a = $false; if ($a -and (Test-Path src)) { git a }`:               "git a",
		`ri ([IO.Path]::GetFullPath((Join-Path $PWD src))) -r`:              "rm -r -- src",
		`ri ([IO.Path]::Combine('x', $PWD, 'src', 'c.md'))`:                 "rm -f -- src/c.md",
		`ri (Convert-Path *.md)`:                                            "rm -f -- a.md b.MD",
		`gci *.md | % { if ($_.Name -like 'b*') { ri $_ } }`:                "rm -f -- b.MD",
		`gci *.md | % { if ($_.Name -eq 'a.md') { git a } else { ri $_ } }`: "git a; rm -f -- b.MD",
		`$n = 'x'; gci a.md | % { if ($_.Name -eq $n) { ri $_ } }`:          "rm -f -- a.md",
		`ri .git\N?`:             "rm -f -- .git/né",
		`ri @flags`:              "?",
		`cd $somewhere; ri a.md`: "rm -f -- ?",
		"git log 2>&1 >> a.md; 'x' 2> $null *> b.MD":           "git log >>a.md; >b.MD",
		"git commit -m 'it''s' -m \"`\"a`\" $(git id)\"":       `git id; git commit -m it's -m "a" ?`,
		"switch (1) { 1 { git a } }\r\ndo { git b } until (1)": "git a; git b",
		"try { git a } catch [IO.X], [Y] { git b }":            "git a; git b",
		"git a\n  | Out-Null\nGit b":                           "git a; git b",
		"git a; git checkout <b>; git c":                       "git a; ?",
	} {
		if got := restated(text.PowerShell, script, dir); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

// Such a write is an edit, and may be made to a file that has a neighbour's lines.
func TestWriteIsKnownToBeMadeFromTheFileItself(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for script, want := range map[string]bool{
		`$new = New-Object Collections.ArrayList; foreach ($l in gc a) { $new.Add($l) }; sc a $new`: true,
		`$b = [Text.StringBuilder]::new(); $b.Append('x').Append((gc a)); sc a $b.ToString()`:       true,
		`[IO.File]::WriteAllLines('a', @([IO.File]::ReadLines('a') | ? { $_ }))`:                    true,
		`Import-Csv -Path a | ? { $_.n -ne 1 } | Export-Csv a`:                                      true,
		`(Select-String x a -NotMatch).Line | sc a`:                                                 true,
		`(gc a) -replace 'x', 'y' > a`:                                                              true,
		`(gc b) -replace 'x', 'y' > a`:                                                              false,
		`$new = 'x'; $other.Add((gc a)); sc a $new`:                                                 false,
		`Get-FileHash a | sc a`:                                                                     false,
	} {
		commands := Parse(text.PowerShell, script, dir)
		if got := slices.Contains(commands[len(commands)-1].MadeFrom, filepath.Join(dir, "a")); got != want {
			t.Errorf("%s: got %v", script, got)
		}
	}
}

// A fatal error would exit 2, which every agent takes for a denial.
func TestEnormousScriptsForWindowsAreGivenUpOn(t *testing.T) {
	t.Parallel()
	for script, language := range map[string]text.Shell{
		strings.Repeat("(", 500_000):                                   text.PowerShell,
		strings.Repeat(`"$(`, 100_000):                                 text.PowerShell,
		strings.Repeat("$a=", 100_000):                                 text.PowerShell,
		"$a" + strings.Repeat(".b", 100_000):                           text.PowerShell,
		"function f { f; f }; f":                                       text.PowerShell,
		"$s = 'iex $s; iex $s'; iex $s":                                text.PowerShell,
		"$x = 'ab'; " + strings.Repeat(`$x = "$x$x"; `, 60) + "git $x": text.PowerShell,
		"$x = 'ab'; " + strings.Repeat(`$x = $x, $x; `, 60) + "git $x": text.PowerShell,
		strings.Repeat("for %a in (1 2 3) do ", 5000) + "dir":          text.Cmd,
		strings.Repeat("cmd /c ", 500) + "dir":                         text.Cmd,
	} {
		if !strings.Contains(restated(language, script, "/"), "?") {
			t.Errorf("%.40s: want a command that cannot be judged", script)
		}
	}
}

func FuzzParseForWindows(f *testing.F) {
	for _, seed := range []string{
		`if ($a -eq 1) { gci x | ? { $_.Name -like 'a' } | % { ri $_ -r } } else { & git "a$(b)" 2>&1 >c }`, "@\"\n$a\n\"@ | sc b",
		`foreach ($a in 1,2) { [IO.File]::Delete($a[0].b) }`, `function f($a) { cp a b }; f @{ a = 1 }; saps git 'a b'; ni a; ren a b`,
		`for /f %a in ('dir') do (del "%a" & copy a b) 2>nul | more`, `if not a==b cd c && pwsh -e AA== & for /r a %b in (c) do ren %b d`,
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, script string) {
		if strings.ContainsAny(script, `*\~`) || strings.Contains(script, "..") { // a listing could walk the whole disk
			return
		}
		Parse(text.Cmd, script, dir)
		Parse(text.PowerShell, strings.ReplaceAll(script, "/", ""), dir)
	})
}
