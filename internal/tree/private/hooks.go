package private

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/lockfile"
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
	stashes    []madeStash // oldest first
	settings   []settingEdit
	gitFiles   []gitFileEdit
	inside     []*Effects // those in each submodule
	dropped    []string   // what stays in the private tree, each worded to follow "the hook's"

	before gitState
}

// A gitState is a private git directory as the hooks were given it.
type gitState struct {
	refs   map[string]string
	config []byte
	files  gitFiles
	unlent git.PathSet // the entries of the shared git directory that were too large to copy
}

// RunHooks calls run, which runs an event's hooks in the tree. It returns what they did, whether or not they passed.
func (t *Tree) RunHooks(ctx context.Context, event string, content Content, run func() error) (*Effects, error) {
	// A ledger's old lines may not change, so a formatter's work on one must go unseen.
	if err := t.Repo().Freeze(ctx, t.ledgersIn(content)); err != nil {
		return &Effects{}, err
	}
	effects, err := t.watch(ctx, event)
	if err != nil {
		return &Effects{}, err
	}
	t.noteHookFiles(content)
	runErr := run()
	if errors.Is(runErr, proc.ErrInterrupted) { // a file may be half written
		return &Effects{}, runErr
	}
	if err := effects.collect(ctx, content, runErr == nil); err != nil {
		return &Effects{}, cmp.Or(runErr, err)
	}
	runErr = cmp.Or(runErr, t.refuseHiddenEdits(event, effects.edits))
	effects.committing = runErr == nil && content.Committing
	return effects, runErr
}

// watch readies the git directories of a tree and its submodules for hooks, and notes what they hold.
func (t *Tree) watch(ctx context.Context, event string) (e *Effects, err error) {
	e = &Effects{tree: t, event: event}
	if e.before.refs, err = t.listRefs(ctx); err != nil {
		return nil, err
	}
	if e.before.config, err = os.ReadFile(t.configFile()); err != nil {
		return nil, err
	}
	if e.before.unlent, err = t.lendGitFiles(ctx); err != nil {
		return nil, err
	}
	e.before.files = readGitFiles(t.Repo().Dir)
	for _, inner := range t.top.submodules {
		there, err := t.within(inner).watch(ctx, event)
		if err != nil {
			return nil, err
		}
		e.inside = append(e.inside, there)
	}
	return e, nil
}

// collect finds what has changed since watch.
func (e *Effects) collect(ctx context.Context, content Content, passed bool) error {
	if err := e.collectEdits(ctx, content, passed); err != nil {
		return err
	}
	if err := e.collectRefs(ctx, content.Branch); err != nil {
		return err
	}
	if err := e.collectSettings(ctx); err != nil {
		return err
	}
	e.collectGitFiles()
	if err := e.tree.top.returnLargeFiles(); err != nil {
		return err
	}
	return e.collectInside(ctx, passed)
}

// MayName reports whether the hooks may have recorded a commit, in a ref or by writing its id somewhere.
func (e *Effects) MayName(id string) bool {
	return len(e.refs) > 0 || slices.ContainsFunc(e.edits, func(edit hookEdit) bool {
		return bytes.Contains(edit.after.Content, []byte(id))
	}) || slices.ContainsFunc(e.gitFiles, func(edit gitFileEdit) bool {
		return strings.Contains(edit.name+edit.after.content, id)
	}) || slices.ContainsFunc(e.settings, func(edit settingEdit) bool {
		return strings.Contains(edit.key+strings.Join(edit.after, " "), id)
	}) || slices.ContainsFunc(e.inside, func(inner *Effects) bool { return inner.MayName(id) })
}

// BringBack merges the hooks' edits into the shared tree, and makes their changes to its git directory.
// If something staged does not merge, nothing is changed.
func (e *Effects) BringBack(ctx context.Context) error {
	if len(e.edits) > 0 {
		if err := e.tree.apply(ctx, e.event, e.edits, e.committing); err != nil {
			return err
		}
	}
	for _, ref := range e.refs {
		e.warnUnlessMade(text.Name(ref.name), ref.makeIn(ctx, e.tree.w.Repo))
	}
	for _, stash := range e.stashes {
		e.warnUnlessMade("stash "+text.Short(stash.commit), e.makeStash(ctx, stash))
	}
	if len(e.settings)+len(e.gitFiles) > 0 {
		e.warnUnlessMade("change to the git directory", e.editGitDir(ctx))
	}
	for _, what := range e.dropped {
		e.tree.w.Console.Warn("the %s hook's %s was not brought back from the private tree", e.event, what)
	}
	if len(e.dropped) > 0 {
		e.tree.w.Console.Note("if that is needed, do it yourself, %s", OfferSharedTree(e.tree.w))
	}
	for _, inner := range e.inside {
		if err := inner.BringBack(ctx); err != nil {
			return err
		}
	}
	return nil
}

// editGitDir takes turns with other hooks' effects, of which only those of a commit that passed hold the queue.
func (e *Effects) editGitDir(ctx context.Context) error {
	name := filepath.Join(e.tree.w.StateDir, "hook-effects.lock")
	if err := disk.EnsureState(name); err != nil {
		return err
	}
	lock, err := lockfile.Acquire(ctx, name)
	if err != nil {
		return err
	}
	defer lock.Release()
	e.warnUnlessMade("change to the settings", e.makeSettings(ctx))
	for _, edit := range e.gitFiles {
		e.warnUnlessMade("change to "+text.Name(edit.name)+" in the git directory", e.makeGitFile(ctx, edit))
	}
	return nil
}

func (e *Effects) warnUnlessMade(what string, err error) {
	if err != nil {
		e.tree.w.Console.Warn("the %s hook's %s was not brought back: %v", e.event, what, err)
	}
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
