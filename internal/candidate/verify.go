package candidate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/private"
	"github.com/cotenant/cotenant/internal/shield"
	"github.com/cotenant/cotenant/internal/text"
)

// Hooks says which of a commit's hooks run, and where.
type Hooks struct {
	NoVerify bool           // skip those that git commit --no-verify does
	Private  *private.Hooks // nil runs them in the shared tree, for which the caller must hold the queue
}

var hookEvents = []string{"pre-commit", "prepare-commit-msg", "commit-msg"}

// Verify runs the hooks that come before a commit, and returns the message as they left it.
// What they stage joins the commit, which meets the rules again.
func Verify(ctx context.Context, c *Candidate, message string, how Hooks) (string, error) {
	hooks := shield.Hooks{Workspace: c.w, Settings: c.request.Settings}
	events := lists.Filter(hookEvents, func(event string) bool {
		return hooks.Any(event) && (!how.NoVerify || event == "prepare-commit-msg")
	})
	if len(events) == 0 || c.Index == nil {
		return message, nil
	}
	// git commit gives its hooks these; git hook run does not.
	author, err := c.w.Repo.Author(ctx)
	if c.amended != nil {
		author, err = c.amended.Author, nil
	}
	if err != nil {
		return "", err
	}
	run := hookRun{events: events, message: message, env: append(git.AuthorVariables(author), "GIT_EDITOR=:")}
	var staged []git.Change
	if how.Private != nil {
		staged, err = c.runInPrivate(ctx, how.Private, &run)
	} else {
		staged, err = c.runInShared(ctx, hooks, &run)
	}
	if err == nil && len(staged) > 0 {
		err = c.takeWhatHooksStaged(ctx)
	}
	if err == nil && run.message == "" {
		err = errors.New("a hook left the commit message empty; nothing was committed")
	}
	return c.withTrailers(run.message), err
}

// A hookRun is the hooks of one commit.
type hookRun struct {
	events  []string
	message string
	env     []string
}

// each calls run for each event, with the message in a file in dir.
func (r *hookRun) each(dir string, run func(event string, args ...string) error) error {
	file := filepath.Join(dir, "COMMIT_EDITMSG")
	if err := os.WriteFile(file, []byte(r.message), 0o600); err != nil {
		return err
	}
	arguments := map[string][]string{"prepare-commit-msg": {file, "message"}, "commit-msg": {file}}
	for _, event := range r.events {
		if err := run(event, arguments[event]...); err != nil {
			return err
		}
	}
	edited, err := os.ReadFile(file)
	r.message = tidy(string(edited))
	return err
}

func (c *Candidate) runInShared(ctx context.Context, hooks shield.Hooks, run *hookRun) (staged []git.Change, err error) {
	err = run.each(filepath.Dir(c.Index.Index), func(event string, args ...string) error {
		more, err := hooks.Run(ctx, c.Index, git.ChangedPaths(c.Changes), run.env, event, args...)
		staged = append(staged, more...)
		return err
	})
	if err != nil && !failure.Is(err, failure.Refused) {
		err = failure.New(failure.General, "%w; nothing was committed", err).Fix("fix what it reported, then run the same command again")
	}
	return staged, err
}

func (c *Candidate) runInPrivate(ctx context.Context, hooks *private.Hooks, run *hookRun) ([]git.Change, error) {
	staged, err := hooks.Commit(ctx, c.Parent, c.Changes, func(tree *private.Tree) error {
		return run.each(tree.Repo().Dir, func(event string, args ...string) error {
			return hooks.Run(ctx, tree, private.Call{Event: event, Args: args, Env: run.env})
		})
	})
	if err != nil || len(staged) == 0 {
		return nil, err
	}
	c.renewParts(ctx, staged)
	return staged, c.Index.SetEntries(ctx, staged)
}

// takeWhatHooksStaged checks every file again, as a hook's git add takes whatever a neighbour wrote meanwhile.
func (c *Candidate) takeWhatHooksStaged(ctx context.Context) (err error) {
	named := git.NewPathSet(git.ChangedPaths(c.Changes))
	c.copiedFrom = nil
	if c.Changes, err = c.Index.Staged(ctx, c.Parent); err != nil {
		return err
	}
	extra := slices.DeleteFunc(slices.Clone(c.Changes), func(change git.Change) bool { return named[change.Path] })
	if len(extra) > 0 {
		c.w.Console.Note("the hooks added %s to the commit", text.Some(c.w.Paths.AllTyped(git.ChangedPaths(extra)), 5))
	}
	return c.check(ctx)
}
