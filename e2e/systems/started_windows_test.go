package systems

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// lineEndWarning is git's own, for each file that an editor has saved with LF.
var lineEndWarning = regexp.MustCompile(`warning: in the working copy of .*\n`)

func TestGettingStartedRunsToItsEndWithAutoCRLF(t *testing.T) {
	t.Parallel()
	d := withTools(testkit.Sandbox(t)).With("GIT_AUTHOR_NAME=Your Name")
	d.Git("config", "--global", "core.autocrlf", "true")
	page := (&testkit.Dir{T: t, Path: testkit.ProjectRoot()}).Read("docs/getting-started.md")
	testkit.FollowTranscript(t, strings.ReplaceAll(page, "\r", ""), func(script string) string {
		return lineEndWarning.ReplaceAllString(d.Run(script, "sh", "-s").Stdout, "")
	})
}
