package staging

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/text"
)

// runHooks runs the hooks that come before a commit, and returns the message as they left it.
func (c *committer) runHooks(ctx context.Context, message string) (string, error) {
	file := c.queue.Scratch("COMMIT_EDITMSG")
	stages := [][]string{{"pre-commit"}, {"prepare-commit-msg", file, "message"}, {"commit-msg", file}}
	if c.options.NoVerify {
		stages = stages[1:2]
	}
	if stages = slices.DeleteFunc(stages, func(stage []string) bool { return !c.hooks.Any(stage[0]) }); len(stages) == 0 {
		return message, nil
	}
	// git commit gives its hooks these; git hook run does not.
	author, err := c.w.Repo.Git("var", "GIT_AUTHOR_IDENT").Line(ctx)
	if c.amended != nil {
		author, err = c.amended.Author, nil
	}
	if err := errors.Join(err, os.WriteFile(file, []byte(message), 0o600)); err != nil {
		return "", err
	}
	env := append(git.AuthorVariables(author), "GIT_EDITOR=:")
	restaged := false
	for _, stage := range stages {
		staged, err := c.hooks.Run(ctx, c.private, git.ChangedPaths(c.changes), env, stage[0], stage[1:]...)
		if err != nil && !failure.Is(err, failure.Refused) {
			return "", failure.New(failure.General, "%w; nothing was committed", err).Fix("fix what it reported, then run the same command again")
		} else if err != nil {
			return "", err
		}
		restaged = restaged || len(staged) > 0
	}
	if restaged {
		if err := c.takeWhatHooksStaged(ctx); err != nil {
			return "", err
		}
	}
	edited, err := os.ReadFile(file)
	if message = tidy(string(edited)); err == nil && message == "" {
		err = errors.New("a hook left the commit message empty; nothing was committed")
	}
	return c.withTrailers(message), err
}

// takeWhatHooksStaged checks named files again too, as a hook's git add takes whatever a neighbour wrote meanwhile.
func (c *committer) takeWhatHooksStaged(ctx context.Context) (err error) {
	named := git.NewPathSet(git.ChangedPaths(c.changes))
	c.shared = nil
	if c.changes, err = c.private.Staged(ctx, c.head); err != nil {
		return err
	}
	extra := slices.DeleteFunc(slices.Clone(c.changes), func(change git.Change) bool { return named[change.Path] })
	if len(extra) > 0 {
		c.w.Console.Note("the hooks added %s to the commit", text.Some(c.w.Paths.AllTyped(git.ChangedPaths(extra)), 5))
	}
	return c.check(ctx, c.changes)
}
