package staging

import (
	"cmp"
	"context"
	"errors"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/provenance"
	"github.com/cotenant/cotenant/staging/internal/checkout"
)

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
	if has, _ := s.w.Journal.BranchOf(s.w.Writer); has.Name == name && has.Writer == s.w.Parent && options.From == "" {
		return s.branched(ctx, nil, nil) // a subagent is on its parent's branch already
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
		return failure.New(failure.Usage, "%q is not a valid name for a branch; nothing was changed", name).
			Fix("for example: cotenant branch fix/login-form")
	}
	if name == s.branch {
		return failure.New(failure.Refused,
			"%s is checked out here, and everybody without a branch commits to it; nothing was changed", name).
			Fix("to go back to it from a branch of your own: cotenant branch --leave")
	}
	if key := s.hooks.Settings.OnlyOnBranch(name, s.branch); key != "" {
		return failure.New(failure.Refused,
			"%s gives that branch settings which git applies only while it is checked out; nothing was changed", key).
			Fix("choose another name, or give it a worktree: git worktree add DIRECTORY %s", text.Quote(name))
	}
	if head, err := s.w.Repo.Head(ctx); head != "" || err != nil {
		return err
	}
	return failure.New(failure.General, "%s has no commit yet for a branch to start from; nothing was changed",
		s.branch).
		Fix("make the first one there: cotenant commit -m MESSAGE FILE...")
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
func (s *syncer) planTaking(
	ctx context.Context, request *checkout.Request, name, from, remoteTip string,
) (gone journal.Branch, err error) {
	w := s.w
	ground := branches.Ground{Head: request.Move.Old, Upstream: s.knownUpstream(ctx)}
	next, start := journal.Branch{Name: name, Base: "refs/heads/" + s.branch}, ground.Head
	if ground.Upstream != "" {
		next.Base, start = s.tracking(), ground.Upstream
	}
	for _, had := range w.Journal.Branches() {
		if had.Name == name && had.Writer != w.Writer {
			if w.IsActive(had.Writer) || had.Writer == writer.Person {
				return gone, failure.New(failure.Refused, "%s has the branch %s; nothing was changed",
					writer.Label(had.Writer), name).
					Fix("choose another name, or have them give it up with cotenant branch --leave")
			}
			gone, request.After = had, append(request.After, journal.Branch{
				Name: name, Writer: had.Writer, Ended: "was taken over by " + writer.Label(w.Writer),
			})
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
			return gone, failure.New(failure.Refused,
				"the branch %s exists, so it cannot start at %s; nothing was changed", name, from).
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
	if err := branches.CheckApart(ctx, w, next); err != nil {
		return gone, err
	}
	if next.Tip != local {
		request.Aside = landing.Move{
			Branch: name, Old: local, New: next.Tip, Reflog: "cotenant branch: taken by " + w.Writer,
		}
	}
	if local != "" && s.hasForgottenBranch() && s.seemsOnDisk(ctx, next) {
		request.Before = append(request.Before, next)
	}
	request.After = append(request.After, next)
	return gone, nil
}

func (s *syncer) hasForgottenBranch() bool {
	return errors.Is(s.w.Journal.CheckBranchKnown(s.w.Writer), journal.ErrBranchForgotten)
}

// seemsOnDisk reports whether any of a branch's files differs from HEAD. A writer that names such a branch after its
// record was lost is taken at its word, as the branch's changes must not be made a second time.
func (s *syncer) seemsOnDisk(ctx context.Context, branch journal.Branch) bool {
	status, err := s.w.Repo.Status(ctx, git.StatusOptions{Paths: git.ChangedPaths(branch.Changes)})
	return err == nil && len(status.Entries) > 0
}
