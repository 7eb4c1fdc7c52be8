package guard

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// A remover is the command that takes files away.
type remover struct {
	name   string   // for a sentence
	moves  bool     // it only puts them elsewhere
	byName bool     // no pattern or list chose its paths
	named  []string // those paths
}

// destroy judges the loss of the entries' uncommitted changes.
func (t *tree) destroy(ctx context.Context, by remover, entries []git.Entry) error {
	destruction := rules.Destruction{By: by.name, Moves: by.moves, Entries: entries, Named: by.named}
	if err := rules.Destroy(ctx, t.w, destruction); err != nil {
		return err
	}
	t.Discards = append(t.Discards, git.Paths(entries)...)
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

// removeOneOf is remove for a deletion. A pattern's refusal lists all of its files, so that the way out covers them.
func (s *Session) removeOneOf(ctx context.Context, removal effects.Remove) error {
	by := remover{name: removal.By, byName: removal.Matched == nil}
	err := s.remove(ctx, by, removal.File)
	if len(removal.Matched) > 1 && failure.Is(err, failure.Refused) {
		all := s.destroyListed(ctx, effects.Destroy{Files: removal.Matched, By: removal.By})
		// The list may be refused for another reason, such as a ledger, which would hide this one.
		isThisOne := git.NewPathSet(failure.From(err).Files).Covers
		if failure.Is(all, failure.Refused) && slices.ContainsFunc(failure.From(all).Files, isThisOne) {
			return all
		}
	}
	return err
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
		t.Removes = append(t.Removes, path)
		if err := s.removeTrees(ctx, by, t, path); err != nil {
			return err
		}
	}
	return t.removePaths(ctx, by, []string{path})
}

// removeTrees follows the removal of a directory to the working trees that go with it.
func (s *Session) removeTrees(ctx context.Context, by remover, t *tree, dir string) error {
	name := t.w.Repo.Abs(dir)
	if t.w.Repo.Outside || !disk.IsDir(name) {
		return nil
	}
	// A tree's own copies go with it. Unless it lies in the caller's tree, only the user's cache can keep others.
	if dir == "." && !s.isBelowHome(ctx, name) {
		beyond := s.outsideTree()
		root, _ := beyond.w.Paths.InTree(name)
		beyond.Named, beyond.Removes = append(beyond.Named, root), append(beyond.Removes, root)
	}
	for _, root := range t.w.Repo.LinkedWorktrees() { // git status does not look into an ignored directory
		if _, inside := disk.Within(name, root); !inside {
			continue
		}
		if inner := s.treeAt(ctx, root); inner != nil && inner != t {
			if err := inner.removePaths(ctx, by, []string{"."}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Session) isBelowHome(ctx context.Context, dir string) bool {
	home := s.home(ctx)
	if home == nil {
		return false
	}
	path, inside := home.w.Paths.InTree(dir)
	return inside && path != "."
}

// atRisk lists all that is uncommitted at or below paths: what git hides or ignores too.
// An ignored directory above a path is listed in its place.
func (t *tree) atRisk(ctx context.Context, paths []string) ([]git.Entry, error) {
	return t.listUnder(ctx, paths, true)
}

// listUnder is atRisk that may leave the ignored paths out, of which there can be a million.
func (t *tree) listUnder(ctx context.Context, paths []string, ignored bool) ([]git.Entry, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	const few = 3 // after which one look at the whole tree costs less
	options := git.StatusOptions{Ignored: ignored, Hidden: true, Submodules: true}
	if t.asked += len(paths); t.asked <= few || t.w.Repo.Outside {
		options.Paths = paths
		status, err := t.w.Repo.Status(ctx, options)
		if err != nil {
			return nil, err
		}
		return status.Entries, nil
	}
	if t.status == nil || ignored && !t.hasIgnored {
		var err error
		if t.status, err = t.w.Repo.Status(ctx, options); err != nil {
			return nil, err
		}
		t.hasIgnored = ignored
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

// removePaths judges the loss of all that is at or below paths. Ignored files are the safety net's alone.
func (t *tree) removePaths(ctx context.Context, by remover, paths []string) error {
	if t.w.Repo.Outside {
		t.Discards = append(t.Discards, paths...)
		return nil
	}
	all, err := t.listUnder(ctx, paths, false)
	if err != nil {
		return err
	}
	if by.byName {
		by.named = paths
	}
	return t.destroy(ctx, by, lists.Filter(all, func(entry git.Entry) bool {
		name := t.w.Repo.Abs(entry.Path)
		isClone := entry.Submodule && entry.Untracked && isMereClone(ctx, name)
		return !entry.Ignored && !isClone && disk.Exists(name)
	}))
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
		if listed := paths[t]; len(listed) > 0 {
			t.mayWriteAnywhere()
			t.Removes = append(t.Removes, listed...)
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
