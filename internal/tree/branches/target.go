package branches

import (
	"cmp"
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Target is where a writer's commits go: the branch that it has taken, or else the checked-out one.
type Target struct {
	Name string
	Tip  string // "" if the branch is unborn
	// Fork is the last commit that the branch shares with what it is to be merged into, or "" if there is no such branch.
	Fork  string
	Taken *journal.Branch // nil for the checked-out branch
}

// TargetOf returns the caller's target.
func TargetOf(ctx context.Context, w *workspace.Workspace) (Target, error) {
	if taken, has := w.Journal.BranchOf(w.Writer); has {
		return Target{taken.Name, taken.Tip, taken.Fork, &taken}, nil
	}
	return CheckedOutTarget(ctx, w)
}

// CheckedOutTarget returns the target of everybody who has no branch.
func CheckedOutTarget(ctx context.Context, w *workspace.Workspace) (target Target, err error) {
	if target.Name, err = w.Repo.Branch(ctx); err != nil {
		return target, err
	}
	if target.Tip, err = w.Repo.Head(ctx); err != nil || target.Tip == "" {
		return target, err
	}
	target.Fork, _ = w.Repo.MergeBase(ctx, target.Tip, "@{upstream}") // there may be none
	return target, nil
}

// A LocalCommit is one of a target's commits since its fork.
type LocalCommit struct {
	git.Commit
	Own bool // the caller made it, or has taken it over with the branch
}

// Commits lists the target's commits since its fork, oldest first. A merge stands for what it brought in.
func (t Target) Commits(ctx context.Context, w *workspace.Workspace) ([]LocalCommit, error) {
	if t.Tip == "" {
		return nil, nil
	}
	selection := []string{"--reverse", "--first-parent", t.Tip, "^" + t.Fork, "--"}
	if t.Fork == "" {
		selection = []string{"--reverse", "--first-parent", "-n", "500", t.Tip, "--"}
	}
	commits, err := w.Repo.Log(ctx, selection...)
	local := make([]LocalCommit, len(commits))
	for i, name := range w.Journal.WritersOf(commits) {
		commits[i].Writer = name
		cameWithBranch := t.Taken != nil && name != ""
		local[i] = LocalCommit{commits[i], w.ActsFor(name) || name == "" && !w.Named() || cameWithBranch}
	}
	return local, err
}

// OnlyHere returns the ids of the target's commits that no remote is known to have had, as they are or as copies.
func (t Target) OnlyHere(ctx context.Context, w *workspace.Workspace) (map[string]bool, error) {
	elsewhere := w.Journal.Published()
	if t.Taken != nil { // a stacked branch's copies count as published, and would make all under them seem so
		elsewhere = []string{cmp.Or(t.Taken.Pushed, t.Fork)}
	}
	for _, pushed := range w.Journal.PushedCopies() {
		if arrived, _ := w.Repo.IsPushed(ctx, t.Name, pushed.Copy); arrived { // git may have pruned one that never went
			elsewhere = append(elsewhere, pushed.Local)
			break // older copies are of its ancestors
		}
	}
	selection := []string{"--ignore-missing", "-n", "5000", t.Tip, "--not", "--remotes", cmp.Or(t.Fork, "--remotes")}
	commits, err := w.Repo.Log(ctx, slices.Concat(selection, elsewhere, []string{"--"})...)
	ids := map[string]bool{}
	for _, commit := range commits {
		ids[commit.ID] = true
	}
	if err != nil || t.Taken == nil || len(t.Taken.Replaced) == 0 {
		return ids, err
	}
	pushed, err := t.replacedAfterPush(ctx, w)
	for _, commit := range commits {
		isOriginal := func(c git.Commit) bool {
			return c.Author == commit.Author && c.Time.Equal(commit.Time) && c.Subject == commit.Subject
		}
		ids[commit.ID] = !slices.ContainsFunc(pushed, isOriginal)
	}
	return ids, err
}

// replacedAfterPush lists the pushed commits of a taken branch that an update has made again.
func (t Target) replacedAfterPush(ctx context.Context, w *workspace.Workspace) ([]git.Commit, error) {
	selection := slices.Concat([]string{"--ignore-missing"}, t.Taken.Replaced, []string{"--not", t.Tip})
	replaced, err := w.Repo.Log(ctx, slices.Concat(selection, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	unpushed, err := w.Repo.Log(ctx, append(selection, "--remotes", cmp.Or(t.Taken.Pushed, t.Tip), "--")...)
	return slices.DeleteFunc(replaced, func(c git.Commit) bool { return slices.Contains(git.IDs(unpushed), c.ID) }), err
}
