package private

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// What was built in a tree may hold all the code that the tree then had, which need not have been its caller's alone.

// noteWhoseWork records whose work besides the caller's a content holds. If the last use had such work, and this one
// lacks it, the tree has changed hands.
func (t *Tree) noteWhoseWork(ctx context.Context, content Content) (err error) {
	if t.state.Owner != content.Owner || t.state.StandIn != "" && !t.standsOn(ctx, content.Parent, t.state.StandIn) {
		t.changedHands = true
	}
	if t.state.Owner, t.state.StandIn = content.Owner, ""; content.Tentative {
		t.state.StandIn, err = t.w.Repo.TreeOf(ctx, content.Parent)
	}
	return err
}

// standsOn reports whether a commit, or a recent one before it, has a tree.
func (t *Tree) standsOn(ctx context.Context, commit, tree string) bool {
	listed, _ := t.w.Repo.Git("rev-list", "--max-count=200", "--format=%T", commit, "--").Line(ctx) // else it does not
	return slices.Contains(strings.Fields(listed), tree)
}

// removeCargoProducts removes the finished programs and libraries from a directory that cargo builds in, as they can
// be run without cargo's check. Its next build links them again from its cache.
func removeCargoProducts(dir string) error {
	if !disk.IsDir(dir) {
		return nil
	}
	native, _ := fs.Glob(os.DirFS(dir), "*/.fingerprint")
	crossBuilt, _ := fs.Glob(os.DirFS(dir), "*/*/.fingerprint")
	for _, mark := range append(native, crossBuilt...) {
		profile := filepath.Join(dir, path.Dir(mark))
		if !disk.IsDir(profile) || !disk.IsDir(filepath.Dir(profile)) { // a link may lead out of the tree
			continue
		}
		if err := removeExcept(profile, ".fingerprint", ".cargo-lock", "build", "deps", "incremental"); err != nil {
			return err
		}
	}
	return nil
}
