package staging

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/lockfile"
	"github.com/cotenant/cotenant/staging/internal/replay"
)

// A syncer is one pull, push or preflight.
type syncer struct {
	w      *workspace.Workspace
	caller Caller
	hooks  *hookrun.Runner
	branch string
	taken  bool   // the branch is a writer's own, and not checked out
	remote string // "" if the branch has no upstream
	merge  string // the upstream's ref on the remote
	// followed is the tracking ref of the branch's real upstream, where remote and merge name another place to push to.
	followed string

	continuing bool                          // this is pull --continue, so the ways out of a refusal differ
	aside      branchMove                    // how a branch that is on disk is to move along with the tree
	lease      string                        // the remote's tip that a push may replace, or ""
	published  map[string]branches.Published // by name, once the remotes have been asked
}

func openSyncer(ctx context.Context, caller Caller) (*syncer, error) {
	w, err := landing.Open(ctx, caller)
	if err != nil {
		return nil, err
	}
	s := &syncer{w: w, caller: caller, hooks: hookrun.New(w, nil)}
	if s.branch, err = rules.CurrentBranch(ctx, w); err != nil {
		return nil, err
	}
	w.Console.WarnIfUnjournalled(branches.Mend(ctx, w))
	if s.hooks.Settings, err = w.Repo.Settings(ctx); err != nil {
		return nil, err
	}
	if s.merge = s.setting("merge"); s.merge != "" {
		s.remote = s.setting("remote")
	}
	return s, nil
}

func (s *syncer) setting(name string) string {
	return s.hooks.Settings.Get("branch." + s.branch + "." + name)
}

// upstream names the upstream for people.
func (s *syncer) upstream() string {
	return strings.TrimSuffix(s.remote+"/"+strings.TrimPrefix(s.merge, "refs/heads/"), "/")
}

// tracking is where fetches keep the upstream.
func (s *syncer) tracking() string {
	if s.remote == "." {
		return s.merge
	}
	if s.hooks.Settings.Get("remote."+s.remote+".url") == "" { // the branch follows a bare address
		return "refs/cotenant/upstream/" + s.branch
	}
	return cmp.Or(s.hooks.Settings.Tracking(s.remote, s.merge), "refs/remotes/"+s.upstream())
}

func (s *syncer) needUpstream() error {
	if key := "branch." + s.branch + ".merge"; len(lists.Distinct(s.hooks.Settings.All(key))) > 1 {
		return failure.New(failure.Refused,
			"%s names several branches, and commits can go on top of only one; nothing was changed", key).
			Fix("name one: git branch --set-upstream-to=REMOTE/BRANCH")
	}
	if s.remote != "" {
		return nil
	}
	return failure.New(failure.General, "the branch %s has no upstream; nothing was changed", s.branch).
		Fix("publish it, which sets one: cotenant push").Fix("or name one: git branch --set-upstream-to=REMOTE/BRANCH")
}

// A remoteLock is one command's turn in the queue for the remote.
type remoteLock struct {
	lock             *lockfile.Lock
	runDeferredHooks func()
}

// Release gives the turn up, and then runs the hooks that follow what was done in it, such as post-merge.
// Run any earlier, a slow hook would hold up every other writer's push. Calling Release again does nothing.
func (l *remoteLock) Release() {
	l.lock.Release()
	l.runDeferredHooks()
}

// holdRemote queues this tree's fetches and pushes, which would otherwise fight over the tracking refs.
func (s *syncer) holdRemote(ctx context.Context) (*remoteLock, error) {
	if s.w.InsideHook() {
		return nil, failure.New(failure.Refused, "this command cannot run from a hook of another cotenant command")
	}
	path := filepath.Join(s.w.StateDir, "remote.lock")
	if err := disk.EnsureState(path); err != nil {
		return nil, err
	}
	held := &remoteLock{runDeferredHooks: func() { s.hooks.RunDeferred(ctx) }}
	holder := console.Holder(path, "the queue for the remote")
	err := s.w.Console.Wait(ctx, holder, func(ctx context.Context) (err error) {
		held.lock, err = lockfile.Acquire(ctx, path)
		return err
	})
	return held, err
}

