package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// IndexBlobs returns the index's merged entries under paths, or all of them.
func (r *Repo) IndexBlobs(ctx context.Context, paths ...string) (map[string]Blob, error) {
	if len(paths) > maxPathArguments {
		paths = nil
	}
	records, err := r.Git(append([]string{"ls-files", "--stage", "-z", "--"}, paths...)...).Fields(ctx)
	blobs := make(map[string]Blob, len(records))
	for _, record := range records {
		header, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(header); len(fields) == 3 && fields[2] == "0" {
			blobs[path] = Blob{fields[0], fields[1]}
		}
	}
	return blobs, err
}

// SetEntries gives each path its New blob in the index.
func (r *Repo) SetEntries(ctx context.Context, changes []Change) error {
	var removals, additions []string // removals go first, so that a file can replace a directory
	for _, change := range changes {
		if change.New.Exists() {
			additions = append(additions, change.New.Mode+" "+change.New.ID+"\t"+change.Path)
		} else if change.Old.Exists() {
			removals = append(removals, "0 "+change.Old.ID+"\t"+change.Path)
		}
	}
	if len(removals)+len(additions) == 0 {
		return nil
	}
	return r.updateIndex(ctx, append(removals, additions...), "--replace", "-z", "--index-info")
}

// AddFiles makes the index agree with the disk for exactly these files.
func (r *Repo) AddFiles(ctx context.Context, paths []string) error {
	// git would find a file at an alias, and keep both names. It refuses a path behind a symlink.
	if gone := lists.Filter(paths, r.leadsElsewhere); len(gone) > 0 {
		if err := r.updateIndex(ctx, gone, "--force-remove", "-z", "--stdin"); err != nil {
			return err
		}
		isGone := NewPathSet(gone)
		paths = lists.Filter(paths, func(path string) bool { return !isGone[path] })
	}
	return r.updateIndex(ctx, paths, "--add", "--remove", "--replace", "-z", "--stdin")
}

// updateIndex fails for a name that git does not allow here, such as aux.c on Windows. git only says so, and exits 0.
func (r *Repo) updateIndex(ctx context.Context, input []string, flags ...string) error {
	var said strings.Builder
	err := r.Git(append([]string{"update-index"}, flags...)...).Env("LC_ALL=C").InputPaths(input).Progress(&said).Run(ctx)
	for line := range strings.Lines(said.String()) {
		if name, ignored := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "Ignoring path "); ignored && err == nil {
			return failure.New(failure.General, "git allows no file named %q on this system", name).About(name).
				Fix("give it another name; if it comes from a commit, have that done on a system that allows the name")
		}
	}
	return err
}

// Refresh records the stat data of changed entries that match the disk, so that git need not read them again.
func (r *Repo) Refresh(ctx context.Context, changed []string) error {
	few := len(changed) > 0 && len(changed) <= fewPaths
	// git add fails for a path that the index lacks, and then the whole index is refreshed.
	if few && r.Git(append([]string{"add", "--refresh", "--"}, changed...)...).Run(ctx) == nil {
		return nil
	}
	_, err := r.Git("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh").Holds(ctx)
	return err
}

// Touched lists the tracked files whose stat data is not the index's. Their content may still be.
func (r *Repo) Touched(ctx context.Context) ([]string, error) {
	return r.Git("diff-files", "--name-only", "-z", "--ignore-submodules").Fields(ctx)
}

// Untracked lists what the index lacks under some paths, ignored or not.
// A whole directory is one name, with a final slash.
func (r *Repo) Untracked(ctx context.Context, paths []string) ([]string, error) {
	switch {
	case len(paths) == 0:
		return nil, nil
	case len(paths) > fewPaths:
		paths = nil
	}
	return r.Git(append([]string{"ls-files", "-z", "--others", "--directory", "--"}, paths...)...).Fields(ctx)
}

