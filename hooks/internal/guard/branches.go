package guard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
)

// ownBranch returns the branch that the caller has taken, unless that is checked out after all.
func (t *tree) ownBranch(ctx context.Context) (journal.Branch, bool) {
	taken, has := t.w.Journal.BranchOf(t.w.Writer)
	if !has {
		return taken, false
	}
	checkedOut, _ := t.w.Repo.Branch(ctx)
	return taken, taken.Name != checkedOut
}

// refuseBesideOwnBranch denies a merge, a rebase or the like to a writer that has a branch.
// Git would bring the commits into the checked-out branch instead.
func (g *gitCall) refuseBesideOwnBranch(ctx context.Context) error {
	taken, has := g.ownBranch(ctx)
	if !has {
		return nil
	}
	return deny("git %s would work on the checked-out branch, and yours is %s", g.Verb, taken.Name).
		Fix("to take in the new commits of %s: cotenant branch --update", git.ShortName(taken.Base)).
		Fix("to take in what others pushed to yours: cotenant pull")
}

// refuseLossOfCommitted denies putting a file back as HEAD has it, where the caller's branch has it otherwise.
// The caller may think that only uncommitted work goes.
func (g *gitCall) refuseLossOfCommitted(ctx context.Context, what string, entries []git.Entry) error {
	taken, has := g.ownBranch(ctx)
	lost := lists.Filter(git.Paths(entries), func(path string) bool { return has && taken.Touches(path) })
	if len(lost) == 0 {
		return nil
	}
	return deny("%s would take what you have committed to %s off the disk", what, taken.Name).About(lost...).
		Fix("to take back only what you have not committed: %s", g.w.Paths.Offer("discard", lost...)).
		Fix("to put it back as it was before the branch: git restore --source=%s %s",
			text.Short(taken.Fork), g.w.Paths.Pathspecs(lost...)).
		Fix("to set the branch aside: cotenant park").Fix("to give the branch up: cotenant branch --leave")
}

// refuseResetBesideOwnBranch denies moving HEAD to a writer that has a branch, whose commits are not HEAD's.
func (g *gitCall) refuseResetBesideOwnBranch(ctx context.Context, target string) error {
	taken, has := g.ownBranch(ctx)
	if head, _ := g.w.Repo.Head(ctx); !has || target == head {
		return nil
	}
	return deny("git reset would move the checked-out branch, and yours is %s", taken.Name).
		Fix("to take your last commit back, and keep its changes: cotenant commit --undo")
}

// insteadOfSwitch returns the way to a switch's goal in this tree, or "".
// target is the start or destination that the switch names.
func (g *gitCall) insteadOfSwitch(ctx context.Context, target string) string {
	name := cmp.Or(g.Value("b"), g.Value("B"), g.Value("create"), g.Value("force-create"))
	typed := func(word, placeholder string) string {
		if !shell.Known(word) {
			return placeholder
		}
		return text.Quote(word)
	}
	const take = "take it as your branch, and leave the tree where it is: cotenant branch "
	checkedOut, _ := g.w.Repo.Branch(ctx)
	startIsImplied := target == "" || target == checkedOut || strings.HasSuffix(target, "/"+name)
	switch {
	case name != "" && startIsImplied:
		return take + typed(name, "NAME")
	case name != "":
		return take + typed(name, "NAME") + " --from " + typed(target, "REV")
	case target == "" || g.Has("orphan"):
		return ""
	case target == checkedOut || target == "-":
		return "to go back from a branch of your own: cotenant branch --leave"
	case g.Has("track"):
		_, name, _ = strings.Cut(target, "/")
		return take + typed(name, "NAME")
	case g.Has("detach") || g.namesBareCommit(ctx, target):
		return "to run something on that commit: cotenant try --rev " + typed(target, "REV") + " -- COMMAND"
	}
	return take + typed(target, "NAME")
}

// namesBareCommit reports whether a name stands for a commit, and is no local branch.
func (g *gitCall) namesBareCommit(ctx context.Context, name string) bool {
	return !strings.HasPrefix(g.w.Repo.FullName(ctx, name), "refs/heads/") && g.resolves(ctx, name)
}

func (g *gitCall) resolves(ctx context.Context, name string) bool {
	commit, _ := g.w.Repo.Resolve(ctx, strings.ReplaceAll(name, shell.Unknown, ""))
	return commit != ""
}

// refuseSwitch denies a switch beside other writers, or by one that has a branch and so would not get what it expects.
func (g *gitCall) refuseSwitch(ctx context.Context, instead string) error {
	var ways []string
	if instead != "" {
		ways = append(ways, instead)
	}
	if taken, has := g.ownBranch(ctx); has {
		return deny("your branch %s is not checked out, so git cannot switch to or from it", taken.Name).
			Fix("%s", cmp.Or(instead, "give it up first: cotenant branch --leave"))
	}
	return g.refuseUnderOthers("switching branch", ways...)
}

func (s *Session) pullRequest(ctx context.Context, command effects.PullRequest) error {
	t := s.treeAt(ctx, command.Dir)
	if t == nil {
		return nil
	}
	if command.Verb == "checkout" {
		name := "NAME"
		if shell.Known(command.Which) && command.Which != "" {
			name = `"$(gh pr view ` + text.Quote(command.Which) + ` --json headRefName --jq .headRefName)"`
		}
		instead := "take its branch, and leave the tree where it is: cotenant branch " + name
		return (&gitCall{tree: t}).refuseSwitch(ctx, instead)
	}
	taken, has := t.ownBranch(ctx)
	if !has || command.HasHead {
		return nil
	}
	again := branches.OpenPullRequest(taken)
	if typed := strings.Join(command.Args, " "); shell.Known(typed) && len(typed) < 2000 {
		again = text.Quote(slices.Concat([]string{"gh"}, command.Args, []string{"--head", taken.Name})...)
	}
	return deny("gh would open a pull request for the checked-out branch, and yours is %s", taken.Name).
		Fix("after cotenant push, name it: %s", again)
}
