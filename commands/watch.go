package commands

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/provenance"
)

// watch redraws a terminal in place. Elsewhere it prints the status each time it changes.
func (c *call) watch() error {
	ctx, stop := signal.NotifyContext(c.ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	tree, err := provenance.Status(ctx, c.caller)
	if err != nil {
		return err
	}
	draw := c.printChanges()
	if !c.json && c.width() > 0 && os.Getenv("TERM") != "dumb" {
		draw = c.drawBoard
		c.printf("\x1b[?1049h\x1b[?25l\x1b[?7l") // the other screen, no cursor, no wrapping
		defer c.printf("\x1b[?7h\x1b[?25h\x1b[?1049l")
	}
	c.caller.Messages = nil // the first look gave the warnings
	for took := time.Duration(0); ctx.Err() == nil; {
		if err := draw(tree, err); err != nil {
			return err
		}
		// A large tree is looked at less often, to leave the machine to its writers.
		if console.Pause(ctx, max(time.Second, 4*took)) == nil {
			began := time.Now()
			tree, err = provenance.Status(ctx, c.caller)
			took = time.Since(began)
		}
	}
	return nil
}

func (c *call) printChanges() func(*provenance.Tree, error) error {
	last := ""
	return func(tree *provenance.Tree, err error) error {
		if err != nil || fingerprint(tree) == last {
			return err
		}
		last = fingerprint(tree)
		return show(c, tree, nil, func() { c.printf("%s\n\n", strings.Join(c.statusRows(tree), "\n")) })
	}
}

// fingerprint leaves out the times, which change by themselves.
func fingerprint(tree *provenance.Tree) string {
	var out strings.Builder
	fmt.Fprintln(&out, tree.Head, branchRow(tree))
	for _, active := range tree.Active {
		fmt.Fprintln(&out, active.Name, active.Turn, active.InTurn)
	}
	fmt.Fprintln(&out, tree.Writers, tree.Vanished, tree.Resolving, tree.Worktrees)
	for _, path := range tree.Paths {
		fmt.Fprintln(&out, path.Path, path.State, path.Staged, path.Owner, path.Writers, path.Advice)
	}
	return out.String()
}

// drawBoard outlasts a failure, such as a configuration caught half written.
func (c *call) drawBoard(tree *provenance.Tree, err error) error {
	width, height := c.size()
	var rows []string
	if err != nil {
		rows = strings.Split(text.Block("error: "+err.Error()), "\n")
	} else {
		rows = c.boardRows(tree, width, height)
	}
	// Erase each row before drawing it. Erasing after a full row would remove the row's last character.
	c.printf("\x1b[H\x1b[K%s\x1b[J", strings.Join(rows, "\n\x1b[K"))
	return nil
}
