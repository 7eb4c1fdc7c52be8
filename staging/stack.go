package staging

import (
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/staging/internal/checkout"
)

// This file finds what a stacked branch stands on.

func (s *syncer) ground(head, upstream string) branches.Ground {
	return branches.Ground{Head: head, Upstream: upstream, Tracking: s.tracking(), Branches: s.w.Journal.Branches()}
}

// baseRef is the base of a branch that is not stacked.
func (s *syncer) baseRef(ground branches.Ground) string {
	if ground.Upstream == "" {
		return s.ownRef()
	}
	return ground.Tracking
}

// stackableAs returns the local branch that a revision names, or "". A remote's copy of a recorded branch counts as that.
func (s *syncer) stackableAs(ctx context.Context, revision string) string {
	ref := s.w.Repo.FullName(ctx, revision)
	if name, isLocal := strings.CutPrefix(ref, "refs/heads/"); isLocal && name != s.branch {
		return name
	}
	onRemote, isRemote := strings.CutPrefix(ref, "refs/remotes/")
	if _, name, _ := strings.Cut(onRemote, "/"); isRemote && s.w.Journal.Branches().Has(name) {
		return name
	}
	return ""
}

func (s *syncer) refuseCircle(branch journal.Branch) error {
	recorded := s.w.Journal.AllBranches()
	if lower, stands := recorded.Under(branch); stands && recorded.Stack(lower).Has(branch.Name) {
		return failure.New(failure.Refused, "%s would stand on itself, by way of %s; nothing was changed",
			branch.Name, lower.Name).Fix("see what stands on what: cotenant branch")
	}
	return nil
}

// layFooting plans to put on disk what a branch stands on and the disk lacks. It returns the records as they then are.
// If the lower branch has been merged or deleted meanwhile, the branch gets that one's base.
func (s *syncer) layFooting(
	ctx context.Context, request *checkout.Request, ground branches.Ground, branch *journal.Branch,
) (journal.BranchList, error) {
	recorded := s.w.Journal.AllBranches()
	name, isLocal := strings.CutPrefix(branch.Base, "refs/heads/")
	if !branch.Stacked || !isLocal || name == s.branch || recorded.OnDisk().Has(name) {
		return recorded.With(request.After...), nil
	}
	lower, known := recorded.Named(name)
	if !known {
		lower = journal.Branch{Name: name, Writer: s.w.Writer, Base: s.baseRef(ground)}
	}
	tip, _, err := s.w.Repo.FindBranch(ctx, name)
	if err == nil && tip != "" {
		if ground.Branches, err = s.layFooting(ctx, request, ground, &lower); err == nil {
			lower, err = ground.At(ctx, s.w, lower, tip)
		}
	}
	if err != nil {
		return nil, err
	}
	if tip != "" && lower.Fork == lower.Tip && !known { // such as a release branch: a base, with nothing to lay
		branch.Stacked = false
		return recorded.With(request.After...), nil
	}
	if tip == "" || lower.Fork == lower.Tip {
		branch.Base = lower.Base
		return s.layFooting(ctx, request, ground, branch)
	}
	lower.Place = journal.Beneath
	request.Put(recorded, lower)
	return recorded.With(request.After...), nil
}

// footingAfter returns a stacked branch with the base that it will have once the tree has been pulled to upstream.
func (s *syncer) footingAfter(ctx context.Context, branch journal.Branch, upstream string) (journal.Branch, error) {
	stack := s.w.Journal.Branches().Stack(branch)
	if len(stack) == 1 || upstream == "" {
		return branch, nil
	}
	published, err := s.fetchPublished(ctx)
	if err != nil {
		return branch, err
	}
	request := checkout.Request{}
	request.Move.New = upstream
	if _, err := s.followBranches(ctx, &request, upstream, published); err != nil {
		return branch, err
	}
	if followed, stays := request.After.Named(branch.Name); stays {
		branch.Base = followed.Base
	}
	return branch, nil
}

// warnOfFooting says why a pushed branch's pull request would show more than its own commits, if it would.
func (s *syncer) warnOfFooting(ctx context.Context, branch journal.Branch) {
	if !branch.Stacked {
		return
	}
	lower, stands := s.w.Journal.Branches().Under(branch)
	base, _ := s.w.Repo.Resolve(ctx, branch.Base) // a base that is gone holds nothing
	if stands {
		base = lower.Tip
	}
	if isCurrent, _ := s.w.Repo.IsAncestor(ctx, branch.Fork, base); !isCurrent {
		s.w.Console.Note("%s stands on commits that %s no longer has, and its pull request shows them until you run: "+
			"cotenant branch --update && cotenant push", branch.Name, git.ShortName(branch.Base))
		return
	}
	if pushed, _ := s.w.Repo.IsPushed(ctx, lower.Name, branch.Fork); pushed || !stands {
		return
	}
	way := "until " + writer.Label(lower.Writer) + " has run cotenant push"
	if own, err := s.forBranch(ctx, lower.Name); err == nil && lower.Place == journal.Beneath {
		way = "until you run: git push " + text.Quote(own.remote, lower.Name)
	}
	s.w.Console.Note("the remote lacks commits of %s that %s stands on, so a pull request is not right %s",
		lower.Name, branch.Name, way)
}

// unheldUnder lists the branches under one that no active writer has, the lowest first.
func (s *syncer) unheldUnder(branch journal.Branch) journal.BranchList {
	stack := s.w.Journal.Branches().Stack(branch)
	return slices.DeleteFunc(stack[:len(stack)-1], func(lower journal.Branch) bool {
		isInUse := s.w.IsActive(lower.Writer) || lower.Writer == writer.Person
		return lower.Place == journal.Held && isInUse
	})
}
