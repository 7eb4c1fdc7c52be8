package candidate

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
)

// explain ends a draft with the comments that the editor shows.
func (c *Candidate) explain(ctx context.Context, d *draft) error {
	settings := c.request.Settings
	dropsComments := d.cleanup == "strip" || d.cleanup == "scissors"
	if settings.IsOff("commit.status") || !dropsComments {
		return nil
	}
	d.text += "\n"
	if d.cleanup == "scissors" {
		d.text += d.comment + scissors
	}
	d.text += d.comment + " Write the commit's message above. An empty one gives the commit up. It holds:\n"
	for _, path := range git.ChangedPaths(c.Changes) {
		d.text += d.comment + "\t" + c.w.Paths.Shown(path) + "\n"
	}
	if !settings.Bool("commit.verbose") {
		return nil
	}
	patch, err := c.w.Repo.Patch(ctx, c.Parent, c.Changes, false)
	d.text += d.comment + scissors + string(patch)
	return err
}

// edit opens the editor on a file of its own, as a neighbour's git commit may write COMMIT_EDITMSG meanwhile.
func (c *Candidate) edit(ctx context.Context, d *draft) error {
	editor, err := c.w.Repo.Editor(ctx)
	if err != nil {
		return failure.New(failure.General, "there is no editor for the message; nothing was committed").
			Fix("set core.editor, or give the message with -m")
	}
	dir, err := c.w.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, messageFile)
	if err := os.WriteFile(file, []byte(d.text), 0o600); err != nil {
		return err
	}
	cmd, err := c.w.Repo.Shell(editor, file).Command(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	cmd.Cancel, cmd.Stdout, cmd.Stderr = nil, c.w.Console.Messages, c.w.Console.Messages
	if terminal := c.request.Wording.Terminal; terminal != nil {
		cmd.Stdin = terminal
	}
	if err := proc.Wrap(ctx, cmd); err != nil {
		return failure.New(failure.General, "the editor %s failed; nothing was committed", text.Name(editor))
	}
	edited, err := os.ReadFile(file)
	d.text = strings.TrimPrefix(string(edited), text.BOM)
	if typed := c.cleaned(d, d.text); !saysNothing(typed) {
		c.typed = typed
	}
	return err
}

// KeepTyped saves what was written in the editor for a commit that then failed, and adds to the failure where it is.
func (c *Candidate) KeepTyped(problem error) error {
	if c == nil || c.typed == "" || problem == nil {
		return problem
	}
	file := filepath.Join(c.w.StateDir, "message-"+record.Name(c.w.Writer))
	if err := disk.Publish(file, []byte(c.typed)); err != nil {
		return failure.From(problem).Show(c.typed)
	}
	return failure.From(problem).Fix("to start from the message that you wrote, add: -e -F %s", text.Quote(file))
}
