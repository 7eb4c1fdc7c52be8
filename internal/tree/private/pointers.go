package private

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/snapshot"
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
	c.redirected = map[string]snapshot.Version{}
	for _, file := range c.state.Pointers {
		changed, err := c.tree.redirect(path.Join(c.path, file), c.repo.Abs(file))
		if err != nil {
			return err
		}
		if changed {
			written, err := snapshot.Read(c.repo.Abs(file))
			if err != nil {
				return err
			}
			c.redirected[file] = written.Version
		}
	}
	return c.hideRedirected(ctx)
}

func (c *checkout) hideRedirected(ctx context.Context) error {
	return c.repo.Freeze(ctx, slices.Collect(maps.Keys(c.redirected)))
}

// editedPointers lists the redirected files that a command has changed, which git cannot tell.
func (c *checkout) editedPointers() (edited []string, err error) {
	for file, written := range c.redirected {
		now, err := snapshot.Read(c.repo.Abs(file))
		if err != nil {
			return nil, err
		}
		if now.Version != written {
			edited = append(edited, file)
		}
	}
	return edited, nil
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
