package staging

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/git"
)

// replayInBulk is replay for the usual case, where the two sides share no file but
// ledgers. It needs a handful of git processes, not several for each commit, so a
// push with many commits does not lose every race. It returns "" for any other case.
func (s *syncer) replayInBulk(ctx context.Context, commits []git.Commit, onto string) (string, error) {
	if s.hooks.Settings.Bool("commit.gpgsign") {
		return "", nil
	}
	incoming, err := s.Repo.Diff(ctx, commits[0].Parents[0], onto)
	if err != nil {
		return "", err
	}
	ids := make([]string, len(commits))
	for i, commit := range commits {
		ids[i] = commit.ID
		if i > 0 && commit.Parents[0] != ids[i-1] {
			return "", nil
		}
	}
	changes, err := s.Repo.ChangesOf(ctx, ids)
	if err != nil {
		return "", err
	}
	wanted, simple := s.ledgersToMerge(incoming, changes)
	if !simple {
		return "", nil
	}
	for _, id := range ids {
		wanted = append(wanted, git.Blob{ID: id})
	}
	contents, err := s.Repo.Contents(ctx, wanted...)
	if err != nil {
		return "", err
	}
	ledgers := map[string][]byte{}
	for _, change := range incoming {
		if content, merging := contents[change.New.ID]; merging && s.isLedger(change.Path) {
			ledgers[change.Path] = content
		}
	}
	var imports []git.Import
	for _, id := range ids {
		next := git.Import{Commit: git.ParseCommit(contents[id]), Changes: changes[id], Contents: map[string][]byte{}}
		for _, change := range changes[id] {
			if theirs, shared := ledgers[change.Path]; shared {
				old := contents[change.Old.ID]
				added, appended := bytes.CutPrefix(contents[change.New.ID], old)
				// Anything but whole new lines that the upstream lacks needs the full merge.
				if !appended || !bytes.HasSuffix(old, []byte("\n")) || !bytes.HasSuffix(theirs, []byte("\n")) || len(added) == 0 || sharesLine(theirs, added) {
					return "", nil
				}
				ledgers[change.Path] = slices.Concat(theirs, added)
				next.Contents[change.Path] = ledgers[change.Path]
			}
		}
		imports = append(imports, next)
	}
	return s.Repo.Import(ctx, onto, imports)
}

func sharesLine(ledger, added []byte) bool {
	first, _, _ := bytes.Cut(added, []byte("\n"))
	return bytes.Contains(ledger, append(slices.Clip(first), '\n'))
}

// ledgersToMerge returns the blobs of the ledgers that both sides changed, and whether nothing else is shared.
func (s *syncer) ledgersToMerge(incoming []git.Change, local map[string][]git.Change) (blobs []git.Blob, simple bool) {
	const mostBlobs = 2000
	theirs, ours := map[string]git.Change{}, git.PathSet{}
	for _, change := range incoming {
		theirs[change.Path] = change
		if !change.New.Exists() { // it may be a rename, of a directory too
			return nil, false
		}
	}
	theirPaths := git.NewPathSet(git.ChangedPaths(incoming))
	adds := slices.ContainsFunc(incoming, func(change git.Change) bool { return !change.Old.Exists() })
	for _, changes := range local {
		for _, change := range changes {
			other, both := theirs[change.Path]
			switch {
			case both && s.isLedger(change.Path) && change.Old.Mode == git.ModeFile && change.New.Mode == git.ModeFile && other.New.Mode == git.ModeFile:
				blobs = append(blobs, change.Old, change.New, other.New)
			case theirPaths.Covers(change.Path) || adds && !change.New.Exists():
				return nil, false
			default:
				ours[change.Path] = true
			}
		}
	}
	slices.SortFunc(blobs, func(a, b git.Blob) int { return strings.Compare(a.ID, b.ID) })
	blobs = slices.Compact(blobs)
	return blobs, len(blobs) <= mostBlobs && !slices.ContainsFunc(incoming, func(change git.Change) bool { return ours.Covers(change.Path) })
}
