// Package undo opens turns, and takes a writer's own changes back while keeping everyone else's.
package undo

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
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

// OpenTurn starts the caller's next turn, after a snapshot of everybody's uncommitted work.
// It takes the turn's label and boundary, and its number if that must not be lower.
func OpenTurn(ctx context.Context, w *workspace.Workspace, turn journal.Turn) (int, recorder.Dirty, error) {
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	dirty, err := recorder.Scan(ctx, w, nil, "at a checkpoint")
	if err != nil {
		return 0, dirty, err
	}
	w.Touch(nil)
	turn.Label, turn.Time, turn.Head = text.Gist(turn.Label), time.Now(), dirty.Status.Head
	number, err := w.Journal.OpenTurn(w.Writer, turn, int(w.Config.Backup.MaxTurns))
	if err == nil {
		note := strings.TrimSpace(fmt.Sprintf("turn %d %s", number, turn.Label))
		w.Console.WarnIfUnjournalled(w.Journal.Announce(journal.Event{Time: turn.Time, Kind: journal.Checkpoint, Writer: w.Writer, Note: note}))
	}
	return number, dirty, err
}

// NewTurn is OpenTurn as a command.
func NewTurn(ctx context.Context, request console.Request, label string, boundary *int) (int, error) {
	if boundary != nil && *boundary < 0 {
		return 0, failure.New(failure.Usage, "--boundary cannot be negative")
	}
	w, _, err := landing.OpenAnywhere(ctx, request, nil)
	if err != nil {
		return 0, err
	}
	defer recorder.PruneLater(w)
	turn, trees := journal.Turn{Label: label, Boundary: boundary}, append(repositoriesBelow(ctx, w), w)
	for _, tree := range trees {
		turn.Number = max(turn.Number, tree.Journal.Turn(tree.Writer)+1)
	}
	for _, tree := range trees {
		if turn.Number, _, err = OpenTurn(ctx, tree, turn); err != nil {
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
		list.Turns = append(list.Turns, Checkpoint{turn.Number, turn.Label, turn.Time, turn.Paths, turn.Boundary, turn.Gaps})
	}
	return list, nil
}
