package private

import (
	"context"
	"io/fs"
	"os"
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

// keepOnlyCargoCache removes a file or directory, apart from the records of cargo's builds in it. cargo checks each
// against its sources, and links its programs from them again. Nothing shows that another tool's cache is checked.
func keepOnlyCargoCache(dir string) error {
	if !disk.IsDir(dir) { // a link may lead out of the tree
		return disk.Remove(dir)
	}
	if disk.IsDir(filepath.Join(dir, ".fingerprint")) {
		return removeExcept(dir, ".fingerprint", ".cargo-lock", "build", "deps", "incremental")
	}
	native, _ := fs.Glob(os.DirFS(dir), "*/.fingerprint")
	crossBuilt, _ := fs.Glob(os.DirFS(dir), "*/*/.fingerprint")
	if len(native)+len(crossBuilt) == 0 {
		return disk.RemoveAll(dir)
	}
	kept := []string{"CACHEDIR.TAG", ".rustc_info.json"}
	for _, mark := range append(native, crossBuilt...) {
		name, _, _ := strings.Cut(mark, "/")
		if err := keepOnlyCargoCache(filepath.Join(dir, name)); err != nil {
			return err
		}
		kept = append(kept, name)
	}
	return removeExcept(dir, kept...)
}
