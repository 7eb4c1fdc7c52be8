// Package checkout puts commits and writers' branches on disk, around the shared tree's uncommitted work.
package checkout

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A mover moves the tree from one commit to another, touching only what differs between them.
// git read-tree -m -u would overwrite ignored files and could stop half-way, so
// every incoming file is checked and checked out aside before the first is moved in.
type mover struct {
	w     *workspace.Workspace
	queue *landing.Queue
	Request
	branched  []git.Change       // what the disk is to do in the files that writers' branches change
	layers    journal.BranchList // the branches whose changes the New sides of branched have
	status    *git.Status
	leaving   git.PathSet // tracked files that the move deletes
	plan      landing.Plan
	draft     *landing.Draft
	sparse    git.PathSet       // files that a sparse checkout leaves out
	staged    []git.Change      // what the index held before
	restaged  []git.Change      // staged content that was merged
	renamed   map[string]string // the new path of each file whose uncommitted change follows a rename
	emptyDirs []string          // empty directories in the way, parents first
	hiding    []string          // untouched files that hold more than git has of them
	blocked   []string
	collided  []landing.Change // those changes that an edit on disk has blocked
	detail    string

	carryWouldHelp bool
}

// A Request says where the shared tree is to go.
type Request struct {
	What  string       // the command, as in "pull"
	Move  landing.Move // of the checked-out branch; its New is its Old if that stays
	Aside landing.Move // of the caller's own branch, if that moves
	branches.Shift
	// KeepsDisk leaves every file as it is, so that what Move takes out of HEAD becomes uncommitted.
	KeepsDisk bool
	// Carry keeps any uncommitted change on top of an incoming one, if the two merge.
	Carry bool
	// Continuing is set under pull --continue, where the ways out of a refusal differ.
	Continuing bool
	Settings   git.Settings
}

// Move carries a request out, and returns the paths that differ.
func Move(ctx context.Context, w *workspace.Workspace, queue *landing.Queue, request Request) ([]string, error) {
	changes, err := w.Repo.Diff(ctx, request.Move.Old, request.Move.New)
	if err != nil {
		return nil, err
	}
	m := &mover{w: w, queue: queue, Request: request, leaving: git.PathSet{}, renamed: map[string]string{}}
	m.draft = landing.NewDraft(w, "before a "+request.What+" merged into it")
	m.plan = landing.Plan{What: request.What, Aside: request.Aside, Changes: changes, Branches: request.After}
	if request.Move.New != request.Move.Old {
		m.plan.Move = request.Move
	}
	for _, ending := range request.After {
		if had, _ := w.Journal.AllBranches().Named(ending.Name); ending.Merged && had.Made {
			m.plan.Merged = append(m.plan.Merged, landing.Move{Branch: had.Name, Old: had.Tip})
		}
	}
	if err := m.findBranched(ctx); err != nil {
		return nil, err
	}
	paths := lists.Distinct(slices.Concat(git.ChangedPaths(changes), git.ChangedPaths(m.branched)))
	// Ledgers come first, as only so many files can be held.
	isLedger := w.Config.OnlyGrows
	held := append(lists.Filter(paths, isLedger), slices.DeleteFunc(slices.Clone(paths), isLedger)...)
	if err := m.refuseLive(paths); err != nil && !request.KeepsDisk {
		return nil, err
	}
	release, err := landing.Hold(ctx, w, held)
	if err != nil {
		return nil, err
	}
	defer release()
	index, err := queue.DraftIndex(ctx)
	if err != nil {
		return nil, err
	}
	if err := m.prepare(ctx, index, changes); err != nil {
		return nil, err
	}
	if err := m.copyHidden(ctx); err != nil {
		return nil, err
	}
	for _, dir := range slices.Backward(m.emptyDirs) {
		_ = syscall.Rmdir(w.Repo.Abs(dir)) // one that holds outgoing files goes with them
	}
	if err := m.draft.Land(ctx, queue, m.plan, index); err != nil {
		return nil, err
	}
	m.recordRestaged()
	m.recordRenamed()
	m.followSubmodules(ctx)
	if request.What == "branch" { // commits that only go from HEAD to a branch change no file
		return m.draft.Paths(), nil
	}
	return paths, nil
}

func (m *mover) prepare(ctx context.Context, index *git.Repo, changes []git.Change) (err error) {
	if m.staged, err = index.Staged(ctx, m.Move.Old); err != nil {
		return err
	}
	repairs, err := rules.Repairs(ctx, m.w, m.staged)
	if err == nil {
		err = index.SetEntries(ctx, repairs)
	}
	all := slices.Concat(changes, m.branched)
	if err != nil || len(all) == 0 {
		return err
	}
	if m.status, err = index.Status(ctx, git.StatusOptions{Paths: git.ChangedPaths(all), Ignored: true}); err != nil {
		return err
	}
	if m.status.Head != m.Move.Old {
		return landing.ErrMoved
	}
	for _, change := range all {
		m.leaving[change.Path] = !onDisk(change.New)
	}
	if err := index.SetEntries(ctx, changes); err != nil {
		return err
	}
	if err := m.checkOutAside(ctx, index, changes); err != nil {
		return fmt.Errorf("%w; nothing was changed", err)
	}
	branched := git.NewPathSet(git.ChangedPaths(m.branched))
	decided, err := m.carryRenamed(ctx, changes, branched)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if decided[change.Path] {
			continue
		}
		decide := m.decide
		if branched[change.Path] {
			decide = m.decideIndexOnly
		}
		if err := decide(ctx, change); err != nil {
			return err
		}
	}
	for _, change := range m.branched {
		if err := m.decideBranched(ctx, change); err != nil {
			return err
		}
	}
	if len(m.blocked) > 0 {
		return m.refusal(ctx)
	}
	if err := index.SetEntries(ctx, m.plan.Entries); err != nil {
		return err
	}
	return index.Hide(ctx, m.plan.Hidden)
}

// followSubmodules checks out the submodules that have moved, if submodule.recurse asks for that and they are clean.
// For any other it gives the command.
func (m *mover) followSubmodules(ctx context.Context) {
	for _, change := range m.plan.Changes {
		if change.New.Mode != git.ModeSubmodule || landing.CheckParents(m.w, change.Path, nil) != nil {
			continue
		}
		_ = os.MkdirAll(m.w.Repo.Abs(change.Path), 0o777) // else git status takes a new one for deleted
		name := m.w.Paths.Shown(change.Path)
		repo := m.w.Repo.WithEnv(m.queue.Token())
		switch {
		case !m.Settings.Bool("submodule.recurse"):
			m.w.Console.Note("the submodule %s has moved; check it out with: git submodule update --init", name)
		case !m.w.Repo.CanAdvanceSubmodule(ctx, change) || repo.UpdateSubmodule(ctx, change.Path) != nil:
			m.w.Console.Note("the submodule %s has moved, but is not clean at its old commit, "+
				"so submodule.recurse was not followed; check it out with: git submodule update --init", name)
		}
	}
}
