package private

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// fillSubmodules checks out each submodule that the shared tree has checked out, at the commit that the index names.
func (c *checkout) fillSubmodules(ctx context.Context) error {
	var blobs map[string]git.Blob
	if disk.Exists(c.repo.Abs(".gitmodules")) {
		var err error
		if blobs, err = c.repo.IndexBlobs(ctx); err != nil {
			return err
		}
	}
	var filled []string
	for path, blob := range blobs {
		if blob.Mode == git.ModeSubmodule && disk.Exists(c.shared.Abs(path+"/.git")) && disk.IsDir(c.repo.Abs(path)) {
			if err := c.fillSubmodule(ctx, path, blob.ID); err != nil {
				return err
			}
			filled = append(filled, path)
		}
	}
	isGone := func(path string) bool { return !slices.Contains(filled, path) }
	for _, gone := range lists.Filter(c.state.Submodules, isGone) {
		delete(c.tree.state.Checkouts, path.Join(c.path, gone))
		if blobs[gone].Mode == git.ModeSubmodule && c.isReachable(gone+"/.git") { // else clean removes it
			if err := removeExcept(c.repo.Abs(gone)); err != nil {
				return err
			}
		} else if c.isReachable(gone + "/.git") {
			_ = disk.RemoveAll(c.repo.Abs(gone + "/.git"))
		}
	}
	c.state.Submodules = filled
	return nil
}

func (c *checkout) fillSubmodule(ctx context.Context, name, commit string) error {
	shared, err := git.Find(ctx, c.shared.Abs(name))
	if err != nil {
		return err
	}
	whole := path.Join(c.path, name)
	if found, _ := shared.Resolve(ctx, commit); found == "" {
		return failure.New(failure.General, "the submodule %s lacks its commit %s",
			c.tree.w.Paths.Shown(whole), text.Short(commit)).
			WithOutcome("nothing was run").About(whole).
			Fix("fetch it: git -C %s fetch", c.tree.w.Paths.Arguments(whole))
	}
	settings, settingsErr := shared.Settings(ctx)
	status, err := shared.Status(ctx, git.StatusOptions{Ignored: true})
	if err := cmp.Or(settingsErr, err); err != nil {
		return err
	}
	inner, err := c.tree.open(ctx, whole, shared, settings)
	if err != nil {
		return err
	}
	c.submodules = append(c.submodules, inner)
	return inner.fill(ctx, Content{Parent: commit, Shared: status})
}

// within returns the tree as if a submodule's checkout were all of it. It serves only to bring changes back.
func (t *Tree) within(inner *checkout) *Tree {
	return &Tree{w: t.w.In(inner.shared), paths: t.paths, top: inner}
}

// collectInside finds what hooks did in the submodules. It fails if the commit would take the move of one, as the
// shared submodule would stay where it is, and may lack that commit.
func (e *Effects) collectInside(ctx context.Context, passed bool) error {
	t := e.tree
	for _, there := range e.inside {
		inner := there.tree.top
		name := t.top.inner(inner.path)
		movesIt := func(change git.Change) bool { return change.Path == name && change.New.Exists() }
		if head, _ := inner.repo.Head(ctx); head != inner.state.Commit {
			if slices.ContainsFunc(e.Staged, movesIt) {
				return failure.New(failure.Conflict, "the %s hook moved the submodule %s, but only in its private tree",
					e.event, t.w.Paths.Shown(name)).About(name).
					Fix("move it yourself, and commit it with the rest").Fix("%s", OfferSharedTree(t.w))
			}
			e.dropped = append(e.dropped, "move of the submodule "+t.w.Paths.Shown(name))
		} else if err := there.collect(ctx, Content{Parent: inner.state.Commit}, passed); err != nil {
			return err
		}
	}
	return nil
}
