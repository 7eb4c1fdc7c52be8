package private

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/tree/shield"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// Hooks runs the hooks of one commit or push in a private tree.
type Hooks struct {
	shared  shield.Hooks
	event   string
	status  *git.Status         // of the shared tree
	outside []*attribution.File // the uncommitted work that the hooks will not see
}

// MayTakeHooks reports, without looking at the tree, whether an event's hooks could run in a private tree.
func MayTakeHooks(hooks shield.Hooks, event string) bool {
	w := hooks.Workspace
	if w.InsideHook() || w.SharedRoot() != "" {
		return false
	}
	events := []string{event}
	if event == "pre-commit" { // these use COMMIT_EDITMSG, which a neighbour's git commit would write over in the shared tree
		events = append(events, "prepare-commit-msg", "commit-msg")
	}
	if _, has := w.Journal.BranchOf(w.Writer); has { // only there can hooks see that branch checked out
		return slices.ContainsFunc(events, hooks.Any)
	}
	return w.Config.Hooks.Tree != config.SharedTree && slices.ContainsFunc(events, hooks.MayReadTree)
}

// HooksFor applies the setting hooks.tree to pre-commit or pre-push, and returns nil if the hooks belong in the shared tree.
// For a commit, index holds exactly that commit.
func HooksFor(ctx context.Context, hooks shield.Hooks, event string, index *git.Repo) (*Hooks, error) {
	if !MayTakeHooks(hooks, event) {
		return nil, nil
	}
	w := hooks.Workspace
	status, err := index.Status(ctx, git.StatusOptions{Ignored: true})
	if err != nil {
		return nil, err
	}
	outside, err := attribution.InspectRecent(ctx, w, lists.Filter(status.Entries, func(entry git.Entry) bool {
		return !entry.Ignored && (entry.Untracked || entry.Unstaged != '.' || event == "pre-push")
	}))
	if err != nil {
		return nil, err
	}
	namedWork := slices.ContainsFunc(outside, func(file *attribution.File) bool {
		return slices.ContainsFunc(file.Credit().Writers, func(name string) bool { return name != writer.Person })
	})
	// A hook that resets the tree when it fails would lose a line that a neighbour adds while it runs.
	mayLose := hooks.ResetOnFailure(event) && (w.Named() || len(w.ActiveOthers()) > 0)
	_, hasBranch := w.Journal.BranchOf(w.Writer)
	if w.Config.Hooks.Tree == config.PrivateTree || hasBranch || namedWork || len(outside) > 0 && w.Named() || mayLose {
		return &Hooks{hooks, event, status, outside}, nil
	}
	return nil, nil
}

// Commit calls run with a tree of exactly a commit. Whether or not that fails, what the hooks changed is merged
// into the shared tree. It returns what they staged, with its blobs in the shared repository.
func (h *Hooks) Commit(ctx context.Context, parent string, changes []git.Change, run func(*Tree) error) ([]git.Change, error) {
	taken, _ := h.shared.Workspace.Journal.BranchOf(h.shared.Workspace.Writer)
	content := Content{Branch: cmp.Or(taken.Name, h.status.Branch), Parent: parent, Changes: changes, Committing: true}
	staged, err := h.inTree(ctx, content, run)
	return staged, withOutcome(err, "nothing was committed")
}

func (h *Hooks) inTree(ctx context.Context, content Content, run func(*Tree) error) ([]git.Change, error) {
	w := h.shared.Workspace
	content.Shared = h.status
	tree, err := Take(ctx, w, h.shared.Settings)
	defer tree.Release()
	if err == nil {
		err = tree.Fill(ctx, content)
	}
	if err != nil {
		return nil, failure.From(err).Fix("%s", h.inSharedInstead())
	}
	// A ledger's old lines may not change, so a formatter's work on one must go unseen.
	if err := tree.Repo().Freeze(ctx, tree.ledgersIn(content)); err != nil {
		return nil, err
	}
	runErr := run(tree)
	if errors.Is(runErr, proc.ErrInterrupted) { // a file may be half written
		return nil, runErr
	}
	if runErr == nil {
		h.warnOfMissingTools(tree)
	}
	staged, err := tree.carryBack(ctx, h.event, content, runErr == nil)
	return staged, cmp.Or(runErr, err)
}

// warnOfMissingTools spots a hook that may have passed only because a program that it runs if present was not.
func (h *Hooks) warnOfMissingTools(tree *Tree) {
	w, unshared := h.shared.Workspace, git.NewPathSet(tree.unshared)
	for _, word := range h.shared.Words(h.event) {
		file := path.Clean(word)
		if info, err := os.Stat(w.Repo.Abs(file)); unshared.Covers(file) && err == nil && snapshot.ModeOf(info) == git.ModeExecutable && !disk.Exists(tree.Repo().Abs(file)) {
			w.Console.Warn("the %s hook names %s, which is ignored and so was not in its private tree; to link it in, list it in try.share", h.event, w.Paths.Shown(file))
		}
	}
}

func (h *Hooks) inSharedInstead() string {
	return "or have hooks run in the shared tree: " + h.shared.Workspace.Paths.Offer("set", config.FileName) + " hooks.tree shared"
}

func withOutcome(err error, outcome string) error {
	if err == nil {
		return nil
	}
	return failure.From(err).WithOutcome(outcome)
}

// Run runs hooks in a tree. It fails if the shared tree has a hook that this one lacks.
func (h *Hooks) Run(ctx context.Context, tree *Tree, call git.HookCall) error {
	w, repo := h.shared.Workspace, tree.Repo()
	settings := h.shared.Settings
	if dir := tree.top.hooksPath(); dir != "" {
		settings = append(slices.Clip(settings), git.Setting{Key: "core.hookspath", Value: dir})
	}
	if !(shield.Hooks{Workspace: w.WithRepo(repo), Settings: settings}).Any(call.Event) {
		return failure.New(failure.General, "the %s hook is missing from the private tree, where it was to run", call.Event).
			Fix("if it leads to a file that is not committed, commit that first; if the file is ignored, list it in try.share").Fix("%s", h.inSharedInstead())
	}
	command, err := repo.Preparing(nil).Hook(ctx, settings, call, repo.Dir)
	if err != nil {
		return err
	}
	cmd, err := command.Env(git.InsideVariable+"="+repo.Dir, writer.Variable+"="+w.Writer).Command(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	if call.Event != "pre-push" { // as git commit does
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE=.git/index")
	}
	cmd.Cancel, cmd.Stdout, cmd.Stderr = nil, w.Console.Messages, w.Console.Messages
	if err = tree.start(ctx, cmd); err != nil && cmd.Process != nil && !errors.Is(err, proc.ErrInterrupted) {
		return h.failed(tree, call.Event, failure.From(err).Code)
	}
	return err
}

func (h *Hooks) failed(tree *Tree, event string, status failure.Code) error {
	what := "the commit"
	if event == "pre-push" {
		what = "what is pushed"
	}
	problem := failure.New(failure.General, "the %s hook failed (exit status %d)", event, status).Show("  it ran in a private tree of exactly " + what)
	if len(h.outside) > 0 {
		problem.Show(", without this uncommitted work:\n" + rules.ListSomeOwners(h.shared.Workspace, h.outside, 8))
	} else {
		problem.Show("\n")
	}
	return problem.Show(tree.DescribeUnshared()).
		Fix("fix what it reported, or commit first what it depends on, then run the same command again").
		Fix("if it needs an ignored file, list that in try.share in %s", config.FileName).Fix("%s", h.inSharedInstead())
}
