package safety

import (
	"errors"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A cachedWorktree ties copies in the user's cache to their repository, as git forgets a worktree that is removed.
type cachedWorktree struct {
	Root      string `json:"root"`
	CommonDir string `json:"common_dir"`
}

// WorktreesDirName is the name of the directory of those records, within the cache's state directory.
const WorktreesDirName = "worktrees"

func worktreeFile(cache *workspace.Workspace, root string) string {
	return filepath.Join(cache.StateDir, WorktreesDirName, record.Name(root)+".json")
}

// noteWorktree records a repository under the net, if it is a linked worktree whose copies go to the cache.
func (s *session) noteWorktree(repo *git.Repo) error {
	if !s.w.Repo.Outside || repo.Dir == repo.CommonDir {
		return nil
	}
	file, now := worktreeFile(s.w, repo.Root), cachedWorktree{repo.Root, repo.CommonDir}
	if known, _, _ := record.Load[cachedWorktree](file); known == now { // a damaged record is written again
		return nil
	}
	return record.Save(file, now)
}

// RemovedWorktrees lists the repository's former worktrees of which the cache may hold copies, by their paths there.
func RemovedWorktrees(w *workspace.Workspace) (paths []string) {
	cache := w.Beyond()
	for _, file := range record.Files(filepath.Join(cache.StateDir, WorktreesDirName), ".json") {
		known, found, _ := record.Load[cachedWorktree](file) // a damaged one names no repository
		if !found || known.CommonDir != w.Repo.CommonDir || disk.Exists(filepath.Join(known.Root, ".git")) {
			continue
		}
		if path, inside := cache.Paths.InTree(known.Root); inside {
			paths = append(paths, path)
		}
	}
	return paths
}

// ForgetWorktrees removes the records of some of those, once their copies are gone.
func ForgetWorktrees(w *workspace.Workspace, paths []string) (err error) {
	cache := w.Beyond()
	for _, path := range paths {
		err = errors.Join(err, disk.Remove(worktreeFile(cache, cache.Repo.Abs(path))))
	}
	return err
}
