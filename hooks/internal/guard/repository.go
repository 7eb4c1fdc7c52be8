package guard

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// protectRepository judges removing part of a git directory.
func (s *Session) protectRepository(ctx context.Context, what, file string) error {
	outside, inside, found := strings.Cut(filepath.ToSlash(file)+"/", "/.git/")
	if !found {
		return nil
	}
	t := s.treeAt(ctx, filepath.FromSlash(outside))
	info, err := os.Lstat(file)
	switch {
	case t == nil || err != nil:
	case filepath.Base(file) == "index.lock" && t.mayBeHeld(file, info):
		return deny("index.lock is in use, or was made only %s; removing it can corrupt the index",
			text.Ago(info.ModTime())).
			Fix("cotenant add and cotenant commit wait for it; to see whether it is stale: cotenant doctor")
	case t == s.home(ctx) && (isIrreplaceable(inside) || holdsObjects(inside, info)):
		return deny("%s would destroy %s, which holds every writer's commits, staging or backups",
			what, text.Name(file)).
			Fix("ask the person to do this")
	}
	return nil
}

// isIrreplaceable reports whether a path in a git directory, with a slash at its end, holds everybody's work.
// Removing the stored copies or their records by hand would be a purge.
func isIrreplaceable(path string) bool {
	stores := []string{"cotenant/objects/", "cotenant/journal/", "cotenant/generations/", "cotenant/net/"}
	return slices.Contains([]string{"", "index/", "objects/", "refs/", "cotenant/"}, path) ||
		slices.ContainsFunc(stores, func(store string) bool { return strings.HasPrefix(path, store) })
}

var objectPath = text.Pattern(`^objects/([0-9a-f]{2}/([0-9a-f]+/)?|pack/(pack-[0-9a-f]+\.pack/)?)$`)

// holdsObjects reports whether such a path holds git's objects. An empty file, as a crash leaves it, may be removed.
func holdsObjects(path string, info fs.FileInfo) bool {
	return objectPath().MatchString(path) && (info.IsDir() || info.Size() > 0)
}

func (t *tree) mayBeHeld(lock string, info fs.FileInfo) bool {
	young := time.Since(info.ModTime()) < 30*time.Second
	return young || attribution.GitIsRunning(t.w) || landing.Busy(t.w) || proc.OpenForWriting()[lock] != 0
}

// protectNested judges removing a repository that lies untracked in the caller's tree, where it counts as one change.
func (s *Session) protectNested(ctx context.Context, by remover, file string) error {
	root, home := strings.TrimSuffix(file, string(filepath.Separator)+".git"), s.home(ctx)
	if home == nil || !disk.IsDir(filepath.Join(root, ".git")) {
		return nil
	}
	path, inside := home.w.Paths.InTree(root)
	if !inside || path == "." || isMereClone(ctx, root) {
		return nil
	}
	status, err := home.w.Repo.Status(ctx, git.StatusOptions{Paths: []string{path}})
	if err != nil {
		return err
	}
	return home.destroy(ctx, by, slices.DeleteFunc(status.Entries, func(entry git.Entry) bool {
		return !entry.Untracked
	}))
}

// isMereClone reports whether a repository has no uncommitted change, and no commit that its remotes lack.
// Tags do not count, as a fetched one cannot be told from a local one.
func isMereClone(ctx context.Context, root string) bool {
	repo, err := git.Find(ctx, root)
	if err != nil {
		return false
	}
	status, statusErr := repo.Status(ctx, git.StatusOptions{})
	unpushed, err := repo.Git("rev-list", "-n", "1", "--exclude=refs/tags/*", "--all", "--not", "--remotes").Line(ctx)
	linked := repo.Dir != repo.CommonDir // a worktree's commits outlast it
	commitsAreSafe := unpushed == "" || linked
	return statusErr == nil && err == nil && len(status.Entries) == 0 && commitsAreSafe
}
