package candidate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// ErrUnjudged is the cause of a refusal that running the hooks again would avoid.
var ErrUnjudged = errors.New("so they did not judge what would land")

func errUnjudged() error {
	return failure.New(failure.Conflict, "the branch moved each time that the hooks ran, %w; nothing was committed",
		ErrUnjudged).
		Fix("see what moves it, which may be a hook: git reflog; then run the command again")
}

// Land makes the commit and moves branch, which is the caller's own or else checked out, to it. It returns the commit.
// If HEAD has moved since Build, the changes go on top of the new one. If that already has them all, the commit is "".
// If hooks have judged the commit and its tree would now be another, the error is ErrUnjudged.
func Land(ctx context.Context, queue *landing.Queue, c *Candidate, branch, message string) (string, error) {
	if c.amended != nil { // it may have been pushed while the hooks ran
		if err := c.check(ctx, true); err != nil {
			return "", err
		}
	}
	if c.request.Take {
		if err := KeepTaken(ctx, c.w, git.Entries(c.Changes)); err != nil {
			return "", err
		}
	}
	if c.Share.Branch != nil {
		return c.landAside(ctx, queue, message)
	}
	// The loop would notice a moved HEAD too, but only after writing a commit for nothing.
	if err := c.Follow(ctx, branch); err != nil {
		return "", err
	}
	for !c.Empty() {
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
		if err := c.followMove(ctx, branch); err != nil {
			return "", err
		}
	}
	return "", nil
}

// write is the one function that makes a commit, so no tree gets past its comparison with the one that was judged.
func (c *Candidate) write(ctx context.Context, message string) (string, error) {
	tree, err := c.tree(ctx)
	if err != nil {
		return "", err
	}
	if c.judged != "" && tree != c.judged {
		return "", errUnjudged()
	}
	commit := git.RawCommit{Tree: tree, Message: message, Author: c.author, Key: c.request.Wording.SigningKey}
	if c.amended != nil {
		commit.Parents = c.amended.Parents
	} else if c.Parent != "" {
		commit.Parents = []string{c.Parent}
	}
	return c.w.Repo.WriteCommit(ctx, commit, c.request.Wording.Sign)
}

func (c *Candidate) tree(ctx context.Context) (string, error) {
	if c.stored != "" {
		return c.stored, nil
	}
	if c.Index != nil {
		return c.Index.WriteTree(ctx)
	}
	commit, err := c.w.Repo.Apply(ctx, c.Parent, c.Changes)
	if err != nil || c.judged == "" { // only the comparison needs an id, which costs a process
		return commit + "^{tree}", err
	}
	return c.w.Repo.TreeOf(ctx, commit)
}

func (c *Candidate) move(branch, commit, message string) landing.Move {
	action := "commit"
	if c.amended != nil {
		action = "commit (amend)"
	} else if c.Parent == "" {
		action = "commit (initial)"
	}
	return landing.Move{Branch: branch, Old: c.Parent, New: commit, Reflog: git.Reflog(action, message)}
}

// plan locks the shared index and drafts what it holds after the commit.
func (c *Candidate) plan(
	ctx context.Context, queue *landing.Queue, branch, commit, message string,
) (landing.Plan, *git.Repo, error) {
	plan := landing.Plan{
		What: "commit", Changes: c.Changes, Entries: slices.Clone(c.Changes), Move: c.move(branch, commit, message),
	}
	for _, change := range c.Changes {
		part := c.Share.Parts[change.Path]
		if part.Anchor.Path != "" && part.Change == change { // else a hook has replaced the part
			plan.Events = append(plan.Events, part.Anchor)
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
	return plan, draft, draft.Refresh(ctx, git.ChangedPaths(plan.Entries))
}
