// Package githook is what cotenant does when git calls one of its hooks.
package githook

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/tree/shield"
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
	if errors.Is(err, git.ErrNoWorkTree) && (call.Script != "" || call.FromConfig) { // a push received, or a bare clone
		h.w = &workspace.Workspace{Console: console.New(request)}
		return h.runChained(ctx, h.chained(), nil)
	} else if err != nil {
		return err
	}
	h.w = w
	if w.SharedRoot() != "" && (w.InsideHook() || call.Event != "pre-push") { // in a private tree only a push reaches anybody else
		return h.runChained(ctx, h.chained(), nil)
	}
	if w.InsideHook() || os.Getenv(git.InsideVariable) == "query" {
		defer h.heal(ctx)
		return h.runChained(ctx, h.chained(), nil)
	}
	if call.FromConfig && os.Getenv("HUSKY") != "0" && os.Getenv("LEFTHOOK") != "0" { // those stop a hook file short of ours
		if settings, err := w.Repo.Settings(ctx); err == nil && setup.Covered(w.Repo.HooksDir(settings), call.Event) {
			return nil
		}
	}
	_, args := proc.NearestGit()
	h.command = options.ParseGit(args)
	if h.Event == "post-index-change" || h.Event == "reference-transaction" {
		h.heal(ctx)
		return errors.Join(h.check(ctx), h.runChained(ctx, h.chained(), nil))
	}
	defer h.heal(ctx)
	return h.checkAroundChained(ctx)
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
	return workspace.New(caller, repo, workspace.LenientConfig(caller.Console, repo.Root)), nil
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
		return h.checkTransaction(ctx)
	}
	return nil
}

func (h *hook) heal(ctx context.Context) {
	if h.Script != "" {
		h.w.Console.WarnIfUnjournalled(setup.Heal(ctx, h.w, filepath.Dir(h.Script)))
	}
}

// checkAroundChained checks first, so that no formatter runs over a sweep, and last,
// because a plain commit holds no lock and files can be staged while hooks run.
func (h *hook) checkAroundChained(ctx context.Context) error {
	if strings.HasSuffix(h.Script, ".legacy") { // the framework runs next, and nothing can shield it this once
		_, err := recorder.Scan(ctx, h.w, nil, "before hooks")
		h.w.Console.WarnIfUnjournalled(err)
	}
	if err := h.check(ctx); err != nil {
		return err
	}
	chained := h.chained()
	if len(chained) == 0 {
		return nil
	}
	if ran, err := h.runInPrivate(ctx); ran || err != nil {
		return err
	}
	var committing []string
	if !strings.HasPrefix(h.Event, "post-") && h.Event != "pre-push" {
		changes, err := h.w.Repo.Staged(ctx, "HEAD")
		if err != nil {
			return err
		}
		committing = git.ChangedPaths(changes)
	}
	framework := slices.ContainsFunc(chained, func(c chainedHook) bool { return shield.IsFramework(c.script) })
	raised, err := shield.Raise(ctx, h.w, h.w.Repo, h.Event, committing, framework)
	if err != nil {
		return err
	}
	runErr := h.runChained(ctx, chained, append(raised.Env, git.InsideVariable+"="+h.w.Repo.Dir))
	if runErr != nil {
		raised.Drop()
		return runErr
	}
	staged, err := raised.Lower(ctx)
	if err != nil || h.Event != "pre-commit" {
		return err
	}
	recorder.RecordStaged(h.w, staged, journal.Indirect, "a hook")
	return h.checkCommit(ctx)
}
