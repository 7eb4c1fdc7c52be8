package candidate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/rules"
)

// Land makes the commit and moves branch, which must be checked out, to it. It returns the commit.
// If HEAD has moved since Build, the changes go on top of the new one.
func Land(ctx context.Context, queue *landing.Queue, c *Candidate, branch, message string) (string, error) {
	if c.request.Take {
		if err := KeepTaken(ctx, c.w, git.Entries(c.Changes)); err != nil {
			return "", err
		}
	}
	for {
		commit, err := c.write(ctx, message)
		if err != nil {
			return "", err
		}
		plan, draft, err := c.plan(ctx, queue, branch, commit, message)
		if err == nil {
			err = queue.Land(ctx, plan, draft)
		}
		if !errors.Is(err, landing.ErrMoved) {
			return commit, err
		}
		// The index stays locked meanwhile, which holds further plain commits off.
		if err := c.follow(ctx, branch); err != nil {
			return "", err
		}
	}
}

func (c *Candidate) write(ctx context.Context, message string) (string, error) {
	tree, err := c.Index.WriteTree(ctx)
	if err != nil {
		return "", err
	}
	commit := git.RawCommit{Tree: tree, Message: message, Encoding: c.encoding}
	if c.amended != nil {
		commit.Parents, commit.Author = c.amended.Parents, c.amended.Author
	} else if c.Parent != "" {
		commit.Parents = []string{c.Parent}
	}
	return c.w.Repo.WriteCommit(ctx, commit, c.request.Settings.Bool("commit.gpgsign"))
}

// follow puts the changes on top of the commits that landed meanwhile, unless those touch the same files.
func (c *Candidate) follow(ctx context.Context, branch string) error {
	checkedOut, err := rules.CurrentBranch(ctx, c.w)
	if err != nil {
		return err
	}
	head, err := c.w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	again := "see what happened with cotenant log, then run the command again"
	if checkedOut != branch || c.amended != nil || head == "" || head == c.Parent {
		return failure.New(failure.Conflict, "somebody moved or switched the branch during your commit; nothing was committed").Fix("%s", again)
	}
	landed, err := c.w.Repo.Diff(ctx, c.Parent, head)
	if err != nil {
		return err
	}
	theirs, ours := git.NewPathSet(git.ChangedPaths(landed)), git.NewPathSet(git.ChangedPaths(c.Changes))
	for _, change := range slices.Concat(c.Changes, landed) {
		if theirs.Covers(change.Path) && ours.Covers(change.Path) {
			return failure.New(failure.Conflict, "another commit changed %s during yours; nothing was committed", c.w.Paths.Shown(change.Path)).About(change.Path).Fix("%s", again)
		}
	}
	c.Parent = head
	return c.resetIndex(ctx)
}

// plan locks the shared index and drafts what it holds after the commit.
func (c *Candidate) plan(ctx context.Context, queue *landing.Queue, branch, commit, message string) (landing.Plan, *git.Repo, error) {
	subject, _, _ := strings.Cut(message, "\n")
	plan := landing.Plan{
		What: "commit", Changes: c.Changes, Entries: slices.Clone(c.Changes),
		Move: landing.Move{Branch: branch, Old: c.Parent, New: commit, Reflog: "commit: " + subject},
	}
	if c.amended != nil {
		plan.Move.Reflog = "commit (amend): " + subject
	}
	for _, change := range c.Changes {
		if part := c.parts[change.Path]; part.anchor.Path != "" && part.change == change { // else a hook has replaced it
			plan.Events = append(plan.Events, part.anchor)
		}
	}
	if err := queue.LockIndex(ctx); err != nil {
		return plan, nil, err
	}
	if err := rules.RefuseDuringOperation(ctx, c.w); err != nil {
		return plan, nil, err
	}
	if disk.Unchanged(c.w.Repo.SharedIndex(), c.copiedFrom) {
		return plan, c.Index, nil // nothing else is staged, so the private index is the next shared one
	}
	if head, err := c.w.Repo.Head(ctx); err != nil || head != c.Parent {
		return plan, nil, cmp.Or(err, landing.ErrMoved)
	}
	draft, err := queue.DraftIndex(ctx)
	if err != nil {
		return plan, nil, err
	}
	staged, err := draft.Staged(ctx, c.Parent)
	if err != nil {
		return plan, nil, err
	}
	repairs, err := rules.Repairs(ctx, c.w, staged)
	if err != nil {
		return plan, nil, err
	}
	if plan.Entries, err = c.entriesOver(ctx, staged, repairs); err != nil {
		return plan, nil, err
	}
	if err := draft.SetEntries(ctx, plan.Entries); err != nil {
		return plan, nil, err
	}
	return plan, draft, draft.Refresh(ctx)
}
