package private

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
)

// A pointer is a tracked link or settings file, which may hold the shared tree's absolute path. On disk it is made to
// lead into the private tree. git there is told not to look at it, so that change is never staged or brought back.

func isPointer(file string, blob git.Blob) bool {
	name := path.Base(file)
	isSettings := name == "go.work" || name == "go.mod" || strings.HasPrefix(name, ".env")
	return blob.Mode == git.ModeSymlink || blob.IsFile() && isSettings
}

// findPointers lists the index's pointers. That reads all of it, so the list is kept between uses.
func (c *checkout) findPointers(ctx context.Context) error {
	blobs, err := c.repo.IndexBlobs(ctx)
	c.state.Pointers = nil
	for file, blob := range blobs {
		if isPointer(file, blob) {
			c.state.Pointers = append(c.state.Pointers, file)
		}
	}
	return err
}

func changesPointers(changes []git.Change) bool {
	return slices.ContainsFunc(changes, func(change git.Change) bool {
		return isPointer(change.Path, change.Old) || isPointer(change.Path, change.New)
	})
}

// redirectPointers follows a checkout. The next use finds the files changed, and checks them out again.
func (c *checkout) redirectPointers(ctx context.Context) error {
	for _, file := range c.state.Pointers {
		changed, err := c.tree.redirect(path.Join(c.path, file), c.repo.Abs(file))
		if err != nil {
			return err
		}
		if changed {
			c.redirected = append(c.redirected, file)
		}
	}
	return c.repo.Freeze(ctx, c.redirected)
}

func (t *Tree) redirect(whole, name string) (changed bool, err error) {
	if target, err := os.Readlink(name); err == nil {
		if !filepath.IsAbs(target) || t.paths.lead(target) == target {
			return false, nil
		}
		return true, link(t.paths.lead(target), name)
	}
	content, _ := os.ReadFile(name) // a sparse checkout may lack it
	if rewritten := t.paths.rewriteFile(whole, content); !bytes.Equal(rewritten, content) {
		return true, os.WriteFile(name, rewritten, 0o600)
	}
	return false, nil
}
