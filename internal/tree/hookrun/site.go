package hookrun

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Site is the tree in which the hooks of one commit or push run.
type Site struct {
	*Runner
	event Event
	index *git.Repo // for a commit, it holds exactly that commit

	// These two are set only for a private tree.
	status  *git.Status         // of the shared tree
	outside []*attribution.File // the uncommitted work that the hooks will not see
}

// IsPrivate reports whether the hooks run in a private tree, where they need no lock on the shared one.
func (s *Site) IsPrivate() bool { return s.status != nil }

// Shared returns the site of hooks that run in the shared tree, on an index.
func (r *Runner) Shared(index *git.Repo) *Site { return &Site{Runner: r, index: index} }

// MayRunApart reports, without looking at the tree, whether Choose could give an event a private tree.
func (r *Runner) MayRunApart(ctx context.Context, event Event) bool {
	if event.rule().place != apart || r.w.InsideHook() || r.w.SharedRoot() != "" {
		return false
	}
	events := []Event{event}
	if event == PreCommit { // a neighbour's git commit would write over the message hooks' COMMIT_EDITMSG
		events = CommitEvents()
	}
	isEdited := func(event Event) bool { return r.hasEditedHook(ctx, event) }
	if r.callerHasBranch() { // only in a private tree can hooks see that branch checked out
		return slices.ContainsFunc(events, r.Has) || slices.ContainsFunc(events, isEdited)
	}
	return r.w.Config.Hooks.Tree != config.SharedTree &&
		(slices.ContainsFunc(events, r.mayReadTree) || slices.ContainsFunc(events, isEdited))
}

// Runs reports whether an event may have hooks at the site. A private tree has the committed ones.
func (s *Site) Runs(ctx context.Context, event Event) bool {
	return s.Has(event) || s.IsPrivate() && s.hasEditedHook(ctx, event)
}

// Judges is JudgeCommits for the hooks at the site.
func (s *Site) Judges(ctx context.Context) bool {
	return s.JudgeCommits() || s.IsPrivate() && (s.hasEditedHook(ctx, PreCommit) || s.hasEditedHook(ctx, CommitMsg))
}

func (r *Runner) callerHasBranch() bool {
	_, has := r.w.Journal.BranchOf(r.w.Writer)
	return has
}

// Choose applies the table of events and the setting hooks.tree to a call.
// For a commit, index holds exactly that commit.
func (r *Runner) Choose(ctx context.Context, call Call, index *git.Repo) (*Site, error) {
	// A framework that has displaced cotenant's script goes on to run in the shared tree in any case.
	displaced := call.Chain != nil && call.Chain.CalledByFramework
	if displaced || !r.MayRunApart(ctx, call.Event) {
		return r.Shared(index), nil
	}
	status, err := index.Status(ctx, git.StatusOptions{Ignored: true})
	if err != nil {
		return nil, err
	}
	recorder.NoteOnsets(r.w, status) // for later private trees, even if this call needs none
	outside, err := attribution.InspectRecent(ctx, r.w, lists.Filter(status.Entries, func(entry git.Entry) bool {
		isJudged := call.Event == PreCommit && !entry.Untracked && entry.Unstaged == '.'
		return !entry.Ignored && !isJudged
	}))
	if err != nil {
		return nil, err
	}
	site := &Site{Runner: r, event: call.Event, index: index, status: status, outside: outside}
	if !site.needsPrivateTree(call) {
		return r.Shared(index), nil
	}
	return site, nil
}

func (s *Site) needsPrivateTree(call Call) bool {
	w := s.w
	sendsOtherFiles := call.Sends != "" && call.Sends != s.status.Head
	if w.Config.Hooks.Tree == config.PrivateTree || s.callerHasBranch() || sendsOtherFiles {
		return true
	}
	namedWork := slices.ContainsFunc(s.outside, func(file *attribution.File) bool {
		return slices.ContainsFunc(file.Credit().Writers, func(name string) bool { return name != writer.Person })
	})
	besideNamedCaller := len(s.outside) > 0 && w.Named()
	// A hook that resets the tree when it fails would lose a line that a neighbour adds while it runs.
	mayLoseLines := s.behaviourOf(call).resets && s.namedWriterIsActive()
	maskWouldSkipChecks := call.Event == PreCommit && s.hasUnstagedPackageSettings()
	return namedWork || besideNamedCaller || mayLoseLines || maskWouldSkipChecks || s.neighbourHasInstalled()
}

// neighbourHasInstalled reports whether a writer who is at work may have changed packages, which git does not show.
func (r *Runner) neighbourHasInstalled() bool {
	var writers []string
	for _, install := range r.w.Journal.Installs() {
		writers = append(writers, install.Writer)
	}
	return slices.ContainsFunc(lists.Distinct(writers), func(name string) bool {
		return !r.w.ActsFor(name) && r.w.IsActive(name)
	})
}

// WarnOfConfigHooks is for plain git, which starts config hooks itself, where an event's belong in a private tree.
func (r *Runner) WarnOfConfigHooks(ctx context.Context, event Event) {
	if len(r.configHooks(event)) == 0 {
		return
	}
	if site, err := r.Choose(ctx, Call{Event: event}, r.w.Repo); err == nil && site.IsPrivate() {
		r.w.Console.Warn("git runs its %s config hooks in the shared tree, where they see everybody's uncommitted work; "+
			"to have them judge yours alone, use cotenant %s", event, strings.TrimPrefix(string(event), "pre-"))
	}
}

func (r *Runner) namedWriterIsActive() bool { return r.w.Named() || len(r.w.ActiveOthers()) > 0 }

// Steps calls run for each hook of a commit. repo is the repository in which they run.
type Steps func(repo *git.Repo, run func(Call) error) error

// Commit runs the hooks of a commit that makes changes to parent. What they stage goes into the site's index,
// and is returned. What they change on disk reaches the shared tree, whether or not they pass.
func (s *Site) Commit(ctx context.Context, parent string, changes []git.Change, steps Steps) ([]git.Change, error) {
	if s.IsPrivate() {
		return s.commitInPrivate(ctx, parent, changes, steps)
	}
	var staged []git.Change
	err := steps(s.w.Repo, func(call Call) error {
		more, err := s.runMasked(ctx, call, git.ChangedPaths(changes))
		staged = append(staged, more...)
		if failed := (*hookFailed)(nil); errors.As(err, &failed) {
			return failure.New(failure.General, "%w; nothing was committed", err).
				Fix("fix what it reported, then run the same command again")
		}
		return err
	})
	return staged, err
}

func (s *Site) runMasked(ctx context.Context, call Call, committing []string) (staged []git.Change, err error) {
	return s.behindMask(ctx, call, s.index, committing, func(env []string) error {
		return s.startShared(ctx, call, env)
	})
}
