// Package replay makes local commits again on top of others. It never reads or writes the working tree.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Replayer replays commits onto one upstream. Only the holder of the remote's lock may use one.
type Replayer struct {
	// ResolveCommand is what a conflict offers for starting to settle it.
	ResolveCommand string
	// Adjacent lets changes to neighbouring lines merge, as they do when both have stood on this disk.
	Adjacent bool

	w        *workspace.Workspace
	upstream string // its name, for people
	tracking string // the ref that fetches keep it in
	settings git.Settings
	sign     bool
	repeats  merge.Repeats // of the replay in progress
}

// New returns a Replayer for the upstream of a given name, which fetches keep in the ref tracking.
func New(w *workspace.Workspace, settings git.Settings, upstream, tracking string) *Replayer {
	return &Replayer{
		w: w, upstream: upstream, tracking: tracking, settings: settings, sign: settings.Bool("commit.gpgsign"),
		ResolveCommand: "cotenant pull --resolve",
	}
}

// Onto returns the same Replayer, with another name for what the commits go onto.
func (r *Replayer) Onto(name string) *Replayer {
	r.upstream = name
	return r
}

// ForkPoint returns the commit after which head's commits are ours. Going by the
// tracking ref's log keeps commits that were force-removed upstream from coming back.
func (r *Replayer) ForkPoint(ctx context.Context, branch, head, upstream string) (string, error) {
	base, err := r.w.Repo.MergeBase(ctx, upstream, head)
	if err != nil {
		return "", err
	}
	fork := cmp.Or(r.w.Repo.ForkPoint(ctx, r.tracking, head), base)
	switch {
	case fork == "":
		return "", failure.New(failure.Conflict, "%s and %s share no history here; nothing was changed",
			branch, r.upstream).
			Fix("check the upstream with git branch -vv; in a shallow clone, run git fetch --unshallow")
	case fork != base:
		r.w.Console.Note("%s was rewritten; the commits that it dropped are left out, and stay reachable as %s",
			r.upstream, text.Short(head))
	}
	return cmp.Or(r.pushedAsCopy(ctx, fork, head, upstream), fork), nil
}

// pushedAsCopy returns the last of the commits in fork..head that a push has put on the upstream under another id.
// It returns "" if there is none.
func (r *Replayer) pushedAsCopy(ctx context.Context, fork, head, upstream string) string {
	copies := r.w.Journal.PushedCopies()
	if len(copies) == 0 {
		return ""
	}
	local, _ := r.w.Repo.Log(ctx, fork+".."+head, "--") // Replay reports a failure
	for _, pushed := range copies {
		if slices.ContainsFunc(local, func(c git.Commit) bool { return c.ID == pushed.Local }) {
			if arrived, _ := r.w.Repo.IsAncestor(ctx, pushed.Copy, upstream); arrived {
				return pushed.Local
			}
		}
	}
	return ""
}

// Replay rebases the commits in fork..head onto a commit, away from the working tree, and returns the new tip.
func (r *Replayer) Replay(ctx context.Context, fork, head, onto string) (tip string, count int, err error) {
	if fork, err = r.PastSquash(ctx, fork, head, onto); err != nil {
		return "", 0, err
	}
	commits, err := r.w.Repo.Log(ctx, "--reverse", "--topo-order", head, "^"+fork, "^"+onto, "--")
	if err != nil {
		return "", 0, err
	}
	if i := slices.IndexFunc(commits, func(c git.Commit) bool { return len(c.Parents) != 1 }); i >= 0 {
		return "", 0, failure.New(failure.Conflict,
			"your commit %s (%s) is a merge, which cannot be replayed safely; nothing was changed",
			text.Short(commits[i].ID), commits[i].Subject).
			Fix("merge the upstream in a scratch worktree: %s", r.ResolveCommand)
	}
	if len(commits) == 0 {
		return onto, 0, nil
	}
	alreadyThere, err := r.w.Repo.SamePatchIn(ctx, onto, head)
	if err != nil {
		return "", 0, err
	}
	if err := r.findRepeats(ctx, fork, head, onto); err != nil {
		return "", 0, err
	}
	if len(alreadyThere) == 0 && len(r.repeats) == 0 {
		if tip, err := r.replayInBulk(ctx, commits, onto); tip != "" || err != nil {
			return tip, len(commits), err
		}
	}
	runs, err := r.inRuns(ctx, commits, onto, alreadyThere)
	tip = onto
	for i := 0; i < len(runs) && err == nil; i++ {
		var made int
		tip, made, err = r.replayRun(ctx, runs[i], tip, alreadyThere)
		count += made
	}
	return tip, count, err
}

