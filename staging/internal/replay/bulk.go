package replay

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/system/git"
)

// replayInBulk is Replay for the usual case, where the two sides share no file but
// ledgers. It needs a handful of git processes, not several for each commit, so a
// push with many commits does not lose every race. It returns "" for any other case.
func (r *Replayer) replayInBulk(ctx context.Context, commits []git.Commit, onto string) (string, error) {
	if r.sign {
		return "", nil
	}
	incoming, err := r.w.Repo.Diff(ctx, commits[0].Parents[0], onto)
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
	changes, err := r.w.Repo.ChangesOf(ctx, ids)
	if err != nil {
		return "", err
	}
	wanted, simple := r.ledgersToMerge(incoming, changes)
	if !simple {
		return "", nil
	}
	for _, id := range ids {
		wanted = append(wanted, git.Blob{ID: id})
	}
	contents, err := r.w.Repo.Contents(ctx, wanted...)
	if err != nil {
		return "", err
	}
	ledgers := map[string][]byte{}
	for _, change := range incoming {
		if content, merging := contents[change.New.ID]; merging && r.isLedger(change.Path) {
			if !r.mergesItself(ctx, change.Path) {
				return "", nil
			}
			ledgers[change.Path] = content
		}
	}
	var imports []git.Import
	for _, id := range ids {
		next := git.Import{Commit: git.ParseCommit(contents[id]), Changes: changes[id], Contents: map[string][]byte{}}
		if !next.Commit.HasEncoding(r.settings) {
			return "", nil
		}
		for _, change := range changes[id] {
			if theirs, shared := ledgers[change.Path]; shared {
				sides := merge.Sides{
					Base: contents[change.Old.ID], Theirs: theirs, Ours: contents[change.New.ID], Diverged: true,
				}
				merged, simple := merge.Appended(sides)
				if !simple && !merge.HasEntries(sides) { // as when a commit beside a branch has inserted its entries
					merged, simple = merge.JoinLedger(sides)
				}
				if !simple {
					return "", nil
				}
				ledgers[change.Path], next.Contents[change.Path] = merged, merged
			}
		}
		imports = append(imports, next)
	}
	return r.w.Repo.Import(ctx, onto, imports)
}

// inRuns cuts commits into runs that may be replayed in bulk. One that needs a real merge stands alone, so that it
// does not slow all the others, during which no other commit can land.
func (r *Replayer) inRuns(
	ctx context.Context, commits []git.Commit, onto string, alreadyThere []string,
) (runs [][]git.Commit, err error) {
	ids := make([]string, len(commits))
	for i, commit := range commits {
		ids[i] = commit.ID
	}
	incoming, diffErr := r.w.Repo.Diff(ctx, commits[0].Parents[0], onto)
	changes, err := r.w.Repo.ChangesOf(ctx, ids)
	if err = cmp.Or(diffErr, err); err != nil {
		return nil, err
	}
	theirs := git.NewPathSet(git.ChangedPaths(incoming))
	entriesMayRepeat := len(r.repeats)+len(alreadyThere) > 0
	needsMerge := func(change git.Change) bool {
		return theirs.Covers(change.Path) && (!r.isLedger(change.Path) || entriesMayRepeat)
	}
	isOpen := false
	for _, commit := range commits {
		standsAlone := slices.Contains(alreadyThere, commit.ID) || slices.ContainsFunc(changes[commit.ID], needsMerge)
		if standsAlone || !isOpen {
			runs = append(runs, nil)
		}
		runs[len(runs)-1], isOpen = append(runs[len(runs)-1], commit), !standsAlone
	}
	return runs, nil
}

// ledgersToMerge returns the blobs of the ledgers that both sides changed, and whether nothing else is shared.
func (r *Replayer) ledgersToMerge(
	incoming []git.Change, local map[string][]git.Change,
) (blobs []git.Blob, simple bool) {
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
			plain := change.Old.Mode == git.ModeFile && change.New.Mode == git.ModeFile
			mayBeRename := adds && !change.New.Exists() // of a directory that the upstream has added to
			switch {
			case both && r.isLedger(change.Path) && plain && other.New.Mode == git.ModeFile:
				blobs = append(blobs, change.Old, change.New, other.New)
			case theirPaths.Covers(change.Path) || mayBeRename:
				return nil, false
			default:
				ours[change.Path] = true
			}
		}
	}
	slices.SortFunc(blobs, func(a, b git.Blob) int { return strings.Compare(a.ID, b.ID) })
	blobs = slices.Compact(blobs)
	return blobs, len(blobs) <= mostBlobs && !slices.ContainsFunc(incoming, func(change git.Change) bool {
		return ours.Covers(change.Path)
	})
}
