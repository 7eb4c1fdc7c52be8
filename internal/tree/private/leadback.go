package private

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
)

// A private tree's path means nothing after the command, so no file or blob leaves the tree with that path in it.

// errHoldsTreePath is why a binary file cannot leave the tree. It would break if its length changed.
var errHoldsTreePath = errors.New("it is binary, and holds the private tree's path")

// leadBack returns what a command made of a file, with the private tree's paths leading to the shared tree again.
// A line that it left alone is as in base, by whichever name that calls the shared tree.
func (c *checkout) leadBack(file string, base, after snapshot.File) (snapshot.File, error) {
	paths := c.tree.paths
	if version, found := c.redirected[file]; found && after.Version == version {
		return base, nil
	}
	if after.Version == base.Version || paths.rewriteBack(string(after.Content)) == string(after.Content) {
		return after, nil
	}
	if isBinary(after.Content) {
		return after, errHoldsTreePath
	}
	originals := map[string]string{}
	for line := range strings.Lines(string(base.Content)) {
		originals[paths.rewrite(line)] = line
	}
	var content []byte
	for line := range strings.Lines(string(after.Content)) {
		content = append(content, cmp.Or(originals[line], paths.rewriteBack(line))...)
	}
	return snapshot.NewFile(content, after.Mode), nil
}

// leadStagedBack applies leadBack to the blobs that hooks staged. A change that was only the redirection is dropped.
func (t *Tree) leadStagedBack(ctx context.Context, event string, staged []git.Change) (led []git.Change, err error) {
	for _, change := range staged {
		change.New, err = t.top.leadBlobBack(ctx, change)
		if errors.Is(err, errHoldsTreePath) {
			return nil, failure.New(failure.Conflict, "the %s hook staged %s, which cannot be committed: %w",
				event, t.w.Paths.Shown(change.Path), err).About(change.Path).Fix("%s", OfferSharedTree(t.w))
		} else if err != nil {
			return nil, err
		}
		if change.New != change.Old {
			led = append(led, change)
		}
	}
	return led, nil
}

// leadBlobBack goes by what a checkout makes of the blob, as a filter such as git-lfs hides the content.
func (c *checkout) leadBlobBack(ctx context.Context, change git.Change) (git.Blob, error) {
	blob := change.New
	content, err := c.repo.CheckedOut(ctx, change.Path, blob)
	if err != nil || c.tree.paths.rewriteBack(string(content)) == string(content) {
		return blob, err
	}
	base, err := c.repo.CheckedOut(ctx, change.Path, change.Old)
	if err != nil {
		return blob, err
	}
	led, err := c.leadBack(change.Path, snapshot.NewFile(base, change.Old.Mode), snapshot.NewFile(content, blob.Mode))
	if err != nil {
		return blob, err
	}
	filteredAs := change.Path
	if blob.Mode == git.ModeSymlink {
		filteredAs = ""
	}
	blob.ID, err = c.repo.Store(ctx, filteredAs, led.Content)
	return blob, err
}
