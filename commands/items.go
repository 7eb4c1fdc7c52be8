package commands

import (
	"fmt"
	"path"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/provenance"
)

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
			next = item{
				provenance.Verdict{State: provenance.Untracked}, fmt.Sprintf("%s/ (%d files)", typed(dir), count),
				count,
			}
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
	if len(i.Maybe) > 0 {
		notes = append(notes, "maybe "+text.Name(strings.Join(i.Maybe, " or ")))
	} else if i.Confidence == provenance.Likely && i.Owner != provenance.Shared {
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

// untrackedRun returns how many untracked paths at the start share a top directory, and the deepest directory that
// they all share.
func untrackedRun(paths []provenance.Verdict) (dir string, count int) {
	top, _, nested := strings.Cut(paths[0].Path, "/")
	dir = path.Dir(paths[0].Path)
	inRun := func(next provenance.Verdict) bool {
		return next.State == provenance.Untracked && strings.HasPrefix(next.Path, top+"/")
	}
	for ; nested && count < len(paths) && inRun(paths[count]); count++ {
		for !strings.HasPrefix(paths[count].Path, dir+"/") {
			dir = path.Dir(dir)
		}
	}
	return dir, count
}

// mark is git's letter for the state.
func (i item) mark() string {
	switch i.State {
	case provenance.Untracked:
		return "?"
	case provenance.Conflicted:
		return "U"
	}
	return strings.ToUpper(string(i.State[:1]))
}

// fit shortens a row to width: first its notes, and then the start of its path.
func (i item) fit(colours palette, width int) string {
	room := width - len("M ") - 1
	notes, plain := i.notes(colours), i.notes(false)
	if limit := room - min(text.Width(i.name), room/2); text.Width(plain) > limit {
		plain = text.Clip(plain, limit-1) + ")"
		notes = plain
	}
	return colours.paint(dim, i.mark()) + " " + text.ClipStart(i.name, room-text.Width(plain)) + notes
}
