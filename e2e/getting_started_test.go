package e2e

import (
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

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

// followTranscript types a page's commands into one shell, and compares what each prints.
func followTranscript(t *testing.T, d *testkit.Dir, page string) {
	t.Helper()
	var script string
	var commands, shown []string
	for _, exchange := range strings.Split("\n"+strings.Join(codeBlocks(page, "console"), ""), "\n$ ")[1:] {
		command, output, _ := strings.Cut(strings.TrimSuffix(exchange, "\n")+"\n", "\n")
		script += "{ " + command + "\n} 2>&1; printf '\\f'\n"
		commands, shown = append(commands, command), append(shown, output)
	}
	printed := strings.Split(waitingNote.ReplaceAllString(d.Run("", "sh", "-c", script).Stdout, ""), "\f")
	if len(commands) < 20 || len(printed) != len(commands)+1 {
		t.Fatalf("%d commands gave %d outputs", len(commands), len(printed)-1)
	}
	for i, command := range commands {
		if !outputPattern(shown[i]).MatchString(printed[i]) {
			t.Errorf("$ %s\nthe page shows:\n%sit printed:\n%s", command, shown[i], printed[i])
		}
	}
}

func TestShippingAReleaseArchiveRunsTheDemoAndGettingStarted(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bash", "tar", "sha256sum", "perl")
	d := builder(t)
	d.Run("", "VERSION=v1.2.3", testkit.ProjectRoot()+"/scripts/release", "dist", runtime.GOOS+"/"+runtime.GOARCH).Exits(0)
	d.Sh("(cd dist && sha256sum -c checksums.txt) && tar -xzf dist/*.tar.gz && mv cotenant_* unpacked && test -s unpacked/cotenant.1")
	d.Prints("unpacked/cotenant --version", "cotenant v1.2.3")
	wantDemo(d.Try("unpacked/demo"))
	path := d.Sh(`mkdir empty && echo "$PWD/unpacked:$PATH"`)
	followTranscript(t, d.In("empty").With("PATH="+path, "GIT_AUTHOR_NAME=Your Name"), d.Read("unpacked/docs/getting-started.md"))
}
