package branches

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A sum is a commit that has all the work from fork to tip, except that some counters have other values.
// They would if a conflict was settled by adding, and also if only another clone had added to them.
type sum struct {
	commit, fork, tip string
	counters          []string // the files of those counters
	changed           []string // all the files in which tip differs from fork
}

// holdsWork reports whether the counters hold tip's additions. Their values cannot show that, so the history must.
func (s sum) holdsWork(ctx context.Context, w *workspace.Workspace) (bool, error) {
	span := s.fork + ".." + s.commit
	listing, err := w.Repo.Log(ctx, "--fixed-strings", "--grep=commit "+s.tip, "--all-match", "--grep=Squashed commit",
		span, "--")
	if err != nil || len(listing) > 0 { // git merge --squash has listed it
		return err == nil, err
	}
	incoming, err := w.Repo.Log(ctx, span, "--")
	if err != nil {
		return false, err
	}
	own, err := commitsBetween(ctx, w, s.fork, s.tip)
	if err != nil {
		return false, err
	}
	lacksCopy := func(commit git.Commit) bool { return !slices.ContainsFunc(incoming, commit.IsCopyOf) }
	return s.cameWithCounters(ctx, w, incoming, len(own) > 0 && !slices.ContainsFunc(own, lacksCopy))
}

// cameWithCounters reports whether tip has a lasting change to an ordinary file, which came in together with the
// counters: in one commit, unless every commit was rebased.
func (s sum) cameWithCounters(
	ctx context.Context, w *workspace.Workspace, incoming []git.Commit, rebased bool,
) (bool, error) {
	changes, err := w.Repo.ChangesOf(ctx, []string{s.tip})
	signs := lists.Filter(git.ChangedPaths(changes[s.tip]), func(path string) bool {
		return slices.Contains(s.changed, path) && !hasCounters(w, path) && !w.Config.Files.Ledgers.Match(path)
	})
	if err != nil || len(signs) == 0 || rebased {
		return err == nil && len(signs) > 0, err
	}
	changes, err = w.Repo.ChangesOf(ctx, git.IDs(incoming))
	return slices.ContainsFunc(incoming, func(commit git.Commit) bool {
		paths := git.NewPathSet(git.ChangedPaths(changes[commit.ID]))
		isLeftOut := func(path string) bool { return !paths.Covers(path) }
		return slices.ContainsFunc(signs, paths.Covers) && !slices.ContainsFunc(s.counters, isLeftOut)
	}), err
}
