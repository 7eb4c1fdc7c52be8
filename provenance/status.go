package provenance

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Tree is the state of a whole working tree.
type Tree struct {
	Writer     string    `json:"writer"` // the caller
	Root       string    `json:"root"`
	Branch     string    `json:"branch"` // "" when HEAD is detached
	Head       string    `json:"head"`   // "" on an unborn branch
	Upstream   string    `json:"upstream"`
	Ahead      int       `json:"ahead"`
	Behind     int       `json:"behind"`
	Gone       bool      `json:"gone,omitempty"`      // the upstream no longer exists
	Rewritten  bool      `json:"rewritten,omitempty"` // Behind counts commits that were rewritten here
	Taken      string    `json:"taken,omitempty"`     // the caller's own branch
	Operation  string    `json:"operation,omitempty"` // a merge, rebase or the like in progress
	Active     []Writer  `json:"active"`
	Writers    []Session `json:"writers"` // those at work, and those with uncommitted work or a branch
	Collisions []string  `json:"collisions"`
	Next       string    `json:"next"` // a command, or ""
	Paths      []Verdict `json:"paths"`

	Vanished  []Loss      `json:"vanished"`
	Resolving *Resolution `json:"resolving,omitempty"`
	Worktrees []Worktree  `json:"worktrees"` // the other worktrees that hold uncommitted work

	contested []*attribution.File // one for each of Collisions
}

// A Writer is a named writer that is at work.
type Writer struct {
	Name   string    `json:"name"`
	Seen   time.Time `json:"seen"`
	Turn   int       `json:"turn"`
	InTurn bool      `json:"in_turn"`
}

// Status gives a verdict on every uncommitted path. It never sleeps.
func Status(ctx context.Context, caller Caller) (*Tree, error) {
	w, end, err := openStatus(ctx, caller)
	if err != nil {
		return nil, err
	}
	defer end()
	tree, err := readTree(ctx, w, nil)
	if err == nil {
		tellOfSwitch(w, tree.Branch)
	}
	return tree, err
}

// tellOfSwitch notes a switch of the branch to an active caller, who is then not stopped at its next commit.
func tellOfSwitch(w *workspace.Workspace, branch string) {
	if !w.IsActive(w.Writer) || w.Journal.Writer(w.Writer).Branch == branch {
		return
	}
	if from := w.SawBranch(branch); from != "" {
		w.Console.Note("the branch was switched from %s to %s since your last command", from, cmp.Or(branch, "a detached HEAD"))
	}
}

func openStatus(ctx context.Context, caller Caller) (_ *workspace.Workspace, end func(), err error) {
	w, err := landing.Open(ctx, caller)
	if err != nil {
		return nil, nil, err
	}
	recorder.FollowRenames(ctx, w)
	_ = branches.Mend(ctx, w) // a caller that may not write sees the record as it is
	return w.ForQuery()
}

// readTree also describes some more writers, if any of their work is known.
func readTree(ctx context.Context, w *workspace.Workspace, moreWriters []string) (*Tree, error) {
	var judge *judge
	var worktrees []Worktree
	var gathering errgroup.Group
	gathering.Go(func() (err error) {
		judge, err = newJudge(ctx, w, false)
		return err
	})
	gathering.Go(func() error {
		worktrees = otherWorktrees(ctx, w)
		return nil
	})
	status, err := w.Repo.Status(ctx, git.StatusOptions{Renames: true, Distance: true})
	if judgeErr := gathering.Wait(); err != nil || judgeErr != nil {
		return nil, cmp.Or(err, judgeErr)
	}
	files, err := attribution.InspectRecent(ctx, w, attribution.WithoutLitter(ctx, w, status.Entries))
	if err == nil {
		err = creditBothHalves(ctx, w, files...)
	}
	if err != nil {
		return nil, err
	}
	erased, err := attribution.InspectErased(ctx, w, status, nil, attribution.Present(w))
	if err != nil {
		return nil, err
	}
	files = append(files, lists.Filter(erased, func(file *attribution.File) bool { return len(file.Erased()) > 0 })...)
	views, err := branches.ReadViews(ctx, w, branches.ChangedPaths(w.Journal.Branches()))
	if err != nil {
		return nil, err
	}
	takenBack, err := views.TakenBack(ctx, attribution.WithFiles(status, erased))
	if err != nil {
		return nil, err
	}
	losses := recentLosses(ctx, w, files)
	files = append(files, takenBack...)
	tree := &Tree{
		Writer: w.Writer, Root: w.Repo.Root, Branch: status.Branch, Head: status.Head, Upstream: status.Upstream,
		Ahead: status.Ahead, Behind: status.Behind, Gone: status.Upstream != "" && !status.Compared,
		Operation: w.Repo.Operation(ctx), Active: []Writer{}, Collisions: []string{},
		Paths: make([]Verdict, len(files)), Vanished: losses, Resolving: openResolution(w),
		Worktrees: worktrees,
	}
	for i, file := range files {
		tree.Paths[i] = judge.verdict(file)
		if err := addBranches(ctx, &tree.Paths[i], views, file); err != nil {
			return nil, err
		}
		judge.advise(&tree.Paths[i], file)
		if tree.Paths[i].Advice == Ask {
			tree.Collisions, tree.contested = append(tree.Collisions, file.Path), append(tree.contested, file)
		}
	}
	for _, active := range judge.active {
		tree.Active = append(tree.Active, Writer{active.Name, active.Seen, active.Turn, active.InTurn})
	}
	if tree.Writers, err = describeWriters(ctx, w, tree, moreWriters); err != nil {
		return nil, err
	}
	if tree.Ahead > 0 && tree.Behind > 0 {
		upstream, _ := w.Repo.Resolve(ctx, "@{upstream}")
		tree.Rewritten = w.Repo.WasOnBranch(ctx, tree.Branch, upstream)
	}
	taken, _ := w.Journal.BranchOf(w.Writer)
	tree.Taken = taken.Name
	tree.Next, err = nextCommand(ctx, w, tree, files, status)
	return tree, err
}
