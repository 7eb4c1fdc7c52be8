package copies

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// mendCheckout makes a checkout fit for use, whose git directory has come back as it was at a time.
func mendCheckout(ctx context.Context, request console.Request, asOf time.Time, elsewhere bool) error {
	w, err := workspace.OpenLenient(ctx, request)
	if err != nil {
		return err
	}
	gitDirErr := mendGitDir(ctx, w)
	late := editedAfterStandby(w, asOf)
	uncommitted := git.NewPathSet(recorder.Sighted(w))
	for _, path := range late {
		uncommitted[path] = restoreLastCopy(ctx, request, w.Repo.Abs(path))
	}
	missing, err := w.Repo.Git("ls-files", "-z", "--deleted").Fields(ctx)
	removed := removedByWriters(ctx, w, missing)
	isCommitted := func(path string) bool { return !uncommitted[path] && !removed[path] }
	if missing = lists.Filter(missing, isCommitted); len(missing) > 0 {
		err = w.Repo.Git("checkout-index", "--quiet", "--index", "-z", "--stdin").
			Input([]byte(strings.Join(missing, "\x00"))).Run(ctx)
		w.Console.Note("checked out %s that had gone too", text.Count(len(missing), "committed file"))
	}
	next := []string{"cotenant", "backup", "restore", "--vanished"}
	if elsewhere {
		next = slices.Insert(next, 1, "-C", w.Repo.Root)
	}
	w.Console.Note("to bring back the uncommitted work that went with it: %s", text.Quote(next...))
	if err = errors.Join(gitDirErr, err); err != nil || len(late) == 0 {
		return err
	}
	return failure.New(failure.Conflict, "the git directory is back, but the last edits to %s came after its standby was made",
		text.Some(w.Paths.AllTyped(late), 10)).About(late...).Fix("see whose they were: cotenant log")
}

// mendGitDir makes git's own check pass. A reflog may name a commit that was made while the standby was updated, and
// the last call may have damaged the index.
func mendGitDir(ctx context.Context, w *workspace.Workspace) error {
	if isWhole(ctx, w.Repo.Dir) {
		return nil
	}
	newIndex := w.Repo.SharedIndex() + disk.TempPrefix + rand.Text()
	withNewIndex := w.Repo.WithIndex(newIndex)
	if withNewIndex.Git("fsck", "--connectivity-only").Run(ctx) != nil {
		expire := withNewIndex.Git("reflog", "expire", "--stale-fix", "--expire=never", "--expire-unreachable=never", "--all")
		if expire.Run(ctx) != nil || withNewIndex.Git("fsck", "--connectivity-only").Run(ctx) != nil {
			return failure.New(failure.Conflict, "the git directory is back, but git misses some of its objects").
				Fix("see which: git fsck").Fix("to get those that were pushed: git fetch --refetch")
		}
		w.Console.Note("commits and stashes that were made after the last call began are not in it")
		if isWhole(ctx, w.Repo.Dir) {
			return nil
		}
	}
	if err := withNewIndex.Git("read-tree", "HEAD").Run(ctx); err != nil {
		return err
	}
	w.Console.Note("its index was damaged and has been made again, so nothing is staged")
	return disk.Rename(newIndex, w.Repo.SharedIndex())
}

// editedAfterStandby lists the missing files whose last content the standby never got. The logs that it links to have
// gone on growing, and so tell of those.
func editedAfterStandby(w *workspace.Workspace, asOf time.Time) (paths []string) {
	const mostEvents = 10_000
	isEdit := func(event journal.Event) bool { return event.Kind.DirectEdit() || event.Kind.Cooperative() }
	for _, event := range w.Journal.Timeline(asOf, mostEvents, isEdit) {
		if disk.Exists(w.Repo.Named(event.Path)) {
			continue
		}
		history := w.Journal.History(event.Path)
		last := journal.LastContent(history).After
		if len(history) == 0 || last.Exists() && !w.Store.Has(last) {
			paths = append(paths, event.Path)
		}
	}
	return lists.Distinct(paths)
}

// removedByWriters returns those of some files whose removal is a writer's last change, and that no commit has had since.
func removedByWriters(ctx context.Context, w *workspace.Workspace, paths []string) git.PathSet {
	removedAt, earliest := map[string]time.Time{}, w.Now
	for _, path := range paths {
		if last := journal.LastContent(w.Journal.Latest(path)); last.Before.Exists() && !last.After.Exists() {
			removedAt[path] = last.Time
			earliest = slices.MinFunc([]time.Time{earliest, last.Time}, time.Time.Compare)
		}
	}
	removed := git.PathSet{}
	if len(removedAt) == 0 {
		return removed
	}
	commits, err := w.Repo.ChangesSince(ctx, slices.Collect(maps.Keys(removedAt)), earliest)
	for path, when := range removedAt {
		isLater := func(change git.DatedChange) bool { return change.Time.Unix() >= when.Unix() }
		removed[path] = err == nil && !slices.ContainsFunc(commits[path], isLater)
	}
	return removed
}

// restoreLastCopy reports whether it brought a missing file back as it was last stored.
func restoreLastCopy(ctx context.Context, request console.Request, file string) bool {
	target, err := Locate(ctx, request, file)
	if err == nil {
		_, err = Restore(ctx, target, "", false)
	}
	return err == nil
}
