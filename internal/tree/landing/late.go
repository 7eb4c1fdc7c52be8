package landing

import (
	"context"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// joinLateWrite deals with a file that was written after the last check, or between a kill and its recovery.
// The late write always stays on disk. The swap's change joins it if the two merge.
func (s swapper) joinLateWrite(
	ctx context.Context, author *workspace.Workspace, swap swap, event journal.Event, now snapshot.File,
) error {
	// An entry that was appended to a ledger since is a new one, whatever its text.
	change := Change{Path: swap.Path, Source: FromElsewhere}
	var err error
	if swap.Source != "" {
		change.Wanted, err = snapshot.Read(s.Scratch(swap.Source))
		if err != nil || change.Wanted.Version == now.Version {
			return err
		}
	}
	change.Base, err = s.w.CheckedOut(ctx, swap.Path, git.Blob{Mode: swap.Before.Mode, ID: swap.Before.ID})
	if err != nil {
		return s.keepUnapplied(swap.Path, change.Wanted)
	}
	merged, err := change.Onto(ctx, s.w, now)
	if err != nil { // past the point of no return, no failure to merge may stop the other files
		return s.keepUnapplied(swap.Path, change.Wanted)
	}
	if _, err := recorder.Preserve(s.w, swap.Path, now, "before a merge during recovery"); err != nil {
		return err
	}
	again, err := s.prepare(swap.Path, swap.Path, merged)
	if err != nil {
		return err
	}
	event.Before, event.After = now.Version, merged.Version
	event.From, event.Hunks, event.Flipped = "", nil, nil
	if err := s.replace(ctx, author, again, event); err != nil || swap.Source == "" {
		return err
	}
	return disk.Remove(s.Scratch(swap.Source))
}

// keepUnapplied keeps a copy of the content that could not be put in place, and says so.
func (s swapper) keepUnapplied(path string, wanted snapshot.File) error {
	if !wanted.Oversized() {
		if _, err := recorder.Preserve(s.w, path, wanted, "not applied, because the file had changed"); err != nil {
			return err
		}
	}
	s.w.Console.Warn("%s changed meanwhile and was left as it is; see cotenant backup list %s",
		s.w.Paths.Shown(path), s.w.Paths.Arguments(path))
	return nil
}
