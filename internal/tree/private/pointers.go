package private

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A pointer is a tracked link or settings file, which may hold the shared tree's absolute path. On disk it is made to
// lead into the private tree. git there is told not to look at it, so that change is never staged or brought back.
// What a command then does to it is found by its content.

// manifests can name a directory from which code is loaded.
var manifests = []string{
	"go.work", "go.mod", "package.json", "tsconfig.json", "Cargo.toml", "pyproject.toml", "requirements.txt",
}

func isPointer(file string, blob git.Blob) bool {
	name := path.Base(file)
	isSettings := slices.Contains(manifests, name) || strings.HasPrefix(name, ".env")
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
		if changed && err == nil {
			var now snapshot.File
			now, err = snapshot.Read(c.repo.Abs(file))
			c.redirected[file] = now.Version
		}
		if err != nil {
			return err
		}
	}
	return c.freezePointers(ctx)
}

func (c *checkout) freezePointers(ctx context.Context) error {
	return c.repo.Freeze(ctx, slices.Collect(maps.Keys(c.redirected)))
}

// editedPointers lists the redirected files that have changed since.
func (c *checkout) editedPointers() []string {
	return lists.Filter(slices.Sorted(maps.Keys(c.redirected)), func(file string) bool {
		now, err := snapshot.Read(c.repo.Abs(file))
		return err != nil || now.Version != c.redirected[file]
	})
}

// leadBack returns what a command made of a file, with the private tree's paths leading to the shared tree again.
// A line that it left alone is as in base, by whichever name that calls the shared tree.
func (c *checkout) leadBack(file string, base, after snapshot.File) snapshot.File {
	paths := c.tree.paths
	if version, found := c.redirected[file]; found && after.Version == version {
		return base
	}
	isBinary := bytes.IndexByte(after.Content, 0) >= 0 // and would break if its length changed
	if isBinary || paths.rewriteBack(string(after.Content)) == string(after.Content) {
		return after
	}
	originals := map[string]string{}
	for line := range strings.Lines(string(base.Content)) {
		originals[paths.rewrite(line)] = line
	}
	var content []byte
	for line := range strings.Lines(string(after.Content)) {
		content = append(content, cmp.Or(originals[line], paths.rewriteBack(line))...)
	}
	return snapshot.NewFile(content, after.Mode)
}

// refuseHiddenEdits fails hooks that passed and changed a redirected file. git did not show them that change, so
// neither their git add nor their git diff --exit-code has worked.
func (t *Tree) refuseHiddenEdits(event string, edits []hookEdit) error {
	for _, edit := range edits {
		if _, hidden := t.top.redirected[edit.path]; hidden {
			return failure.New(failure.General,
				"the %s hook changed %s, which git does not watch in a private tree as it holds the checkout's path",
				event, t.w.Paths.Shown(edit.path)).About(edit.path).
				Fix("the change is now in the checkout; run the command again with that file committed too").
				Fix("or make the paths in it relative")
		}
	}
	return nil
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
