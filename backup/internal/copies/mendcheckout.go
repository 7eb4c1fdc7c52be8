package copies

import (
	"context"
	"errors"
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
	historyErr := mendHistory(ctx, w)
	late := editedAfterStandby(w, asOf)
	uncommitted := git.NewPathSet(recorder.Sighted(w))
	for _, path := range late {
		uncommitted[path] = restoreLastCopy(ctx, request, w.Repo.Abs(path))
	}
	missing, err := w.Repo.Git("ls-files", "-z", "--deleted").Fields(ctx)
	isCommitted := func(path string) bool {
		return !uncommitted[path] && (slices.Contains(late, path) || !wasRemovedByWriter(w, path))
	}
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
	if err = errors.Join(historyErr, err); err != nil || len(late) == 0 {
		return err
	}
	return failure.New(failure.Conflict, "the git directory is back, but the last edits to %s came after its standby was made",
		text.Some(w.Paths.AllTyped(late), 10)).About(late...).Fix("see whose they were: cotenant log")
}

// mendHistory forgets the commits that the standby never got, which a linked reflog has gone on to name.
func mendHistory(ctx context.Context, w *workspace.Workspace) error {
	if isWhole(ctx, w.Repo.Dir) {
		return nil
	}
	err := w.Repo.Git("reflog", "expire", "--stale-fix", "--expire=never", "--expire-unreachable=never", "--all").Run(ctx)
	w.Console.Note("commits and stashes that were made after the last call began are not in it")
	if err != nil || isWhole(ctx, w.Repo.Dir) {
		return err
	}
	return failure.New(failure.Conflict, "the git directory is back, but git misses some of its objects").
		Fix("see which: git fsck").Fix("to get those that were pushed: git fetch --refetch")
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

func wasRemovedByWriter(w *workspace.Workspace, path string) bool {
	last := journal.LastContent(w.Journal.Latest(path))
	return last.Before.Exists() && !last.After.Exists()
}

// restoreLastCopy reports whether it brought a missing file back as it was last stored.
func restoreLastCopy(ctx context.Context, request console.Request, file string) bool {
	target, err := Locate(ctx, request, file)
	if err == nil {
		_, err = Restore(ctx, target, "", false)
	}
	return err == nil
}
