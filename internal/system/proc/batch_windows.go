package proc

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// quoteForBatchFile makes cmd start its program through cmd.exe, if that is a batch file such as npm.cmd.
// Windows would do so too, but with Go's quoting, in which cmd.exe takes "a>b" for a redirection.
func quoteForBatchFile(cmd *exec.Cmd) error {
	if cmd.Err != nil {
		return cmd.Err
	}
	file := cmd.Path
	if filepath.VolumeName(file) == "" && !strings.HasPrefix(filepath.ToSlash(file), "/") {
		file = filepath.Join(cmd.Dir, file)
	}
	file, err := filepath.Abs(file)
	if err == nil {
		file, err = exec.LookPath(file) // which adds the extension
	}
	if extension := strings.ToLower(filepath.Ext(file)); extension != ".cmd" && extension != ".bat" {
		return err
	}
	words := []string{batchWord(file)}
	for _, arg := range cmd.Args[1:] {
		if strings.ContainsAny(arg, "\r\n") {
			return errors.New("it is a batch file, which cannot take an argument with a line break")
		}
		words = append(words, batchWord(arg))
	}
	system, err := windows.GetSystemDirectory()
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.SysProcAttr.CmdLine = `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`
	return err
}

// batchWord spells a word so that it passes through cmd.exe, and through %* to a program, unchanged.
func batchWord(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\"&|<>^()%!") {
		return word
	}
	// A quote is doubled, as cmd.exe knows no \". A program halves the backslashes before a quote.
	pieces := strings.Split(word, `"`)
	for i, piece := range pieces {
		pieces[i] = piece + piece[len(strings.TrimRight(piece, `\`)):]
	}
	// No quoting stops %NAME%. An empty slice of a variable after each % does.
	return `"` + strings.ReplaceAll(strings.Join(pieces, `""`), "%", "%%cd:~,%") + `"`
}
