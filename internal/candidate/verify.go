package candidate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/shield"
	"github.com/cotenant/cotenant/internal/text"
)

// Verify runs the hooks that come before a commit, and returns the message as they left it. What they stage joins
// the commit, which meets the rules again. noVerify skips the hooks that git commit --no-verify does.
func Verify(ctx context.Context, c *Candidate, message string, noVerify bool) (string, error) {
	hooks := shield.Hooks{Workspace: c.w, Settings: c.request.Settings}
	file := filepath.Join(filepath.Dir(c.Index.Index), "COMMIT_EDITMSG")
	stages := [][]string{{"pre-commit"}, {"prepare-commit-msg", file, "message"}, {"commit-msg", file}}
	if noVerify {
		stages = stages[1:2]
	}
	if stages = slices.DeleteFunc(stages, func(stage []string) bool { return !hooks.Any(stage[0]) }); len(stages) == 0 {
		return message, nil
	}
	// git commit gives its hooks these; git hook run does not.
	author, err := c.w.Repo.Author(ctx)
	if c.amended != nil {
		author, err = c.amended.Author, nil
	}
	if err := errors.Join(err, os.WriteFile(file, []byte(message), 0o600)); err != nil {
		return "", err
	}
	env := append(git.AuthorVariables(author), "GIT_EDITOR=:")
	restaged := false
	for _, stage := range stages {
		staged, err := hooks.Run(ctx, c.Index, git.ChangedPaths(c.Changes), env, stage[0], stage[1:]...)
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
