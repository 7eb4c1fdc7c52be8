package staging

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/blame"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/staging/internal/checkout"
	"github.com/cotenant/cotenant/staging/internal/replay"
)

// broughtCommits says which of the caller's unpushed commits have gone from the checked-out branch to a new one.
type broughtCommits struct {
	replay.Parting
	head, start string // where the two branches stood before
	left        []git.Commit
}

// bringCommits plans to move the caller's unpushed commits from the checked-out branch onto start.
func (s *syncer) bringCommits(ctx context.Context, request *checkout.Request, start string) (broughtCommits, error) {
	brought := broughtCommits{head: request.Move.Old, start: start}
	target, err := branches.CheckedOutTarget(ctx, s.w)
	if err != nil || target.Fork == "" || target.Fork == target.Tip {
		return brought, err
	}
	commits, err := target.Commits(ctx, s.w)
	if err != nil {
		return brought, err
	}
	onlyHere, err := target.OnlyHere(ctx, s.w)
	if err != nil {
		return brought, err
	}
	// A commit that another branch has is not moved: its copy would be on disk a second time.
	selection := []string{"--ignore-missing", target.Tip, "--not", start}
	for _, branch := range s.w.Journal.Branches() {
		selection = append(selection, branch.Tip)
	}
	free, err := s.w.Repo.Log(ctx, append(selection, "--")...)
	if err != nil {
		return brought, err
	}
	var line, wanted []git.Commit
	for _, commit := range commits {
		isOwn := commit.Own && (!s.w.Named() || s.w.Owns(commit.Writer)) // a subagent leaves its parent's
		if line = append(line, commit.Commit); isOwn && onlyHere[commit.ID] && slices.Contains(git.IDs(free), commit.ID) {
			wanted = append(wanted, commit.Commit)
		}
	}
	if brought.Parting, err = s.rearranger().Part(ctx, line, wanted, start); err != nil {
		return brought, err
	}
	brought.left = lists.Filter(wanted, func(c git.Commit) bool { return !slices.Contains(git.IDs(brought.Moved), c.ID) })
	if len(brought.Moved) > 0 {
		request.Move.New, request.Move.Reflog = brought.Rest, "cotenant branch: moved the commits of "+s.w.Writer
	}
	return brought, nil
}

func (s *syncer) afterBringing(ctx context.Context, brought broughtCommits) {
	if len(brought.Moved) > 0 {
		s.followCopies(ctx, brought.head, brought.Side, brought.start)
		s.followCopies(ctx, brought.head, brought.Rest, brought.head)
		s.w.Console.Note("brought along from %s: %s", s.branch, describeCommits(brought.Moved))
	}
	if len(brought.left) > 0 {
		s.w.Console.Note("left on %s, as other commits there stand on them or they on those: %s; "+
			"to put all of its unpushed commits on your branch too: cotenant branch --update --from HEAD",
			s.branch, describeCommits(brought.left))
	}
}

func describeCommits(commits []git.Commit) string {
	names := make([]string, len(commits))
	for i, commit := range commits {
		names[i] = text.Short(commit.ID) + " (" + text.Clip(commit.Subject, 50) + ")"
	}
	return text.Some(names, 5)
}

// rearranger is a replayer for commits whose lines have all stood on this disk together.
func (s *syncer) rearranger() *replay.Replayer {
	replayer := s.replayer()
	replayer.Adjacent = true
	return replayer
}

// followCopies gives the copies of old's commits that next has, beyond base, their notes and their writers.
func (s *syncer) followCopies(ctx context.Context, old, next, base string) replay.Outcome {
	outcome, err := replay.Compare(ctx, s.w, old, next, base)
	s.w.Console.WarnIfUnjournalled(err)
	s.warnOf(s.w.Repo.CopyNotes(ctx, s.hooks.Settings, "rebase", outcome.Rewrites))
	blame.CarryNotes(ctx, s.w, outcome.Rewrites)
	return outcome
}
