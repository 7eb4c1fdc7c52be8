package guard

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
)

// noteNewRepository spots a git init or clone into a place in the caller's tree that holds nothing yet.
func (s *Session) noteNewRepository(ctx context.Context, command shell.Command, parsed options.Git) {
	if parsed.Verb != "init" && parsed.Verb != "clone" || !s.checking {
		return
	}
	place := command.Dir
	if last := len(parsed.Operands) - 1; last == 0 && parsed.Verb == "clone" {
		source := strings.TrimSuffix(strings.TrimRight(parsed.Operands[0], "/"), ".git")
		source = strings.TrimRight(source, "/")
		place = command.Path(source[strings.LastIndexAny(source, "/:")+1:])
	} else if last >= 0 {
		place = command.Path(parsed.Operands[last])
	}
	if entries, _ := os.ReadDir(place); len(entries) == 0 {
		if tree, path := s.Locate(ctx, place, true); tree != nil {
			tree.Creates = append(tree.Creates, path)
		}
	}
}

// protectNested judges removing a repository that lies untracked in the caller's tree, where it counts as one change.
func (s *Session) protectNested(ctx context.Context, what, file string) error {
	root, home := strings.TrimSuffix(file, string(filepath.Separator)+".git"), s.TreeAt(ctx, s.dir)
	if home == nil || !s.checking || !disk.IsDir(filepath.Join(root, ".git")) {
		return nil
	}
	path, inside := home.Workspace.Paths.InTree(root)
	if !inside || path == "." {
		return nil
	}
	if isMereClone(ctx, root) {
		home.BackUpFirst = append(home.BackUpFirst, path)
		return nil
	}
	status, err := home.Workspace.Repo.Status(ctx, git.StatusOptions{Paths: []string{path}})
	if err != nil {
		return err
	}
	return home.destroy(ctx, what, slices.DeleteFunc(status.Entries, func(entry git.Entry) bool { return !entry.Untracked }))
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
	return statusErr == nil && err == nil && len(status.Entries) == 0 && (unpushed == "" || linked)
}
