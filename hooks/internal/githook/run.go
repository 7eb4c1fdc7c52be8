// Package githook is what cotenant does when git calls one of its hooks.
package githook

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// An Invocation is one call from git.
type Invocation struct {
	Event      string
	Args       []string
	Input      io.Reader
	Output     io.Writer
	Script     string // the shim that was run, beside which the earlier hooks are kept
	FromConfig bool
}

type hook struct {
	w *workspace.Workspace
	Invocation
	input   []byte
	command options.Git // the git command that is calling; its Verb is "" where the system does not tell
}

// Run runs the hooks that ours stands in for, and our own checks.
func Run(ctx context.Context, request console.Request, call Invocation) error {
	if probe := os.Getenv(setup.ProbeVariable); probe != "" {
		return os.WriteFile(probe, []byte(call.Event), 0o600)
	}
	h := &hook{Invocation: call}
	if slices.Contains([]string{"pre-push", "reference-transaction", "post-rewrite"}, call.Event) {
		var err error
		if h.input, err = io.ReadAll(call.Input); err != nil {
			return err
		}
	}
	w, err := open(ctx, request)
	calledByGit := call.Script != "" || call.FromConfig
	if errors.Is(err, git.ErrNoWorkTree) && calledByGit { // a push received, or a bare clone
		h.w = &workspace.Workspace{Console: console.New(request)}
		return h.passOn(ctx)
	} else if err != nil {
		return err
	}
	h.w = w
	calledByFramework := !calledByGit && os.Getenv("PRE_COMMIT") != ""
	if calledByFramework {
		w.Console.WarnIfUnjournalled(setup.FollowFramework(w))
	}
	// In a private tree there is nothing to check but a push, which reaches other people.
	pushesOut := call.Event == "pre-push" && !w.InsideHook()
	if w.SharedRoot() != "" && !pushesOut {
		return h.passOn(ctx)
	}
	if w.InsideHook() || os.Getenv(git.InsideVariable) == "query" {
		defer h.heal(ctx)
		return h.passOn(ctx)
	}
	// A config hook leaves the check to the hook file, unless that file's manager is switched off and never gets to it.
	if call.FromConfig && os.Getenv("HUSKY") != "0" && os.Getenv("LEFTHOOK") != "0" {
		settings, err := w.Repo.Settings(ctx)
		hookrun.New(w, settings).WarnOfConfigHooks(ctx, hookrun.Event(call.Event))
		if err == nil && hookrun.ReachesCotenant(w.Repo.HooksDir(settings), call.Event) {
			return nil
		}
	}
	_, args := proc.NearestGit()
	h.command = options.ParseGit(args)
	// The framework's own git calls fire hooks too, whose output nobody sees.
	if calledByGit && (h.command.Verb == "commit" || h.Event == "pre-commit" || h.Event == "pre-push") {
		setup.TellNews(w)
	}
	if h.Event == "post-index-change" || h.Event == "reference-transaction" {
		h.heal(ctx)
		return errors.Join(h.check(ctx), h.passOn(ctx))
	}
	defer h.heal(ctx)
	err = h.checkAroundChained(ctx)
	if calledByFramework && w.SharedRoot() == "" {
		return h.installTheRest(ctx, err)
	}
	return err
}

// installTheRest comes after the check, which must know that no hook saw the staging. It returns the check's verdict.
func (h *hook) installTheRest(ctx context.Context, verdict error) error {
	var refused []string
	if failure.Is(verdict, failure.Refused) {
		refused = failure.From(verdict).Files
	}
	program, err := setup.InstallUnderFramework(ctx, h.w, h.Event, refused)
	if err != nil {
		return cmp.Or(verdict, error(failure.New(failure.General,
			"cannot install the hooks that keep the framework from losing other writers' work: %w", err).
			Fix("to go on without them: git config cotenant.selfInstall false")))
	}
	if verdict != nil {
		return failure.From(verdict).Offering(program)
	}
	return nil
}

// open finds the workspace as seen from where the git command was typed, which is where its ways out will be.
func open(ctx context.Context, request console.Request) (*workspace.Workspace, error) {
	// A mistyped name must not make git unusable.
	if _, err := writer.Identify(request.Writer); err != nil {
		console.New(request).Warn("%v", err)
		request.Writer = writer.Person
	}
	caller, err := workspace.Identify(request)
	if err != nil {
		return nil, err
	}
	repo, err := git.Open(ctx, caller.Dir)
	if err != nil {
		return nil, err
	}
	caller.Dir, caller.KeepBranch = repo.Abs(os.Getenv("GIT_PREFIX")), true
	return workspace.New(caller, repo, workspace.LenientConfig(caller.Console, repo)), nil
}

func (h *hook) check(ctx context.Context) error {
	switch h.Event {
	case "post-index-change":
		h.w.Console.WarnIfUnjournalled(h.noteStaging(ctx))
	case "pre-commit":
		return h.checkCommit(ctx)
	case "pre-push":
		return h.checkPush(ctx)
	case "reference-transaction":
		h.w.Console.WarnIfUnjournalled(h.watchTips(ctx))
		h.noteAccepted()
		return h.checkTransaction(ctx)
	}
	return nil
}

func (h *hook) heal(ctx context.Context) {
	if h.Script != "" {
		h.w.Console.WarnIfUnjournalled(setup.Heal(ctx, h.w, filepath.Dir(h.Script)))
	}
}
