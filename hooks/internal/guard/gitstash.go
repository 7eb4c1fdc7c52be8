package guard

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

func (g *gitCall) stash(ctx context.Context) error {
	if pathspecs, takes := g.TakesStash(); takes {
		return g.takeStash(ctx, pathspecs)
	}
	action := g.Operands[0]
	g.Anywhere = g.Anywhere || slices.Contains([]string{"pop", "apply", "branch"}, action)
	for _, stash := range g.removedStashes(ctx, action) {
		if owner := g.w.Journal.WriterOfStash(stash.ID); !g.w.Owns(owner) {
			return deny("git stash %s would remove a stash by %s (%s); all writers share one stack",
				action, writer.Label(owner), text.Clip(stash.Subject, 60)).
				Fix("find yours with git stash list; git stash apply copies one without removing it")
		}
	}
	return nil
}

// takeStash describes to the rules a stash that takes changes off the disk.
func (g *gitCall) takeStash(ctx context.Context, pathspecs []string) error {
	const what = "git stash"
	if g.Has("include-untracked") {
		if err := g.refuseIfRulesChanged(ctx, what, nil); err != nil {
			return err
		}
	}
	entries, err := g.wiped(ctx, what, pathspecs, func(entry git.Entry) bool {
		if entry.Untracked {
			return g.Has("include-untracked")
		}
		leftAsUnstaged := g.Has("staged") && entry.Staged == '.'
		return tracked(entry) && !leftAsUnstaged
	})
	if err != nil {
		return err
	}
	stashing := rules.Stashing{Entries: entries, Ignored: g.Has("all"), Guarded: true}
	if err := rules.Stash(ctx, g.w, stashing); err != nil {
		return err
	}
	g.Discards = append(g.Discards, git.Paths(entries)...)
	// With nothing to take, git makes no stash, and a later pop gets somebody else's.
	if g.Anywhere || len(g.Named) > 0 {
		g.stashed++
	}
	err = g.refuseLossOfCommitted(ctx, what, entries)
	if failure.Is(err, failure.Refused) {
		return failure.From(err).
			Fix("to run something without uncommitted work: cotenant try --rev %s -- COMMAND",
				branches.CommittedRev(g.w))
	}
	return err
}

// removedStashes returns the stashes, of those that exist now, that a stash command takes off the stack.
func (g *gitCall) removedStashes(ctx context.Context, action string) []git.Commit {
	var selection []string
	switch which := g.whichStash(action); {
	case action == "clear":
		selection = []string{"--walk-reflogs", "refs/stash"}
	case !slices.Contains([]string{"pop", "drop", "branch"}, action) || !shell.Known(which):
		return nil
	case g.stashed == 0:
		selection = []string{"-1", which}
	default: // the stashes that earlier parts of the command make lie on top
		depth, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(which, "stash@{"), "}"))
		if depth < g.stashed {
			g.stashed--
			return nil
		}
		selection = []string{"-1", fmt.Sprintf("stash@{%d}", depth-g.stashed)}
	}
	selection = slices.Concat([]string{"--ignore-missing"}, selection, []string{"--"})
	stashes, _ := g.w.Repo.Log(ctx, selection...) // git will say if there is none
	return stashes
}

// whichStash returns the stash that a command names, or the newest.
func (g *gitCall) whichStash(action string) string {
	ahead := 1 // the words before the stash: the action, and a new branch's name
	if action == "branch" {
		ahead = 2
	}
	if len(g.Operands) <= ahead {
		return "stash@{0}"
	}
	named := g.Operands[len(g.Operands)-1]
	if strings.Trim(named, "0123456789") == "" {
		return "stash@{" + named + "}"
	}
	return named
}
