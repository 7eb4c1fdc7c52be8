package text

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
)

// A Shell is a language of commands.
type Shell string

// The shells.
const (
	Sh         Shell = "sh" // and bash, zsh and Git Bash
	PowerShell Shell = "powershell"
	Cmd        Shell = "cmd"
)

// Quote joins words for pasting into a shell. Which one that will be is not known, so each word is spelled to mean the same in
// sh and PowerShell, and on Windows in cmd too. One that has no such spelling gets sh's, as in $'...' for control characters.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quoteWord(word, runtime.GOOS == "windows")
	}
	return strings.Join(quoted, " ")
}

// QuoteProgram is Quote for the path that starts a command. A drive stays outside the quotes, as PowerShell would print a
// command that starts with one, and not run it.
func QuoteProgram(file string) string {
	drive, file := filepath.VolumeName(file), filepath.ToSlash(file)
	if len(drive) == len("C:") {
		return drive + Quote(file[len(drive):])
	}
	return Quote(file)
}

var (
	// PowerShell takes @name for a variable, and cuts -a.b in two.
	plainOnlyInSh = Pattern(`^(@\w*|--%|-[^-].*[.:].*)$`)
	// PowerShell takes typographic quotes for the plain ones.
	singleQuotes      = Pattern(`['‘’‚‛]+`)
	notInDoubleQuotes = Pattern("[\"“”„$`!]|" + `\\\\|\\$`)
)

func isSpecial(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@%+=", r)
}

func quoteWord(word string, forCmdToo bool) string {
	hasQuotes := singleQuotes().MatchString(word)
	switch {
	case word != "" && word[0] != '=' && !strings.ContainsFunc(word, isSpecial) && !plainOnlyInSh().MatchString(word):
		return word
	case !printable(word):
		return escaped(word)
	case (hasQuotes || forCmdToo) && !notInDoubleQuotes().MatchString(word):
		return `"` + word + `"`
	}
	// PowerShell joins quoted pieces into one word only if that starts without a quote.
	if plain := strings.IndexFunc(word, isSpecial); hasQuotes && plain > 0 && !strings.ContainsAny(word[:1], "-@=") {
		return word[:plain] + strings.ReplaceAll("'"+singleQuotes().ReplaceAllString(word[plain:], `'"$0"'`)+"'", `''"`, `"`)
	}
	return ScriptQuote(word)
}

func escaped(word string) string {
	var out strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return "$'" + out.String() + "'"
}

// ScriptQuote quotes one word for any POSIX shell.
func ScriptQuote(word string) string {
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// ForPowerShell respells the && between the commands that a hint ends with, as PowerShell 5.1 has no such operator.
// One that is inside quotes stays.
func ForPowerShell(hint string) string {
	parts := strings.Split(hint, " && ")
	rest := parts[len(parts)-1]
	for _, part := range slices.Backward(parts[:len(parts)-1]) {
		if strings.ContainsAny(quotedText().ReplaceAllString(rest, ""), `'"`) {
			rest = part + " && " + rest
		} else {
			rest = part + "; if (!$?) { return }; " + rest
		}
	}
	return rest
}

var quotedText = Pattern(`'[^']*'|"[^"]*"`)
