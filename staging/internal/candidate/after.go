package candidate

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/owners/blame"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
)

// After does what git commit does once the branch has moved. The caller must have left the queue.
// A failure takes nothing back.
func After(ctx context.Context, c *Candidate, commit string) error {
	repo, settings := c.w.Repo, c.request.Settings
	var err error
	rewrites := []git.Rewrite{{Old: c.Parent, New: commit}}
	if c.amended == nil {
		blame.NoteCommit(ctx, c.w, commit)
	} else {
		err = repo.CopyNotes(ctx, settings, "amend", rewrites)
		blame.NoteAmended(ctx, c.w, rewrites[0])
	}
	err = errors.Join(err, c.w.Maintain(ctx, settings))
	if c.Share.Branch == nil { // on another branch the hook would take HEAD for the new commit
		err = errors.Join(err, c.dropPreparedMessages(ctx), c.runPostCommit(ctx, commit))
	}
	if c.amended == nil {
		return err
	}
	rewritten := hookrun.Call{Event: hookrun.PostRewrite, Args: []string{"amend"}, Input: git.ListRewrites(rewrites)}
	return errors.Join(err, c.hooks().Run(ctx, rewritten))
}

func (c *Candidate) runPostCommit(ctx context.Context, commit string) error {
	if !c.hooks().Has(hookrun.PostCommit) {
		return nil
	}
	made, err := c.w.Repo.ReadCommit(ctx, commit)
	if err != nil {
		return err
	}
	env := git.AuthorVariables(made.Author)
	if !c.request.Wording.Edit {
		env = append(env, "GIT_EDITOR=:")
	}
	return c.hooks().Run(ctx, hookrun.Call{Event: hookrun.PostCommit, Env: env})
}

// dropPreparedMessages removes the message of a squashed merge or the like, unless it may be for what is still staged.
func (c *Candidate) dropPreparedMessages(ctx context.Context) error {
	for _, prepared := range preparedMessages {
		file := filepath.Join(c.w.Repo.Dir, prepared[0])
		if !disk.Exists(file) || c.w.Repo.Operation(ctx) != "" {
			continue
		}
		if staged, err := c.w.Repo.Staged(ctx, "HEAD"); err != nil || len(staged) > 0 {
			return err
		}
		if err := disk.Remove(file); err != nil {
			return err
		}
	}
	return nil
}
