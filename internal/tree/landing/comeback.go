package landing

import (
	"context"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Reapply makes as much of a vanished change in the file now as merges with it, and reports whether that is all.
// Only JSON, TOML and ledgers need more than their lines, and so may start a git process.
func (c Change) Reapply(
	ctx context.Context, w *workspace.Workspace, now snapshot.File,
) (merged snapshot.File, complete bool, err error) {
	merged, complete = vanished.Reapply(c.Base, c.Wanted, now)
	format := document.SyntaxOf(c.Path)
	if w.Config.Files.Manifests.Match(c.Path) {
		format = document.GuessSyntax(c.Path, now.Content)
	}
	isLedger := w.Config.Files.Ledgers.Match(c.Path)
	if !now.Exists() || merged.Version == c.Wanted.Version || !isLedger && !format.HasKeys() {
		return merged, complete, nil
	}
	if !isLedger && format.Breaks(merged.Content, now.Content, c.Wanted.Content) != nil {
		merged, complete = now, false
	}
	if complete && (!isLedger || merged.Version == now.Version) {
		return merged, true, nil
	}
	switch byKind, err := c.Onto(ctx, w, now); {
	case err == nil:
		return byKind, true, nil
	case Collided(err) != nil:
		return merged, complete, nil
	default:
		return now, false, err
	}
}

// Collides reports whether a file has changed since in the place of a loss, so that only the whole older file
// can bring that work back.
func Collides(ctx context.Context, w *workspace.Workspace, loss vanished.Loss) bool {
	now, nowErr := Read(w, loss.Now)
	base, baseErr := w.Store.Get(loss.Base)
	version, versionErr := w.Store.Get(loss.Version)
	if loss.Kind != vanished.Change || nowErr != nil || baseErr != nil || versionErr != nil || !version.Exists() {
		return false
	}
	_, complete, err := Change{Path: loss.Now, Base: base, Wanted: version}.Reapply(ctx, w, now)
	return err == nil && !complete
}
