// Package overlaps lists and settles the places where one writer has changed lines that another has not committed.
package overlaps

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Place is a file or a folder, or some lines of a file.
type Place struct {
	Path        string // relative to the root
	First, Last int    // lines on disk, or 0 for all
}

var withLines = regexp.MustCompile(`(?s)^(.+):(\d+)(?:-(\d+))?$`)

// ParsePlace reads FILE, FILE:LINE or FILE:LINE-LINE. A name that only looks like one of the latter is a file.
func ParsePlace(ctx context.Context, w *workspace.Workspace, typed string) (Place, error) {
	path, err := w.Paths.Relative(typed)
	parts := withLines.FindStringSubmatch(typed)
	if parts == nil {
		return Place{Path: path}, err
	}
	if err == nil && isKnown(ctx, w, path) {
		return Place{Path: path}, nil
	}
	if parts[3] == "" {
		parts[3] = parts[2]
	}
	first, firstErr := strconv.Atoi(parts[2])
	last, lastErr := strconv.Atoi(parts[3])
	if firstErr != nil || lastErr != nil || first < 1 || last < first {
		return Place{}, failure.New(failure.Usage, "%q names no lines: they count from 1, and the lower comes first",
			typed)
	}
	path, err = w.Paths.Relative(parts[1])
	return Place{path, first, last}, err
}

// Spell is the reverse of ParsePlace, for a caller at the root.
func (p Place) Spell(w *workspace.Workspace) string {
	if p.First == 0 {
		return p.Path
	}
	lines := fmt.Sprint(p.First)
	if p.Last > p.First {
		lines += fmt.Sprint("-", p.Last)
	}
	for isOrWasWritten(w, p.Path+":"+lines) { // that would name another file
		lines = "0" + lines
	}
	return p.Path + ":" + lines
}

// PlaceOf returns where one of the file's overlaps lies.
func (f File) PlaceOf(overlap weave.Overlap) Place {
	if f.IsWhole() {
		return Place{Path: f.Path}
	}
	return Place{f.Path, overlap.First, max(overlap.First, overlap.Last)}
}

// KeepsOnlyOne reports whether keeping a writer's version at a place settles a single overlap.
func (f File) KeepsOnlyOne(place Place, name string) bool {
	count := 0
	for i := range f.Overlaps {
		if place.covers(f.Overlaps[i]) && f.Overlaps[i].VersionOf(name) != nil {
			count++
		}
	}
	return count <= 1
}

// isKnown reports whether a path is on disk, or was before somebody deleted it.
func isKnown(ctx context.Context, w *workspace.Workspace, path string) bool {
	if isOrWasWritten(w, path) {
		return true
	}
	committed, _ := w.Repo.BlobsAt(ctx, "HEAD", []string{path}) // an unborn branch has none
	return committed[path].Exists()
}

func isOrWasWritten(w *workspace.Workspace, path string) bool {
	return disk.Exists(w.Repo.Abs(path)) || w.Journal.HasHistory(path)
}

// covers reports whether an overlap of the place's file lies on one of its lines.
// An overlap that has no line on disk counts as lying on the line that follows it.
func (p Place) covers(overlap weave.Overlap) bool {
	if p.First == 0 {
		return true
	}
	return p.First <= max(overlap.First, overlap.Last) && overlap.First <= p.Last
}

func anyCovers(places []Place, overlap weave.Overlap) bool {
	return slices.ContainsFunc(places, func(place Place) bool { return place.covers(overlap) })
}

// Lines names some lines for a sentence.
func Lines(first, last int) string {
	if last <= first {
		return fmt.Sprint("line ", first)
	}
	return fmt.Sprintf("lines %d-%d", first, last)
}

// Describe names some places' files for a sentence.
func Describe(w *workspace.Workspace, places []Place) string {
	var paths []string
	for _, place := range places {
		paths = append(paths, place.Path)
	}
	return text.Some(w.Paths.AllTyped(lists.Distinct(paths)), 5)
}
