package commands

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
	"github.com/cotenant/cotenant/provenance"
)

func (c *call) status() error {
	if c.Bool("watch") {
		return c.watch()
	}
	tree, err := provenance.Status(c.ctx, c.caller)
	return show(c, tree, err, func() { c.printf("%s\n", strings.Join(c.statusRows(tree, 0), "\n")) })
}

// watch redraws a terminal in place. Elsewhere it prints the status each time it changes.
func (c *call) watch() error {
	ctx, stop := signal.NotifyContext(c.ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	screen, _ := c.stdout.(*os.File)
	if c.json || c.width() == 0 {
		screen = nil
	} else {
		c.printf("\x1b[?1049h\x1b[?25l\x1b[?7l") // the other screen, no cursor, no wrapping
		defer c.printf("\x1b[?7h\x1b[?25h\x1b[?1049l")
	}
	for last := ""; ; {
		began := time.Now()
		tree, err := provenance.Status(ctx, c.caller)
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		if screen != nil {
			_, height, _ := term.GetSize(int(screen.Fd()))
			c.printf("\x1b[H%s\x1b[J", strings.Join(c.statusRows(tree, max(height, 8)), "\x1b[K\n"))
		} else if now := fingerprint(tree); now != last {
			last = now
			if err := show(c, tree, nil, func() { c.printf("%s\n\n", strings.Join(c.statusRows(tree, 0), "\n")) }); err != nil {
				return err
			}
		}
		// A large tree is looked at less often, to leave the machine to its writers.
		if workspace.Pause(ctx, max(time.Second, 4*time.Since(began))) != nil {
			return nil
		}
	}
}

func fingerprint(tree *provenance.Tree) string {
	var out strings.Builder
	fmt.Fprint(&out, tree.Head, tree.Branch, tree.Behind, len(tree.Active))
	for _, path := range tree.Paths {
		fmt.Fprint(&out, path.Path, path.State, path.Writers, path.Advice)
	}
	return out.String()
}

// A group is the paths under one heading.
type group struct {
	rank   int
	title  string
	writer string
	paths  []provenance.Verdict
}

func groupPaths(tree *provenance.Tree) []*group {
	groups := map[string]*group{}
	for _, path := range tree.Paths {
		g := group{rank: 4, title: "unknown"}
		switch {
		case path.Advice == provenance.Ask:
			g = group{rank: 0, title: "collisions"}
		case path.Owner == provenance.You:
			g = group{rank: 1, title: "yours", writer: tree.Writer}
		case path.Owner == provenance.Shared:
			g = group{rank: 2, title: "shared"}
		case path.Owner == provenance.Other:
			g = group{rank: 3, title: writer.Label(path.Writers[0]), writer: path.Writers[0]}
		}
		key := fmt.Sprint(g.rank, g.title)
		groups[key] = cmp.Or(groups[key], &g)
		groups[key].paths = append(groups[key].paths, path)
	}
	var sorted []*group
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		sorted = append(sorted, groups[key])
	}
	return sorted
}

func branchRow(tree *provenance.Tree) string {
	row := "on " + text.Name(tree.Branch)
	switch {
	case tree.Branch == "":
		row = "detached at " + text.Short(tree.Head)
	case tree.Head == "":
		row += ", no commits yet"
	case tree.Rewritten:
		row += ", rewritten since it was pushed to " + text.Name(tree.Upstream)
	case tree.Gone:
		row += ", whose upstream " + text.Name(tree.Upstream) + " is gone"
	case tree.Ahead > 0 && tree.Behind > 0:
		row += fmt.Sprintf(", %d ahead of and %d behind %s", tree.Ahead, tree.Behind, text.Name(tree.Upstream))
	case tree.Ahead > 0:
		row += fmt.Sprintf(", %d ahead of %s", tree.Ahead, text.Name(tree.Upstream))
	case tree.Behind > 0:
		row += fmt.Sprintf(", %d behind %s", tree.Behind, text.Name(tree.Upstream))
	case tree.Upstream != "":
		row += ", level with " + text.Name(tree.Upstream)
	}
	if tree.Operation != "" {
		row += ", in a " + tree.Operation
	}
	return row
}

