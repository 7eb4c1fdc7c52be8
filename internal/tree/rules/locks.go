package rules

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/relock"
)

// checkLocks refuses a lock file that goes with a neighbour's change to a manifest, if the commit leaves that change
// out. The person's own git commit gets a warning instead.
func (p pending) checkLocks(ctx context.Context) error {
	locks := lists.Filter(p.Changes, func(change git.Change) bool {
		return relock.IsLock(change.Path) && change.New.IsFile() && p.settled(change.Path) && !p.isFitted(ctx, change)
	})
	if len(locks) == 0 || p.merging() {
		return nil
	}
	status, err := branches.Status(ctx, p.w, git.StatusOptions{})
	if err != nil {
		return err
	}
	commit := relock.Commit{Status: status, Changes: p.Changes}
	if p.Forecast != nil {
		commit.OnDisk = p.Forecast.OnDisk
		status.Entries = slices.DeleteFunc(status.Entries, func(entry git.Entry) bool { return !p.settled(entry.Path) })
	}
	for _, change := range locks {
		if err := p.checkLock(ctx, commit, change); err != nil {
			return err
		}
	}
	return nil
}

// isFitted reports whether cotenant made a lock file for this very commit. A hook may have reformatted it since,
// but must not have staged the file on disk in its place.
func (p pending) isFitted(ctx context.Context, change git.Change) bool {
	if p.Share == nil {
		return false
	}
	if _, built := p.Share.Parts[change.Path]; !built || p.Share.isAsBuilt(change) {
		return built
	}
	onDisk, err := OnDisk(ctx, p.w, change)
	return err == nil && !onDisk
}

func (p pending) checkLock(ctx context.Context, commit relock.Commit, change git.Change) error {
	lock, err := relock.Inspect(ctx, p.w, commit, change.Entry())
	if err != nil || !lock.Outruns() {
		return err
	}
	proposed, err := commit.Content(ctx, p.w, change.Entry())
	if err != nil {
		return err
	}
	stored, found, err := lock.Stored(ctx)
	if fits := found && stored.ID == proposed.ID; fits || err != nil {
		return err
	}
	refusal := lock.Refusal(failure.Refused)
	if !p.w.Named() {
		p.w.Console.Warn("%s, which this commit leaves out", refusal.Reason)
		return nil
	}
	own := p.w.Paths.Offer(CommitCommand(p.Amends)+" --mine", git.ChangedPaths(p.Changes)...)
	return refusal.Fix("commit a lock file that fits your manifests: %s", own).
		Fix("or take theirs too, if they agree: %s", lock.TakeAll())
}
