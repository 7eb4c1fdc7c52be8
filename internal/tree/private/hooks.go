package private

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// Effects is what hooks did in a tree. It outlasts the tree's Release, and the checkout has none of it until BringBack.
type Effects struct {
	// Staged is set for a commit whose hooks passed. Its blobs are in the shared repository.
	Staged []git.Change

	tree       *Tree
	event      string
	committing bool
	edits      []hookEdit
	refs       []madeRef
	gitFiles   []gitFileEdit
	inside     []*Effects // those in each submodule
	dropped    []string   // what stays in the private tree, each worded to follow "the hook's"
}

// RunHooks calls run, which runs an event's hooks in the tree. It returns what they did, whether or not they passed.
func (t *Tree) RunHooks(ctx context.Context, event string, content Content, run func() error) (*Effects, error) {
	effects := &Effects{tree: t, event: event}
	// A ledger's old lines may not change, so a formatter's work on one must go unseen.
	if err := t.Repo().Freeze(ctx, t.ledgersIn(content)); err != nil {
		return effects, err
	}
	refs, err := t.listRefs(ctx)
	if err != nil {
		return effects, err
	}
	gitFileEdits, err := t.lendGitFiles(ctx)
	if err != nil {
		return effects, err
	}
	runErr := run()
	if errors.Is(runErr, proc.ErrInterrupted) { // a file may be half written
		return effects, runErr
	}
	if effects.edits, effects.Staged, err = t.collectEdits(ctx, event, content, runErr == nil); err == nil {
		err = effects.collectRefs(ctx, refs, content.Branch)
	}
	if err == nil {
		err = effects.collectInside(ctx, runErr == nil)
	}
	if err != nil {
		return &Effects{}, cmp.Or(runErr, err)
	}
	effects.gitFiles = gitFileEdits()
	runErr = cmp.Or(runErr, t.refuseHiddenEdits(event, effects.edits))
	effects.committing = runErr == nil && content.Committing
	return effects, runErr
}

// MayName reports whether the hooks may have recorded a commit, in a ref or by writing its id into a file.
func (e *Effects) MayName(id string) bool {
	return len(e.refs) > 0 || slices.ContainsFunc(e.edits, func(edit hookEdit) bool {
		return bytes.Contains(edit.after.Content, []byte(id))
	}) || slices.ContainsFunc(e.gitFiles, func(edit gitFileEdit) bool {
		return bytes.Contains(edit.after[edit.name], []byte(id))
	}) || slices.ContainsFunc(e.inside, func(inner *Effects) bool { return inner.MayName(id) })
}

// BringBack merges the hooks' edits into the shared tree, and makes their refs there.
// If something staged does not merge, nothing is changed.
func (e *Effects) BringBack(ctx context.Context) error {
	if len(e.edits) > 0 {
		if err := e.tree.apply(ctx, e.event, e.edits, e.committing); err != nil {
			return err
		}
	}
	for _, ref := range e.refs {
		if err := ref.makeIn(ctx, e.tree.w.Repo); err != nil {
			e.tree.w.Console.Warn("the %s hook's %s was not brought back: %v", e.event, text.Name(ref.name), err)
		}
	}
	for _, edit := range e.gitFiles {
		if err := edit.makeIn(e.tree.w.Repo.Dir); err != nil {
			e.tree.w.Console.Warn("the %s hook's change to %s in the git directory was not brought back: %v",
				e.event, text.Name(edit.name), err)
		}
	}
	for _, what := range e.dropped {
		e.tree.w.Console.Warn("the %s hook's %s was not brought back from the private tree", e.event, what)
	}
	for _, inner := range e.inside {
		if err := inner.BringBack(ctx); err != nil {
			return err
		}
	}
	return nil
}

// OfferSharedTree is the way out for a hook that cannot do its work in a private tree.
func OfferSharedTree(w *workspace.Workspace) string {
	return "or have hooks run in the shared tree: " + w.Paths.Offer("set", config.FileName) + " hooks.tree shared"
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
