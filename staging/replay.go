package staging

import (
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
)

// forkPoint returns the commit after which head's commits are ours. Going by the
// tracking ref's log keeps commits that were force-removed upstream from coming back.
func (s *syncer) forkPoint(ctx context.Context, head, upstream string) (string, error) {
	base, err := s.Repo.Git("merge-base", upstream, head).Line(ctx)
	if git.Exited(err, 1) {
		base = ""
	} else if err != nil {
		return "", err
	}
	fork, err := s.Repo.Git("merge-base", "--fork-point", s.tracking(), head).Line(ctx)
	switch {
	case err != nil && base == "":
		return "", failure.New(failure.Conflict, "%s and %s share no history here; nothing was changed", s.branch, s.upstream()).
			Fix("check the upstream with git branch -vv; in a shallow clone, run git fetch --unshallow")
	case err != nil:
		return base, nil
	case fork != base:
		s.Note("%s was rewritten; the commits that it dropped are left out, and stay reachable as %s", s.upstream(), text.Short(head))
	}
	return fork, nil
}

// replay rebases the commits in fork..head onto a commit, away from the working tree, and returns the new tip.
func (s *syncer) replay(ctx context.Context, fork, head, onto string) (tip string, count int, err error) {
	commits, err := s.Repo.Log(ctx, "--reverse", "--topo-order", head, "^"+fork, "^"+onto, "--")
	if err != nil {
		return "", 0, err
	}
	if i := slices.IndexFunc(commits, func(c git.Commit) bool { return len(c.Parents) != 1 }); i >= 0 {
		return "", 0, failure.New(failure.Conflict, "your commit %s (%s) is a merge, which cannot be replayed safely; nothing was changed", text.Short(commits[i].ID), commits[i].Subject).
			Fix("merge the upstream in a scratch worktree: cotenant pull --resolve")
	}
	if len(commits) == 0 {
		return onto, 0, nil
	}
	marks, err := s.Repo.Git("rev-list", "--cherry-mark", "--right-only", onto+"..."+head, "--").Line(ctx)
	if err != nil {
		return "", 0, err
	}
	if !strings.Contains(marks, "=") { // none of them is upstream already
		if tip, err := s.replayInBulk(ctx, commits, onto); tip != "" || err != nil {
			return tip, len(commits), err
		}
	}
	tip = onto
	for _, commit := range commits {
		next, err := s.pick(ctx, commit, tip, strings.Contains(marks, "="+commit.ID))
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
func (s *syncer) pick(ctx context.Context, commit git.Commit, onto string, samePatchUpstream bool) (string, error) {
	raw, err := s.Repo.ReadCommit(ctx, commit.ID)
	if err != nil {
		return "", err
	}
	changes, err := s.Repo.Diff(ctx, commit.Parents[0], commit.ID)
	// Two writers who append the same text make the same patch, so for ledgers alone that proves nothing.
	if err != nil || samePatchUpstream && slices.ContainsFunc(changes, func(c git.Change) bool { return !s.isLedger(c.Path) }) {
		return onto, err
	}
	target, err := s.Repo.ReadCommit(ctx, onto)
	if err != nil {
		return "", err
	}
	// git 2.39 cannot be told the merge base, so graft the target's tree on the commit's parent.
	graft, err := s.Repo.WriteCommit(ctx, git.RawCommit{Tree: target.Tree, Parents: commit.Parents, Message: "graft\n"}, false)
	if err != nil {
		return "", err
	}
	fields, err := s.Repo.Git("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", graft, commit.ID).Fields(ctx)
	conflicted := git.Exited(err, 1) && len(fields) > 0
	if err != nil && !conflicted {
		return "", err
	}
	conflicts := slices.DeleteFunc(fields[1:], func(path string) bool { return path == "" })
	if conflicted && len(conflicts) == 0 {
		conflicts = git.ChangedPaths(changes)
	}
	tree, merged, err := s.mergeLedgers(ctx, commit, changes, onto, fields[0], conflicts)
	if err != nil {
		return "", err
	}
	if conflicts = slices.DeleteFunc(conflicts, merged.Covers); len(conflicts) > 0 {
		return "", s.commitConflict(ctx, commit, onto, conflicts)
	}
	if tree == target.Tree && len(changes) > 0 {
		return onto, nil
	}
	raw.Tree, raw.Parents = tree, []string{onto}
	return s.Repo.WriteCommit(ctx, *raw, s.hooks.Settings.Bool("commit.gpgsign"))
}

func (s *syncer) commitConflict(ctx context.Context, commit git.Commit, onto string, paths []string) error {
	problem := failure.New(failure.Conflict, "the local commit %s (%s) conflicts with %s in %s; nothing was changed",
		text.Short(commit.ID), commit.Subject, s.upstream(), text.Some(s.AllTyped(paths), 5))
	for _, path := range paths[:min(len(paths), 3)] {
		base, _ := s.FileAt(ctx, commit.Parents[0], path) // a side that cannot be read shows as empty
		theirs, _ := s.FileAt(ctx, onto, path)
		ours, _ := s.FileAt(ctx, commit.ID, path)
		problem = problem.Show(bothSides(s.Shown(path), base, theirs, ours, "committed here"))
	}
	return problem.AskThePerson().Fix("settle it in a scratch worktree, leaving this one alone: cotenant pull --resolve")
}

func bothSides(name string, base, theirs, ours snapshot.File, ourLabel string) string {
	return lines.Unified(name, name+" (incoming)", base.Content, theirs.Content, 30) +
		lines.Unified(name, name+" ("+ourLabel+")", base.Content, ours.Content, 30)
}
