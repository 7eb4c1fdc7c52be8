package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestAShareTakesNoModeThatGitIgnores(t *testing.T) {
	t.Parallel()
	for _, start := range []string{"true", "cotenant branch fix"} {
		d := testkit.Repo(t).As("ann")
		d.Sh("git config core.fileMode off; " + start)
		d.Edit("bob", "a", "echo bob >>a")
		d.Edit("ann", "a", "{ echo ann; cat a; } >t; mv t a; chmod +x a")
		d.Edit("ann", "new", "echo new >new; chmod +x new")
		d.Sh("cotenant commit -m own --mine")
		d.Prints("git ls-tree $(git log --branches -1 --format=%H --grep=own) a new | cut -c1-6 | xargs", "100644 100644")
		d.As("bob").Sh("cotenant discard a")
		d.Prints("cotenant diff --stat 2>/dev/null | grep -c new || :", "0")
		if start != "true" {
			d.Prints("cotenant branch --leave >/dev/null; ls; git status --short", "a\nb")
		}
	}
}

func TestAModeThatGitIgnoresIsNobodysChange(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("git config core.fileMode off; chmod +x a")
	d.Edit("ann", "a", "echo ann >>a")
	d.Prints("cotenant status | grep -c unknown || :", "0")
	d.As("ann").Sh("cotenant discard a")
	d.Prints("git status --porcelain; test -x a", "")
}
