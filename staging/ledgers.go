package staging

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lines"
)

func (s *syncer) isLedger(path string) bool { return s.Config.Files.Ledgers.Match(path) }

// mergeLedgers redoes, in the tree that git merged, every ledger that both the commit and onto changed.
func (s *syncer) mergeLedgers(ctx context.Context, commit git.Commit, changes []git.Change, onto, tree string, conflicts []string) (string, git.PathSet, error) {
	if !slices.ContainsFunc(git.ChangedPaths(changes), s.isLedger) {
		return tree, nil, nil
	}
	theirs, err := s.Repo.BlobsAt(ctx, onto, git.ChangedPaths(changes))
	if err != nil {
		return "", nil, err
	}
	var entries []git.Change
	for _, change := range changes {
		their := theirs[change.Path]
		// When one side renamed the ledger, git has taken the new entries along.
		renamed := (!their.Exists() || !change.New.Exists()) && !slices.Contains(conflicts, change.Path)
		if !s.isLedger(change.Path) || their == change.Old || renamed || !isRegularOrAbsent(their) || !isRegularOrAbsent(change.New) {
			continue
		}
		contents, err := s.Repo.Contents(ctx, change.Old, their, change.New)
		if err != nil {
			return "", nil, err
		}
		base, theirText, ourText := contents[change.Old.ID], contents[their.ID], contents[change.New.ID]
		merged, clean := lines.JoinLedgers(base, theirText, ourText)
		if lines.HasEntries(base, theirText, ourText) && s.wentAhead(ctx, commit, changes) {
			merged, clean = theirText, true
		}
		if !clean {
			continue
		}
		id, err := s.Repo.Store(ctx, "", merged)
		if err != nil {
			return "", nil, err
		}
		mode := cmp.Or(mergeModes(change.Old.Mode, their.Mode, change.New.Mode), their.Mode, change.New.Mode, git.ModeFile)
		entries = append(entries, git.Change{Path: change.Path, New: git.Blob{Mode: mode, ID: id}})
	}
	if len(entries) == 0 {
		return tree, nil, nil
	}
	tree, err = s.treeWith(ctx, tree, entries)
	return tree, git.NewPathSet(git.ChangedPaths(entries)), err
}

func isRegularOrAbsent(blob git.Blob) bool {
	return blob.Mode != git.ModeSymlink && blob.Mode != git.ModeSubmodule
}

// wentAhead reports whether a commit has reached the upstream by another route: squashed, so that
// the rest of its changes are there, or picked, so that a commit there has its author, date and subject.
func (s *syncer) wentAhead(ctx context.Context, commit git.Commit, changes []git.Change) bool {
	rest := slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return s.isLedger(c.Path) })
	theirs, _ := s.Repo.BlobsAt(ctx, s.tracking(), git.ChangedPaths(rest)) // in doubt, an entry is kept
	if len(rest) > 0 && !slices.ContainsFunc(rest, func(c git.Change) bool { return theirs[c.Path] != c.New }) {
		return true
	}
	incoming, _ := s.Repo.Log(ctx, s.tracking(), "^"+commit.ID, "--")
	return slices.ContainsFunc(incoming, commit.IsCopyOf)
}

// premergeLedgers copies fork..head with the upstream's ledger entries already in every commit.
// git rebase would drop an entry that reads like an incoming one; this leaves it no ledger to merge.
// If a ledger conflicts, it returns fork and head as they are.
func (s *syncer) premergeLedgers(ctx context.Context, fork, head, upstream string) (base, tip string, err error) {
	ledgers, err := s.Repo.Diff(ctx, fork, upstream)
	ledgers = slices.DeleteFunc(ledgers, func(c git.Change) bool { return !s.isLedger(c.Path) || !onDisk(c.Old) || !onDisk(c.New) })
	if err != nil || len(ledgers) == 0 {
		return fork, head, err
	}
	commits, err := s.Repo.Log(ctx, "--reverse", fork+".."+head, "--")
	if err != nil {
		return "", "", err
	}
	tree, err := s.treeWith(ctx, fork, ledgers)
	if err != nil {
		return "", "", err
	}
	base, err = s.Repo.WriteCommit(ctx, git.RawCommit{Tree: tree, Parents: []string{fork}, Message: "graft\n"}, false)
	tip = base
	for i := 0; i < len(commits) && tip != "" && err == nil; i++ {
		tip, err = s.premergeCommit(ctx, commits[i], tip, git.ChangedPaths(ledgers))
	}
	if tip == "" {
		return fork, head, err
	}
	return base, tip, err
}

// premergeCommit returns "" if one of the ledgers conflicts.
func (s *syncer) premergeCommit(ctx context.Context, commit git.Commit, onto string, ledgers []string) (string, error) {
	raw, readErr := s.Repo.ReadCommit(ctx, commit.ID)
	changes, diffErr := s.Repo.Diff(ctx, commit.Parents[0], commit.ID)
	theirs, err := s.Repo.BlobsAt(ctx, onto, ledgers)
	if err := cmp.Or(readErr, diffErr, err); err != nil {
		return "", err
	}
	tree, merged, err := s.mergeLedgers(ctx, commit, changes, onto, raw.Tree, nil)
	if err != nil {
		return "", err
	}
	var untouched []git.Change
	for path, blob := range theirs {
		if i := slices.IndexFunc(changes, func(c git.Change) bool { return c.Path == path }); i < 0 {
			untouched = append(untouched, git.Change{Path: path, New: blob})
		} else if !merged[path] && changes[i].Old != blob {
			return "", nil
		}
	}
	if raw.Tree, err = s.treeWith(ctx, tree, untouched); err != nil {
		return "", err
	}
	raw.Parents = []string{onto}
	return s.Repo.WriteCommit(ctx, *raw, false)
}

func (s *syncer) treeWith(ctx context.Context, tree string, entries []git.Change) (string, error) {
	index := s.Repo.WithIndex(filepath.Join(s.StateDir, "replay.index")) // the remote's lock makes it ours
	defer os.Remove(index.Index)
	if err := errors.Join(disk.Remove(index.Index+".lock"), index.Git("read-tree", tree).Run(ctx)); err != nil {
		return "", err
	}
	if err := index.SetEntries(ctx, entries); err != nil {
		return "", err
	}
	return index.Git("write-tree").Line(ctx)
}
