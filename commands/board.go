package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/provenance"
)

// boardRows fits the status on one screen: a row for each writer, and more of their files as room allows.
// With no width, as for a pipe, it leaves no file out and cuts no name.
func (c *call) boardRows(tree *provenance.Tree, width, height int) []string {
	colours, typed, piped := c.palette(), c.typed(tree.Root), width == 0
	width = cmp.Or(width, usualWidth)
	groups, footer := groupPaths(tree), c.closingRows(tree, width)
	room := max(height-2-len(footer), 2)
	if piped {
		room = len(groups) + len(tree.Paths)
	}
	if len(groups) > room {
		// Writers with nothing uncommitted give way first, and unknown work stays in view.
		kept := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return len(g.paths) == 0 })
		if room--; len(kept) > room {
			kept = append(kept[:room-1], kept[len(kept)-1])
		}
		footer = slices.Insert(footer, 0, colours.paint(dim, fmt.Sprintf("and %d more; see: cotenant status --full",
			len(groups)-len(kept))))
		groups = kept
	}
	items, jobs := make([][]item, len(groups)), make([]string, len(groups))
	titleWidth, jobWidth, fileWidth := 0, 0, 0
	for i, g := range groups {
		items[i], titleWidth = foldPaths(typed, g.paths), max(titleWidth, text.Width(text.Name(g.title)))
		jobs[i] = describeJob(sessionOf(tree, g.writer))
		jobWidth = max(jobWidth, text.Width(jobs[i]))
		for _, one := range items[i] {
			fileWidth = max(fileWidth, text.Width("M "+one.name+"  +99"))
		}
	}
	if !piped {
		titleWidth = min(titleWidth, width/3)
	}
	// Files get the room that they need, up to half of what is left.
	rest := width - titleWidth - len(" 10m ")
	if jobWidth = max(0, min(jobWidth, rest-2-min(fileWidth, rest/2))); jobWidth > 0 {
		rest -= jobWidth + 2
	}
	rows := []string{c.headline(tree), ""}
	for i, count := range shareRows(items, room) {
		g, seen := groups[i], ""
		if active := activeWriter(tree, g.writer); active.Name != "" {
			seen = text.Span(time.Since(active.Seen))
		}
		title := g.paint(colours, text.Pad(text.Clip(text.Name(g.title), titleWidth), titleWidth))
		margin := title + colours.paint(dim, fmt.Sprintf(" %3s ", seen))
		if jobWidth > 0 {
			margin += text.Pad(text.Clip(jobs[i], jobWidth), jobWidth+2)
		}
		if len(items[i]) == 0 {
			rows = append(rows, margin+colours.paint(dim, "-"))
			continue
		}
		hidden := len(g.paths)
		for n, item := range items[i][:count] {
			more, cell := "", item.mark()+" "+item.name+item.notes(colours)
			if hidden -= item.files; n == count-1 && hidden > 0 {
				more = fmt.Sprintf("  +%d", hidden)
			}
			if !piped {
				cell = item.fit(colours, rest-len(more))
			}
			rows = append(rows, margin+cell+colours.paint(dim, more))
			margin = text.Pad("", width-rest)
		}
	}
	if len(groups)+len(tree.Vanished) == 0 {
		rows = append(rows, "nothing uncommitted")
	}
	return append(rows, footer...)
}

// describeJob leaves out what goes without saying beside a list of files: that the writer works, and has not committed.
func describeJob(session provenance.Session) string {
	var marks []string
	if session.Doing == provenance.Finished || session.Doing == provenance.Waiting && session.Agent != "" {
		marks = append(marks, string(session.Doing))
	}
	if session.Branch != "" {
		marks = append(marks, text.Name(session.Branch))
	}
	if session.Work != "" && session.Work != provenance.Uncommitted {
		marks = append(marks, string(session.Work))
	}
	if len(marks) == 0 {
		return text.Name(session.Task)
	}
	return strings.TrimSpace("[" + strings.Join(marks, ", ") + "] " + text.Name(session.Task))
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
