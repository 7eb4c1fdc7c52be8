package private

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
)

// KeepHooksEdits calls run, which runs an event's hooks in the tree, and then merges what they changed into the
// shared tree, whether or not they passed. For a commit that passed it returns what they staged, whose blobs are
// then in the shared repository.
func (t *Tree) KeepHooksEdits(
	ctx context.Context, event string, content Content, run func() error,
) ([]git.Change, error) {
	// A ledger's old lines may not change, so a formatter's work on one must go unseen.
	if err := t.Repo().Freeze(ctx, t.ledgersIn(content)); err != nil {
		return nil, err
	}
	runErr := run()
	if errors.Is(runErr, proc.ErrInterrupted) { // a file may be half written
		return nil, runErr
	}
	staged, err := t.carryBack(ctx, event, content, runErr == nil)
	return staged, cmp.Or(runErr, err)
}

// Settings returns git's configuration, with core.hooksPath as it is in the tree.
func (t *Tree) Settings() git.Settings {
	settings := slices.Clip(t.top.settings)
	if dir := t.top.hooksPath(); dir != "" {
		return append(settings, git.Setting{Key: "core.hookspath", Value: dir})
	}
	return settings
}

// Lacks reports whether a path lies in something ignored that was left out of the tree.
func (t *Tree) Lacks(file string) bool {
	return git.NewPathSet(t.unshared).Covers(file) && !disk.Exists(t.Repo().Abs(file))
}
