package guard

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// moving is what mv does to its source.
const moving = "the move"

// destroy judges the loss of the entries' uncommitted changes.
func (t *tree) destroy(ctx context.Context, what string, entries []git.Entry) error {
	files, err := attribution.Inspect(ctx, t.w, entries)
	if err != nil {
		return err
	}
	if unowned := rules.Unowned(t.w, files); len(unowned) > 0 {
		return t.refuseLoss(ctx, what, unowned, files)
	}
	t.BackUpFirst = append(t.BackUpFirst, git.Paths(entries)...)
	return nil
}

func (t *tree) refuseLoss(ctx context.Context, what string, unowned, all []*attribution.File) error {
	var own []string
	merging := t.w.Repo.Operation(ctx) != ""
	for _, file := range all {
		partOfMerge := merging && !file.Untracked && file.Staged != '.' // which discard may refuse
		if file.ChangedBy(t.w.Writer, true) && !partOfMerge {
			own = append(own, file.Path)
		}
	}
	theirs := attribution.Paths(unowned)
	effect := "destroy"
	if what == moving {
		effect = "displace"
	}
	refusal := deny("%s would %s uncommitted work that is not yours:", what, effect).About(theirs...).Show(rules.ListSomeOwners(t.w, unowned, 8))
	refusal.Show(t.describeTasks(unowned[0].Credit().Writers))
	switch {
	case slices.ContainsFunc(unowned, func(file *attribution.File) bool { return file.Submodule }):
		return refusal.Fix("no snapshot can hold a repository of its own; ask the person to remove it")
	case what == moving:
		refusal = refusal.Fix("if its writer has stopped and it is yours to finish: %s", t.w.Paths.Offer("adopt", theirs...))
	case slices.ContainsFunc(unowned, func(file *attribution.File) bool {
		return file.Credit().Unsure && slices.Contains(file.Credit().Writers, t.w.Writer)
	}):
		refusal = refusal.Fix("a change during a background or unfinished command may be the person's save; if you know it for yours: %s", t.w.Paths.Offer("adopt"))
	case len(own) > 0:
		refusal = refusal.Fix("to take back only your own changes: %s", t.w.Paths.Offer("discard", own...))
	}
	return refusal.Fix("only if the person wants it gone, after a snapshot: %s", t.w.Paths.Offer("discard --take", theirs...))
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
func (s *Session) remove(ctx context.Context, what, file string) error {
	if err := s.protectRepository(ctx, what, file); err != nil {
		return err
	}
	if err := s.protectNested(ctx, what, file); err != nil {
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
	if err := t.refuseLedgerRewrite(what, path); err != nil && what != moving {
		return err
	}
	if t.w.Repo.Outside {
		t.backUpSmallFiles(path)
		return nil
	}
	status, err := t.w.Repo.Status(ctx, git.StatusOptions{Paths: []string{path}, Ignored: true})
	if err != nil {
		return err
	}
	var entries []git.Entry
	for _, entry := range status.Entries {
		switch {
		case entry.Ignored && (git.PathSet{entry.Path: true}).Covers(path):
			t.backUpSmallFiles(path)
		case entry.Ignored:
			t.backUpSmallFiles(entry.Path)
		case entry.Submodule && entry.Untracked && isMereClone(ctx, t.w.Repo.Abs(entry.Path)):
			t.BackUpFirst = append(t.BackUpFirst, entry.Path)
		case disk.Exists(t.w.Repo.Abs(entry.Path)):
			entries = append(entries, entry)
		}
	}
	return t.destroy(ctx, what, entries)
}

const mostIgnoredFiles = 200

// backUpSmallFiles has an ignored file saved, or the small files of an ignored directory. A build directory is not worth a copy.
func (t *tree) backUpSmallFiles(path string) {
	largest := int64(snapshot.MaxSize)
	if disk.IsDir(t.w.Repo.Abs(path)) && !t.w.Repo.Outside {
		largest = 1 << 20
	}
	var small []string
	seen := 0
	_ = filepath.WalkDir(t.w.Repo.Abs(path), func(name string, entry fs.DirEntry, err error) error { // what cannot be read cannot be saved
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

func (s *Session) removeFound(ctx context.Context, found effects.RemoveFound) error {
	root, selects := found.Root, found.Selects
	for _, lock := range []string{"index.lock", ".git/index.lock"} {
		if selects(lock) {
			if err := s.protectRepository(ctx, "find", filepath.Join(root, lock)); err != nil {
				return err
			}
		}
	}
	t, dir := s.locate(ctx, root, true)
	if t == nil {
		s.backUpFound(ctx, found)
		return nil
	}
	status, err := t.w.Repo.Status(ctx, git.StatusOptions{Paths: []string{dir}, Ignored: true})
	if err != nil {
		return err
	}
	var entries []git.Entry
	for _, entry := range status.Entries {
		switch {
		case !disk.Exists(t.w.Repo.Abs(entry.Path)) || !selects(strings.TrimPrefix(entry.Path, dir+"/")):
		case !entry.Ignored:
			entries = append(entries, entry)
		case len(t.BackUpFirst) < mostIgnoredFiles:
			t.backUpSmallFiles(entry.Path)
		}
	}
	return t.destroy(ctx, "find", entries)
}
