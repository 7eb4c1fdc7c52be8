package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestAShareLeavesOutALineThatArrivesAfterTheFileWasAttributed(t *testing.T) {
	t.Parallel()
	const late = "PATH=$PWD/../shim:$PATH "
	commands := map[string]string{
		"try":    late + "cotenant try -- cat a 2>/dev/null",
		"commit": late + "cotenant commit -m ann --mine >/dev/null 2>&1; git show HEAD:a",
		"diff":   late + `cotenant diff | sed -n '/^@@/,$s/^[ +]//p'`,
	}
	companies := map[string]string{"alone": "true", "beside a writer": "cotenant --as bob run b -- touch b"}
	for name, command := range commands {
		for company, setUp := range companies {
			t.Run(name+" "+company, func(t *testing.T) {
				t.Parallel()
				d := testkit.Repo(t)
				d.Sh(`echo first >a; git add a; git commit -qm first; ` + setUp + `
					cotenant --as ann run a -- sh -c 'echo ann >>a'
					mkdir ../shim; cat >../shim/git <<-END
					#!/bin/sh
					case " \$* " in *" add "* | *" update-index "* | *" hash-object "*)
						mkdir "$PWD/../once" 2>/dev/null && echo late >>"$PWD/a" ;;
					esac
					exec "$(command -v git)" "\$@"
					END
					chmod +x ../shim/git`)
				d.As("ann").Prints(command, "first\nann")
				wantContent(d, "a", "first\nann\nlate\n")
			})
		}
	}
}
