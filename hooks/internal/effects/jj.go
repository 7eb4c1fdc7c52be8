package effects

import (
	"cmp"
	"context"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/git"
)

// jj reads a command of Jujutsu, which can share a working tree with git. HEAD is then the working copy's parent.
func (f *finder) jj(ctx context.Context, command shell.Command) {
	const spec options.Spec = "repository,R= from,f= into,t= to= changes-in,c= config= color= " +
		"interactive,i tool= help,h"
	parsed := spec.Parse(command.Args[1:])
	target := cmp.Or(parsed.Value("into"), parsed.Value("to"), parsed.Value("changes-in"), "@")
	restores := len(parsed.Operands) > 0 && parsed.Operands[0] == "restore" && target == "@"
	if !restores || parsed.Has("interactive", "tool", "help") {
		f.opaque(command)
		return
	}
	f.destroys(command, "jj restore", restoredByJJ(ctx, command, parsed))
}

// restoredByJJ lists the uncommitted files in a restore's reach. jj tracks every file that is not ignored.
func restoredByJJ(ctx context.Context, command shell.Command, parsed options.Parsed) (files []string) {
	paths := parsed.Operands[1:]
	if !shell.Known(command.Dir + strings.Join(command.Args, "")) {
		return nil
	}
	repo, err := git.Find(ctx, command.Path(cmp.Or(parsed.Value("repository"), ".")))
	if err != nil {
		return nil
	}
	status, err := repo.Status(ctx, git.StatusOptions{Pathspecs: git.Pathspecs{Dir: command.Dir, Words: paths}})
	if err != nil {
		return nil
	}
	for _, entry := range status.Entries {
		if !entry.Submodule {
			files = append(files, repo.Abs(entry.Path))
		}
	}
	return files
}
