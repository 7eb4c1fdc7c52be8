package branches

import (
	"context"
	"slices"
	"strconv"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A sum is a commit that has all the work from fork to tip, except that some counters have other values.
// They would if a conflict was settled by adding, and also if only another clone had added to them.
type sum struct {
	commit, fork, tip string
	counters          []string     // the files of those counters
	changes           []git.Change // from fork to tip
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
		return slices.Contains(git.ChangedPaths(s.changes), path) && !hasCounters(w, path) &&
			!w.Config.Files.Ledgers.Match(path)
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

// isSaidToHoldWork goes by the rulings on the commits that add the same amounts, and asks for one that is missing.
func (s sum) isSaidToHoldWork(ctx context.Context, w *workspace.Workspace, mayBeRuled func(id string) bool) (bool, error) {
	alike, err := s.withSameAmounts(ctx, w)
	for _, commit := range alike {
		if !mayBeRuled(commit.ID) {
			continue
		}
		isSquash, known := w.Journal.RulingOn(commit.ID)
		if isSquash {
			return true, nil
		} else if id := text.Short(commit.ID); !known {
			err = failure.New(failure.Conflict,
				"the incoming commit %s (%s) adds as much to %s as your pushed commit %s, and may be its squash; nothing was changed",
				id, text.Clip(commit.Subject, 50), text.Some(w.Paths.AllTyped(s.counters), 3), text.Short(s.tip)).
				About(s.counters...).
				Fix("if it is, count that once: cotenant pull --squashed %s", id).
				Fix("if it is other work, count both: cotenant pull --not-squashed %s", id)
		}
	}
	return false, err
}

// withSameAmounts lists the commits that add to all the counters just what the work from fork to tip does.
func (s sum) withSameAmounts(ctx context.Context, w *workspace.Workspace) ([]git.Commit, error) {
	incoming, err := w.Repo.Log(ctx, "--no-merges", "-n", strconv.Itoa(mostCommits), "--full-history",
		s.fork+".."+s.commit, "--", s.counters[0])
	if err != nil {
		return nil, err
	}
	steps, err := stepsOf(ctx, w, incoming, s.counters)
	if err != nil {
		return nil, err
	}
	matches := map[string]int{} // by commit
	for _, own := range lists.Filter(s.changes, func(c git.Change) bool { return slices.Contains(s.counters, c.Path) }) {
		contents, err := w.Repo.Contents(ctx, own.Old, own.New)
		if err != nil {
			return nil, err
		}
		work := merge.Repeat{Before: contents[own.Old.ID], After: contents[own.New.ID]}
		for _, theirs := range steps {
			if theirs.path == own.Path && w.Merges().AddsTheSame(own.Path, theirs.Repeat, work) {
				matches[theirs.commit.ID]++
			}
		}
	}
	return lists.Filter(incoming, func(commit git.Commit) bool { return matches[commit.ID] == len(s.counters) }), nil
}
