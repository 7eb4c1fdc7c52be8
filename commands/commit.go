package commands

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/files"
	"github.com/cotenant/cotenant/staging"
)

func (c *call) commitSpec() spec {
	return spec{
		name: "commit", args: "-m MESSAGE [PATH...]", most: -1, actsForOthers: true,
		usage: "commit exactly the named files, or only your own changes", run: c.commit,
		about: "Commits queue, run the repository's hooks on the commit alone, and leave what others staged staged.",
		flags: []cli.Flag{
			&cli.StringSliceFlag{
				Name: "message", Aliases: []string{"m"}, KeepSpace: true, Usage: "a paragraph of the `MESSAGE`",
			},
			textFlag("file", "read the message from `FILE`, or - for standard input", "F"),
			boolFlag("mine", "commit only your changes, down to your lines in a shared file"), likelyFlag(), takeFlag(),
			boolFlag("amend", "replace your own unpushed last commit"),
			boolFlag("undo", "take your last unpushed commit back, and keep its changes uncommitted"),
			boolFlag("dry-run", "only say what would be committed"),
			boolFlag("no-verify", "skip the pre-commit and commit-msg hooks", "n"),
			textFlag("rewrite-ledger", "let a ledger lose or change lines, for `REASON`"), sweepFlag("a"),
			boolFlag("edit", "open the message in your editor", "e"), boolFlag("no-edit", "open no editor"),
			textFlag("cleanup", "clean the message up in git's `MODE`"),
			boolFlag("signoff", "add a Signed-off-by trailer", "s"),
			&cli.StringSliceFlag{Name: "trailer", KeepSpace: true, Usage: "add a `TRAILER`"},
			textFlag("author", "record `AUTHOR` as the author"), textFlag("date", "record `DATE` as the author's date"),
			boolFlag("reset-author", "with --amend, become the author"),
			textFlag("fixup", "make a fixup of `COMMIT`, for git rebase --autosquash"),
			textFlag("squash", "the same, but to squash into `COMMIT`"),
			optionalTextFlag{&cli.StringFlag{
				Name: "gpg-sign", Aliases: []string{"S"}, Usage: "sign the commit; to choose the `KEY`, attach it",
			}},
			boolFlag("no-gpg-sign", "do not sign it"), boolFlag("allow-empty", "commit even if nothing has changed"),
			boolFlag("quiet", "print no summary", "q"),
		},
		example: "cotenant commit -m 'Add notes' notes.txt\ncotenant commit -m 'My part' --mine",
	}
}

// terminal returns standard input if an editor could work on it, and else nil.
func (c *call) terminal() *os.File {
	in, _ := c.stdin.(*os.File)
	out, _ := c.stderr.(*os.File)
	if in == nil || out == nil || !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) {
		return nil
	}
	return in
}

func (c *call) commitMessage() (string, error) {
	if !c.IsSet("file") {
		return strings.Join(c.repeated("message"), "\n\n"), nil
	}
	if err := c.atMostOne("message", "file"); err != nil {
		return "", err
	}
	input := c.stdin
	if name := c.String("file"); name != "-" {
		file, err := os.Open(spelling.Of(name).From(c.caller.Dir))
		if err != nil {
			return "", fmt.Errorf("read the commit message: %w", err)
		}
		defer file.Close()
		input = file
	}
	message, err := files.ReadInput(input)
	return string(message), err
}

func (c *call) undoCommit() error {
	goesWithUndo := []string{"undo", "writer", "quiet", "C", "as", "timeout", "json"}
	for _, flag := range c.flags {
		if name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "="); !slices.Contains(goesWithUndo, name) {
			return failure.New(failure.Usage, "--undo and --%s cannot be used together", name)
		}
	}
	if len(c.args) > 0 {
		return failure.New(failure.Usage, "--undo takes a whole commit back, and no paths")
	}
	result, err := staging.UndoCommit(c.ctx, c.caller)
	return show(c, result, err, func() {
		if !c.Bool("quiet") {
			c.say("took back [%s %s] %s", result.Branch, text.Short(result.Commit), result.Subject)
			c.summarisePaths("uncommitted again: ", result.Paths)
		}
	})
}

func (c *call) commit() error {
	if c.Bool("undo") {
		return c.undoCommit()
	}
	message, err := c.commitMessage()
	if err != nil {
		return err
	}
	options := staging.CommitOptions{
		Paths: c.pathsOrSweep(), Message: message, Mine: c.Bool("mine"), Likely: c.Bool("likely"), Take: c.Bool("take"),
		Amend: c.Bool("amend"), DryRun: c.Bool("dry-run"), NoVerify: c.Bool("no-verify"),
		RewriteLedger: c.String("rewrite-ledger"), AllowEmpty: c.Bool("allow-empty"), SignOff: c.Bool("signoff"),
		Trailers: c.repeated("trailer"), Cleanup: c.String("cleanup"), Author: c.String("author"),
		Date: c.String("date"), ResetAuthor: c.Bool("reset-author"), Fixup: c.String("fixup"),
		Squash: c.String("squash"), Sign: c.IsSet("gpg-sign"), SigningKey: c.String("gpg-sign"),
		NoSign: c.Bool("no-gpg-sign"), Edit: c.Bool("edit"), NoEdit: c.Bool("no-edit"),
	}
	if takesFiles := len(options.Paths) > 0 || !options.Amend && !options.AllowEmpty; takesFiles && c.IsSet("writer") {
		options.Mine = !options.Take
	}
	if hasMessage := c.IsSet("message") || c.IsSet("file"); !hasMessage || options.Edit {
		options.Terminal = c.terminal()
	}
	result, err := staging.Commit(c.ctx, c.caller, options)
	return show(c, result, err, func() {
		switch {
		case result.Commit != "" && c.Bool("quiet"):
			return
		case result.Commit != "":
			c.say("[%s %s] %s", result.Branch, text.Short(result.Commit), result.Subject)
		case len(result.Paths) > 0:
			c.say("would commit on %s:", result.Branch)
		default:
			c.say("nothing to commit; see what has changed with: cotenant status")
		}
		c.listPaths("  ", result.Paths)
		c.summarisePaths("left uncommitted: ", result.Left)
	})
}