// transfer sets a fetch or push up to show git's progress on a terminal. Until done is called, a slow one gets a note.
func (s *syncer) transfer(verb string, refspecs []string, env ...string) (transfer git.Transfer, done func() bool) {
	transfer = git.Transfer{
		Remote: s.remote, Refspecs: refspecs, Progress: s.w.Console.IsTerminal(),
		Env: append([]string{git.InsideVariable + "=" + s.w.Repo.Dir}, env...),
	}
	if verb == "push" && s.lease != "" {
		transfer.Flags = []string{"--force-with-lease=" + s.merge + ":" + s.lease}
	}
	hookMayPrint := verb == "push" && s.hooks.Has(hookrun.PrePush)
	if transfer.Progress || hookMayPrint {
		transfer.Messages = s.w.Console.Messages
	}
	slow := time.AfterFunc(time.Second, func() { s.w.Console.Note("waiting for git %s with %s", verb, s.remote) })
	return transfer, slow.Stop
}

func (s *syncer) replayer() *replay.Replayer {
	replayer := replay.New(s.w, s.hooks.Settings, s.upstream(), s.tracking())
	if s.continuing {
		replayer.ResolveCommand = resolveAgain
	}
	return replayer
}

// errNotOnRemote reports that the remote has no such branch.
var errNotOnRemote = errors.New("the remote does not have the branch")

func (s *syncer) errNotOnRemote() error {
	return failure.New(failure.General, "%w %s; nothing was changed", errNotOnRemote, s.upstream()).
		Fix("publish it: cotenant push")
}

// fetchAll is fetch that also gets all that git pull would.
func (s *syncer) fetchAll(ctx context.Context) (string, error) {
	if known := s.knownUpstream(ctx); known != "" {
		s.w.Console.WarnIfUnjournalled(branches.NotePublished(ctx, s.w, known))
	}
	return s.fetch(ctx, s.hooks.Settings.All("remote."+s.remote+".fetch")...)
}

// fetch returns the upstream's tip.
func (s *syncer) fetch(ctx context.Context, more ...string) (string, error) {
	for attempt := 1; s.remote != "."; attempt++ {
		transfer, done := s.transfer("fetch", append([]string{"+" + s.merge + ":" + s.tracking()}, more...))
		err := s.w.Repo.Fetch(ctx, transfer)
		done()
		if err == nil {
			break
		}
		if strings.Contains(err.Error()+"\n", "couldn't find remote ref "+s.merge+"\n") {
			return "", s.errNotOnRemote()
		}
		if attempt == 5 || !lostRace(err.Error()) {
			return "", cannotFetch(s.remote, err)
		}
	}
	return s.w.Repo.Resolve(ctx, s.tracking())
}

func cannotFetch(remote string, err error) error {
	return failure.New(failure.General, "cannot fetch from %s; nothing was changed", remote).Show(gitSaid(err)).
		Fix("check the connection, credentials and address (git remote -v), then try again")
}

// knownUpstream returns the upstream's tip as it was last fetched, or "".
func (s *syncer) knownUpstream(ctx context.Context) string {
	if s.remote == "" {
		return ""
	}
	tip, _ := s.w.Repo.Resolve(ctx, s.tracking()) // it may never have been fetched
	return tip
}

func gitSaid(err error) string {
	var failed *git.Error
	if errors.As(err, &failed) {
		return failed.Stderr + "\n"
	}
	return err.Error() + "\n"
}

func lostRace(output string) bool {
	for _, sign := range []string{
		"fetch first", "non-fast-forward", "cannot lock ref", "failed to update ref", "incorrect old value",
		"reference already exists", "failed to lock", "stale info",
	} {
		if strings.Contains(output, sign) {
			return true
		}
	}
	return false
}
