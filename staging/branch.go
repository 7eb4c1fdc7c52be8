package staging

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/branches"
	"github.com/cotenant/cotenant/internal/checkout"
	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/ownership"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
	"github.com/cotenant/cotenant/provenance"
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
}

// Branched describes a change to the caller's branch.
type Branched struct {
	Branch
	Paths []string `json:"paths"` // the files that differ on disk
}

// Branches lists who has which branch. It asks no remote.
func Branches(ctx context.Context, caller Caller) ([]Branch, error) {
	w, err := landing.Open(ctx, console.Request(caller))
	if err != nil {
		return nil, err
	}
	all := []Branch{}
	for _, taken := range w.Journal.Branches() {
		all = append(all, describeBranch(ctx, w, taken))
	}
	return all, nil
}

// describeBranch leaves out what cannot be told, as of a base that has been deleted.
func describeBranch(ctx context.Context, w *workspace.Workspace, taken journal.Branch) Branch {
	branch := Branch{Name: taken.Name, Writer: taken.Writer, Base: git.ShortName(taken.Base)}
	branch.Ahead, branch.Behind, _ = w.Repo.Distance(ctx, taken.Base, taken.Tip)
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
	return failure.New(failure.General, "you have no branch of your own; nothing was changed").Fix("take one: cotenant branch NAME")
}

// BranchOptions tunes TakeBranch and UpdateBranch.
type BranchOptions struct {
	From string // the commit that a new branch starts at, or that an update merges, in place of the base
}

// TakeBranch makes a branch the caller's, in place of any that it has. A new one starts at the checked-out
// branch's upstream, or else at HEAD. An existing one, local or remote, has its changes put on disk.
func TakeBranch(ctx context.Context, caller Caller, name string, options BranchOptions) (*Branched, error) {
	s, err := openSyncer(ctx, caller)
	if err != nil {
		return nil, err
	}
	if err := s.checkName(ctx, name); err != nil {
		return nil, err
	}
	remoteTip, err := s.findOnRemote(ctx, name)
	if err != nil {
		return nil, err
	}
	var gone journal.Branch
	paths, err := s.changeBranches(ctx, func(request *checkout.Request) (err error) {
		gone, err = s.planTaking(ctx, request, name, options.From, remoteTip)
		return err
	})
	if err == nil {
		s.w.Touch(nil)
	}
	if err == nil && gone.Name != "" {
		s.w.Console.Note("%s had this branch, and has gone; its work is now yours", writer.Label(gone.Writer))
		if _, err := provenance.Adopt(ctx, caller, provenance.AdoptOptions{From: gone.Writer}); err != nil {
			s.w.Console.Warn("%v", err)
		}
	}
	return s.branched(ctx, paths, err)
}

func (s *syncer) checkName(ctx context.Context, name string) error {
	if !s.w.Repo.IsBranchName(ctx, name) {
		return failure.New(failure.Usage, "%q is not a valid name for a branch; nothing was changed", name).Fix("for example: cotenant branch fix/login-form")
	}
	if name == s.branch {
		return failure.New(failure.Refused, "%s is checked out here, and everybody without a branch commits to it; nothing was changed", name).
			Fix("to go back to it from a branch of your own: cotenant branch --leave")
	}
	if head, err := s.w.Repo.Head(ctx); head == "" {
		return cmp.Or(err, error(failure.New(failure.General, "%s has no commit yet for a branch to start from; nothing was changed", s.branch).
			Fix("make the first one there: cotenant commit -m MESSAGE FILE...")))
	}
	return nil
}

// findOnRemote fetches a branch that does not exist here, and returns its tip, or "".
func (s *syncer) findOnRemote(ctx context.Context, name string) (string, error) {
	tip, _, err := s.w.Repo.FindBranch(ctx, name)
	own, noRemote := s.forBranch(ctx, name)
	if tip != "" || err != nil || noRemote != nil {
		return "", err
	}
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	if tip, err = own.fetch(ctx); err != nil && !errors.Is(err, errNotOnRemote) {
		s.w.Console.Warn("cannot ask %s whether it has that branch, so this goes by the last fetch", own.remote)
		return own.knownUpstream(ctx), nil
	}
	return tip, nil
}

