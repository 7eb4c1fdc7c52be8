package backup

import (
	"context"

	"github.com/cotenant/cotenant/backup/internal/undo"
)

type (
	// A Checkpoint is one turn of a writer, which [Rewind] can return to.
	Checkpoint = undo.Checkpoint
	// Checkpoints are one writer's Turns, oldest first.
	Checkpoints = undo.Checkpoints
	// RewindOptions names the Turn to go back to, and may limit the rewind to some Paths.
	RewindOptions = undo.RewindOptions
	// DiscardOptions names the Paths whose changes are to go.
	DiscardOptions = undo.DiscardOptions
	// Undone lists the Paths that changed, and the Gaps that could not be covered. A dry run gives the Diff.
	Undone = undo.Result
)

// NewCheckpoint opens the caller's next turn and returns its number.
// boundary, if not nil, is how many messages the caller's conversation holds now.
func NewCheckpoint(ctx context.Context, caller Caller, label string, boundary *int) (int, error) {
	return undo.NewTurn(ctx, caller, label, boundary)
}

// Compacted forgets the caller's boundaries, as its conversation was shortened, and returns its present turn.
func Compacted(ctx context.Context, caller Caller) (int, error) { return undo.Compacted(ctx, caller) }

// ListCheckpoints returns the caller's turns.
func ListCheckpoints(ctx context.Context, caller Caller) (Checkpoints, error) {
	return undo.List(ctx, caller)
}

// Rewind undoes the caller's uncommitted changes since a turn began, and keeps everyone else's.
func Rewind(ctx context.Context, caller Caller, options RewindOptions) (*Undone, error) {
	return undo.Rewind(ctx, caller, options)
}

// UndoRewind takes the caller's last rewind back.
func UndoRewind(ctx context.Context, caller Caller, dryRun bool) (*Undone, error) {
	return undo.UndoRewind(ctx, caller, dryRun)
}

// Discard takes back the caller's uncommitted changes to files, after a snapshot.
func Discard(ctx context.Context, caller Caller, options DiscardOptions) (*Undone, error) {
	return undo.Discard(ctx, caller, options)
}
