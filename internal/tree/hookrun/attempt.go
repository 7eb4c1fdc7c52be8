package hookrun

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/private"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// An Attempt is a commit for hooks to judge in a private tree.
type Attempt struct {
	Parent  string
	Changes []git.Change
	Steps   Steps
	// Tentative says that the run may not count, so what the hooks print is held back until Keep.
	// At a terminal it is not, as a hook may ask the person something.
	Tentative bool
}

// An Outcome is what hooks did in a private tree. None of it reaches the checkout until Keep.
type Outcome struct {
	private.Effects
	printed []byte
	console *console.Console
}

// Try runs a commit's hooks in the site's private tree. It returns an outcome even if they fail.
func (s *Site) Try(ctx context.Context, attempt Attempt) (*Outcome, error) {
	outcome := &Outcome{console: s.w.Console}
	var held *os.File // a pipe would be kept open by any process that a hook leaves running
	if attempt.Tentative && !s.w.Console.IsTerminal() {
		dir, err := s.w.TempDir()
		if err != nil {
			return outcome, err
		}
		defer os.RemoveAll(dir)
		if held, err = os.Create(filepath.Join(dir, "output")); err != nil {
			return outcome, err
		}
		defer func() {
			_ = held.Close() // only the hooks wrote to it
			outcome.printed, _ = os.ReadFile(held.Name())
		}()
	}
	taken, _ := s.w.Journal.BranchOf(s.w.Writer)
	content := private.Content{
		Branch: cmp.Or(taken.Name, s.status.Branch), Parent: attempt.Parent, Changes: attempt.Changes, Committing: true,
		Tentative: attempt.Tentative,
	}
	effects, err := s.inPrivateTree(ctx, content, func(tree *private.Tree) error {
		return attempt.Steps(tree.Repo(), func(call Call) error { return s.startPrivate(ctx, tree, call, held) })
	})
	outcome.Effects = *effects
	return outcome, withOutcome(err, "nothing was committed")
}

// Keep shows what the hooks printed, and brings what they changed back to the checkout.
func (o *Outcome) Keep(ctx context.Context) error {
	if len(o.printed) > 0 {
		_, _ = o.console.Messages.Write(o.printed) // a closed stream must not stop the commit
	}
	return withOutcome(o.BringBack(ctx), "nothing was committed")
}
