package vanished

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/git"
)

// findDropped returns the recent commits that only a reflog still has, each with the time at which it landed, if known.
func (c *commits) findDropped(ctx context.Context, since time.Time) (map[string]time.Time, error) {
	stashes, _ := c.w.Repo.Git("rev-list", "--walk-reflogs", "refs/stash", "--").Line(ctx) // it fails without the ref
	args := []string{"rev-list", fmt.Sprintf("--max-age=%d", max(since.Unix(), 0)), "--reflog", "--not", "--all"}
	listed, err := c.w.Repo.Git(append(append(args, strings.Fields(stashes)...), "--")...).Line(ctx)
	dropped := map[string]time.Time{}
	for id := range strings.FieldsSeq(listed) {
		dropped[id] = time.Time{}
	}
	for _, landing := range c.landed() {
		if _, isDropped := dropped[landing.Commit]; isDropped {
			dropped[landing.Commit] = landing.Time
		}
	}
	return dropped, err
}

// wasUndone reports whether a commit has been dropped, and its work has been on disk uncommitted since it was made, as
// after commit --undo or a soft reset. It is then no home for that work. seen is when the work was last there.
func (c *commits) wasUndone(change git.DatedChange, seen time.Time) bool {
	if head, _ := c.head(); change.Commit == head || change.Time.Unix() > seen.Unix() {
		return false
	}
	dropped, err := c.dropped()
	if err != nil { // listing work in vain does less harm than missing it
		return true
	}
	landed, isDropped := dropped[change.Commit]
	if landed.IsZero() { // commits are dated in whole seconds
		return isDropped && change.Time.Unix() < seen.Unix()
	}
	return landed.Before(seen)
}

// headsAt lists the commits that HEAD may have been at, newest first. The reflog counts in seconds, so it leaves out
// those that a landing had already replaced. The parent of a new commit stays, as a hook may have formatted the work.
func (c *commits) headsAt(at time.Time) []string {
	heads := c.moves().At(at)
	if len(heads) < 2 {
		return heads
	}
	for _, landing := range c.landed() {
		isJustBefore := landing.Time.Unix() == at.Unix() && landing.Time.Before(at)
		if i := slices.Index(heads, landing.Commit); i >= 0 && isJustBefore && landing.Writer == "" {
			return heads[:i+1]
		}
	}
	return heads
}
