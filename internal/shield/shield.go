// Package shield keeps hook managers from taking other writers' changes off the disk.
//
// Hooks get a copy of the index in which those files are marked skip-worktree,
// so git tells the manager that they have no changes to stash, revert or blame on a hook.
package shield

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// IsFramework reports whether a hook script or command runs pre-commit or prek.
// Those fail when any file changes while they run, so everything outside the commit must be hidden from them.
func IsFramework(script []byte) bool {
	for _, sign := range []string{"hook-impl", "pre-commit run", "pre_commit", "prek run"} {
		if bytes.Contains(script, []byte(sign)) {
			return true
		}
	}
	return false
}

// A Shield is a marked copy of an index.
type Shield struct {
	// Repo works on the copy. Its Index is what hooks get as GIT_INDEX_FILE.
	Repo      *git.Repo
	workspace *workspace.Workspace
	original  *git.Repo
	raised    fs.FileInfo
	before    map[string]git.Blob
	watched   map[string]workspace.Stamp
}

// Raise copies an index and marks the copy. committing lists the paths that hooks are meant to see and fix.
func Raise(ctx context.Context, w *workspace.Workspace, index *git.Repo, committing []string, hideAll bool) (*Shield, error) {
	dir := filepath.Join(w.StateDir, "shields")
	removeAbandoned(dir)
	copied, err := index.CopyIndex(filepath.Join(dir, fmt.Sprintf("%d-%s", time.Now().Unix(), rand.Text())))
	if err != nil {
		return nil, err
	}
	shield := &Shield{Repo: copied, workspace: w, original: index, watched: map[string]workspace.Stamp{}}
	if err := shield.mark(ctx, git.NewPathSet(committing), hideAll); err != nil {
		shield.Drop()
		return nil, err
	}
	shield.raised, _ = os.Stat(copied.Index)
	return shield, nil
}

// removeAbandoned goes by the time that starts each name, as a copy has its original's mtime.
func removeAbandoned(dir string) {
	for _, file := range record.Files(dir, "") {
		stamp, _, _ := strings.Cut(filepath.Base(file), "-")
		if made, _ := strconv.ParseInt(stamp, 10, 64); time.Since(time.Unix(made, 0)) > 24*time.Hour {
			_ = os.Remove(file)
		}
	}
}

func (s *Shield) mark(ctx context.Context, committing git.PathSet, hideAll bool) error {
	w := s.workspace
	// Whatever the hooks do, everybody's work can be brought back. Status also tells real changes from stale stat data.
	view := *w
	view.Repo = s.Repo
	dirty, err := view.Scan(ctx, nil, "before hooks")
	if err != nil {
		return err
	}
	tracked, err := s.Repo.IndexBlobs(ctx)
	if err != nil {
		return err
	}
	s.before = tracked
	var hidden, exposed []string
	for path := range tracked {
		entry, _ := dirty.Status.Find(path)
		unstaged := entry.Unstaged != '.' && !entry.Submodule
		if unstaged || w.Config.Files.Ledgers.Match(path) || hideAll && !committing[path] {
			hidden = append(hidden, path)
		}
		if unstaged {
			s.watched[path] = w.Stamp(path)
			if !committing[path] {
				exposed = append(exposed, path)
			}
		}
	}
	if err := s.refuseIfSparse(ctx, exposed, hideAll); err != nil {
		return err
	}
	return s.Repo.Git("update-index", "--skip-worktree", "-z", "--stdin").InputPaths(hidden).Run(ctx)
}

// refuseIfSparse covers sparse checkout, where git clears the mark from every file that is on disk.
func (s *Shield) refuseIfSparse(ctx context.Context, exposed []string, framework bool) error {
	if !framework || len(exposed) == 0 || !disk.Exists(filepath.Join(s.Repo.Dir, "info", "sparse-checkout")) {
		return nil
	}
	settings, err := s.Repo.Settings(ctx)
	if err != nil || !settings.Bool("core.sparsecheckout") || settings.Bool("sparse.expectfilesoutsideofpatterns") {
		return err
	}
	slices.Sort(exposed)
	return failure.New(failure.Refused, "in a sparse checkout the hook framework would take these unstaged changes off the disk; nothing was done").
		Show(text.List(s.workspace.AllTyped(exposed))).
		Fix("let cotenant hide them from it: git config sparse.expectFilesOutsideOfPatterns true")
}

// Lower carries what the hooks staged back to the original index, and returns it.
func (s *Shield) Lower(ctx context.Context) ([]git.Change, error) {
	defer s.Drop()
	var moved []string
	for path, before := range s.watched {
		if s.workspace.Stamp(path) != before {
			moved = append(moved, s.workspace.Typed(path))
		}
	}
	if len(moved) > 0 {
		slices.Sort(moved)
		s.workspace.Note("changed while the hooks ran, and left as they are on disk: %s", text.Some(moved, 5))
	}
	if now, err := os.Stat(s.Repo.Index); err != nil || s.raised != nil && os.SameFile(now, s.raised) && now.ModTime().Equal(s.raised.ModTime()) {
		return nil, nil //nolint:nilerr // no index was written
	}
	after, err := s.Repo.IndexBlobs(ctx)
	if err != nil {
		return nil, err
	}
	var staged []git.Change
	for path, blob := range after {
		if s.before[path] != blob {
			staged = append(staged, git.Change{Path: path, Old: s.before[path], New: blob})
		}
	}
	for path, blob := range s.before {
		if !after[path].Exists() {
			staged = append(staged, git.Change{Path: path, Old: blob})
		}
	}
	return staged, s.carryBack(ctx, staged)
}

// carryBack retries, as under a plain git commit the original is the shared index and anybody may have it locked.
func (s *Shield) carryBack(ctx context.Context, staged []git.Change) error {
	for attempt := 1; ; attempt++ {
		err := s.original.SetEntries(ctx, staged)
		if err == nil || attempt == 200 || !strings.Contains(err.Error(), ".lock") || workspace.Pause(ctx, 25*time.Millisecond) != nil {
			return err
		}
	}
}

// Drop deletes the copy.
func (s *Shield) Drop() { _ = os.Remove(s.Repo.Index) }
