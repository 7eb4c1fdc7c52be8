package staging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/private"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/staging/internal/share"
)

// TryOptions says what a private tree should hold, and what to run there.
// With neither Paths nor Rev it holds HEAD and the caller's share.
type TryOptions struct {
	Paths   []string // HEAD and what Commit would commit of these
	Mine    bool     // as in CommitOptions
	Likely  bool
	Writer  string // whose share, as in DiffOptions; it implies Mine
	Rev     string // a commit alone
	Keep    bool   // merge the command's changes to tracked and new files into the checkout, as the caller's
	Command *exec.Cmd
}

// Tried describes the private tree in which a command ran.
type Tried struct {
	Writer string   `json:"writer"`
	Tree   string   `json:"tree"`   // its root
	Commit string   `json:"commit"` // its HEAD, or "" on an unborn branch
	Paths  []string `json:"paths"`  // those that differ from that commit
	// Changed lists the tracked and new files that the command changed.
	Changed []string `json:"changed"`
	Kept    bool     `json:"kept"` // those changes are now in the checkout
}

// Try runs a command in a private tree, outside the checkout, that holds nobody else's uncommitted work.
// If the command fails, the error carries its exit status.
func Try(ctx context.Context, caller Caller, options TryOptions) (*Tried, error) {
	choosesWork := len(options.Paths) > 0 || options.Mine || options.Likely || options.Writer != ""
	switch {
	case options.Command == nil:
		return nil, failure.New(failure.Usage, "give the command to run after --").
			Fix("for example: cotenant try -- make test")
	case options.Rev != "" && choosesWork:
		return nil, failure.New(failure.Usage,
			"--rev tries a commit alone, so it takes no paths, --mine, --likely or --writer")
	}
	w, err := landing.Open(ctx, caller)
	if err != nil {
		return nil, err
	}
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	objects, err := w.TempDir() // where a purge finds them, if this command is killed
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(objects)
	w = w.WithRepo(w.Repo.WithScratchObjects(objects))
	owner, err := w.LookingAt(ctx, options.Writer)
	if err != nil {
		return nil, err
	}
	settings, err := w.Repo.Settings(ctx)
	if err != nil {
		return nil, err
	}
	// Each of these looks at every file of one tree, so they run side by side.
	var tree *private.Tree
	var taking errgroup.Group
	taking.Go(func() (err error) {
		tree, err = private.Take(ctx, w, settings)
		return err
	})
	content, err := options.content(ctx, owner, settings)
	if owner.Writer != w.Writer {
		content.Owner = owner.Writer
	}
	treeErr := taking.Wait()
	defer tree.Release()
	if err = cmp.Or(err, treeErr); err == nil {
		err = tree.Fill(ctx, content)
	}
	if err != nil {
		return nil, err
	}
	tried := &Tried{
		Writer: owner.Writer, Tree: tree.Repo().Root, Commit: content.Parent, Paths: git.ChangedPaths(content.Changes),
	}
	args := slices.Clone(options.Command.Args) // as typed: Run rewrites them
	typed := text.Quote(args...)
	err = tree.Run(ctx, options.Command)
	if ran := options.Command.Process != nil; !ran || errors.Is(err, proc.ErrInterrupted) {
		return tried, err
	}
	keepErr := tried.settleChanges(ctx, w, tree, options.Keep)
	if tried.Kept && tree.Installed(args, tried.Changed) {
		w.Console.Note("the installed packages stay in the private tree; to have them here too: cotenant run -- %s", typed)
	}
	if keepErr == nil && err != nil {
		return tried, explainFailedTry(owner, tree, content, typed, err)
	}
	return tried, keepErr
}

// settleChanges finds what the command changed, and keeps it or says that it is not kept.
func (t *Tried) settleChanges(ctx context.Context, w *workspace.Workspace, tree *private.Tree, keep bool) error {
	changed, err := tree.Changed(ctx)
	t.Changed = append([]string{}, changed...)
	names := text.Some(w.Paths.AllTyped(changed), 10)
	switch {
	case err != nil && keep:
		return fmt.Errorf("cannot tell what the command changed, so nothing was kept: %w", err)
	case err != nil:
		w.Console.Warn("cannot tell what the command changed: %v", err)
	case len(changed) == 0:
	case keep:
		if err := tree.Keep(ctx, changed); err != nil {
			return err
		}
		t.Kept = true
		w.Console.Note("kept the command's changes to %s", names)
	default:
		w.Console.Note("the command changed %s, but only in the private tree; "+
			"to keep such changes, run it again with try --keep", names)
	}
	return nil
}

func (o TryOptions) content(
	ctx context.Context, w *workspace.Workspace, settings git.Settings,
) (content private.Content, err error) {
	if content.Shared, err = w.Repo.Status(ctx, git.StatusOptions{Ignored: true}); err != nil {
		return content, err
	}
	if o.Rev != "" {
		if content.Parent, err = w.Repo.Resolve(ctx, o.Rev); err == nil && content.Parent == "" {
			err = failure.New(failure.General, "%q is not a commit; nothing was run", o.Rev).
				Fix("see the commits: git log --oneline")
		}
		if content.Parent == content.Shared.Head {
			content.Branch = content.Shared.Branch
		}
		return content, err
	}
	byLines := o.Mine || o.Writer != "" || len(o.Paths) == 0
	request := share.Request{Mine: byLines, Likely: o.Likely, Undone: "run", Settings: settings, Status: content.Shared}
	if request.Mine {
		request.Paths, err = w.Paths.Relatives(o.Paths)
	} else {
		request.Named, err = share.Select(ctx, w, o.Paths, "try")
	}
	if err != nil {
		return content, err
	}
	chosen, err := share.Choose(ctx, w, request)
	if err != nil {
		return content, err
	}
	content.Branch = content.Shared.Branch
	if chosen.Branch != nil {
		content.Branch = chosen.Branch.Name
	}
	content.Parent, content.Changes, err = chosen.Placed(ctx)
	chosen.NoteLikely("try --likely" + w.WriterFlag() + " -- COMMAND")
	if err == nil && chosen.Branch == nil && len(content.Changes) == 0 && len(chosen.Left) > len(chosen.Likely) {
		whose := "yours"
		if o.Writer != "" {
			whose = "that of " + writer.Label(w.Writer)
		}
		w.Console.Note("no uncommitted change is known to be %s, so this tries HEAD alone; "+
			"to add files: cotenant try FILE... -- COMMAND", whose)
	}
	return content, err
}

// explainFailedTry says what the tree lacked.
func explainFailedTry(
	w *workspace.Workspace, tree *private.Tree, content private.Content, command string, err error,
) error {
	problem := failure.From(err)
	problem.Reason += " in a private tree"
	tried := git.NewPathSet(git.ChangedPaths(content.Changes))
	without := lists.Filter(content.Shared.Entries, func(entry git.Entry) bool {
		return !entry.Ignored && !tried[entry.Path]
	})
	if len(without) > 0 {
		names := text.Some(w.Paths.AllTyped(git.Paths(without)), 5)
		problem.Show("  it ran without the uncommitted changes to " + names + "\n")
	}
	problem.Show(tree.DescribeUnshared() + tree.DescribeRedirected())
	tree.ExplainMisfits(problem)
	if len(command) > 200 {
		command = "COMMAND"
	}
	if len(content.Changes) > 0 {
		problem.Fix("to see whether it fails without your changes: cotenant try --rev %s -- %s",
			branches.CommittedRev(w), command)
	}
	return problem
}
