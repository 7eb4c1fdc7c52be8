// Package merge makes every three-way merge, each in the way that suits the kind of file.
package merge

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Sides are two changed versions of a file, and the version that both began from.
type Sides struct {
	Base, Theirs, Ours []byte
	// Diverged says that the sides were changed apart, so that equal text in a ledger is still two entries, and
	// two additions to a counter are both made. Without it, they are one change, seen twice.
	Diverged bool
	// Adjacent lets changes to neighbouring lines merge, which git would call a conflict. It suits sides that
	// are known to work together, as they have stood in one file, and a formatter's change.
	Adjacent bool
	// Order, with Adjacent, is a text that holds what both sides added, such as the file on disk.
	// Additions at one place then merge too, in its order.
	Order []byte
}

// File merges the sides of the file at path, and reports whether they merged cleanly.
func (r Rules) File(ctx context.Context, path string, sides Sides) (merged []byte, clean bool, err error) {
	oneSided := bytes.Equal(sides.Base, sides.Theirs) || bytes.Equal(sides.Base, sides.Ours)
	kind, format := r.KindOf(path), r.formatOf(path, sides.Ours)
	// Sides that have stood in one file are not two histories. A driver could only drop or double their lines.
	if !sides.Adjacent && !oneSided && r.HasDriver(ctx, path) {
		merged, clean, err = r.byDriver(ctx, path, sides)
		return merged, clean && breaks(format, sides, merged) == nil, err
	}
	sums := r.sums(path, format, sides)
	if len(sums) == 0 {
		merged, clean, err = byText(ctx, kind, sides)
		if err != nil {
			return nil, false, err
		}
		needsNoCheck := oneSided || kind == Ledger
		if clean && !needsNoCheck {
			clean = breaks(format, sides, merged) == nil
		}
		if clean {
			return merged, true, nil
		}
	}
	if !format.HasKeys() {
		return nil, false, nil
	}
	return r.byKey(path, format, sides, sums)
}

func byText(ctx context.Context, kind Kind, sides Sides) ([]byte, bool, error) {
	unorderedLedger := kind == Ledger && sides.Order == nil
	if sides.Adjacent && !unorderedLedger {
		if merged, clean := byHunks(sides); clean {
			return merged, true, nil
		}
	}
	if kind != Ledger && kind != Changelog {
		return ByLines(ctx, sides)
	}
	merged, clean := withAllAdditions(sides, kind == Changelog)
	return merged, clean, nil
}

func (r Rules) formatOf(path string, content []byte) document.Format {
	if r.KindOf(path) == Manifest {
		return document.GuessSyntax(path, content)
	}
	return document.SyntaxOf(path)
}

// breaks returns the syntax error in a merged file, if both of its sides parsed.
// Two sides that each add the same key, in different places, merge line by line into such a file.
func breaks(format document.Format, sides Sides, merged []byte) error {
	if problem := format.Breaks(merged, sides.Ours, sides.Theirs); problem != nil {
		return fmt.Errorf("merged, it would not be valid %s: %w", format, problem)
	}
	return nil
}

// StoredSides are Sides as git stores them.
type StoredSides struct {
	Base, Theirs, Ours git.Blob
	Diverged, Adjacent bool
	// Orders are contents that the file has had, newest first.
	// The one with most of what the sides added is their Order.
	Orders iter.Seq[[]byte]
	// MustKeepOrder makes it a conflict if the two sides' lines cannot be put in the order that Orders show.
	MustKeepOrder bool
}

// Read fetches the sides' contents. A missing side is empty.
func (s StoredSides) Read(ctx context.Context, repo *git.Repo) (Sides, error) {
	contents, err := repo.Contents(ctx, s.Base, s.Theirs, s.Ours)
	sides := Sides{
		Base: contents[s.Base.ID], Theirs: contents[s.Theirs.ID], Ours: contents[s.Ours.ID], Diverged: s.Diverged,
		Adjacent: s.Adjacent,
	}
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
func (r Rules) Blobs(ctx context.Context, path string, stored StoredSides) (git.Blob, bool, error) {
	repo := r.Repo
	rotatedAway := !stored.Theirs.Exists() && r.KindOf(path) == Ledger
	hasTheirs := stored.Theirs.IsFile() || rotatedAway
	if !stored.Ours.IsFile() || !hasTheirs {
		return git.Blob{}, false, nil
	}
	sides, err := stored.Read(ctx, repo)
	if err != nil {
		return git.Blob{}, false, err
	}
	merged, clean, err := r.File(ctx, path, sides)
	if clean && stored.Orders != nil && r.KindOf(path) == Text {
		merged, clean, err = r.inOrder(ctx, path, sides, merged, stored)
	}
	if !clean {
		return git.Blob{}, false, err
	}
	id, err := repo.Store(ctx, "", merged)
	return git.Blob{Mode: stored.Mode(), ID: id}, err == nil, err
}

// inOrder merges again, by the content that shows the right order, if a merge is misordered.
func (r Rules) inOrder(
	ctx context.Context, path string, sides Sides, merged []byte, stored StoredSides,
) (_ []byte, clean bool, _ error) {
	if sides.Order = contradiction(sides, merged, stored.Orders); sides.Order == nil {
		return merged, true, nil
	}
	again, clean, err := r.File(ctx, path, sides)
	if err != nil || clean && !Misorders(sides, again, stored.Orders) {
		return again, clean, err
	}
	return merged, !stored.MustKeepOrder, nil
}

// Describe shows what each side did to a file that did not merge. ourLabel says where our side is.
func Describe(name string, sides Sides, ourLabel string) string {
	return lines.Unified(name, name+" (incoming)", sides.Base, sides.Theirs, failure.LongestDiff) +
		lines.Unified(name, name+" ("+ourLabel+")", sides.Base, sides.Ours, failure.LongestDiff)
}

// AdviseOnLocks adds to a refusal the command that makes each lock file among some conflicts again.
func AdviseOnLocks(problem *failure.Error, conflicts []string) *failure.Error {
	for _, path := range conflicts {
		if command := packagers.Relock(path); command != "" {
			problem.Fix("%s is generated: settle the other files, take either side of it, and in its directory run: %s",
				text.Name(path), command)
		}
	}
	return problem
}
