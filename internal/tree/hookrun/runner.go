package hookrun

import (
	"context"
	"fmt"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Runner runs the repository's own hooks for one command.
type Runner struct {
	// Settings is git's configuration, which says where the hooks are.
	Settings git.Settings

	w        *workspace.Workspace
	deferred []Call
	edited   map[Event]bool // see hasEditedHook
}

// New returns a Runner for a workspace's repository.
func New(w *workspace.Workspace, settings git.Settings) *Runner {
	return &Runner{Settings: settings, w: w, edited: map[Event]bool{}}
}

// A Call is one event's hooks, with what git gives them.
type Call struct {
	Event Event
	Args  []string
	Input []byte // nil for an event that has none
	Env   []string
	// Sends is the commit that cotenant push is about to send, or "".
	Sends string
	// Chain is set when git is the caller, and has reached cotenant's hook. It holds the hooks that are left to run.
	Chain *Chain
}

// Run runs a call's hooks, if there are any, in the place that the table of events gives them.
// The hooks that may change a commit go through Site.Commit instead.
func (r *Runner) Run(ctx context.Context, call Call) error {
	if call.Chain == nil && !r.Has(call.Event) {
		return nil
	}
	rule := call.Event.rule()
	if rule.place == afterwards {
		return r.runAfterwards(ctx, call)
	}
	site, err := r.Choose(ctx, call, r.w.Repo)
	if err != nil {
		return err
	}
	if call.Event == PrePush {
		return site.Push(ctx, call)
	}
	var committing []git.Change
	if rule.onCommit {
		if committing, err = r.w.Repo.Staged(ctx, "HEAD"); err != nil {
			return err
		}
	}
	_, err = site.runMasked(ctx, call, git.ChangedPaths(committing))
	return err
}

// Defer keeps a call for RunDeferred. It is for a hook that follows an operation whose locks are still held.
func (r *Runner) Defer(call Call) {
	if r.Has(call.Event) {
		r.deferred = append(r.deferred, call)
	}
}

// HasDeferred reports whether RunDeferred would run anything.
func (r *Runner) HasDeferred() bool { return len(r.deferred) > 0 }

// RunDeferred runs the deferred calls in order. Their operations have happened, so a failure is only a warning.
func (r *Runner) RunDeferred(ctx context.Context) {
	calls := r.deferred
	r.deferred = nil
	for _, call := range calls {
		if err := r.Run(ctx, call); err != nil {
			r.w.Console.Warn("%v", err)
		}
	}
}

// runAfterwards masks only a framework, which stashes every unstaged change at every stage.
// Other hooks see the tree as it is, since plain git runs them without cotenant.
func (r *Runner) runAfterwards(ctx context.Context, call Call) error {
	start := func(env []string) error { return r.startShared(ctx, call, env) }
	if r.behaviourOf(call).framework {
		_, err := r.behindMask(ctx, call, r.w.Repo, nil, start)
		return err
	}
	if _, err := recorder.Protect(ctx, r.w, beforeHooks); err != nil {
		return fmt.Errorf("the %s hook was not run, as the uncommitted work cannot be copied: %w", call.Event, err)
	}
	return start([]string{r.writerVariable()})
}

// writerVariable makes what a hook does the caller's, even if the caller was named by a flag.
func (r *Runner) writerVariable() string { return writer.Variable + "=" + r.w.Writer }

// insideVariable makes cotenant's checks stand aside in a repository, and its queueing commands refuse.
func insideVariable(repo *git.Repo) string { return git.InsideVariable + "=" + repo.Dir }
