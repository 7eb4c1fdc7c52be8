package branches

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Ground is what the writers' branches stand on: HEAD, and the upstream that they are to be merged into.
type Ground struct {
	Head     string // HEAD's commit, once the tree has moved
	Upstream string // the tip of the checked-out branch's upstream, or ""
	Tracking string // the ref that holds Upstream
	// Branches are the records, among which a stacked branch finds the one that it stands on.
	Branches journal.BranchList
}

// At returns a branch as it is with another tip. Its changes are those that the ground lacks.
func (g Ground) At(
	ctx context.Context, w *workspace.Workspace, branch journal.Branch, tip string,
) (journal.Branch, error) {
	footing := []string{g.Head, cmp.Or(g.Upstream, g.Head)}
	lower, stands := g.Branches.Under(branch)
	if stands {
		footing = []string{lower.Tip}
	}
	fork, err := w.Repo.MergeBase(ctx, tip, footing...)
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
	if fork, err = lastMerged(ctx, w, fork, tip, lower.Tip); err != nil {
		return branch, err
	}
	// The upstream must have the lower branch's work too. Or else a commit that takes some of that out again would
	// look merged, as the upstream lacks the same lines.
	since := fork
	if stands {
		since = g.Branches.Stack(branch)[0].Fork
	}
	merged, err := lastMerged(ctx, w, since, tip, g.Upstream)
	if err != nil {
		return branch, err
	}
	if !stands || merged != since && isAncestor(ctx, w, fork, merged) {
		fork = merged
	}
	return between(ctx, w, branch, fork, tip)
}

// ForgetReplaced returns a branch without its Replaced, if git has rewritten it to tip.
// The copies that an update made may be gone then, so a push must not replace their originals.
func ForgetReplaced(ctx context.Context, w *workspace.Workspace, branch journal.Branch, tip string) journal.Branch {
	if len(branch.Replaced) > 0 && !isAncestor(ctx, w, branch.Tip, tip) {
		branch.Replaced = nil
	}
	return branch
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
	isOwn := branch.Place == journal.Held && w.ActsFor(branch.Writer)
	if !isOwn && !isAncestor(ctx, w, branch.Tip, tip) {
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
		return Ending(branch, ended), err
	}
	// A branch that holds another's commits as its own has the upstream for its base once those are merged.
	begunOnAnother := !next.Stacked && strings.HasPrefix(next.Base, "refs/heads/") && g.Upstream != ""
	if begunOnAnother && next.Fork != branch.Fork && isAncestor(ctx, w, next.Base, next.Fork) {
		next.Base = g.Tracking
	}
	return next, nil
}

// ending says how the upstream has ended a branch that would otherwise become next, or returns "".
func (g Ground) ending(
	ctx context.Context, w *workspace.Workspace, branch, next journal.Branch, remote Published,
) (string, error) {
	if next.Fork == next.Tip && branch.Fork != branch.Tip && isAncestor(ctx, w, branch.Tip, next.Tip) {
		return WasMerged, nil
	}
	if remote.Tip == "" || !isAncestor(ctx, w, next.Tip, remote.Tip) {
		return "", nil
	}
	if remote.Tip != next.Tip { // the branch may have been merged with a reviewer's commits
		if reviewed, err := g.At(ctx, w, next, remote.Tip); err != nil || reviewed.Fork == remote.Tip {
			return WasMerged, err
		}
	}
	// A squash of commits that were never fetched cannot be recognised. The local branch keeps the work.
	if remote.Gone {
		if conflicts, err := Conflicts(ctx, w, g.Branches.Stack(next), g.Head); next.Touches(conflicts...) || err != nil {
			return "was deleted on the remote, and the upstream has changed its lines", err
		}
	}
	return "", nil
}

// CheckApart refuses a shift that brings a branch which has some of another's own commits as its own.
// Those lines would be on disk for both, and leave with either.
func CheckApart(ctx context.Context, w *workspace.Workspace, shift Shift, recorded journal.BranchList) error {
	onDisk := recorded.With(shift.After...).OnDisk()
	for _, branch := range shift.After.OnDisk() {
		if old, _ := shift.Before.Named(branch.Name); old.Tip == branch.Tip || len(onDisk) == 1 {
			continue
		}
		if err := checkApart(ctx, w, branch, onDisk); err != nil {
			return err
		}
	}
	return nil
}

func checkApart(ctx context.Context, w *workspace.Workspace, branch journal.Branch, others journal.BranchList) error {
	if branch.Tip == branch.Fork {
		return nil
	}
	own, err := w.Repo.Log(ctx, branch.Fork+".."+branch.Tip, "--")
	if err != nil || len(own) == 0 {
		return err
	}
	selection := []string{"refs/heads"} // one process rules most branches out
	for _, commit := range own {
		if !slices.ContainsFunc(commit.Parents, func(id string) bool { return slices.Contains(git.IDs(own), id) }) {
			selection = slices.Insert(selection, 0, "--contains="+commit.ID)
		}
	}
	holders, err := w.Repo.RefTips(ctx, selection...)
	for _, other := range others {
		if other.Name == branch.Name || holders[other.Ref()] == "" {
			continue
		}
		shared, _ := w.Repo.MergeBase(ctx, branch.Tip, other.Tip) // a commit that is gone shares nothing
		if shared != "" && !isAncestor(ctx, w, shared, branch.Fork) && !isAncestor(ctx, w, shared, other.Fork) {
			return failure.New(failure.Refused,
				"%s would share commits with %s, which %s has on disk; nothing was changed",
				branch.Name, other.Name, writer.Label(other.Writer)).
				Fix("to build on it, stack a new branch there: cotenant branch NAME --from %s", text.Quote(other.Name))
		}
	}
	return err
}
