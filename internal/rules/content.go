// Package rules holds the checks that both cotenant's own commands and its hooks apply to a commit.
package rules

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/document"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Latitude is what a commit may do to a ledger.
type Latitude int

// The latitudes.
const (
	MayAppend Latitude = iota
	MayInsert          // as a squashed merge does
	MayRewrite
)

// CheckContents refuses a ledger that lost or changed a line, and a manifest that does not parse.
func CheckContents(ctx context.Context, w *workspace.Workspace, changes []git.Change, latitude Latitude) error {
	var blobs []git.Blob
	isLedger := func(c git.Change) bool {
		return latitude != MayRewrite && c.Old.Exists() && w.Config.Files.Ledgers.Match(c.Path)
	}
	isManifest := func(c git.Change) bool {
		return c.New.Exists() && c.New.Mode != git.ModeSymlink && w.Config.Files.Manifests.Match(c.Path)
	}
	for _, change := range changes {
		if isLedger(change) || isManifest(change) {
			blobs = append(blobs, change.Old, change.New)
		}
	}
	contents, err := w.Repo.Contents(ctx, blobs...)
	if err != nil {
		return err
	}
	for _, change := range changes {
		old, next := contents[change.Old.ID], contents[change.New.ID]
		if line := lines.FirstLost(old, next); isLedger(change) && line > 0 && !movedWhole(change, changes) && (latitude != MayInsert || removesLines(old, next)) {
			harm := "inserts before"
			if removesLines(old, next) {
				harm = "removes or alters"
			}
			return failure.New(failure.Refused, "%s is a ledger, and this commit %s its line %d; nothing was committed", w.Paths.Shown(change.Path), harm, line).
				Show(lines.Unified("committed", "to commit", old, next, 20)).
				Fix("leave the old lines as they were, and add a new entry with cotenant append").
				Fix("for a typo or a rotation: cotenant commit -m MESSAGE --rewrite-ledger REASON %s", w.Paths.Arguments(git.ChangedPaths(changes)...))
		}
		format := document.Guess(change.Path, next)
		if isManifest(change) {
			if err := format.Check(next); err != nil {
				return failure.New(failure.Refused, "the manifest %s is not valid %s: %w; nothing was committed", w.Paths.Shown(change.Path), format, err).
					Fix("repair it, or look for a good copy: cotenant backup list %s", w.Paths.Arguments(change.Path))
			}
		}
	}
	return nil
}

func movedWhole(deleted git.Change, changes []git.Change) bool {
	return !deleted.New.Exists() && slices.ContainsFunc(changes, func(c git.Change) bool { return !c.Old.Exists() && c.New.ID == deleted.Old.ID })
}

func removesLines(old, next []byte) bool {
	return slices.ContainsFunc(lines.Diff(lines.Split(old), lines.Split(next)), func(h lines.Hunk) bool { return h.OldEnd > h.OldStart })
}
