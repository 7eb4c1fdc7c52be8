package journal

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
)

// A Position orders the events and calls of one worktree. Positions only grow, whatever the clock does.
// They follow the clock's nanoseconds while it runs forward, so a record that has only a time still has its place.
type Position int64

// positionStep leaves room between two positions for events that are found later.
const positionStep = 1 << 10

func positionAt(t time.Time) Position {
	if t.IsZero() {
		return 0
	}
	return Position(t.UnixNano())
}

// PositionOr returns a stored position. For a record without a position, the record's time gives the position.
func PositionOr(stored Position, t time.Time) Position { return cmp.Or(stored, positionAt(t)) }

// NextPosition returns a position after all that have been given out.
func (j *Journal) NextPosition() Position {
	// If the counter cannot be written, the caller's record cannot be either, and the caller reports that failure.
	next, _ := record.Advance(filepath.Join(j.dir, "position.json"), positionStep, time.Now().UnixNano())
	return Position(next)
}

// PositionAfter returns a position for an event that follows a history but is not stored.
func PositionAfter(history []Event) Position {
	return max(LastPosition(history)+positionStep, positionAt(time.Now()))
}

// LastPosition returns the position of the last event, or 0.
func LastPosition(history []Event) Position {
	if len(history) == 0 {
		return 0
	}
	return history[len(history)-1].Position()
}

// Precedes orders two times that have no positions.
// One that lies in the future was taken before the clock stepped back.
func Precedes(a, b time.Time) bool {
	if now := time.Now(); a.After(now) != b.After(now) && !a.IsZero() && !b.IsZero() {
		return a.After(now)
	}
	return a.Before(b)
}
