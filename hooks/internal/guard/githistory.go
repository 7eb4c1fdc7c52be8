package guard

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// refuseUnderOthers denies a change of HEAD or of history while other writers' work depends on it.
// instead lists ways to the same goal in this tree.
func (g *gitCall) refuseUnderOthers(what string, instead ...string) error {
	others := slices.DeleteFunc(g.w.ActiveOthers(), g.w.ActsFor)
	// A branch's lines on disk depend on HEAD however long its writer is away.
	for _, branch := range g.w.Journal.Branches() {
		if (branch.Writer != g.w.Writer || branch.Place != journal.Held) && len(branch.Changes) > 0 {
			others = append(others, writer.Label(branch.Writer))
		}
	}
	if len(others) == 0 {
		return nil
	}
	refusal := deny("%s would change the tree under %s, still active here", what, text.Some(lists.Distinct(others), 3))
	for _, way := range instead {
		refusal.Fix("%s", way)
	}
	return refusal.Fix("work in a tree of your own: git worktree add %s", g.w.Paths.Arguments("../NAME"))
}

func (g *gitCall) rebase(ctx context.Context) error {
	switch {
	case g.Has("quit", "edit-todo", "show-current-patch"):
		return nil
	case !g.Has("continue", "abort", "skip"):
		if err := g.refuseBesideOwnBranch(ctx); err != nil {
			return err
		}
		if err := g.refuseUnderOthers("a rebase", "to take in the upstream: cotenant pull"); err != nil {
			return err
		}
	}
	return g.integrate(ctx)
}

// integrate covers the commands that bring commits in.
// git itself refuses to overwrite a change, unless it stashes or gives up.
func (g *gitCall) integrate(ctx context.Context) error {
	g.Anywhere = true
	if g.Has("abort", "skip") {
		return g.giveUp(ctx)
	}
	if err := g.refuseBesideOwnBranch(ctx); err != nil && !g.Has("continue", "quit") {
		return err
	}
	g.integrated, g.headMoved = true, true
	if stashes, err := g.autostashes(ctx); err != nil || !stashes {
		return err
	}
	if failure.Is(g.wipe(ctx, "an autostash", nil, tracked), failure.Refused) {
		return refuseAutostash()
	}
	return nil
}

// autostashes reports whether git's settings make the command stash uncommitted work before it begins.
func (g *gitCall) autostashes(ctx context.Context) (bool, error) {
	if g.Has("continue", "quit", "no-autostash") || !slices.Contains([]string{"pull", "rebase", "merge"}, g.Verb) {
		return false, nil
	}
	settings, err := g.settings(ctx)
	style := g.Verb
	if style == "pull" {
		style = "merge"
		rebasesByDefault := settings.Bool("pull.rebase") && !g.Has("no-rebase")
		if g.Has("rebase") || rebasesByDefault {
			style = "rebase"
		}
	}
	return settings.Bool(style+".autostash") || settings.Bool(g.Verb+".autostash"), err
}

// giveUp judges --abort and --skip.
func (g *gitCall) giveUp(ctx context.Context) error {
	inProgress := g.w.Repo.Operation(ctx) != "" || disk.Exists(filepath.Join(g.w.Repo.Dir, "sequencer"))
	switch what := "giving up the " + g.Verb; {
	case !g.integrated && !inProgress:
		return nil // git will say that there is nothing to give up
	case g.Verb == "rebase" || g.Verb == "am": // these reset hard
		return g.wipe(ctx, what, nil, unstaged)
	default:
		return g.resetMerge(ctx, what)
	}
}

// resetMerge judges git reset --merge, which drops whatever is staged or in conflict.
func (g *gitCall) resetMerge(ctx context.Context, what string) error {
	merging := g.w.Repo.Operation(ctx) != ""
	g.Anywhere = g.Anywhere || merging
	return g.wipe(ctx, what, nil, func(entry git.Entry) bool {
		staged := tracked(entry) && entry.Staged != '.'
		if !staged {
			return false
		}
		mayBeTheMerges := merging || entry.Conflicted
		return !mayBeTheMerges || g.editedByAnother(ctx, entry)
	})
}

