package staging

import (
	"context"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/overlaps"
	"github.com/cotenant/cotenant/internal/workspace"
)

// An OverlapList is some overlaps, by file and from the top down.
type OverlapList struct {
	Root     string    `json:"root"`
	Overlaps []Overlap `json:"overlaps"`
}

// An Overlap is a change to, or inside, lines that an earlier writer has not committed.
type Overlap struct {
	Path string `json:"path"`
	// First and Last are its lines on disk. If it has none there, Last is First-1.
	First     int      `json:"first"`
	Last      int      `json:"last"`
	Committed []string `json:"committed"`
	Sides     []Side   `json:"sides"` // the earliest writer first
	// Whole says that the file is not text, so that the overlap is all of it, and has no lines.
	Whole bool `json:"whole,omitempty"`
}

// A Side is one writer's version of an Overlap.
type Side struct {
	Writer string    `json:"writer"` // "" if it is not known; Settle then takes "person"
	Time   time.Time `json:"time,omitzero"`
	Lines  []string  `json:"lines"`
	OnDisk bool      `json:"on_disk"`
}

// Overlaps lists the overlaps at some places, or in the whole tree. A place is FILE, FILE:LINE, FILE:LINE-LINE or a
// folder.
func Overlaps(ctx context.Context, caller Caller, places []string) (*OverlapList, error) {
	w, parsed, err := openPlaces(ctx, caller, places)
	if err != nil {
		return nil, err
	}
	files, err := overlaps.Find(ctx, w, parsed)
	if err != nil {
		return nil, err
	}
	return &OverlapList{w.Repo.Root, describeOverlaps(files...)}, nil
}

func openPlaces(ctx context.Context, caller Caller, typed []string) (*workspace.Workspace, []overlaps.Place, error) {
	w, err := landing.Open(ctx, caller)
	if err != nil {
		return nil, nil, err
	}
	places := make([]overlaps.Place, len(typed))
	for i := range typed {
		if places[i], err = overlaps.ParsePlace(ctx, w, typed[i]); err != nil {
			return nil, nil, err
		}
	}
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	return w, places, nil
}

func describeOverlaps(files ...overlaps.File) []Overlap {
	all := []Overlap{}
	for _, file := range files {
		for _, overlap := range file.Overlaps {
			all = append(all, describeOverlap(file, overlap))
		}
	}
	return all
}

func describeOverlap(file overlaps.File, overlap weave.Overlap) Overlap {
	described := Overlap{Path: file.Path, First: overlap.First, Last: overlap.Last, Whole: file.IsWhole()}
	bare := func(texts []string) []string {
		lines := []string{}
		for _, text := range texts {
			if !described.Whole {
				lines = append(lines, strings.TrimRight(text, "\r\n"))
			}
		}
		return lines
	}
	described.Committed = bare(overlap.Committed)
	for _, side := range overlap.Sides {
		described.Sides = append(described.Sides, Side{
			Writer: side.Writer, Time: side.Steps[len(side.Steps)-1].Time,
			Lines: bare(side.Lines), OnDisk: side.Writer == overlap.OnDisk().Writer,
		})
	}
	return described
}
