package commands

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/text"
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
	// Erasing comes first, as after a full row it would take the last character.
	c.printf("\x1b[H\x1b[K%s\x1b[J", strings.Join(rows, "\n\x1b[K"))
	return nil
}

// boardRows fits the status on one screen: a row for each writer, and more of their files as room allows.
func (c *call) boardRows(tree *provenance.Tree, width, height int) []string {
	colours, typed := c.palette(), c.typed(tree.Root)
	groups, room := groupPaths(tree, tree.Active...), max(height-4, 2)
	var footer []string
	if len(groups) > room {
		// Writers with nothing uncommitted give way first, and unknown work stays in view.
		kept := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return len(g.paths) == 0 })
		if room--; len(kept) > room {
			kept = append(kept[:room-1], kept[len(kept)-1])
		}
		footer = []string{colours.paint(dim, fmt.Sprintf("and %d more; see: cotenant status", len(groups)-len(kept)))}
		groups = kept
	}
	items, titleWidth := make([][]item, len(groups)), 0
	for i, g := range groups {
		items[i], titleWidth = foldPaths(typed, g.paths), max(titleWidth, min(16, text.Width(text.Name(g.title))))
	}
	rows := []string{c.headline(tree), ""}
	for i, count := range shareRows(items, room) {
		g := groups[i]
		activity := describeActivity(tree, g.writer)
		margin := g.paint(colours, text.Pad(text.Clip(text.Name(g.title), titleWidth), titleWidth)) + colours.paint(dim, activity)
		marginWidth := titleWidth + len(activity)
		if len(items[i]) == 0 {
			rows = append(rows, margin+colours.paint(dim, "-"))
			continue
		}
		hidden := len(g.paths)
		for n, item := range items[i][:count] {
			more := ""
			if hidden -= item.files; n == count-1 && hidden > 0 {
				more = fmt.Sprintf("  +%d", hidden)
			}
			rows = append(rows, margin+item.fit(colours, width-marginWidth-len(more))+colours.paint(dim, more))
			margin = text.Pad("", marginWidth)
		}
	}
	if len(groups) == 0 {
		rows = append(rows, "nothing uncommitted")
	}
	rows = append(rows, footer...)
	if tree.Next != "" {
		rows = append(rows, "", text.Clip("next: "+c.pasteable(tree.Next), width-1))
	}
	return rows
}

// shareRows gives each group one row, and deals the rest out evenly.
func shareRows(items [][]item, room int) []int {
	counts := slices.Repeat([]int{1}, len(items))
	for round, spare := 1, room-len(items); round < room; round++ {
		for i := range items {
			if spare > 0 && len(items[i]) > round {
				counts[i], spare = counts[i]+1, spare-1
			}
		}
	}
	return counts
}

func describeActivity(tree *provenance.Tree, name string) string {
	turn, seen := "", ""
	if at := slices.IndexFunc(tree.Active, func(w provenance.Writer) bool { return w.Name == name }); at >= 0 {
		seen = text.Span(time.Since(tree.Active[at].Seen))
		if tree.Active[at].InTurn {
			turn = fmt.Sprint("turn ", tree.Active[at].Turn)
		}
	}
	return fmt.Sprintf("  %-8s %3s  ", turn, seen)
}

// fit shortens a row to width: first its notes, and then the start of its path.
func (i item) fit(colours palette, width int) string {
	mark := strings.ToUpper(string(i.State[:1])) // git's letters
	switch i.State {
	case provenance.Untracked:
		mark = "?"
	case provenance.Conflicted:
		mark = "U"
	}
	room := width - len("M ") - 1
	notes, plain := i.notes(colours), i.notes(false)
	if limit := room - min(text.Width(i.name), room/2); text.Width(plain) > limit {
		plain = text.Clip(plain, limit-1) + ")"
		notes = plain
	}
	return colours.paint(dim, mark) + " " + text.ClipStart(i.name, room-text.Width(plain)) + notes
}
