package commands

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/writer"
	"github.com/cotenant/cotenant/provenance"
)

func (c *call) status() error {
	if c.Bool("watch") {
		return c.watch()
	}
	tree, err := provenance.Status(c.ctx, c.caller)
	return show(c, tree, err, func() {
		rows := c.statusRows(tree)
		if lapsed := hooks.Lapsed(c.ctx, c.caller); lapsed != "" {
			rows = slices.Insert(rows, 1, c.palette().paint(yellow, lapsed))
		}
		c.printf("%s\n", strings.Join(rows, "\n"))
	})
}

// A group is the paths under one heading.
type group struct {
	rank   int
	title  string
	writer string
	paths  []provenance.Verdict
}

// The order of the groups.
const (
	collisionRank = iota
	ownRank
	sharedRank
	otherRank
	unknownRank
)

func groupOf(tree *provenance.Tree, name string) *group {
	if name == tree.Writer {
		return &group{rank: ownRank, title: "yours", writer: name}
	}
	return &group{rank: otherRank, title: writer.Label(name), writer: name}
}

// groupPaths also gives each of writers a group, even an empty one.
func groupPaths(tree *provenance.Tree, writers ...provenance.Writer) []*group {
	groups := map[string]*group{}
	find := func(g *group) *group {
		key := fmt.Sprint(g.rank, g.writer)
		groups[key] = cmp.Or(groups[key], g)
		return groups[key]
	}
	for _, active := range writers {
		find(groupOf(tree, active.Name))
	}
	for _, path := range tree.Paths {
		g := &group{rank: unknownRank, title: "unknown"}
		switch {
		case path.Advice == provenance.Ask:
			g = &group{rank: collisionRank, title: "collisions"}
		case path.Owner == provenance.Shared:
			g = &group{rank: sharedRank, title: "shared"}
		case len(path.Writers) > 0:
			g = groupOf(tree, path.Writers[0])
		}
		g = find(g)
		g.paths = append(g.paths, path)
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

func (c *call) headline(tree *provenance.Tree) string {
	row := branchRow(tree) + "; you are " + c.palette().ofWriter(tree.Writer, writer.Label(tree.Writer))
	if tree.Taken != "" {
		row += ", committing to " + text.Name(tree.Taken)
	}
	return row
}

func (g *group) paint(colours palette, title string) string {
	switch {
	case g.rank == collisionRank:
		return colours.paint(red, title)
	case g.writer != "":
		title = colours.ofWriter(g.writer, title)
	}
	return colours.paint(bold, title)
}

func (c *call) statusRows(tree *provenance.Tree) []string {
	colours, typed := c.palette(), c.typed(tree.Root)
	rows := append([]string{c.headline(tree)}, activeRows(colours, tree.Active, cmp.Or(c.width(), 100))...)
	for _, g := range groupPaths(tree) {
		rows = append(rows, "", g.paint(colours, text.Name(g.title)))
		for _, item := range foldPaths(typed, g.paths) {
			rows = append(rows, fmt.Sprintf("  %-10s %s%s", item.State, item.name, item.notes(colours)))
		}
	}
	if len(tree.Paths) == 0 {
		rows = append(rows, "nothing uncommitted")
	}
	if tree.Next != "" {
		rows = append(rows, "", "next: "+c.pasteable(tree.Next))
	}
	return rows
}

// activeRows sets the writers out in as many columns as fit.
func activeRows(colours palette, writers []provenance.Writer, width int) []string {
	start := "active: "
	details, cellWidth := make([]string, len(writers)), 1
	for i, active := range writers {
		details[i] = " (" + text.Ago(active.Seen) + ")"
		if active.InTurn {
			details[i] = fmt.Sprintf(" (turn %d, %s)", active.Turn, text.Ago(active.Seen))
		}
		cellWidth = max(cellWidth, text.Width(text.Name(active.Name)+details[i])+2)
	}
	var rows []string
	for i, active := range writers {
		if i%max(1, (width-len(start)+2)/cellWidth) == 0 {
			rows, start = append(rows, start), text.Pad("", len(start))
		}
		name := text.Name(active.Name)
		rows[len(rows)-1] += colours.ofWriter(active.Name, name) + colours.paint(dim, details[i]) + text.Pad("", cellWidth-text.Width(name+details[i]))
	}
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return rows
}

// An item is one row of a group: a path, or a directory of untracked files.
type item struct {
	provenance.Verdict
	name  string
	files int
}

// foldPaths folds a long run of untracked files into their directory.
func foldPaths(typed func(string) string, paths []provenance.Verdict) []item {
	const long = 8
	var items []item
	for len(paths) > 0 {
		next := item{paths[0], typed(paths[0].Path), 1}
		if dir, count := untrackedRun(paths); count > long {
			next = item{provenance.Verdict{State: provenance.Untracked}, fmt.Sprintf("%s/ (%d files)", typed(dir), count), count}
		} else if next.From != "" {
			next.name = typed(next.From) + " -> " + next.name
		}
		items, paths = append(items, next), paths[next.files:]
	}
	return items
}

func (i item) notes(colours palette) string {
	var notes []string
	if i.Owner == provenance.Shared {
		for _, who := range i.Writers {
			notes = append(notes, colours.ofWriter(who, text.Name(who)))
		}
		if len(notes) == 1 {
			notes = append(notes, "unknown")
		}
	}
	switch {
	case i.Safe && len(i.Writers) > 1:
		notes = append(notes, colours.paint(green, "on branches"))
	case i.Safe:
		notes = append(notes, colours.paint(green, "on "+text.Name(i.Branch)))
	case i.Branch != "":
		notes = append(notes, "partly on "+text.Name(i.Branch))
	}
	if i.Staged {
		notes = append(notes, colours.paint(green, "staged"))
	}
	if i.Confidence == provenance.Likely && i.Owner != provenance.Shared {
		notes = append(notes, "likely")
	}
	if i.Activity == provenance.Live {
		notes = append(notes, colours.paint(yellow, "live"))
	}
	if i.Advice == provenance.Reread {
		notes = append(notes, colours.paint(yellow, "changed since you read it"))
	}
	if len(notes) == 0 {
		return ""
	}
	return "  (" + strings.Join(notes, ", ") + ")"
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