// planTaking fills a request in. It returns the branch as a writer that has gone had it, if it is taken over.
func (s *syncer) planTaking(ctx context.Context, request *checkout.Request, name, from, remoteTip string) (gone journal.Branch, err error) {
	w := s.w
	ground := branches.Ground{Head: request.Move.Old, Upstream: s.knownUpstream(ctx)}
	next, start := journal.Branch{Name: name, Base: "refs/heads/" + s.branch}, ground.Head
	if ground.Upstream != "" {
		next.Base, start = s.tracking(), ground.Upstream
	}
	for _, had := range w.Journal.Branches() {
		if had.Name == name && had.Writer != w.Writer {
			if w.IsActive(had.Writer) || had.Writer == writer.Person {
				return gone, failure.New(failure.Refused, "%s has the branch %s; nothing was changed", writer.Label(had.Writer), name).
					Fix("choose another name, or have them give it up with cotenant branch --leave")
			}
			gone, request.After = had, append(request.After, journal.Branch{Name: name, Writer: had.Writer, Ended: "was taken over by " + writer.Label(w.Writer)})
		}
		if had.Name == name {
			next = had
		}
		if had.Name == name || had.Writer == w.Writer {
			request.Before = append(request.Before, had)
		}
	}
	local, worktree, err := w.Repo.FindBranch(ctx, name)
	if err != nil {
		return gone, err
	} else if worktree != "" {
		return gone, branches.CheckedOut(name, worktree)
	}
	tip := cmp.Or(local, next.Tip, remoteTip)
	if from != "" {
		if tip != "" && tip != next.Fork { // one of the caller's that has no commits yet may start again
			return gone, failure.New(failure.Refused, "the branch %s exists, so it cannot start at %s; nothing was changed", name, from).
				Fix("take it as it is: cotenant branch %s", text.Quote(name)).Fix("or choose another name")
		}
		if tip, err = s.resolveFrom(ctx, from); err != nil {
			return gone, err
		}
		if ref := w.Repo.FullName(ctx, from); ref != "refs/heads/"+s.branch && git.ShortName(ref) != ref {
			next.Base = ref
		}
	}
	next.Writer = w.Writer
	if next, err = ground.At(ctx, w, next, cmp.Or(tip, start)); err != nil {
		return gone, err
	}
	if next.Tip != local {
		request.Aside = landing.Move{Branch: name, Old: local, New: next.Tip, Reflog: "cotenant branch: taken by " + w.Writer}
	}
	request.After = append(request.After, next)
	return gone, nil
}

func (s *syncer) resolveFrom(ctx context.Context, from string) (string, error) {
	commit, err := s.w.Repo.Resolve(ctx, from)
	if err == nil && commit == "" {
		err = failure.New(failure.General, "%q is not a commit; nothing was changed", from).Fix("if it is new on the remote: git fetch")
	}
	return commit, err
}

// LeaveBranch takes the caller's branch's changes off the disk, keeping everybody else's, and gives it up.
// The branch itself stays. It is refused while the caller has changes that are not committed to it.
func LeaveBranch(ctx context.Context, caller Caller) (*Branched, error) {
	s, err := openSyncer(ctx, caller)
	if err != nil {
		return nil, err
	}
	var left journal.Branch
	paths, err := s.changeBranches(ctx, func(request *checkout.Request) error {
		var has bool
		if left, has = s.w.Journal.BranchOf(s.w.Writer); !has {
			return errNoBranch()
		}
		request.After = []journal.Branch{{Writer: s.w.Writer}}
		if tip, err := s.w.Repo.Resolve(ctx, left.Tip); tip == "" { // git has pruned it, so the disk has the only copy
			return err
		}
		request.Before = []journal.Branch{left}
		return s.refuseUncommitted(ctx, left)
	})
	if err != nil {
		return nil, err
	}
	if kept, _ := s.w.Repo.IsAncestor(ctx, left.Tip, left.Ref()); !kept {
		s.w.Console.Note("%s no longer holds what was on disk; that is the commit %s", left.Name, text.Short(left.Tip))
	}
	return &Branched{describeBranch(ctx, s.w, left), paths}, nil
}

func (s *syncer) refuseUncommitted(ctx context.Context, branch journal.Branch) error {
	status, err := branches.Status(ctx, s.w, git.StatusOptions{})
	if err != nil {
		return err
	}
	files, err := attribution.Inspect(ctx, s.w, status.Entries)
	own := attribution.Paths(lists.Filter(files, func(file *attribution.File) bool {
		return slices.ContainsFunc(file.Steps, func(step *ownership.Step) bool { return step.Writer == s.w.Writer && !step.Likely })
	}))
	if len(own) == 0 {
		return err
	}
	return failure.New(failure.Refused, "your changes to %s are not committed to %s; nothing was changed", text.Some(s.w.Paths.AllTyped(own), 5), branch.Name).About(own...).
		Fix("commit them: cotenant commit -m MESSAGE --mine").Fix("or take them back: %s", s.w.Paths.Offer("discard", own...))
}