// editedByAnother tells a writer's work in a file from what a merge put there, which can be had again.
func (g *gitCall) editedByAnother(ctx context.Context, entry git.Entry) bool {
	var began time.Time // an earlier edit was committed, and has come back with the merge
	if message, err := os.Stat(filepath.Join(g.w.Repo.Dir, "MERGE_MSG")); err == nil {
		began = message.ModTime()
	}
	file, err := attribution.InspectAny(ctx, g.w, entry)
	return err == nil && slices.ContainsFunc(file.Steps, func(step *weave.Step) bool {
		return !step.Unknown() && !step.Likely && step.Writer != g.w.Writer && journal.Precedes(began, step.Time)
	})
}

func (g *gitCall) plumbing(ctx context.Context) error {
	switch g.Verb {
	case "read-tree":
		if g.Has("reset") && g.Has("u") && !g.Has("dry-run") {
			return g.wipeFor(ctx, "git read-tree --reset -u", append(g.Operands, "")[0], nil, tracked)
		}
	case "checkout-index":
		hasFiles := g.Has("all") || len(g.Operands) > 0
		if hasFiles && g.Has("force") && !g.Has("prefix", "temp") {
			return g.wipe(ctx, "git checkout-index --force", g.Operands, unstaged)
		}
	case "update-ref", "symbolic-ref":
		deletes := g.Has("d") && len(g.Operands) > 0
		if sets := len(g.Operands) > 1; !sets && !deletes {
			return nil
		}
		return g.refuseMovingHead(ctx, g.Operands[0])
	}
	return nil
}

// refuseMovingHead judges a change to some refs, which are given by their full names.
func (g *gitCall) refuseMovingHead(ctx context.Context, refs ...string) error {
	if branch, _ := g.w.Repo.Branch(ctx); slices.Contains(refs, "HEAD") || slices.Contains(refs, "refs/heads/"+branch) {
		return g.refuseUnderOthers("moving HEAD")
	}
	return nil
}

func (g *gitCall) refs(ctx context.Context) error {
	if len(g.Operands) < 2 || !slices.Contains([]string{"update", "delete", "rename"}, g.Operands[0]) {
		return nil
	}
	return g.refuseMovingHead(ctx, g.Operands[1])
}

// replay finds the branches that git replay moves. It leaves the index and the files behind.
func (g *gitCall) replay(ctx context.Context) error {
	settings, err := g.settings(ctx)
	if err != nil || cmp.Or(g.Value("ref-action"), settings.Get("replay.refaction")) == "print" {
		return err
	}
	moved := []string{cmp.Or(g.Value("ref"), g.Value("advance"), g.Value("revert"))}
	if moved[0] == "" { // with --onto, those at the ends of the range move
		for _, operand := range g.Operands {
			if _, tip, isRange := strings.Cut(operand, ".."); isRange {
				operand = cmp.Or(strings.TrimPrefix(tip, "."), "HEAD")
			}
			moved = append(moved, operand)
		}
	}
	if g.Has("contained") {
		moved = append(moved, "HEAD")
	}
	var refs []string
	for _, name := range moved {
		if name != "" && shell.Known(name) && !strings.HasPrefix(name, "^") {
			refs = append(refs, g.w.Repo.FullName(ctx, name))
		}
	}
	return g.refuseMovingHead(ctx, refs...)
}

// history judges git history, each of whose commands rewrites a commit and all that follow it.
func (g *gitCall) history(ctx context.Context) error {
	if g.Has("dry-run") || len(g.Operands) < 2 {
		return nil
	}
	if err := g.refuseBesideOwnBranch(ctx); err != nil {
		return err
	}
	g.Anywhere, g.headMoved = true, true
	return g.refuseUnderOthers("rewriting history",
		"to change your own last commit: cotenant commit --amend -m MESSAGE --mine")
}

// sparseCheckout denies taking the files off the disk that other writers may be working with.
func (g *gitCall) sparseCheckout(context.Context) error {
	action := append(slices.Clone(g.Operands), "list")[0]
	if action == "list" || action == "check-rules" || g.Has("dry-run") {
		return nil
	}
	g.Anywhere = true
	if action == "add" || action == "disable" {
		return nil
	}
	return g.refuseUnderOthers("a sparse checkout")
}

func (g *gitCall) rewriteAll(context.Context) error {
	g.Anywhere = true
	return g.refuseUnderOthers("rewriting history")
}

func (g *gitCall) bisect(context.Context) error {
	if len(g.Operands) == 0 || g.Operands[0] != "start" {
		return nil
	}
	return g.refuseUnderOthers("a bisect")
}

func refuseAutostash() error {
	return deny("an autostash takes every writer's uncommitted work off the disk").
		Fix("this rebases in a dirty tree without one: cotenant pull")
}
