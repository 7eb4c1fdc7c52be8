// Package merge makes every three-way merge, each in the way that suits the kind of file.
package merge

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/cotenant/cotenant/internal/config"
	"github.com/cotenant/cotenant/internal/document"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lines"
)

// Sides are two changed versions of a file, and the version that both began from.
type Sides struct {
	Base, Theirs, Ours []byte
	// Diverged is for a ledger whose sides were appended to apart, so that equal text is still two entries.
	// Without it, new entries that open both sides are the same entries, seen twice.
	Diverged bool
	// Adjacent lets changes to neighbouring lines merge, which git would call a conflict. It suits sides that
	// are known to work together, as they have stood in one file, and a formatter's change.
	Adjacent bool
	// Order, with Adjacent, is a text that holds what both sides added, such as the file on disk.
	// Additions at one place then merge too, in its order.
	Order []byte
}

// File merges the sides of the file at path, and reports whether they merged cleanly.
func File(ctx context.Context, settings *config.Config, path string, sides Sides) (merged []byte, clean bool, err error) {
	kind := settings.KindOf(path)
	if sides.Adjacent && (kind != config.Ledger || sides.Order != nil) {
		merged, clean = byHunks(sides)
	}
	switch {
	case clean:
	case kind == config.Ledger:
		merged, clean = Ledger(sides)
	default:
		merged, clean, err = byLines(ctx, sides)
	}
	if clean && kind == config.Manifest && Breaks(path, sides, merged) != nil {
		return nil, false, nil
	}
	return merged, clean, err
}

// Breaks returns the syntax error in a merged manifest, if both of its sides parsed.
// Two sides that each add the same key, in different places, merge line by line into such a file.
func Breaks(path string, sides Sides, merged []byte) error {
	format := document.Guess(path, sides.Ours)
	problem := format.Check(merged)
	if problem == nil || format.Check(sides.Ours) != nil || format.Check(sides.Theirs) != nil {
		return nil
	}
	return fmt.Errorf("merged, it would not be valid %s: %w", format, problem)
}

// StoredSides are Sides as git stores them.
type StoredSides struct {
	Base, Theirs, Ours git.Blob
	Diverged, Adjacent bool
	// Orders are contents that the file has had, newest first. The one with most of what the sides added is their Order.
	Orders iter.Seq[[]byte]
}

// Read fetches the sides' contents. A missing side is empty.
func (s StoredSides) Read(ctx context.Context, repo *git.Repo) (Sides, error) {
	contents, err := repo.Contents(ctx, s.Base, s.Theirs, s.Ours)
	sides := Sides{Base: contents[s.Base.ID], Theirs: contents[s.Theirs.ID], Ours: contents[s.Ours.ID], Diverged: s.Diverged, Adjacent: s.Adjacent}
	if s.Orders != nil {
		sides.Order = BestOrder(sides, s.Orders)
	}
	return sides, err
}

// Mode is the merged file's mode.
func (s StoredSides) Mode() string { return Mode(s.Base.Mode, s.Theirs.Mode, s.Ours.Mode) }

// Mode merges a file's modes. A side that lacks the file has the mode "".
func Mode(base, theirs, ours string) string {
	if ours == base {
		return cmp.Or(theirs, ours, git.ModeFile)
	}
	return cmp.Or(ours, theirs, git.ModeFile)
}

// Blobs is File for stored sides. It stores the result. Only a ledger merges with a side that lacks it.
func Blobs(ctx context.Context, repo *git.Repo, settings *config.Config, path string, stored StoredSides) (git.Blob, bool, error) {
	rotatedAway := !stored.Theirs.Exists() && settings.KindOf(path) == config.Ledger
	if !stored.Ours.IsFile() || !stored.Theirs.IsFile() && !rotatedAway {
		return git.Blob{}, false, nil
	}
	sides, err := stored.Read(ctx, repo)
	if err != nil {
		return git.Blob{}, false, err
	}
	merged, clean, err := File(ctx, settings, path, sides)
	if !clean {
		return git.Blob{}, false, err
	}
	id, err := repo.Store(ctx, "", merged)
	return git.Blob{Mode: stored.Mode(), ID: id}, err == nil, err
}

// Describe shows what each side did to a file that did not merge. ourLabel says where our side is.
func Describe(name string, sides Sides, ourLabel string) string {
	return lines.Unified(name, name+" (incoming)", sides.Base, sides.Theirs, 30) +
		lines.Unified(name, name+" ("+ourLabel+")", sides.Base, sides.Ours, 30)
}

// WithOurLineEnds gives the other sides our line ends, where git has checked them out with others than the disk has.
func (s Sides) WithOurLineEnds() Sides {
	if from, to := lines.Ending(s.Base), lines.Ending(s.Ours); from != to && from != "" && to != "" {
		s.Base, s.Theirs = bytes.ReplaceAll(s.Base, []byte(from), []byte(to)), bytes.ReplaceAll(s.Theirs, []byte(from), []byte(to))
	}
	return s
}
