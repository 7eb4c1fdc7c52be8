package staging

import (
	"context"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Branch is one that a writer has taken. That writer's commits go there, while HEAD stays and its files stay on disk.
type Branch struct {
	Name   string `json:"name"`
	Writer string `json:"writer"`
	Base   string `json:"base"`  // what it is to be merged into
	Ahead  int    `json:"ahead"` // of the base, as that was last fetched
	Behind int    `json:"behind"`
	Pushed bool   `json:"pushed"` // its remote has all of its commits
	Merged bool   `json:"merged"` // the base has its work, so the next pull ends it
	// Parked is set if nobody has it, and Writer is the last who did. Its changes are on disk only while another branch
	// stands on it.
	Parked bool `json:"parked,omitempty"`
}

// Branched describes a change to the caller's branch.
type Branched struct {
	Branch
	Paths []string `json:"paths"` // the files that differ on disk
}

// Branches lists who has which branch, and those that are parked. It asks no remote.
func Branches(ctx context.Context, caller Caller) ([]Branch, error) {
	w, err := landing.Open(ctx, caller)
	if err != nil {
		return nil, err
	}
	all := []Branch{}
	w.Console.WarnIfUnjournalled(branches.Mend(ctx, w))
	for _, branch := range w.Journal.AllBranches() {
		if branch.OnDisk() || branch.Parked {
			described := describeBranch(ctx, w, branch)
			described.Parked = branch.Place != journal.Held
			all = append(all, described)
		}
	}
	return all, nil
}

// describeBranch leaves out what cannot be told, as of a base that has been deleted.
func describeBranch(ctx context.Context, w *workspace.Workspace, taken journal.Branch) Branch {
	branch := Branch{Name: taken.Name, Writer: taken.Writer, Base: git.ShortName(taken.Base)}
	branch.Parked = taken.Parked
	branch.Ahead, branch.Behind, _ = w.Repo.Distance(ctx, taken.Base, taken.Tip)
	if taken.Stacked { // the commits that it stands on are not its own
		branch.Ahead, _, _ = w.Repo.Distance(ctx, taken.Fork, taken.Tip)
	}
	branch.Pushed, _ = w.Repo.IsPushed(ctx, taken.Name, taken.Tip)
	branch.Merged, _ = branches.IsMerged(ctx, w, taken, taken.Base)
	return branch
}

func (s *syncer) branched(ctx context.Context, paths []string, err error) (*Branched, error) {
	if err != nil {
		return nil, err
	}
	taken, _ := s.w.Journal.BranchOf(s.w.Writer)
	return &Branched{describeBranch(ctx, s.w, taken), append([]string{}, paths...)}, nil
}

func errNoBranch() error {
	return failure.New(failure.General, "you have no branch of your own; nothing was changed").
		Fix("take one: cotenant branch NAME")
}

// BranchOptions tunes TakeBranch and UpdateBranch.
type BranchOptions struct {
	From string // the commit that a new branch starts at, or that an update merges, in place of the base
}

func (s *syncer) resolveFrom(ctx context.Context, from string) (string, error) {
	commit, err := s.w.Repo.Resolve(ctx, from)
	if err == nil && commit == "" {
		err = failure.New(failure.General, "%q is not a commit; nothing was changed", from).
			Fix("if it is new on the remote: git fetch")
	}
	return commit, err
}
