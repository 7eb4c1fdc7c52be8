package commands

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/provenance"
)

func (c *call) status() error {
	if c.Bool("watch") {
		return c.watch()
	}
	tree, err := provenance.Status(c.ctx, c.caller)
	return show(c, tree, err, func() {
		const crowd = 5
		rows, lapsed := c.statusRows(tree), hooks.Lapsed(c.ctx, c.caller)
		width, height := c.size()
		if len(groupPaths(tree)) >= crowd && len(rows) >= cmp.Or(height, usualHeight) && !c.Bool("full") {
			rows = c.boardRows(tree, width, height-1-min(2, len(lapsed))) // leave room for the prompt and the warning
		}
		if lapsed != "" {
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

// groupPaths sorts the paths under their headings. Each writer of the tree gets a group, even if it stays empty.
func groupPaths(tree *provenance.Tree) []*group {
	groups := map[string]*group{}
	find := func(g *group) *group {
		key := fmt.Sprint(g.rank, g.writer)
		groups[key] = cmp.Or(groups[key], g)
		return groups[key]
	}
	for _, session := range tree.Writers {
		isActiveNeighbour := session.Active && session.Name != tree.Writer
		if isActiveNeighbour || session.Task+session.Branch != "" || isOpen(session.Work) {
			find(groupOf(tree, session.Name))
		}
	}
	for _, path := range tree.Paths {
		g := &group{rank: unknownRank, title: "unknown"}
		switch {
		case path.Advice == provenance.Ask:
			g = &group{rank: collisionRank, title: "overlaps"}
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

// isOpen reports whether work that is not on disk still needs somebody.
func isOpen(work provenance.Stage) bool {
	return work == provenance.Committed || work == provenance.Parked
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
	colours, typed, width := c.palette(), c.typed(tree.Root), cmp.Or(c.width(), usualWidth)
	rows := []string{c.headline(tree)}
	for _, g := range groupPaths(tree) {
		heading := text.Name(g.title)
		details := text.Clip(g.describe(tree), max(20, width-text.Width(heading)))
		rows = append(rows, "", g.paint(colours, heading)+details)
		for _, item := range foldPaths(typed, g.paths) {
			rows = append(rows, fmt.Sprintf("  %-10s %s%s", item.State, item.name, item.notes(colours)))
		}
	}
	if len(tree.Paths)+len(tree.Vanished) == 0 {
		if len(rows) > 1 {
			rows = append(rows, "")
		}
		rows = append(rows, "nothing uncommitted")
	}
	return append(rows, c.closingRows(tree, width)...)
}

// describe says what a group's writer is doing, to follow its name.
func (g *group) describe(tree *provenance.Tree) (details string) {
	session, active := sessionOf(tree, g.writer), activeWriter(tree, g.writer)
	var state []string
	if session.Doing != "" {
		state = append(state, string(session.Doing))
	}
	if active.InTurn {
		state = append(state, fmt.Sprint("turn ", active.Turn))
	}
	if active.Name != "" {
		state = append(state, text.Ago(active.Seen))
	}
	if len(state) > 0 {
		details = " (" + strings.Join(state, ", ") + ")"
	}
	if session.Work != "" {
		details += " " + string(session.Work)
	}
	if session.Branch != "" {
		details += " on " + text.Name(session.Branch)
	}
	if session.Task != "" {
		details += ": " + text.Name(session.Task)
	}
	return details
}

func activeWriter(tree *provenance.Tree, name string) provenance.Writer {
	if at := slices.IndexFunc(tree.Active, func(w provenance.Writer) bool { return w.Name == name }); at >= 0 {
		return tree.Active[at]
	}
	return provenance.Writer{}
}

func sessionOf(tree *provenance.Tree, name string) provenance.Session {
	if at := slices.IndexFunc(tree.Writers, func(s provenance.Session) bool { return s.Name == name }); at >= 0 {
		return tree.Writers[at]
	}
	return provenance.Session{}
}

// closingRows tell of the work that is not in this tree, and give the next step. Commands are never cut.
func (c *call) closingRows(tree *provenance.Tree, width int) (rows []string) {
	const restore = "cotenant backup restore --vanished"
	colours, typed := c.palette(), c.typed(tree.Root)
	if len(tree.Vanished) > 0 {
		var paths, writers []string
		for _, loss := range tree.Vanished {
			paths, writers = append(paths, typed(loss.Path)), append(writers, loss.Writers...)
			if len(loss.Writers) == 0 {
				writers = append(writers, "") // the unknown writer
			}
		}
		row := fmt.Sprintf(": work by %s in %s", writer.Labels(lists.Distinct(writers)), text.Some(paths, 3))
		if text.Width("vanished"+row) > width {
			row = fmt.Sprintf(": work in %s, by %s",
				text.Count(len(paths), "file"), writer.Labels(lists.Distinct(writers)))
		}
		rows = append(rows, colours.paint(red, "vanished")+text.Clip(text.Block(row), width-len("vanished")))
		if tree.Next != restore {
			rows = append(rows, "  if that was not meant: "+c.pasteable(restore))
		}
		if tree.Next != restore && tree.Writer == writer.Person {
			rows = append(rows, "  if it was meant: "+c.pasteable("cotenant backup dismiss "+typed(".")))
		}
	}
	if open := tree.Resolving; open != nil {
		row := fmt.Sprintf(": %s began a pull --resolve of %s in %s",
			writer.Label(open.Writer), text.Name(open.Branch), c.nearby(open.Dir))
		rows = append(rows, colours.paint(yellow, "conflict")+text.Clip(row, width-len("conflict")))
	}
	for _, other := range tree.Worktrees {
		row := fmt.Sprintf(" (%s): %s uncommitted",
			text.Name(cmp.Or(other.Branch, "detached")), text.Count(other.Changes, "file"))
		if len(other.Active) > 0 {
			row += "; " + text.Some(other.Active, 2)
		}
		rows = append(rows, text.Clip("worktree "+text.ClipStart(c.nearby(other.Root), width/2)+row, width))
	}
	if tree.Next != "" {
		rows = append(rows, "next: "+c.pasteable(tree.Next))
	}
	if len(rows) > 0 {
		rows = slices.Insert(rows, 0, "")
	}
	return rows
}

// nearby is an absolute path as the caller would type it.
func (c *call) nearby(dir string) string {
	if relative := c.typed(dir)("."); len(relative) < len(dir) {
		return relative
	}
	return text.Name(dir)
}
