package private

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A pointer is a tracked link, or a tracked text file that holds the shared tree's absolute path. On disk it is made
// to lead into the private tree. git there is told not to look at it, so that change is never staged or brought back.
// What a command then does to it is found by its content.

// findPointers follows a checkout, and reads every tracked file. The list is kept between uses.
func (c *checkout) findPointers(ctx context.Context) error {
	blobs, err := c.repo.IndexBlobs(ctx)
	c.state.Pointers = c.pointersAmong(slices.Collect(maps.Keys(blobs)))
	c.state.SoughtRoots = slices.Clone(c.tree.paths.roots)
	return err
}

// updatePointers follows a checkout that changed only some files, and reads only those.
func (c *checkout) updatePointers(changed []string) {
	isChanged := git.NewPathSet(changed)
	unchanged := slices.DeleteFunc(c.state.Pointers, func(file string) bool { return isChanged[file] })
	c.state.Pointers = append(unchanged, c.pointersAmong(changed)...)
}

func (c *checkout) pointersAmong(files []string) []string {
	found := make([]string, len(files))
	lists.InParallel(len(files), func(i int) {
		if c.isPointer(files[i]) {
			found[i] = files[i]
		}
	})
	return slices.DeleteFunc(found, func(file string) bool { return file == "" })
}

func (c *checkout) isPointer(file string) bool {
	name := c.repo.Abs(file)
	info, err := os.Lstat(name) // a sparse checkout may lack it
	if err != nil || !info.Mode().IsRegular() || info.Size() > replica.LargestText {
		return isLink(name)
	}
	content, err := os.ReadFile(name)
	return err != nil || !isBinary(content) && (isYarnMap(file) || c.tree.paths.namesSharedTree(content))
}

func isBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }

// redirectPointers follows a checkout. The next use finds the files changed, and checks them out again.
func (c *checkout) redirectPointers(ctx context.Context) error {
	c.redirected = map[string]snapshot.Version{}
	for _, file := range c.state.Pointers {
		whole := path.Join(c.path, file)
		// A path in a ledger says where something once happened, and hooks must be able to add to one.
		if c.tree.w.Config.Files.Ledgers.Match(whole) || !c.isReachable(file) {
			continue
		}
		changed, err := c.tree.redirect(whole, c.repo.Abs(file))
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

func (t *Tree) redirect(whole, name string) (changed bool, err error) {
	if target, err := os.Readlink(name); err == nil {
		if !filepath.IsAbs(target) || t.paths.lead(target) == target {
			return false, nil
		}
		return true, link(t.paths.lead(target), name)
	}
	content, err := os.ReadFile(name)
	if rewritten := t.paths.rewriteTracked(whole, content); err == nil && !bytes.Equal(rewritten, content) {
		return true, os.WriteFile(name, rewritten, 0o600)
	}
	return false, err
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

// refuseHiddenEdits fails hooks that passed and changed a redirected file without staging it. git did not show them
// that change, so neither their git add nor their git diff --exit-code has worked.
func (t *Tree) refuseHiddenEdits(event string, edits []hookEdit) error {
	for _, edit := range edits {
		if _, hidden := t.top.redirected[edit.path]; hidden && !edit.staged {
			return failure.New(failure.General,
				"the %s hook changed %s, which git does not watch in a private tree as it holds the checkout's path",
				event, t.w.Paths.Shown(edit.path)).About(edit.path).
				Fix("the change is now in the checkout; run the command again with that file committed too").
				Fix("or make the paths in it relative").Fix("%s", OfferSharedTree(t.w))
		}
	}
	return nil
}

// DescribeRedirected names the tracked files that lead into the tree, as a linter may fault a line that this made
// longer. It may be "".
func (t *Tree) DescribeRedirected() string {
	if len(t.top.redirected) == 0 {
		return ""
	}
	files := t.w.Paths.AllTyped(slices.Sorted(maps.Keys(t.top.redirected)))
	return "  the checkout's path led to the private tree in " + text.Some(files, 5) + "\n"
}
