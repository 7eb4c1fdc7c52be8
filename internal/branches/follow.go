package branches

import (
	"cmp"
	"context"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Ground is what branches stand on.
type Ground struct {
	Head     string // HEAD's commit, once the tree has moved
	Upstream string // the tip of the checked-out branch's upstream, or ""
}

// At returns a branch as it is with another tip. Its changes are those that the ground lacks.
func (g Ground) At(ctx context.Context, w *workspace.Workspace, branch journal.Branch, tip string) (journal.Branch, error) {
	below := []string{g.Head, cmp.Or(g.Upstream, g.Head)}
	for _, other := range w.Journal.Branches() {
		if other.Ref() == branch.Base && other.Writer != branch.Writer { // its lines are on disk as that writer's
			below = append(below, other.Tip)
		}
	}
	fork, err := w.Repo.MergeBase(ctx, tip, below...)
	if fork == "" {
		return branch, cmp.Or(err, error(failure.New(failure.Conflict, "%s shares no history with HEAD; nothing was changed", text.Quote(branch.Name)).
			Fix("in a shallow clone, run git fetch --unshallow")))
	}
	// The earlier fork may be further on: a commit that a pull has made again since, or one that was squashed.
	if branch.Fork != "" && isAncestor(ctx, w, fork, branch.Fork) && isAncestor(ctx, w, branch.Fork, tip) {
		fork = branch.Fork
	}
	return Between(ctx, w, branch, fork, tip)
}

// Between returns a branch with another fork and tip.
func Between(ctx context.Context, w *workspace.Workspace, branch journal.Branch, fork, tip string) (_ journal.Branch, err error) {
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
	Gone bool   // it has been deleted since
}

// Follow returns what becomes of a branch when the tree is pulled. tip is where its ref will be, or "" if that is gone.
func (g Ground) Follow(ctx context.Context, w *workspace.Workspace, branch journal.Branch, tip string, remote Published) (journal.Branch, error) {
	// Only its own writer may have a rewritten branch put on disk.
	if tip == "" || branch.Writer != w.Writer && !isAncestor(ctx, w, branch.Tip, tip) {
		tip = branch.Tip
	}
	ended, err := g.ending(ctx, w, branch, tip, remote)
	if ended != "" || err != nil {
		return journal.Branch{Name: branch.Name, Writer: branch.Writer, Ended: ended}, err
	}
	if tip != branch.Tip {
		return g.At(ctx, w, branch, tip)
	}
	// What was pushed may have been merged, while later commits were not.
	if remote.Tip != "" && remote.Tip != tip && isAncestor(ctx, w, branch.Fork, remote.Tip) && isAncestor(ctx, w, remote.Tip, tip) {
		if merged, err := g.hasMerged(ctx, w, branch, remote.Tip); err != nil {
			return branch, err
		} else if merged {
			return Between(ctx, w, branch, remote.Tip, tip)
		}
	}
	return branch, nil
}

// ending says how the upstream has ended a branch, or returns "".
func (g Ground) ending(ctx context.Context, w *workspace.Workspace, branch journal.Branch, tip string, remote Published) (string, error) {
	allPushed := remote.Tip != "" && isAncestor(ctx, w, tip, remote.Tip)
	merged, err := g.hasMerged(ctx, w, branch, tip)
	if err == nil && !merged && allPushed && remote.Tip != tip { // with a reviewer's commits
		merged, err = g.hasMerged(ctx, w, branch, remote.Tip)
	}
	if merged || err != nil {
		return "was merged", err
	}
	// A squash of commits that were never fetched cannot be recognised. The local branch keeps the work.
	if allPushed && remote.Gone {
		if _, conflicts, err := Onto(ctx, w, branch.Changes, g.Head); len(conflicts) > 0 || err != nil {
			return "was deleted on the remote, and the upstream has changed its lines", err
		}
	}
	return "", nil
}

// hasMerged reports whether the upstream has a branch's work up to a commit.
func (g Ground) hasMerged(ctx context.Context, w *workspace.Workspace, branch journal.Branch, tip string) (_ bool, err error) {
	if tip != branch.Tip {
		if len(branch.Changes) > 0 && g.Upstream != "" && isAncestor(ctx, w, tip, g.Upstream) {
			return true, nil
		}
		if branch, err = g.At(ctx, w, branch, tip); err != nil {
			return false, err
		}
	}
	return IsMerged(ctx, w, branch, g.Upstream)
}
