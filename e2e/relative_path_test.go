package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestAProgramIsFoundThroughARelativeEntryOfPath(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Write("tools/say", "#!/bin/sh\necho committed\n")
	d.Sh("chmod +x tools/say; git add tools; git commit -qm say")
	d.Remote()
	d.Edit("bob", "tools/say", "printf '#!/bin/sh\\necho unfinished\\n' >tools/say")
	for command, want := range map[string]string{
		"try --rev HEAD -- say":     "committed",
		"preflight --export -- say": "committed",
		"run a -- say":              "unfinished",
		"update b -- say; cat b":    "unfinished",
	} {
		d.Prints("PATH=tools:$PATH cotenant "+command, want)
	}
}
