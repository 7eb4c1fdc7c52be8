package staging

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/branches"
)

// This file makes a stacked branch's commits again on what it now stands on, so that its pull request holds only those.

// An update is what is to come into the caller's branch.
type update struct {
	branch journal.Branch // with the base that it is to have
	theirs string
	label  string
	// replays is set if the branch's own commits go on top of theirs. Otherwise theirs is merged in.
	replays bool
	onBase  bool // theirs is the base's tip
}

// planUpdate works out what from, or else the base, brings to a branch.
func (s *syncer) planUpdate(ctx context.Context, branch journal.Branch, from, upstream string) (u update, err error) {
	u = update{branch: branch, label: from, onBase: true}
	base := s.baseRef(s.ground("", upstream))
	if name, isLocal := strings.CutPrefix(branch.Base, "refs/heads/"); branch.Stacked && isLocal && !s.w.Journal.Branches().Has(name) {
		branch.Base, u.branch.Base = base, base // the lower branch has ended while a conflict was being settled
	}
	switch lower := s.stackableAs(ctx, from); {
	case from == "":
		u.branch, err = s.footingAfter(ctx, branch, upstream)
	case s.w.Journal.Branches().Has(lower):
		u.branch.Base, u.branch.Stacked = journal.Branch{Name: lower}.Ref(), true
		err = s.refuseCircle(u.branch)
	case branch.Stacked && s.w.Repo.FullName(ctx, from) == base && from != "HEAD":
		u.branch.Base = base
	default:
		u.theirs, err = s.resolveFrom(ctx, from)
		baseTip, _ := s.w.Repo.Resolve(ctx, branch.Base) // one that is gone equals nothing
		u.onBase = !branch.Stacked && u.theirs == baseTip
		return u, err
	}
	if err != nil {
		return u, err
	}
	u.label = git.ShortName(u.branch.Base)
	if u.theirs, err = s.tipOfBase(ctx, u.branch); err != nil || !u.branch.Stacked {
		return u, err
	}
	u.replays, err = s.isLinear(ctx, branch)
	return u, err
}

// isLinear reports whether a branch has no merge among its own commits. A replay would lose what was done in one.
func (s *syncer) isLinear(ctx context.Context, branch journal.Branch) (bool, error) {
	merges, err := s.w.Repo.Log(ctx, "-1", "--merges", branch.Fork+".."+branch.Tip, "--")
	return len(merges) == 0, err
}

// tipOfBase returns the commit that a branch's base is at, or will be at on disk after the next pull.
func (s *syncer) tipOfBase(ctx context.Context, branch journal.Branch) (string, error) {
	lower, stands := s.w.Journal.Branches().Under(branch)
	if !stands {
		return s.resolveFrom(ctx, branch.Base)
	}
	if grew, _ := s.w.Repo.IsAncestor(ctx, lower.Tip, lower.Ref()); grew { // its ref may have been deleted
		return s.resolveFrom(ctx, lower.Ref())
	}
	return lower.Tip, nil
}

// result is the record that the branch has once the update is made, but for its tip and its changes.
func (u update) result(onDisk journal.BranchList) journal.Branch {
	branch := u.branch
	if u.replays {
		branch.Replaced = append(slices.Clip(branch.Replaced), branch.Tip)
	}
	if _, stands := onDisk.Under(branch); u.onBase && branch.Stacked {
		branch.Fork, branch.Stacked = u.theirs, stands
	}
	return branch
}

// nextTip returns the branch's next tip. If a merge conflicts it returns the files, and if a replay does, its refusal.
func (s *syncer) nextTip(ctx context.Context, u update) (tip string, conflicts []string, err error) {
	if !u.replays {
		return s.mergeInto(ctx, u.branch, u.theirs, u.label)
	}
	if u.theirs == u.branch.Fork {
		return u.branch.Tip, nil, nil
	}
	replayer := s.rearranger().Onto(u.label)
	tip, _, err = replayer.Replay(ctx, u.branch.Fork, u.branch.Tip, u.theirs)
	return tip, nil, err
}

// lastReplaced returns the last of the remote's commits that an update has made again. Any after it are new here.
func (s *syncer) lastReplaced(ctx context.Context, branch journal.Branch, remote string) string {
	pushed, _ := s.w.Repo.Resolve(ctx, branch.Pushed) // an amend may have replaced it before the update did
	fork, _ := s.w.Repo.MergeBase(ctx, remote, append(slices.Clip(branch.Replaced), cmp.Or(pushed, branch.Tip))...)
	return fork
}

// mayReplace reports whether a push may replace the remote's tip of a branch, as an update has made its commits again.
func (s *syncer) mayReplace(ctx context.Context, name, remote string) bool {
	branch, _ := s.w.Journal.Branches().Named(name)
	if len(branch.Replaced) == 0 || s.w.Repo.IsDefaultBranch(ctx, name) {
		return false
	}
	harmless, _ := branches.MayDrop(ctx, s.w, remote, branch.Tip) // what cannot be checked is not forced
	return harmless
}
