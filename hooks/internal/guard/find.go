package guard

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
)

// find judges a deletion whose only tests are -name, -maxdepth and -type f. Any other passes after a snapshot.
func (s *Session) find(ctx context.Context, command shell.Command) error {
	args := command.Args[1:]
	split := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	if split < 0 {
		return nil
	}
	roots, tests := args[:split], args[split:]
	end := slices.IndexFunc(tests, func(arg string) bool { return arg == "-delete" || arg == "-exec" })
	if end < 0 || tests[end] == "-exec" && (end+1 == len(tests) || tests[end+1] != "rm") {
		return nil
	}
	s.anywhere(ctx, command)
	selects, understood := findTests(tests[:end])
	if !understood || !s.checking {
		return nil
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		if err := s.deleteFound(ctx, command.Path(root), selects); err != nil {
			return err
		}
	}
	return nil
}

// findTests turns find's tests into one on a path below its starting point.
func findTests(tests []string) (selects func(below string) bool, understood bool) {
	var names []string
	depth := -1
	for pair := range slices.Chunk(tests, 2) {
		switch {
		case len(pair) < 2:
			return nil, false
		case pair[0] == "-name":
			names = append(names, pair[1])
		case pair[0] == "-maxdepth":
			depth, _ = strconv.Atoi(pair[1])
		case pair[0] != "-type" || pair[1] != "f":
			return nil, false
		}
	}
	return func(below string) bool {
		return (depth < 0 || strings.Count(below, "/") < depth) &&
			!slices.ContainsFunc(names, func(name string) bool { matched, _ := path.Match(name, path.Base(below)); return !matched })
	}, true
}

func (s *Session) deleteFound(ctx context.Context, root string, selects func(string) bool) error {
	for _, lock := range []string{"index.lock", ".git/index.lock"} {
		if selects(lock) {
			if err := s.protectRepository(ctx, "find", filepath.Join(root, lock)); err != nil {
				return err
			}
		}
	}
	tree, dir := s.Locate(ctx, root, true)
	if tree == nil {
		return nil
	}
	status, err := tree.Workspace.Repo.Status(ctx, git.StatusOptions{Paths: []string{dir}, Ignored: true})
	if err != nil {
		return err
	}
	var entries []git.Entry
	for _, entry := range status.Entries {
		switch {
		case !disk.Exists(tree.Workspace.Repo.Abs(entry.Path)) || !selects(strings.TrimPrefix(entry.Path, dir+"/")):
		case !entry.Ignored:
			entries = append(entries, entry)
		case len(tree.BackUpFirst) < mostIgnoredFiles:
			tree.backUpSmallFiles(entry.Path)
		}
	}
	return tree.destroy(ctx, "find", entries)
}
