// Package undo opens turns, and takes a writer's own changes back while keeping everyone else's.
package undo

import (
	"context"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// A Checkpoint is a turn as it is listed.
type Checkpoint struct {
	Turn     int       `json:"turn"`
	Label    string    `json:"label"`
	Time     time.Time `json:"time"`
	Paths    []string  `json:"paths"`
	Boundary *int      `json:"boundary"`
	Gaps     []string  `json:"gaps,omitempty"`
}

// NewTurn is recorder.OpenTurn as a command.
func NewTurn(ctx context.Context, request console.Request, label string, boundary *int) (int, error) {
	if boundary != nil && *boundary < 0 {
		return 0, failure.New(failure.Usage, "--boundary cannot be negative")
	}
	w, _, err := landing.OpenAnywhere(ctx, request, nil)
	if err != nil {
		return 0, err
	}
	defer recorder.PruneLater(w)
	turn := journal.Turn{Task: journal.Task{Label: text.Gist(label)}, Boundary: boundary, Continues: label == ""}
	trees := append(repositoriesBelow(ctx, w), w)
	for _, tree := range trees {
		turn.Number = max(turn.Number, tree.Journal.Turn(tree.Writer)+1)
	}
	for _, tree := range trees {
		if turn.Number, _, err = recorder.OpenTurn(ctx, tree, turn); err != nil {
			return 0, err
		}
	}
	return turn.Number, nil
}

// Compacted forgets the caller's boundaries, as its conversation was shortened, and returns its present turn.
func Compacted(ctx context.Context, request console.Request) (int, error) {
	w, _, err := landing.OpenAnywhere(ctx, request, nil)
	if err != nil {
		return 0, err
	}
	return w.Journal.Turn(w.Writer), w.Journal.DropBoundaries(w.Writer, 0)
}

// Checkpoints are one writer's turns, oldest first.
type Checkpoints struct {
	Writer string       `json:"-"`
	Turns  []Checkpoint `json:"checkpoints"`
}

// List returns the caller's turns.
func List(ctx context.Context, request console.Request) (Checkpoints, error) {
	w, _, err := landing.OpenAnywhere(ctx, request, nil)
	if err != nil {
		return Checkpoints{}, err
	}
	list := Checkpoints{Writer: w.Writer, Turns: []Checkpoint{}}
	below := repositoriesBelow(ctx, w)
	for _, turn := range w.Journal.Turns(w.Writer, 0) {
		for _, tree := range below {
			if turns := tree.Journal.Turns(tree.Writer, turn.Number); len(turns) > 0 && turns[0].Number == turn.Number {
				turn.Paths = append(turn.Paths, outerPaths(w, tree, turns[0].Paths)...)
			}
		}
		turn.Paths = shownPaths(w, turn.Paths)
		list.Turns = append(list.Turns, Checkpoint{
			turn.Number, turn.Task.For(w.Reader()), turn.Time, turn.Paths, turn.Boundary, turn.Gaps,
		})
	}
	return list, nil
}
