package branches

import (
	"cmp"
	"context"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Ground is what the writers' branches stand on: HEAD, and the upstream that they are to be merged into.
type Ground struct {
	Head     string // HEAD's commit, once the tree has moved
	Upstream string // the tip of the checked-out branch's upstream, or ""
	Tracking string // the ref that holds Upstream
}

// At returns a branch as it is with another tip. Its changes are those that the ground lacks.
func (g Ground) At(
	ctx context.Context, w *workspace.Workspace, branch journal.Branch, tip string,
) (journal.Branch, error) {
	fork, err := w.Repo.MergeBase(ctx, tip, g.Head, cmp.Or(g.Upstream, g.Head))
	if err != nil {
		return branch, err
	}
	if fork == "" {
		return branch, failure.New(failure.Conflict,
			"%s shares no history with HEAD; nothing was changed", text.Quote(branch.Name)).
			Fix("in a shallow clone, run git fetch --unshallow")
	}
	// The earlier fork may be further on: a commit that a pull has made again since, or one that was squashed.
	if branch.Fork != "" && isAncestor(ctx, w, fork, branch.Fork) && isAncestor(ctx, w, branch.Fork, tip) {
		fork = branch.Fork
	}
	if fork, err = lastMerged(ctx, w, fork, tip, g.Upstream); err != nil {
		return branch, err
	}
	return between(ctx, w, branch, fork, tip)
}

// between returns a branch with another fork and tip.
func between(
	ctx context.Context, w *workspace.Workspace, branch journal.Branch, fork, tip string,
) (_ journal.Branch, err error) {
	branch.Fork, branch.Tip = fork, tip
	branch.Changes, err = w.Repo.Diff(ctx, fork, tip)
	return branch, err
}

func isAncestor(ctx context.Context, w *workspace.Workspace, ancestor, descendant string) bool {
	is, _ := w.Repo.IsAncestor(ctx, ancestor, descendant) // a commit that is gone is nobody's ancestor
	return is
}

// Published is what is known of a branch on its remote.
type Published struct {
	Tip  string // the last that was seen there, or ""
	Gone bool   // the branch has been deleted there since
}

// Follow returns what becomes of a branch when the tree is pulled. tip is where its ref will be, or "" if that is gone.
func (g Ground) Follow(
	ctx context.Context, w *workspace.Workspace, branch journal.Branch, tip string, remote Published,
) (journal.Branch, error) {
	if tip == "" {
		tip = branch.Tip
	}
	// Only the branch's own writer may have a rewritten branch put on disk.
	if !w.ActsFor(branch.Writer) && !isAncestor(ctx, w, branch.Tip, tip) {
		tip = branch.Tip
	}
	if tip == branch.Tip && tip == branch.Fork { // the branch has no commits yet
		return branch, nil
	}
	next, err := g.At(ctx, w, branch, tip)
	if err != nil {
		return branch, err
	}
	if ended, err := g.ending(ctx, w, branch, next, remote); ended != "" || err != nil {
		return journal.Branch{Name: branch.Name, Writer: branch.Writer, Ended: ended}, err
	}
	// A branch that was begun on another has the upstream for its base once that one is merged.
	stacked := strings.HasPrefix(next.Base, "refs/heads/") && g.Upstream != ""
	if stacked && next.Fork != branch.Fork && isAncestor(ctx, w, next.Base, next.Fork) {
		next.Base = g.Tracking
	}
	return next, nil
}

// ending says how the upstream has ended a branch that would otherwise become next, or returns "".
func (g Ground) ending(
	ctx context.Context, w *workspace.Workspace, branch, next journal.Branch, remote Published,
) (string, error) {
	const merged = "was merged"
	if next.Fork == next.Tip && branch.Fork != branch.Tip && isAncestor(ctx, w, branch.Tip, next.Tip) {
		return merged, nil
	}
	if remote.Tip == "" || !isAncestor(ctx, w, next.Tip, remote.Tip) {
		return "", nil
	}
	if remote.Tip != next.Tip { // the branch may have been merged with a reviewer's commits
		if reviewed, err := g.At(ctx, w, next, remote.Tip); err != nil || reviewed.Fork == remote.Tip {
			return merged, err
		}
	}
	// A squash of commits that were never fetched cannot be recognised. The local branch keeps the work.
	if remote.Gone {
		if _, conflicts, err := Onto(ctx, w, next.Changes, g.Head); len(conflicts) > 0 || err != nil {
			return "was deleted on the remote, and the upstream has changed its lines", err
		}
	}
	return "", nil
}

// CheckApart refuses a branch that shares work with another writer's.
// Those lines would be on disk for both, and leave with either.
func CheckApart(ctx context.Context, w *workspace.Workspace, branch journal.Branch) error {
	for _, other := range w.Journal.Branches() {
		isOwn := other.Writer == branch.Writer || other.Name == branch.Name
		if isOwn || other.Tip == other.Fork || branch.Tip == branch.Fork {
			continue
		}
		shared, _ := w.Repo.MergeBase(ctx, branch.Tip, other.Tip) // a commit that is gone shares nothing
		if shared != "" && !isAncestor(ctx, w, shared, branch.Fork) && !isAncestor(ctx, w, shared, other.Fork) {
			return failure.New(failure.Refused,
				"%s would share commits with %s, which %s has on disk; nothing was changed",
				branch.Name, other.Name, writer.Label(other.Writer)).
				Fix("wait until that is merged or left, or build on it in a tree of your own: "+
					"git worktree add -b NAME %s %s", w.Paths.Arguments("../NAME"), text.Quote(other.Name))
		}
	}
	return nil
}
