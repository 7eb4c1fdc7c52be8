package branches

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Place turns the caller's changes to its branch's view into changes to the branch's tip.
// undone is what a refusal says did not happen, as in "committed".
func Place(
	ctx context.Context, w *workspace.Workspace, branch journal.Branch, changes []git.Change, undone string,
) ([]git.Change, error) {
	inTip := map[string]git.Blob{}
	for _, change := range branch.Changes {
		inTip[change.Path] = change.New
	}
	placed, conflicts, err := onto(ctx, w, changes, branch.Tip, inTip, true)
	if err != nil || len(conflicts) == 0 {
		return placed, err
	}
	name, files := text.Quote(branch.Name), text.Some(w.Paths.AllTyped(conflicts), 5)
	selection := []string{"-1", "HEAD", "^" + branch.Tip}
	stack := w.Journal.Branches().Stack(branch)
	for _, lower := range stack[:len(stack)-1] {
		selection = append(selection, lower.Tip)
	}
	needed, err := w.Repo.Log(ctx, slices.Concat(selection, []string{"--"}, conflicts)...)
	if err != nil {
		return nil, err
	}
	if len(needed) == 0 {
		return nil, failure.New(failure.Conflict,
			"your changes to %s meet changes that %s has and this tree lacks; nothing was %s", files, name, undone).
			About(conflicts...).Fix("bring the tree up to date: cotenant pull")
	}
	commit := needed[0]
	problem := failure.New(failure.Conflict,
		"your changes to %s need the commit %s (%s) by %s, which %s lacks; nothing was %s",
		files, text.Short(commit.ID), commit.Subject, cmp.Or(w.Journal.WriterOf(commit), commit.Author), name, undone).
		About(conflicts...)
	if inBase, _ := w.Repo.IsAncestor(ctx, commit.ID, branch.Base); inBase {
		return nil, problem.Fix("bring %s into your branch: cotenant branch --update", git.ShortName(branch.Base))
	}
	if OfferToUpdateUnder(ctx, w, problem, stack) {
		return nil, problem
	}
	return nil, problem.
		Fix("put it on your branch, with the other unpushed commits: cotenant branch --update --from HEAD").
		Fix("or wait until it has been pushed, and then run cotenant branch --update")
}

// Check refuses to work on a branch that is no longer as its writer left it.
func Check(ctx context.Context, w *workspace.Workspace, branch journal.Branch) error {
	tip, worktree, err := w.Repo.FindBranch(ctx, branch.Name)
	name := text.Quote(branch.Name)
	const leave = "or give it up: cotenant branch --leave"
	switch {
	case err != nil:
		return err
	case worktree != "":
		return CheckedOut(branch.Name, worktree).Fix(leave)
	case tip == "":
		return failure.New(failure.Conflict, "your branch %s has been deleted; nothing was changed", name).
			Fix("make it again, at %s: cotenant branch %s", text.Short(branch.Tip), name).Fix(leave)
	case tip != branch.Tip:
		return failure.New(failure.Conflict,
			"your branch %s has moved from %s to %s, and the disk has not followed; nothing was changed",
			name, text.Short(branch.Tip), text.Short(tip)).
			Fix("put it on disk as it is now: cotenant branch %s", name).Fix(leave).
			Fix("or move it back: git branch -f %s %s", name, text.Short(branch.Tip))
	}
	return nil
}

// CheckedOut refuses a branch that a working tree has checked out, whose files would not follow a commit made here.
func CheckedOut(name, worktree string) *failure.Error {
	return failure.New(failure.Refused, "the branch %s is checked out in %s; nothing was changed",
		text.Quote(name), text.Name(worktree)).
		Fix("work on it there, or free it: git -C %s switch --detach", text.Quote(worktree))
}

// OpenPullRequest is the command that opens a pull request for a branch.
func OpenPullRequest(branch journal.Branch) string {
	base := git.ShortName(branch.Base)
	if strings.HasPrefix(branch.Base, "refs/remotes/") {
		_, base, _ = strings.Cut(base, "/")
	}
	return "gh pr create --fill " + text.Quote("--head", branch.Name, "--base", base)
}
