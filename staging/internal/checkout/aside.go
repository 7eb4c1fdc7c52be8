package checkout

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// asideDir, in the queue's scratch directory, holds the incoming files until they are moved in.
const asideDir = "tree"

// checkOutAside writes the incoming files into asideDir, filtered as git would.
func (m *mover) checkOutAside(ctx context.Context, index *git.Repo, changes []git.Change) (err error) {
	if m.sparse, err = m.leftOut(ctx, index, changes); err != nil {
		return err
	}
	var incoming []string
	var blobs []git.Blob
	for _, change := range changes {
		_, listed := m.status.Find(change.Path)
		if staysOut := m.sparse[change.Path] && !listed; onDisk(change.New) && !staysOut {
			incoming, blobs = append(incoming, change.Path), append(blobs, change.New)
		}
	}
	if err := index.FetchMissing(ctx, m.Settings, blobs); err != nil {
		return err
	}
	tree := m.queue.Scratch(asideDir)
	if err := errors.Join(os.RemoveAll(tree), os.Mkdir(tree, 0o777)); err != nil {
		return err
	}
	fresh, err := withNewAttributes(ctx, index, changes, incoming)
	if err != nil {
		return err
	}
	// Filters may name scripts in the working tree, so it is the place to run them.
	checkout := index.Git("checkout-index", "--force", "--prefix="+filepath.ToSlash(tree)+"/", "-z", "--stdin")
	asBefore := slices.DeleteFunc(incoming, git.NewPathSet(fresh).Covers)
	if err := checkout.InputPaths(asBefore).Run(ctx); err != nil || len(fresh) == 0 {
		return err
	}
	// But there git prefers the .gitattributes on disk to the incoming ones.
	return index.Git("checkout-index", "--force", "-z", "--stdin").
		Env("GIT_DIR="+m.w.Repo.Dir, "GIT_WORK_TREE="+tree).InputPaths(fresh).Run(ctx)
}

// withNewAttributes lists the paths that incoming .gitattributes convert differently.
func withNewAttributes(ctx context.Context, index *git.Repo, changes []git.Change, paths []string) ([]string, error) {
	if !slices.ContainsFunc(changes, func(c git.Change) bool { return path.Base(c.Path) == ".gitattributes" }) {
		return nil, nil
	}
	query := []string{"check-attr", "-z", "--stdin", "filter", "text", "eol", "ident", "working-tree-encoding"}
	before, err := index.Git(query...).InputPaths(paths).Fields(ctx)
	if err != nil {
		return nil, err
	}
	after, err := index.Git(append(query, "--cached")...).InputPaths(paths).Fields(ctx)
	var differing []string
	for i := 0; i+2 < min(len(before), len(after)); i += 3 { // path, attribute, value
		if before[i+2] != after[i+2] {
			differing = append(differing, before[i])
		}
	}
	return slices.Compact(differing), err
}

// leftOut returns the files that are outside a sparse checkout.
// Reading its patterns as ignore rules errs only towards checking a file out.
func (m *mover) leftOut(ctx context.Context, index *git.Repo, changes []git.Change) (git.PathSet, error) {
	patterns := filepath.Join(m.w.Repo.Dir, "info", "sparse-checkout")
	if !m.Settings.Bool("core.sparsecheckout") || !disk.Exists(patterns) {
		return nil, nil
	}
	inside, err := index.Git("ls-files", "-z", "--cached", "--ignored", "--exclude-from="+patterns).Fields(ctx)
	wanted, outside := git.NewPathSet(inside), git.PathSet{}
	for _, change := range changes {
		// For a file that is tracked already, git status tells whether it was deleted rather than left out.
		mayBeOutside := change.Old.Exists() || !wanted[change.Path]
		outside[change.Path] = mayBeOutside && !disk.Exists(m.w.Repo.Abs(change.Path))
	}
	return outside, err
}
