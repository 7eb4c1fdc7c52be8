package staging

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/text"
)

// message tidies the text as git commit -m does, and adds our trailers.
func (c *committer) message() string {
	message := c.options.Message
	if c.keepsMessage() {
		message = c.amended.Message
	}
	return c.withTrailers(tidy(strings.TrimPrefix(message, text.BOM)))
}

func (c *committer) keepsMessage() bool {
	return c.amended != nil && strings.TrimSpace(c.options.Message) == ""
}

func tidy(message string) string {
	var kept []string
	for line := range strings.Lines(message) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" || len(kept) > 0 && kept[len(kept)-1] != "" {
			kept = append(kept, line)
		}
	}
	if tidied := strings.TrimRight(strings.Join(kept, "\n"), "\n"); tidied != "" {
		return tidied + "\n"
	}
	return ""
}

func (c *committer) withTrailers(message string) string {
	if reason := strings.Join(strings.Fields(c.options.RewriteLedger), " "); reason != "" {
		message = setTrailer(message, "Cotenant-Ledger-Rewrite", reason)
	}
	if c.Named() {
		message = setTrailer(message, git.WriterTrailer, c.Writer)
	}
	return message
}

// setTrailer ends a tidy message with a trailer, in place of any of that name.
// It joins the last paragraph if that holds trailers, as git only reads them there.
func setTrailer(message, name, value string) string {
	subject, body, _ := strings.Cut(message, "\n")
	kept := slices.DeleteFunc(strings.Split(body, "\n"), func(line string) bool { return strings.HasPrefix(line, name+": ") })
	message = tidy(subject + "\n" + strings.Join(kept, "\n"))
	if start := strings.LastIndex(message, "\n\n"); start < 0 || !isTrailerBlock(message[start+2:]) {
		message += "\n"
	}
	return message + name + ": " + value + "\n"
}

// isTrailerBlock follows git: only trailers, or a quarter of the lines if git wrote one of them.
func isTrailerBlock(paragraph string) bool {
	trailers, others, byGit := 0, 0, false
	for line := range strings.Lines(paragraph) {
		name, _, found := strings.Cut(line, ":")
		switch {
		case strings.HasPrefix(line, "Signed-off-by: ") || strings.HasPrefix(line, "(cherry picked from commit "):
			trailers, byGit = trailers+1, true
		case found && name != "" && !strings.ContainsFunc(name, outsideTrailerName):
			trailers++
		case trailers == 0 || line[0] != ' ' && line[0] != '\t': // else it continues a trailer
			others++
		}
	}
	return others == 0 || byGit && trailers*3 >= others
}

func outsideTrailerName(r rune) bool {
	return r != '-' && (r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r))
}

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
	author, err := c.Repo.Git("var", "GIT_AUTHOR_IDENT").Line(ctx)
	if c.amended != nil {
		author, err = c.amended.Author, nil
	}
	if err := errors.Join(err, os.WriteFile(file, []byte(message), 0o600)); err != nil {
		return "", err
	}
	env := append(git.AuthorVariables(author), "GIT_EDITOR=:")
	named, restaged := git.NewPathSet(git.ChangedPaths(c.changes)), false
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
		if err := c.takeWhatHooksStaged(ctx, named); err != nil {
			return "", err
		}
	}
	edited, err := os.ReadFile(file)
	if message = tidy(string(edited)); err == nil && message == "" {
		err = errors.New("a hook left the commit message empty; nothing was committed")
	}
	return c.withTrailers(message), err
}

func (c *committer) takeWhatHooksStaged(ctx context.Context, named git.PathSet) (err error) {
	c.shared = nil
	if c.changes, err = c.private.Staged(ctx, c.head); err != nil {
		return err
	}
	extra := slices.DeleteFunc(slices.Clone(c.changes), func(change git.Change) bool { return named[change.Path] })
	if len(extra) > 0 {
		c.Note("the hooks added %s to the commit", text.Some(c.AllTyped(git.ChangedPaths(extra)), 5))
	}
	return c.check(ctx, extra)
}
