package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/casualties"
	"github.com/cotenant/cotenant/internal/tree/overlaps"
	"github.com/cotenant/cotenant/internal/workspace"
)

// after records what a call changed and showed in each tree, and returns the notices that are due.
func (h *handler) after(ctx context.Context, succeeded bool) (string, error) {
	var notices []string
	var errs []error
	for _, tree := range h.takeUnderway() {
		if lost := tree.Repository.TellIfLost(); lost != "" { // the journal went with it
			notices = append(notices, signed([]string{lost}))
			continue
		}
		w, exists := h.session.WorkspaceWithRoot(ctx, tree.Root)
		if !exists {
			continue
		}
		errs = append(errs, h.end(ctx, w, tree.Sequel, succeeded))
		if tree.RunsProgram {
			notices = append(notices, h.explainFailure(ctx, w, succeeded))
		}
		notices = append(notices, noticesAtCall(w))
	}
	return joinLines(notices), errors.Join(errs...)
}

// end is after for one tree.
func (h *handler) end(ctx context.Context, w *workspace.Workspace, sequel guard.Sequel, succeeded bool) (err error) {
	call, open := w.Journal.Call(w.Writer, h.event.Tool.CallID)
	if open {
		err = h.recordChanges(ctx, w, call, succeeded)
	}
	for path, version := range call.Shows {
		if succeeded || slices.Contains(sequel.FirstReads, path) {
			recorder.NoteSeen(w, path, version, call.Started)
		}
	}
	if sequel.Switches {
		branch, _ := w.Repo.Branch(ctx)
		w.SawBranch(branch)
	}
	if !succeeded {
		return err
	}
	notStoredEarly := lists.Filter(sequel.EarlyReads, func(path string) bool { return !call.Shows[path].Exists() })
	noteReads(ctx, w, append(notStoredEarly, sequel.Reads...))
	if sequel.Stashes {
		claimStash(ctx, w)
	}
	if sequel.Picks && open {
		claimPick(ctx, w, call)
	}
	return err
}

func (h *handler) recordChanges(ctx context.Context, w *workspace.Workspace, call journal.Call, succeeded bool) error {
	if h.event.Tool.Background && !call.Background { // it was moved there when it took too long
		call.Background = true
		w.Console.WarnIfUnjournalled(w.Journal.SaveCall(call))
	}
	finish := recorder.Finish
	if call.Background { // it stays open until the turn ends
		finish = recorder.Settle
	}
	tellCaller(w, casualties.InNet(ctx, w, call, recorder.CheckNets(ctx, w, call, !call.Background)))
	// A command that failed may still have written; an edit that failed did not.
	events, err := finish(ctx, w, call, succeeded || call.Kind == journal.Shell)
	tellCaller(w, casualties.Overwritten(ctx, w, call, events))
	if call.Kind == journal.Shell { // an edit tool's change was judged, and told, before it was made
		notice, err := overlaps.TellOfCall(ctx, w, events)
		w.Console.WarnIfUnjournalled(err)
		if notice != "" {
			tell(w, w.Writer, signed([]string{notice}))
		}
	}
	if len(events) > 0 {
		safety.AddToStandby(ctx, w)
	}
	recorder.PruneLater(w)
	return err
}

// claimStash notes a new stash as the caller's, unless a git hook has said whose it is.
func claimStash(ctx context.Context, w *workspace.Workspace) {
	if stash := newCommit(ctx, w, "refs/stash"); stash != "" && w.Journal.WriterOfStash(stash) == "" {
		w.Console.WarnIfUnjournalled(w.Journal.AddStash(stash, w.Writer))
	}
}

// claimPick notes a call's cherry-pick as the caller's, unless a git hook has said whose it is.
func claimPick(ctx context.Context, w *workspace.Workspace, call journal.Call) {
	pick := newCommit(ctx, w, "HEAD")
	if pick != "" && pick != call.Head && w.Repo.MovedByPick(ctx) && w.Journal.LandingOf(pick).Writer == "" {
		w.Console.WarnIfUnjournalled(w.Journal.AddLanding(journal.Landing{
			Commit: pick, Writer: w.Writer, Time: time.Now(),
		}))
	}
}

// newCommit returns the commit at a ref, if that commit is under a minute old.
func newCommit(ctx context.Context, w *workspace.Workspace, ref string) string {
	tips, _ := w.Repo.Log(ctx, "-1", "--ignore-missing", ref, "--")
	if len(tips) == 0 || w.Now.Sub(tips[0].Committed) >= time.Minute {
		return ""
	}
	return tips[0].ID
}
