package guard

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/proc"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
)

// moving is what mv does to its source.
const moving = "the move"

// destroy judges the loss of the entries' uncommitted changes.
func (t *Tree) destroy(ctx context.Context, what string, entries []git.Entry) error {
	files, err := attribution.Inspect(ctx, t.Workspace, entries)
	if err != nil {
		return err
	}
	if unowned := rules.Unowned(t.Workspace, files); len(unowned) > 0 {
		return t.refuseLoss(ctx, what, unowned, files)
	}
	t.BackUpFirst = append(t.BackUpFirst, git.Paths(entries)...)
	return nil
}

func (t *Tree) refuseLoss(ctx context.Context, what string, unowned, all []*attribution.File) error {
	var own, theirs []string
	merging := t.Workspace.Repo.Operation(ctx) != ""
	for _, file := range all {
		partOfMerge := merging && !file.Untracked && file.Staged != '.' // which discard may refuse
		if slices.Contains(file.Credit().Writers, t.Workspace.Writer) && !partOfMerge {
			own = append(own, file.Path)
		}
	}
	for _, file := range unowned {
		theirs = append(theirs, file.Path)
	}
	effect := "destroy"
	if what == moving {
		effect = "displace"
	}
	refusal := deny("%s would %s uncommitted work that is not yours:", what, effect).Show(rules.ListOwners(t.Workspace, unowned[:min(len(unowned), 8)]))
	if len(unowned) > 8 {
		refusal = refusal.Show(fmt.Sprintf("  and %d more\n", len(unowned)-8))
	}
	switch {
	case slices.ContainsFunc(unowned, func(file *attribution.File) bool { return file.Submodule }):
		return refusal.Fix("no snapshot can hold a repository of its own; ask the person to remove it")
	case what == moving:
		refusal = refusal.Fix("if its writer has stopped and it is yours to finish: %s", t.offer("adopt", theirs...))
	case len(own) > 0:
		refusal = refusal.Fix("to take back only your own changes: %s", t.offer("discard", own...))
	}
	return refusal.Fix("only if the person wants it gone, after a snapshot: %s", t.offer("discard --take", theirs...))
}

// remove judges deleting or moving away what is at a path.
func (s *Session) remove(ctx context.Context, command shell.Command, what, file string) error {
	if !shell.Known(file) {
		s.anywhere(ctx, command)
		return nil
	}
	if err := s.protectRepository(ctx, what, file); err != nil {
		return err
	}
	if err := s.protectNested(ctx, what, file); err != nil {
		return err
	}
	tree, path := s.Locate(ctx, file, false)
	if here := s.TreeAt(ctx, s.dir); tree == nil && here != nil {
		if _, above := disk.Within(file, here.Workspace.Repo.Root); above {
			tree, path = here, "."
		}
	}
	if tree == nil {
		return nil
	}
	tree.Named = append(tree.Named, path)
	if !s.checking || !disk.Exists(file) {
		return nil
	}
	if err := tree.refuseLedgerRewrite(what, path); err != nil && what != moving {
		return err
	}
	status, err := tree.Workspace.Repo.Status(ctx, git.StatusOptions{Paths: []string{path}, Ignored: true})
	if err != nil {
		return err
	}
	var entries []git.Entry
	for _, entry := range status.Entries {
		switch {
		case entry.Ignored && (git.PathSet{entry.Path: true}).Covers(path):
			tree.backUpSmallFiles(path)
		case entry.Ignored:
			tree.backUpSmallFiles(entry.Path)
		case entry.Submodule && entry.Untracked && isMereClone(ctx, tree.Workspace.Repo.Abs(entry.Path)):
			tree.BackUpFirst = append(tree.BackUpFirst, entry.Path)
		case disk.Exists(tree.Workspace.Repo.Abs(entry.Path)):
			entries = append(entries, entry)
		}
	}
	return tree.destroy(ctx, what, entries)
}

const mostIgnoredFiles = 200

// backUpSmallFiles has an ignored file saved, or the small files of an ignored directory. A build directory is not worth a copy.
func (t *Tree) backUpSmallFiles(path string) {
	largest := int64(snapshot.MaxSize)
	if disk.IsDir(t.Workspace.Repo.Abs(path)) {
		largest = 1 << 20
	}
	var small []string
	seen := 0
	_ = filepath.WalkDir(t.Workspace.Repo.Abs(path), func(name string, entry fs.DirEntry, err error) error { // what cannot be read cannot be saved
		if seen++; seen > mostIgnoredFiles {
			small = nil
			return fs.SkipAll
		}
		if info, statErr := os.Lstat(name); err == nil && statErr == nil && !entry.IsDir() && info.Size() <= largest {
			if inner, inside := t.Workspace.Paths.InTree(name); inside {
				small = append(small, inner)
			}
		}
		return nil
	})
	t.BackUpFirst = append(t.BackUpFirst, small...)
}

func (s *Session) protectRepository(ctx context.Context, what, file string) error {
	outside, inside, found := strings.Cut(filepath.ToSlash(file)+"/", "/.git/")
	if !found || !s.checking {
		return nil
	}
	tree := s.TreeAt(ctx, filepath.FromSlash(outside))
	info, err := os.Lstat(file)
	switch {
	case tree == nil || err != nil:
	case filepath.Base(file) == "index.lock" && (time.Since(info.ModTime()) < 30*time.Second || attribution.GitIsRunning(tree.Workspace) || landing.Busy(tree.Workspace) || proc.OpenForWriting()[file] != 0):
		return deny("index.lock is in use, or was made only %s; removing it can corrupt the index", text.Ago(info.ModTime())).
			Fix("cotenant add and cotenant commit wait for it; to see whether it is stale: cotenant doctor")
	case tree == s.TreeAt(ctx, s.dir) && slices.Contains([]string{"", "index/", "objects/", "refs/", "cotenant/"}, inside):
		return deny("%s would destroy %s, which holds every writer's commits, staging or backups", what, text.Name(file)).Fix("ask the person to do this")
	}
	return nil
}