// replayRun is Replay for one of the runs that inRuns returns.
func (r *Replayer) replayRun(
	ctx context.Context, run []git.Commit, onto string, alreadyThere []string,
) (tip string, count int, err error) {
	if len(run) > 1 {
		if tip, err := r.replayInBulk(ctx, run, onto); tip != "" || err != nil {
			return tip, len(run), err
		}
	}
	tip = onto
	for _, commit := range run {
		next, err := r.pick(ctx, commit, tip, slices.Contains(alreadyThere, commit.ID))
		if err != nil {
			return "", 0, err
		}
		if next != tip {
			tip, count = next, count+1
		}
	}
	return tip, count, nil
}

// pick returns onto itself when the commit's change is already there.
func (r *Replayer) pick(ctx context.Context, commit git.Commit, onto string, samePatchUpstream bool) (string, error) {
	raw, err := r.w.Repo.ReadToCopy(ctx, r.settings, commit.ID)
	if err != nil {
		return "", err
	}
	changes, err := r.w.Repo.Diff(ctx, commit.Parents[0], commit.ID)
	if err != nil {
		return "", err
	}
	// Two writers who append the same text, or add to one counter, make the same patch.
	// So an equal patch proves that the commit is upstream only if it has some other change.
	isOrdinary := func(change git.Change) bool { return !r.mergesItself(ctx, change.Path) }
	if samePatchUpstream && slices.ContainsFunc(changes, isOrdinary) {
		return onto, nil
	}
	target, err := r.w.Repo.ReadCommit(ctx, onto)
	if err != nil {
		return "", err
	}
	tree, conflicts, err := r.asPick(ctx, commit, changes, onto).Tree(ctx, target.Tree)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 && r.Adjacent {
		if tree, conflicts, err = r.transplant(ctx, changes, onto, tree, conflicts); err != nil {
			return "", err
		}
	}
	if len(conflicts) > 0 {
		return "", r.refuse(ctx, commit, onto, conflicts)
	}
	if tree == target.Tree && len(changes) > 0 {
		return onto, nil
	}
	raw.Tree, raw.Parents = tree, []string{onto}
	return r.w.Repo.WriteCommit(ctx, *raw, r.sign)
}

func (r *Replayer) asPick(ctx context.Context, commit git.Commit, changes []git.Change, onto string) merge.Pick {
	return merge.Pick{
		Rules: r.w.Merges(), Commit: commit, Changes: changes, Onto: onto, Index: r.index(), Repeats: r.repeats,
		AlreadyThere: func() bool { return r.alreadyUpstream(ctx, commit, changes) },
	}
}

func (r *Replayer) index() string { return filepath.Join(r.w.StateDir, "replay.index") }

func (r *Replayer) refuse(ctx context.Context, commit git.Commit, onto string, conflicts []merge.Conflict) error {
	var paths []string
	for _, conflict := range conflicts {
		paths = append(paths, conflict.Path)
	}
	problem := failure.New(failure.Conflict, "the local commit %s (%s) conflicts with %s in %s; nothing was changed",
		text.Short(commit.ID), commit.Subject, r.upstream, text.Some(r.w.Paths.AllTyped(paths), 5)).About(paths...)
	for _, conflict := range conflicts[:min(len(conflicts), 3)] {
		name := r.w.Paths.Shown(conflict.Path)
		if conflict.Reason != nil {
			problem.Show(fmt.Sprintf("%s: %v\n", name, conflict.Reason))
		}
		base, _ := r.w.FileAt(ctx, commit.Parents[0], conflict.Path) // a side that cannot be read shows as empty
		theirs, _ := r.w.FileAt(ctx, onto, conflict.Path)
		ours, _ := r.w.FileAt(ctx, commit.ID, conflict.Path)
		sides := merge.Sides{Base: base.Content, Theirs: theirs.Content, Ours: ours.Content}
		problem.Show(merge.Describe(name, sides, "committed here"))
	}
	problem.AskThePerson().Fix("settle it in a scratch worktree, leaving this one alone: %s", r.ResolveCommand)
	return merge.AdviseOnLocks(problem, paths)
}
