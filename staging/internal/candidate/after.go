package candidate

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/owners/blame"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/shield"
)

// After does what git commit does once the branch has moved. The caller must have left the queue. A failure takes nothing back.
func After(ctx context.Context, c *Candidate, commit string) error {
	repo, settings := c.w.Repo, c.request.Settings
	hooks := shield.Hooks{Workspace: c.w, Settings: settings}
	amended := ""
	if c.amended != nil {
		amended = c.Parent
	}
	blame.NoteCommit(ctx, c.w, commit, amended)
	err := repo.Maintain(ctx, settings)
	if c.Share.Branch == nil { // on another branch the hook would take HEAD for the new commit
		err = errors.Join(err, c.dropPreparedMessages(ctx), c.runPostCommit(ctx, hooks, commit))
	}
	if c.amended == nil {
		return err
	}
	rewrites := []git.Rewrite{{Old: c.Parent, New: commit}}
	return errors.Join(err, repo.CopyNotes(ctx, settings, "amend", rewrites),
		hooks.RunAfter(ctx, git.HookCall{Event: "post-rewrite", Args: []string{"amend"}, Input: git.ListRewrites(rewrites)}))
}

func (c *Candidate) runPostCommit(ctx context.Context, hooks shield.Hooks, commit string) error {
	if !hooks.Any("post-commit") {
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
	return hooks.RunAfter(ctx, git.HookCall{Event: "post-commit", Env: env})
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
