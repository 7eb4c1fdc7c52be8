package staging

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/rules"
)

// land makes the commit and moves the branch to it. Plain git commits do not
// queue, so HEAD may have moved; our changes then go on top of the new one.
func (c *committer) land(ctx context.Context, message string) (string, error) {
	for {
		commit, err := c.write(ctx, message)
		if err != nil {
			return "", err
		}
		plan, draft, err := c.plan(ctx, commit, message)
		if err == nil {
			err = c.queue.Land(ctx, plan, draft)
		}
		if !errors.Is(err, landing.ErrMoved) {
			return commit, err
		}
		// The index stays locked meanwhile, which holds further plain commits off.
		if err := c.follow(ctx); err != nil {
			return "", err
		}
	}
}

func (c *committer) write(ctx context.Context, message string) (string, error) {
	tree, err := c.private.Git("write-tree").Line(ctx)
	if err != nil {
		return "", err
	}
	commit := git.RawCommit{Tree: tree, Message: message}
	if c.amended != nil {
		commit.Parents, commit.Author = c.amended.Parents, c.amended.Author
		if c.keepsMessage() {
			commit.Encoding = c.amended.Encoding
		}
	} else if c.head != "" {
		commit.Parents = []string{c.head}
	}
	return c.w.Repo.WriteCommit(ctx, commit, c.hooks.Settings.Bool("commit.gpgsign"))
}

func (c *committer) follow(ctx context.Context) error {
	branch, err := currentBranch(ctx, c.w)
	if err != nil {
		return err
	}
	head, err := c.w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	again := "see what happened with cotenant log, then run the command again"
	if branch != c.branch || c.amended != nil || head == "" || head == c.head {
		return failure.New(failure.Conflict, "somebody moved or switched the branch during your commit; nothing was committed").Fix("%s", again)
	}
	landed, err := c.w.Repo.Diff(ctx, c.head, head)
	if err != nil {
		return err
	}
	theirs, ours := git.NewPathSet(git.ChangedPaths(landed)), git.NewPathSet(git.ChangedPaths(c.changes))
	for _, change := range slices.Concat(c.changes, landed) {
		if theirs.Covers(change.Path) && ours.Covers(change.Path) {
			return failure.New(failure.Conflict, "another commit changed %s during yours; nothing was committed", c.w.Paths.Shown(change.Path)).Fix("%s", again)
		}
	}
	c.head = head
	return c.rebuild(ctx)
}

// plan locks the shared index and drafts what it holds after the commit.
func (c *committer) plan(ctx context.Context, commit, message string) (landing.Plan, *git.Repo, error) {
	subject, _, _ := strings.Cut(message, "\n")
	plan := landing.Plan{
		What: "commit", Changes: c.changes, Entries: slices.Clone(c.changes),
		Move: landing.Move{Branch: c.branch, Old: c.head, New: commit, Reflog: "commit: " + subject},
	}
	if c.amended != nil {
		plan.Move.Reflog = "commit (amend): " + subject
	}
	for _, change := range c.changes {
		if anchor := c.parts[change.Path].anchor; anchor.Path != "" {
			plan.Events = append(plan.Events, anchor)
		}
	}
	if err := c.queue.LockIndex(ctx); err != nil {
		return plan, nil, err
	}
	if err := refuseDuringOperation(ctx, c.w); err != nil {
		return plan, nil, err
	}
	if now, err := os.Stat(c.w.Repo.SharedIndex()); err == nil && c.shared != nil && os.SameFile(now, c.shared) && now.ModTime().Equal(c.shared.ModTime()) {
		return plan, c.private, nil // nothing else is staged, so the private index is the next shared one
	}
	if head, err := c.w.Repo.Head(ctx); err != nil || head != c.head {
		return plan, nil, cmp.Or(err, landing.ErrMoved)
	}
	draft, err := c.queue.DraftIndex(ctx)
	if err != nil {
		return plan, nil, err
	}
	staged, err := draft.Staged(ctx, c.head)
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
