package landing

import (
	"context"
	"errors"
	"fmt"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Change takes a file from Base to Wanted. The file on disk may have changed from Base too.
type Change struct {
	Path         string
	Base, Wanted snapshot.File
	Source       Source
	// BaseBlob and WantedBlob are the two as git stores them, where it does. With them, a file still
	// merges if it differs from a checkout in what git's filters take out.
	BaseBlob, WantedBlob git.Blob
}

// A Source is where a change comes from, which decides how it merges with the work on disk.
type Source int

// The sources of a change.
const (
	// FromWriter is uncommitted work, such as a saved copy. Its ledger entries go after those on disk.
	FromWriter Source = iota
	// FromCommit is an incoming commit. What is on disk stays on top, and a change that both have counts once.
	FromCommit
	// FromElsewhere is FromCommit for a change that was made apart from the work on disk.
	// Equal ledger entries are then two, and both additions to a counter are made.
	FromElsewhere
	// FromAppends is a command's new entries in a ledger. They go after those on disk, even after equal ones.
	FromAppends
	// FromHook is a hook's edit, such as a formatter's. It merges with a change to the next line too.
	FromHook
	// FromBranch is a writer's branch that comes or goes. Its lines keep the order that they have had on disk.
	FromBranch
)

// isApart reports whether a change is a second one even where the disk has the same.
func (s Source) isApart() bool { return s == FromElsewhere || s == FromAppends }

// A Collision reports that a change does not merge with the file on disk.
type Collision struct {
	Now      snapshot.File // the file on disk
	TooLarge bool
}

func (c *Collision) Error() string {
	if c.TooLarge {
		return fmt.Sprintf("it is larger than %d MiB", snapshot.MaxSize>>20)
	}
	return "it meets a change in the shared tree"
}

// Collided returns the Collision in err, or nil.
func Collided(err error) *Collision {
	var collision *Collision
	errors.As(err, &collision)
	return collision
}

// Onto returns what the change makes of the file now. If the two do not merge, the error is a *Collision.
func (c Change) Onto(ctx context.Context, w *workspace.Workspace, now snapshot.File) (snapshot.File, error) {
	switch {
	case now.Oversized() || c.Base.Oversized() || c.Wanted.Oversized():
		return now, &Collision{Now: now, TooLarge: true}
	case now.Version == c.Base.Version:
		return c.Wanted, nil
	case now.Version == c.Wanted.Version && !c.Source.isApart():
		return now, nil
	}
	content, clean, err := c.mergeContents(ctx, w, now)
	if err != nil {
		return now, err
	}
	if !clean && c.onlyFiltersDiffer(ctx, w, now) {
		if !isRegular(c.Wanted) {
			return c.Wanted, nil
		}
		content, clean = lines.WithEnding(c.Wanted.Content, lines.Ending(now.Content)), true
	}
	if !clean {
		return now, &Collision{Now: now}
	}
	return snapshot.NewFile(content, merge.Mode(c.Base.Mode, c.Wanted.Mode, now.Mode)), nil
}

func isRegular(file snapshot.File) bool { return file.Exists() && file.Mode != git.ModeSymlink }

// hasLines reports whether the three versions can merge by content. A link cannot, nor as a rule a missing file.
func (c Change) hasLines(now snapshot.File, isLedger bool) bool {
	// An incoming file must not take in one that happens to have its name, which may be ignored and hold secrets.
	mayBeNew := isLedger || c.Source == FromWriter
	bothCreated := !c.Base.Exists() && mayBeNew
	rotatedAway := !c.Wanted.Exists() && isLedger
	hasBase, hasWanted := isRegular(c.Base) || bothCreated, isRegular(c.Wanted) || rotatedAway
	return isRegular(now) && hasBase && hasWanted
}

func (c Change) mergeContents(ctx context.Context, w *workspace.Workspace, now snapshot.File) ([]byte, bool, error) {
	isLedger := w.Config.Files.Ledgers.Match(c.Path)
	if !c.hasLines(now, isLedger) {
		return nil, false, nil
	}
	sides := c.sides(now)
	if c.Source == FromBranch {
		return mergeBranch(ctx, w, c.Path, sides, isLedger)
	}
	merged, clean, err := w.Merges().File(ctx, c.Path, sides)
	if clean || err != nil || isLedger {
		return merged, clean, err
	}
	return c.mergeAsStored(ctx, w, now)
}

// sides gives the change the line ends of the file on disk, as a checkout or an editor may have converted them.
func (c Change) sides(now snapshot.File) merge.Sides {
	base, wanted := c.Base.Content, c.Wanted.Content
	if from, to := lines.Ending(base), lines.Ending(now.Content); from != "" && from != to {
		base, wanted = lines.WithEnding(base, to), lines.WithEnding(wanted, to)
	}
	if c.Source == FromWriter || c.Source == FromAppends {
		return merge.Sides{Base: base, Theirs: now.Content, Ours: wanted, Diverged: c.Source.isApart()}
	}
	return merge.Sides{
		Base: base, Theirs: wanted, Ours: now.Content,
		Diverged: c.Source.isApart(), Adjacent: c.Source == FromHook,
	}
}

func mergeBranch(
	ctx context.Context, w *workspace.Workspace, path string, sides merge.Sides, isLedger bool,
) ([]byte, bool, error) {
	if isLedger { // uncommitted entries must come last, or their commit would insert
		if merged, clean := merge.AddedLast(sides); clean {
			return merged, true, nil
		}
	}
	sides.Adjacent, sides.Order = true, merge.BestOrder(sides, w.RecentContents(path))
	merged, clean, err := w.Merges().File(ctx, path, sides)
	// Where both sides have moved a line, as when branches were merged in another order, a merge can hold it twice.
	incoming := lines.Gained(sides.Base, sides.Theirs)
	for line, count := range lines.Gained(sides.Ours, merged) {
		clean = clean && count <= incoming[line]
	}
	return merged, clean, err
}

// mergeAsStored merges the three versions as git would store them, and checks the result out.
func (c Change) mergeAsStored(ctx context.Context, w *workspace.Workspace, now snapshot.File) ([]byte, bool, error) {
	if !c.BaseBlob.IsFile() || !c.WantedBlob.IsFile() {
		return nil, false, nil
	}
	w, end, err := w.ForQuery()
	if err != nil {
		return nil, false, err
	}
	defer end()
	id, err := w.Repo.Store(ctx, c.Path, now.Content)
	if err != nil {
		return nil, false, err
	}
	stored := merge.StoredSides{Base: c.BaseBlob, Theirs: c.WantedBlob, Ours: git.Blob{Mode: now.Mode, ID: id}}
	blob, clean, err := w.Merges().Blobs(ctx, c.Path, stored)
	if !clean || err != nil {
		return nil, false, err
	}
	merged, err := w.Repo.CheckedOut(ctx, c.Path, blob)
	return lines.WithEnding(merged, lines.Ending(now.Content)), err == nil, err
}

// onlyFiltersDiffer reports whether git would store the file now as the change's base.
// A pull has asked git status that already, which also knows whether a changed mode counts.
func (c Change) onlyFiltersDiffer(ctx context.Context, w *workspace.Workspace, now snapshot.File) bool {
	pulled := c.Source == FromCommit || c.Source == FromElsewhere
	if pulled || !c.BaseBlob.IsFile() || !isRegular(now) {
		return false
	}
	id, err := w.Repo.Hash(ctx, c.Path, now.Content)
	return err == nil && id == c.BaseBlob.ID
}