// statusRows lays the status out, within height rows if that is not 0.
func (c *call) statusRows(tree *provenance.Tree, height int) []string {
	colours, typed := c.palette(), c.typed(tree.Root)
	rows := []string{branchRow(tree) + "; you are " + colours.ofWriter(tree.Writer, writer.Label(tree.Writer))}
	row, length := "active:", len("active:")
	for _, active := range tree.Active {
		detail := " (" + text.Ago(active.Seen) + ")"
		if active.InTurn {
			detail = fmt.Sprintf(" (turn %d, %s)", active.Turn, text.Ago(active.Seen))
		}
		if length += 1 + len(active.Name) + len(detail); length > cmp.Or(c.width(), 100) {
			rows, row, length = append(rows, row), "       ", 8+len(active.Name)+len(detail)
		}
		row += " " + colours.ofWriter(active.Name, text.Name(active.Name)) + colours.paint(dim, detail)
	}
	if len(tree.Active) > 0 {
		rows = append(rows, row)
	}
	groups := groupPaths(tree)
	for _, g := range groups {
		title, body := colours.paint(bold, g.title), pathRows(colours, typed, g.paths)
		if g.rank == 0 {
			title = colours.paint(red, g.title)
		} else if g.writer != "" {
			title = colours.paint(bold, colours.ofWriter(g.writer, text.Name(g.title)))
		}
		if height == 0 {
			rows = append(rows, "")
		} else if room := max(1, (height-6)/len(groups)-1); len(body) > room {
			body = append(body[:room-1], strings.TrimRight(body[room-1], " ")+colours.paint(dim, fmt.Sprintf("  +%d more", len(body)-room)))
		}
		rows = append(append(rows, title), body...)
	}
	if len(groups) == 0 {
		rows = append(rows, "nothing uncommitted")
	}
	if height > 0 {
		rows = rows[:min(len(rows), height-2)]
	}
	if tree.Next != "" {
		rows = append(rows, "", "next: "+tree.Next)
	}
	return rows
}

// pathRows folds a long run of untracked files into their directory.
func pathRows(colours palette, typed func(string) string, paths []provenance.Verdict) []string {
	const long = 8
	var rows []string
	for len(paths) > 0 {
		if dir, count := untrackedRun(paths); count > long {
			rows, paths = append(rows, fmt.Sprintf("  %-10s %s/ (%d files)", provenance.Untracked, typed(dir), count)), paths[count:]
			continue
		}
		verdict, name := paths[0], typed(paths[0].Path)
		if paths = paths[1:]; verdict.From != "" {
			name = typed(verdict.From) + " -> " + name
		}
		var notes []string
		if verdict.Owner == provenance.Shared {
			for _, who := range verdict.Writers {
				notes = append(notes, colours.ofWriter(who, text.Name(who)))
			}
			if len(notes) == 1 {
				notes = append(notes, "unknown")
			}
		}
		if verdict.Staged {
			notes = append(notes, colours.paint(green, "staged"))
		}
		if verdict.Confidence == provenance.Likely && verdict.Owner != provenance.Shared {
			notes = append(notes, "likely")
		}
		if verdict.Activity == provenance.Live {
			notes = append(notes, colours.paint(yellow, "live"))
		}
		if verdict.Advice == provenance.Reread {
			notes = append(notes, colours.paint(yellow, "changed since you read it"))
		}
		if len(notes) > 0 {
			name += "  (" + strings.Join(notes, ", ") + ")"
		}
		rows = append(rows, fmt.Sprintf("  %-10s %s", verdict.State, name))
	}
	return rows
}

// untrackedRun returns how many untracked paths at the start share a top directory, and the deepest one they all share.
func untrackedRun(paths []provenance.Verdict) (dir string, count int) {
	top, _, nested := strings.Cut(paths[0].Path, "/")
	dir = path.Dir(paths[0].Path)
	for ; nested && count < len(paths) && paths[count].State == provenance.Untracked && strings.HasPrefix(paths[count].Path, top+"/"); count++ {
		for !strings.HasPrefix(paths[count].Path, dir+"/") {
			dir = path.Dir(dir)
		}
	}
	return dir, count
}
