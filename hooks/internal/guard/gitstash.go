package guard

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

func (g *gitCall) stash(ctx context.Context) error {
	if pathspecs, takes := g.TakesStash(); takes {
		if g.Has("all") {
			return deny("git stash --all would take ignored files off the disk, which may be anybody's").Fix("name your own files: git stash push -- FILE...")
		}
		if g.Has("include-untracked") {
			if err := g.refuseIfRulesChanged(ctx, "git stash", nil); err != nil {
				return err
			}
		}
		before := len(g.BackUpFirst)
		err := g.wipe(ctx, "git stash", pathspecs, func(entry git.Entry) bool {
			return tracked(entry) && (entry.Staged != '.' || !g.Has("staged")) || entry.Untracked && g.Has("include-untracked")
		})
		// With nothing to take, git makes no stash, and a later pop gets somebody else's.
		if len(g.BackUpFirst) > before || g.Anywhere || len(g.Named) > 0 {
			g.stashed++
		}
		if failure.Is(err, failure.Refused) {
			return failure.From(err).Fix("to run something without uncommitted work: cotenant try --rev %s -- COMMAND", branches.CommittedRev(g.w)).
				Fix("to keep everything: name your files after git stash push --, or pull in a dirty tree: cotenant pull")
		}
		return err
	}
	action, which := g.Operands[0], "stash@{0}"
	last := g.Operands[len(g.Operands)-1]
	if len(g.Operands) > 1 && (action != "branch" || len(g.Operands) > 2) {
		which = last
		if strings.Trim(last, "0123456789") == "" {
			which = "stash@{" + last + "}"
		}
	}
	g.Anywhere = g.Anywhere || action == "pop" || action == "apply" || action == "branch"
	selection := []string{"-1", "--ignore-missing", which, "--"}
	switch {
	case action == "clear":
		selection = []string{"--walk-reflogs", "--ignore-missing", "refs/stash", "--"}
	case action != "pop" && action != "drop" && action != "branch" || !shell.Known(which):
		return nil
	case g.stashed > 0: // its own new stashes lie on top
		depth, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(which, "stash@{"), "}"))
		if depth < g.stashed {
			g.stashed--
			return nil
		}
		selection[2] = fmt.Sprintf("stash@{%d}", depth-g.stashed)
	}
	stashes, _ := g.w.Repo.Log(ctx, selection...) // git will say if there is none
	for _, stash := range stashes {
		if owner := g.w.Journal.WriterOfStash(stash.ID); !g.w.Owns(owner) {
			return deny("git stash %s would remove a stash by %s (%s); all writers share one stack", action, writer.Label(owner), text.Clip(stash.Subject, 60)).
				Fix("find yours with git stash list; git stash apply copies one without removing it")
		}
	}
	return nil
}
