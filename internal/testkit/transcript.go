package testkit

import (
	"regexp"
	"strings"
	"testing"
)

// CodeBlocks returns the fenced blocks of one language in a page.
func CodeBlocks(markdown, language string) []string {
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// outputPattern matches what a transcript shows. A line of dots stands for any lines, and ids and ages may differ.
func outputPattern(shown string) *regexp.Regexp {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`+"\n", "\x00")
	pattern = regexp.MustCompile("(?m)^\x00").ReplaceAllLiteralString(pattern, `(?s:.*)`)
	pattern = strings.ReplaceAll(pattern, "\x00", `\.\.\.`+"\n")
	pattern = regexp.MustCompile(`\b[0-9a-f]{7,10}\b`).ReplaceAllLiteralString(pattern, `[0-9a-f]+`)
	pattern = regexp.MustCompile(`\d+s ago`).ReplaceAllLiteralString(pattern, `\d+[sm] ago`)
	return regexp.MustCompile(`^` + strings.ReplaceAll(pattern, "\n", " *\n") + `$`)
}

// waitingNote is printed only on a slow machine.
var waitingNote = regexp.MustCompile(`cotenant: note: waiting for .*\n`)

// FollowTranscript types a page's commands into one shell, and compares what each prints.
// shell runs a script, and returns its standard output.
func FollowTranscript(t *testing.T, page string, shell func(script string) string) {
	t.Helper()
	var script string
	var commands, shown []string
	for _, exchange := range strings.Split("\n"+strings.Join(CodeBlocks(page, "console"), ""), "\n$ ")[1:] {
		command, output, _ := strings.Cut(strings.TrimSuffix(exchange, "\n")+"\n", "\n")
		script += "{ " + command + "\n} 2>&1; printf '\\f'\n"
		commands, shown = append(commands, command), append(shown, output)
	}
	printed := strings.Split(waitingNote.ReplaceAllString(shell(script), ""), "\f")
	if len(commands) < 20 || len(printed) != len(commands)+1 {
		t.Fatalf("%d commands gave %d outputs:\n%s", len(commands), len(printed)-1, strings.Join(printed, ""))
	}
	for i, command := range commands {
		if !outputPattern(shown[i]).MatchString(printed[i]) {
			t.Errorf("$ %s\nthe page shows:\n%sit printed:\n%s", command, shown[i], printed[i])
		}
	}
}