// RestoreFew gives a few plain files a commit's content, in the index and on disk, and reports whether it could.
// git restore takes a third of the time of read-tree, which rebuilds the whole index.
func (r *Repo) RestoreFew(ctx context.Context, commit string, changes []Change) bool {
	plain := func(blob Blob) bool { return !blob.Exists() || blob.IsFile() }
	special := func(change Change) bool { return !plain(change.Old) || !plain(change.New) }
	if len(changes) > fewPaths || slices.ContainsFunc(changes, special) {
		return false
	}
	// git restore writes a name first, and then deletes the same file by its old spelling.
	if slices.ContainsFunc(changes, func(change Change) bool { return r.IsAlias(change.Path) }) {
		return false
	}
	restore := []string{"restore", "--staged", "--worktree", "--no-recurse-submodules", "--source=" + commit, "--"}
	return len(changes) == 0 || r.Git(append(restore, ChangedPaths(changes)...)...).Run(ctx) == nil
}

// Hide marks index entries skip-worktree, so that git does not look at their files.
func (r *Repo) Hide(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return r.Git("update-index", "--skip-worktree", "-z", "--stdin").InputPaths(paths).Run(ctx)
}

// WithIndex returns the same repository working on another index file.
func (r *Repo) WithIndex(path string) *Repo {
	changed := r.WithEnv("GIT_INDEX_FILE=" + path)
	changed.Index = path
	return changed
}

// SharedIndex is the worktree's own index, whichever one commands use.
func (r *Repo) SharedIndex() string { return filepath.Join(r.Dir, "index") }

// CopyIndex copies the index to path, and returns a Repo whose commands use the copy.
func (r *Repo) CopyIndex(path string) (*Repo, error) {
	dir := filepath.Dir(path)
	if err := errors.Join(disk.MakeStateDir(dir), disk.Remove(path), disk.Remove(path+".lock")); err != nil {
		return nil, err
	}
	if err := disk.Copy(r.Index, path); err != nil && !disk.Absent(err) {
		return nil, err
	}
	return r.WithIndex(path), nil
}

// Masked lists the entries marked assume-unchanged or skip-worktree, whose changes git status overlooks.
func (r *Repo) Masked(ctx context.Context, under ...string) ([]string, error) {
	if len(under) > maxPathArguments {
		under = nil
	}
	records, err := r.Git(append([]string{"ls-files", "-v", "-z", "--"}, under...)...).Fields(ctx)
	var paths []string
	for _, record := range records {
		if mark, path, _ := strings.Cut(record, " "); mark != "H" {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// ResetIndex makes the index hold a commit, which may be "", and then changes. Unchanged entries keep their stat data.
func (r *Repo) ResetIndex(ctx context.Context, commit string, changes []Change) error {
	tree, err := r.TreeOrEmpty(ctx, commit)
	if err != nil {
		return err
	}
	if err := r.Git("read-tree", "--reset", "-i", tree).Run(ctx); err != nil {
		return err
	}
	return r.SetEntries(ctx, changes)
}

// WriteTree stores the index as a tree.
func (r *Repo) WriteTree(ctx context.Context) (string, error) {
	if tree, known := r.indexTree(); known {
		if _, _, isStored := r.looseObject(tree); isStored {
			return tree, nil
		}
	}
	return r.Git("write-tree").Line(ctx)
}

// WriteTreeEarly is for an index that is about to be committed. If it is small, git stores and notes its tree now,
// after which neither Staged nor WriteTree needs a process. Nor does either check again that the objects are there.
func (r *Repo) WriteTreeEarly(ctx context.Context) {
	if info, err := os.Stat(r.Index); err == nil && info.Size() <= largestIndex {
		_, _ = r.WriteTree(ctx) // it fails for a conflict, which Staged reports
	}
}

// TreeWith stores a copy of a tree with some entries changed. index names a scratch file that nobody else may use.
func (r *Repo) TreeWith(ctx context.Context, index, tree string, entries []Change) (string, error) {
	scratch := r.WithIndex(index)
	defer os.Remove(index)
	if err := errors.Join(disk.Remove(index+".lock"), scratch.Git("read-tree", tree).Run(ctx)); err != nil {
		return "", err
	}
	if err := scratch.SetEntries(ctx, entries); err != nil {
		return "", err
	}
	return scratch.WriteTree(ctx)
}

// Freeze marks index entries assume-unchanged, so that git add passes over their files.
func (r *Repo) Freeze(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return r.Git("update-index", "--assume-unchanged", "-z", "--stdin").InputPaths(paths).Run(ctx)
}
