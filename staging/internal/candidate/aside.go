package candidate

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// This file holds what differs for a commit to a branch that the caller has taken. HEAD does not move.

func (c *Candidate) fillIndexAside(ctx context.Context, index string) error {
	branch := *c.Share.Branch
	var checking errgroup.Group
	checking.Go(func() error { return branches.Check(ctx, c.w, branch) })
	changes, err := c.Share.Changes(ctx)
	checkErr := checking.Wait()
	if err = cmp.Or(checkErr, err); err != nil {
		return err
	}
	if c.Changes, err = branches.Place(ctx, c.w, branch, changes, "committed"); err != nil {
		return err
	}
	byPath := map[string]git.Change{}
	for _, change := range changes {
		byPath[change.Path] = change
	}
	c.Parent, c.inView = branch.Tip, map[git.Change]git.Change{}
	for _, change := range c.Changes {
		c.inView[change] = byPath[change.Path]
	}
	// Only hooks need an index, whose cost grows with the tree.
	if !slices.ContainsFunc(hookrun.CommitEvents(), c.hooks().Has) {
		return nil
	}
	if c.Index, err = c.w.Repo.WithIndex(c.w.Repo.SharedIndex()).CopyIndex(index); err != nil {
		return err
	}
	return c.resetIndex(ctx)
}

// describeAside gives the rules the changes as they stand on disk, which is where lines have their writers.
func (c *Candidate) describeAside(ctx context.Context, proposal *rules.Proposal) error {
	proposal.Aside, proposal.Changes = c.Share.Branch.Name, nil
	var byHooks []git.Change
	for _, change := range c.Changes {
		if built, found := c.inView[change]; found {
			proposal.Changes = append(proposal.Changes, built)
		} else {
			byHooks = append(byHooks, change)
		}
	}
	if len(byHooks) == 0 {
		return nil
	}
	view, err := branches.View(ctx, c.w, *c.Share.Branch, c.Share.Parent)
	if err != nil {
		return err
	}
	commit, err := c.w.Repo.Apply(ctx, c.Share.Parent, view)
	if err != nil {
		return err
	}
	moved, conflicts, err := branches.Onto(ctx, c.w, byHooks, commit)
	unmoved := lists.Filter(byHooks, func(change git.Change) bool { return slices.Contains(conflicts, change.Path) })
	proposal.Changes = slices.Concat(proposal.Changes, moved, unmoved)
	return err
}

// ownBranch returns the caller's branch, unless it has moved or ended since Build.
func (c *Candidate) ownBranch() (journal.Branch, error) {
	switch branch, has := c.w.Journal.BranchOf(c.w.Writer); {
	case !has || branch.Name != c.Share.Branch.Name:
		return branch, failure.New(failure.Conflict, "your branch ended during your commit; nothing was committed").
			Fix(runAgain)
	case branch.Tip != c.Parent:
		return branch, failure.New(failure.Conflict, "another command moved your branch %w; nothing was committed",
			ErrOutdated).Fix(runAgain)
	default:
		return branch, nil
	}
}

func (c *Candidate) landAside(ctx context.Context, queue *landing.Queue, message string) (string, error) {
	branch, err := c.ownBranch()
	if err != nil {
		return "", err
	}
	plan := landing.Plan{What: "commit"}
	var reading errgroup.Group
	reading.Go(func() (err error) {
		plan.Entries, err = c.unstaging(ctx)
		return err
	})
	commit, err := c.write(ctx, message)
	stagedErr := reading.Wait()
	if err = cmp.Or(err, stagedErr); err != nil {
		return "", err
	}
	branch.Tip, branch.Changes = commit, git.Combine(branch.Changes, c.Changes)
	plan.Aside, plan.Branches = c.move(branch.Name, commit, message), []journal.Branch{branch}
	for _, change := range c.Changes {
		part := c.Share.Parts[change.Path]
		asBuilt := part.Change == c.inView[change] || part.Change == change // else a hook has replaced the part
		if part.Anchor.Path != "" && asBuilt {
			plan.Events = append(plan.Events, part.Anchor)
		}
	}
	var draft *git.Repo
	if len(plan.Entries) > 0 {
		if draft, err = queue.DraftIndex(ctx); err == nil {
			err = draft.SetEntries(ctx, plan.Entries)
		}
	}
	if err != nil {
		return "", err
	}
	return commit, queue.Land(ctx, plan, draft)
}

// unstaging takes out of the shared index what is now on the caller's branch.
// Left staged, it would go onto the checked-out branch with the next plain commit.
func (c *Candidate) unstaging(ctx context.Context) ([]git.Change, error) {
	staged, err := c.w.Repo.WithIndex(c.w.Repo.SharedIndex()).Staged(ctx, "HEAD")
	committed := map[string][]git.Blob{}
	for _, change := range c.Changes {
		committed[change.Path] = []git.Blob{change.New, c.inView[change].New}
	}
	var entries []git.Change
	for _, change := range staged {
		blobs, isOurs := committed[change.Path]
		if !isOurs {
			continue
		}
		asInView := change.New.Exists() && change.New == blobs[1]
		if change.New == blobs[0] || asInView {
			entries = append(entries, git.Change{Path: change.Path, Old: change.New, New: change.Old})
		}
	}
	return entries, err
}
