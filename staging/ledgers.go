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
		if lines.HasEntries(base, theirText, ourText) && s.wentAhead(ctx, commit, changes, theirs) {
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
func (s *syncer) wentAhead(ctx context.Context, commit git.Commit, changes []git.Change, theirs map[string]git.Blob) bool {
	rest := slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return s.isLedger(c.Path) })
	if len(rest) > 0 && !slices.ContainsFunc(rest, func(c git.Change) bool { return theirs[c.Path] != c.New }) {
		return true
	}
	incoming, _ := s.Repo.Log(ctx, s.tracking(), "^"+commit.ID, "--") // in doubt, an entry is kept
	return slices.ContainsFunc(incoming, func(c git.Commit) bool {
		return c.Author == commit.Author && c.Time.Equal(commit.Time) && c.Subject == commit.Subject && c.Writer == commit.Writer
	})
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
