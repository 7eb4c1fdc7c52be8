package staging

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/candidate"
	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/private"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/share"
	"github.com/cotenant/cotenant/internal/shield"
	"github.com/cotenant/cotenant/internal/workspace"
)

// CommitOptions says what to commit, and how.
type CommitOptions struct {
	Paths         []string
	Message       string // with Amend, "" keeps the old one
	Mine          bool   // only the caller's changes, down to its lines
	Take          bool   // even if the files hold another active writer's lines
	Amend         bool
	DryRun        bool
	NoVerify      bool   // skip the pre-commit and commit-msg hooks
	RewriteLedger string // the reason for which a ledger may lose or change lines
	Likely        bool   // with Mine: the caller's likely changes too
}

// Committed describes a commit.
type Committed struct {
	Commit  string   `json:"commit"` // "" for a dry run, or when there was nothing to commit
	Branch  string   `json:"branch"`
	Writer  string   `json:"writer"`
	Subject string   `json:"subject"`
	Paths   []string `json:"paths"`
	Left    []string `json:"left"` // with Mine or a directory: paths that still hold uncommitted changes
}

// Commit commits exactly the named files, or the caller's own changes. It queues
// behind other commits, and leaves what others have staged staged.
func Commit(ctx context.Context, caller Caller, options CommitOptions) (*Committed, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	w, err := landing.Open(ctx, console.Request(caller))
	if err != nil {
		return nil, err
	}
	branch, err := rules.CurrentBranch(ctx, w)
	if err == nil {
		err = rules.StopIfMoved(w, branch, "nothing was committed", options.DryRun)
	}
	if err != nil {
		return nil, err
	}
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	request, err := options.request(ctx, w)
	if err != nil {
		return nil, err
	}
	result, err := commit(ctx, w, branch, request, options)
	if err != nil {
		return nil, err
	}
	if result.Commit != "" && result.Branch == branch { // the hook would take HEAD for the new commit
		if err := (shield.Hooks{Workspace: w, Settings: request.Settings}).RunAfter(ctx, "post-commit"); err != nil {
			w.Console.Warn("%v", err)
		}
	}
	if len(result.Paths) > 0 {
		remindOfCompanions(ctx, w, result.Paths)
	}
	return result, nil
}

// request reads git's settings while it resolves the named files.
func (o CommitOptions) request(ctx context.Context, w *workspace.Workspace) (candidate.Request, error) {
	request := candidate.Request{Request: share.Request{Mine: o.Mine, Likely: o.Likely, Take: o.Take}, Amend: o.Amend, RewriteLedger: o.RewriteLedger}
	var settingsErr, pathsErr error
	var reading sync.WaitGroup
	reading.Go(func() { request.Settings, settingsErr = w.Repo.Settings(ctx) })
	if o.Mine {
		request.Paths, pathsErr = w.Paths.Relatives(o.Paths)
	} else if len(o.Paths) > 0 {
		request.Named, pathsErr = share.Select(ctx, w, o.Paths, rules.CommitCommand(o.Amend))
	}
	reading.Wait()
	return request, cmp.Or(pathsErr, settingsErr)
}

// commit takes the three steps. Hooks that run in a private tree run before the queue is joined, side by side with
// other writers'. In the shared tree they need HEAD to stand still, so the queue is then held for all three.
func commit(ctx context.Context, w *workspace.Workspace, branch string, request candidate.Request, options CommitOptions) (*Committed, error) {
	var c *candidate.Candidate
	var message string
	hooks := shield.Hooks{Workspace: w, Settings: request.Settings}
	if !options.NoVerify && !options.DryRun && private.MayTakeHooks(hooks, "pre-commit") {
		dir, err := w.TempDir()
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		if c, message, err = verifyInPrivate(ctx, hooks, request, options.Message, filepath.Join(dir, "index")); err != nil {
			return nil, err
		}
	}
	queue, err := landing.Join(ctx, w)
	if err != nil {
		return nil, err
	}
	defer queue.Leave()
	if c == nil {
		if c, message, err = verifyInQueue(ctx, w, queue, request, options); err != nil {
			return nil, err
		}
	}
	if c.Share.Branch != nil {
		branch = c.Share.Branch.Name
	}
	result := &Committed{Branch: branch, Writer: w.Writer, Left: c.Share.Left}
	if !c.Empty() && !options.DryRun {
		if result.Commit, err = candidate.Land(ctx, queue, c, branch, message); err != nil {
			return nil, err
		}
	}
	result.Paths = git.ChangedPaths(c.Changes)
	if !c.Empty() { // a formatter may have taken it all back
		result.Subject, _, _ = strings.Cut(message, "\n")
	}
	c.Share.NoteLikely("cotenant commit -m MESSAGE --mine --likely")
	return result, nil
}

// verifyInPrivate builds the commit and runs its hooks in a private tree. It returns nil if they belong in the shared one.
func verifyInPrivate(ctx context.Context, hooks shield.Hooks, request candidate.Request, message, index string) (*candidate.Candidate, string, error) {
	w := hooks.Workspace
	head, _ := w.Repo.Head(ctx) // Build reports a failure
	c, err := candidate.Build(ctx, w, request, index)
	if err != nil && landing.Overtook(ctx, w, head) { // it may have seen half of another's commit, which it cannot in the queue
		queue, joinErr := landing.Join(ctx, w)
		if joinErr != nil {
			return nil, "", joinErr
		}
		c, err = candidate.Build(ctx, w, request, index)
		queue.Leave()
	}
	if err != nil || c.Empty() {
		return c, "", err
	}
	inPrivate, err := private.HooksFor(ctx, hooks, "pre-commit", c.Index)
	if err != nil || inPrivate == nil {
		return nil, "", err
	}
	message, err = candidate.Verify(ctx, c, c.Message(message), candidate.Hooks{Private: inPrivate})
	return c, message, err
}

func verifyInQueue(ctx context.Context, w *workspace.Workspace, queue *landing.Queue, request candidate.Request, options CommitOptions) (*candidate.Candidate, string, error) {
	c, err := candidate.Build(ctx, w, request, queue.Scratch("index"))
	if err != nil {
		return nil, "", err
	}
	message := c.Message(options.Message)
	if !c.Empty() && !options.DryRun {
		message, err = candidate.Verify(ctx, c, message, candidate.Hooks{NoVerify: options.NoVerify})
	}
	return c, message, err
}

func (o CommitOptions) check() error {
	switch {
	case strings.TrimSpace(o.Message) == "" && !o.Amend && !o.DryRun:
		return failure.New(failure.Usage, "the commit message is empty; nothing was committed").Fix("give one with -m MESSAGE or -F FILE")
	case strings.ContainsRune(o.Message, 0):
		return failure.New(failure.Usage, "the commit message holds a NUL byte; if it is a file, save it as UTF-8")
	case len(o.Paths) == 0 && !o.Mine && !o.Amend:
		return failure.New(failure.Usage, "name the files to commit").Fix("or commit all of your own changes: cotenant commit -m MESSAGE --mine")
	case o.Likely && !o.Mine:
		return failure.New(failure.Usage, "--likely goes with --mine; a file or directory that you name has its likely changes taken anyway")
	case o.Mine && o.Take:
		return failure.New(failure.Usage, "--mine leaves other writers' lines and --take takes them; choose one")
	}
	return nil
}
