package replay

import (
	"cmp"
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

func (r *Replayer) isLedger(path string) bool { return r.w.Config.Files.Ledgers.Match(path) }

// mergesItself reports whether a path is one that git's merge must not be trusted with, such as a ledger.
func (r *Replayer) mergesItself(ctx context.Context, path string) bool {
	return r.w.Merges().Overrules(ctx, path)
}

// alreadyUpstream reports whether a commit has reached the upstream by another route: squashed, so that
// the rest of its changes are there, or picked, so that a commit there has its author, date and subject.
func (r *Replayer) alreadyUpstream(ctx context.Context, commit git.Commit, changes []git.Change) bool {
	rest := slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return r.mergesItself(ctx, c.Path) })
	theirs, _ := r.w.Repo.BlobsAt(ctx, r.tracking, git.ChangedPaths(rest)) // in doubt, an entry is kept
	if len(rest) > 0 && !slices.ContainsFunc(rest, func(c git.Change) bool { return theirs[c.Path] != c.New }) {
		return true
	}
	incoming, _ := r.w.Repo.Log(ctx, r.tracking, "^"+commit.ID, "--")
	return slices.ContainsFunc(incoming, commit.IsCopyOf)
}

// PremergeLedgers copies fork..head with the upstream's ledger entries already in every commit.
// git rebase would drop an entry that reads like an incoming one; this leaves it no ledger to merge.
// If a ledger conflicts, it returns fork and head as they are.
func (r *Replayer) PremergeLedgers(ctx context.Context, fork, head, upstream string) (base, tip string, err error) {
	ledgers, err := r.w.Repo.Diff(ctx, fork, upstream)
	ledgers = slices.DeleteFunc(ledgers, func(c git.Change) bool {
		return !r.mergesItself(ctx, c.Path) || !c.Old.IsFile() || !c.New.IsFile()
	})
	if err != nil || len(ledgers) == 0 {
		return fork, head, err
	}
	commits, err := r.w.Repo.Log(ctx, "--reverse", fork+".."+head, "--")
	if err != nil {
		return "", "", err
	}
	if err := r.findRepeats(ctx, fork, head, upstream); err != nil {
		return "", "", err
	}
	tree, err := r.w.Repo.TreeWith(ctx, r.index(), fork, ledgers)
	if err != nil {
		return "", "", err
	}
	base, err = r.w.Repo.WriteCommit(ctx, git.RawCommit{Tree: tree, Parents: []string{fork}, Message: "graft\n"}, false)
	tip = base
	for i := 0; i < len(commits) && tip != "" && err == nil; i++ {
		tip, err = r.premergeCommit(ctx, commits[i], tip, git.ChangedPaths(ledgers))
	}
	if tip == "" {
		return fork, head, err
	}
	return base, tip, err
}

// premergeCommit returns "" if one of the ledgers conflicts.
func (r *Replayer) premergeCommit(
	ctx context.Context, commit git.Commit, onto string, ledgers []string,
) (string, error) {
	raw, readErr := r.w.Repo.ReadToCopy(ctx, r.settings, commit.ID)
	changes, diffErr := r.w.Repo.Diff(ctx, commit.Parents[0], commit.ID)
	theirs, err := r.w.Repo.BlobsAt(ctx, onto, ledgers)
	if err := cmp.Or(readErr, diffErr, err); err != nil {
		return "", err
	}
	pick := r.asPick(ctx, commit, changes, onto)
	pick.Changes = lists.Filter(changes, func(change git.Change) bool { return slices.Contains(ledgers, change.Path) })
	tree, merged, err := pick.Redo(ctx, raw.Tree, nil)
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
	if raw.Tree, err = r.w.Repo.TreeWith(ctx, r.index(), tree, untouched); err != nil {
		return "", err
	}
	raw.Parents = []string{onto}
	return r.w.Repo.WriteCommit(ctx, *raw, false)
}
