package guard

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// A remover is the command that takes files away.
type remover struct {
	name  string // for a sentence
	moves bool   // it only puts them elsewhere
}

// destroy judges the loss of the entries' uncommitted changes, and has them saved if it may go on.
func (t *tree) destroy(ctx context.Context, by remover, entries []git.Entry) error {
	if err := rules.Destroy(ctx, t.w, rules.Destruction{By: by.name, Moves: by.moves, Entries: entries}); err != nil {
		return err
	}
	t.BackUpFirst = append(t.BackUpFirst, git.Paths(entries)...)
	return nil
}

// locateRemoved is locate for what is deleted. Deleting a directory above the caller's tree deletes all of that.
func (s *Session) locateRemoved(ctx context.Context, file string) (*tree, string) {
	t, path := s.locate(ctx, file, false)
	if home := s.home(ctx); t == nil && home != nil {
		if _, above := disk.Within(file, home.w.Repo.Root); above {
			return home, "."
		}
	}
	if t == nil {
		return s.locateAnywhere(ctx, file, false, s.inNotes)
	}
	return t, path
}

// remove judges deleting or moving away what is at a path.
func (s *Session) remove(ctx context.Context, by remover, file string) error {
	if err := s.protectRepository(ctx, by.name, file); err != nil {
		return err
	}
	if err := s.protectNested(ctx, by, file); err != nil {
		return err
	}
	t, path := s.locateRemoved(ctx, file)
	if t == nil {
		return nil
	}
	t.replaced[path], t.removed[path] = true, true
	if !disk.Exists(file) {
		return nil
	}
	if !by.moves {
		if err := t.checkRewrite(by.name, path, "", true); err != nil {
			return err
		}
	}
	if t.w.Repo.Outside {
		t.backUpSmallFiles(path)
		return nil
	}
	return t.removePaths(ctx, by, []string{path})
}

// atRisk lists all that is uncommitted at or below paths: what git hides or ignores too.
// An ignored directory above a path is listed in its place.
func (t *tree) atRisk(ctx context.Context, paths []string) ([]git.Entry, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	const few = 3 // after which one look at the whole tree costs less
	options := git.StatusOptions{Ignored: true, Hidden: true, Submodules: true}
	if t.asked += len(paths); t.asked <= few || t.w.Repo.Outside {
		options.Paths = paths
		status, err := t.w.Repo.Status(ctx, options)
		if err != nil {
			return nil, err
		}
		return status.Entries, nil
	}
	if t.status == nil {
		var err error
		if t.status, err = t.w.Repo.Status(ctx, options); err != nil {
			return nil, err
		}
	}
	var entries []git.Entry
	for _, file := range paths {
		entries = append(entries, t.status.Under(file)...)
		for name := file; name != "."; name = path.Dir(name) {
			entry, found := t.status.Find(name)
			if standsForFile := name == file || entry.Ignored; found && standsForFile {
				entries = append(entries, entry)
			}
		}
	}
	slices.SortFunc(entries, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(entries), nil
}

// removePaths judges the loss of all that is at or below paths. Ignored files are only saved.
func (t *tree) removePaths(ctx context.Context, by remover, paths []string) error {
	all, err := t.atRisk(ctx, paths)
	if err != nil {
		return err
	}
	var entries []git.Entry
	ignored, removed := git.PathSet{}, git.NewPathSet(paths)
	for _, entry := range all {
		switch {
		case entry.Ignored && removed.Covers(entry.Path):
			t.backUpSmallFiles(entry.Path)
		case entry.Ignored:
			ignored[entry.Path] = true
		case entry.Submodule && entry.Untracked && isMereClone(ctx, t.w.Repo.Abs(entry.Path)):
			t.BackUpFirst = append(t.BackUpFirst, entry.Path)
		case disk.Exists(t.w.Repo.Abs(entry.Path)):
			entries = append(entries, entry)
		}
	}
	// Many files in ignored directories are build output, just as in a whole directory.
	if inIgnored := lists.Filter(paths, ignored.Covers); len(inIgnored) <= mostIgnoredFiles {
		for _, path := range inIgnored {
			t.backUpSmallFiles(path)
		}
	}
	return t.destroy(ctx, by, entries)
}

const mostIgnoredFiles = 200

// backUpSmallFiles has an ignored file saved, or the small files of an ignored directory.
// A build directory is not worth a copy.
func (t *tree) backUpSmallFiles(path string) {
	largest := int64(snapshot.MaxSize)
	if disk.IsDir(t.w.Repo.Abs(path)) && !t.w.Repo.Outside {
		largest = 1 << 20
	}
	var small []string
	seen := 0
	// What cannot be read cannot be saved, so errors are passed over.
	_ = filepath.WalkDir(t.w.Repo.Abs(path), func(name string, entry fs.DirEntry, err error) error {
		if seen++; seen > mostIgnoredFiles {
			small = nil
			return fs.SkipAll
		}
		if info, statErr := os.Lstat(name); err == nil && statErr == nil && !entry.IsDir() && info.Size() <= largest {
			if inner, inside := t.w.Paths.InTree(name); inside {
				small = append(small, inner)
			}
		}
		return nil
	})
	t.BackUpFirst = append(t.BackUpFirst, small...)
}

// destroyListed judges the loss of files that a command does not name one by one.
func (s *Session) destroyListed(ctx context.Context, destroy effects.Destroy) error {
	if err := s.refuseIfListChanges(ctx, destroy); err != nil {
		return err
	}
	paths := map[*tree][]string{}
	for _, file := range destroy.Files {
		if strings.Contains(file, ".git") {
			if err := s.protectRepository(ctx, destroy.By, file); err != nil {
				return err
			}
		}
		if t, path := s.locateRemoved(ctx, file); t != nil {
			if err := t.checkRewrite(destroy.By, path, "", false); err != nil {
				return err
			}
			paths[t], t.replaced[path] = append(paths[t], path), true
			t.rulesChanged = t.rulesChanged || holdsIgnoreRules(path)
		}
	}
	for _, t := range s.trees {
		switch listed := paths[t]; {
		case len(listed) == 0:
		case t.w.Repo.Outside:
			for _, path := range listed[:min(len(listed), mostIgnoredFiles)] {
				t.backUpSmallFiles(path)
			}
		default:
			t.mayWriteAnywhere()
			if err := t.removePaths(ctx, remover{name: destroy.By}, listed); err != nil {
				return err
			}
		}
	}
	return nil
}

// setAside judges a hook manager that is run by hand. While it runs, a neighbour's unstaged work is off the disk,
// and what the neighbour writes meanwhile can be lost when that work is put back.
func (s *Session) setAside(ctx context.Context, aside effects.SetAside) error {
	t := s.treeAt(ctx, aside.Dir)
	if t == nil {
		return nil
	}
	status, err := t.w.Repo.Status(ctx, git.StatusOptions{})
	if err != nil {
		return err
	}
	files, err := attribution.Inspect(ctx, t.w, lists.Filter(status.Entries, func(entry git.Entry) bool {
		inReach := !aside.OnlyStaged || entry.Staged != '.'
		return inReach && unstaged(entry)
	}))
	if unowned := rules.Unowned(t.w, files); len(unowned) > 0 {
		return deny("%s would take uncommitted work that is not yours off the disk while it runs:", aside.By).
			About(attribution.Paths(unowned)...).Show(rules.ListSomeOwners(t.w, unowned, 8)).
			Fix("run it on your own changes alone: cotenant try -- COMMAND").
			Fix("or leave it to the commit: cotenant commit -m MESSAGE --mine")
	}
	return err
}
