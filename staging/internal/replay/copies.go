package replay

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
)

// An Outcome says what a rebase made of the local commits.
type Outcome struct {
	Rewrites []git.Rewrite // each commit that was made again, with its copy, oldest first
	Dropped  []git.Commit
	upstream string
}

// Compare finds what became of the commits that only old has. next has their copies, on top of upstream.
// A commit that has no trailer is known only by its id, so each copy is recorded as its original's writer's.
func Compare(ctx context.Context, w *workspace.Workspace, old, next, upstream string) (outcome Outcome, err error) {
	originals, err := w.Repo.Log(ctx, "--reverse", "--topo-order", old, "^"+next, "--")
	if err != nil || len(originals) == 0 {
		return outcome, err
	}
	copies, err := w.Repo.Log(ctx, "--reverse", "--topo-order", next, "^"+upstream, "^"+old, "--")
	if err != nil {
		return outcome, err
	}
	outcome.upstream = upstream
	for i, name := range w.Journal.WritersOf(originals) {
		at := slices.IndexFunc(copies, originals[i].IsCopyOf)
		if at < 0 {
			outcome.Dropped = append(outcome.Dropped, originals[i])
			continue
		}
		if name != "" && originals[i].Writer == "" {
			landing := journal.Landing{Commit: copies[at].ID, Writer: name, Time: time.Now()}
			err = errors.Join(err, w.Journal.AddLanding(landing))
		}
		outcome.Rewrites = append(outcome.Rewrites, git.Rewrite{Old: originals[i].ID, New: copies[at].ID})
		copies = slices.Delete(copies, at, at+1)
	}
	return outcome, errors.Join(err, outcome.notePublished(ctx, w, old, next))
}

// notePublished counts the copies of published commits as published, since their squash may be yet to come.
func (o Outcome) notePublished(ctx context.Context, w *workspace.Workspace, old, next string) error {
	if len(o.Rewrites) == 0 {
		return nil
	}
	unpushed, err := branches.Unpushed(ctx, w, old, next)
	if err != nil {
		return err
	}
	for _, rewrite := range slices.Backward(o.Rewrites) {
		if !unpushed[rewrite.Old] {
			return w.Journal.NotePublished(rewrite.New)
		}
	}
	return nil
}

// TellOfLosses names each commit that was dropped, and each file in which a merge driver passed a commit's change over.
// It also names commits that were kept although the upstream may have them as a squash.
func (o Outcome) TellOfLosses(ctx context.Context, w *workspace.Workspace) error {
	for _, commit := range o.Dropped {
		w.Console.Note("dropped the local commit %s (%s), as the upstream has its changes or overrules them; "+
			"to see it: git show %[1]s", text.Short(commit.ID), text.Clip(commit.Subject, longestSubject))
	}
	if len(o.Rewrites) == 0 {
		return nil
	}
	var ids []string
	for _, rewrite := range o.Rewrites {
		ids = append(ids, rewrite.Old, rewrite.New)
	}
	changes, err := w.Repo.ChangesOf(ctx, ids)
	if err != nil {
		return err
	}
	for _, rewrite := range o.Rewrites {
		kept := git.NewPathSet(git.ChangedPaths(changes[rewrite.New]))
		for _, path := range git.ChangedPaths(changes[rewrite.Old]) {
			if !kept[path] && w.Merges().HasDriver(ctx, path) {
				w.Console.Note("%s has a merge driver, and the local commit %s no longer changes it; "+
					"to see what it did: git show %[2]s -- %s",
					w.Paths.Shown(path), text.Short(rewrite.Old), w.Paths.Pathspecs(path))
			}
		}
	}
	r := &Replayer{w: w}
	isOrdinary := func(change git.Change) bool { return !r.mergesItself(ctx, change.Path) }
	if slices.ContainsFunc(changes[o.Rewrites[0].Old], isOrdinary) {
		return nil
	}
	return r.tellOfDoubt(ctx, o)
}

// tellOfDoubt names an incoming commit that is either a squash of commits that were kept, or another clone's equal
// addition. It offers a revert, as that works too once the commits have been pushed.
func (r *Replayer) tellOfDoubt(ctx context.Context, o Outcome) error {
	first, last := o.Rewrites[0], o.Rewrites[len(o.Rewrites)-1]
	twin, err := r.findSquash(ctx, squashSearch{
		fork: first.Old + "^", head: last.Old, upstream: o.upstream, assumePushed: true,
	})
	if twin == nil {
		return err
	}
	var copies []string
	originals := git.IDs(twin.commits)
	for _, rewrite := range slices.Backward(o.Rewrites) {
		if slices.Contains(originals, rewrite.Old) {
			copies = append(copies, text.Short(rewrite.New))
		}
	}
	r.w.Console.Note("the incoming commit %s adds the same to counters or ledgers as the local %s, and both were "+
		"counted; if it is a squash of that work, take the local one back: git revert --no-edit %s",
		text.Short(twin.id), text.Some(copies, 5), strings.Join(copies, " "))
	return nil
}

const longestSubject = 72
