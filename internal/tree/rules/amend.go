package rules

import (
	"cmp"
	"context"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// checkAmend refuses to replace a commit that somebody who is still here made, or that others may have pulled.
func (p pending) checkAmend(ctx context.Context) error {
	if !p.Amends || p.merging() || p.Parent == "" {
		return nil
	}
	w := p.w
	tips, err := w.Repo.Log(ctx, "-1", p.Parent, "--")
	if err != nil {
		return err
	}
	tip, author := tips[0], w.Journal.WriterOf(tips[0])
	const outcome = "nothing was amended"
	newCommit := "make a new commit instead: " + w.Paths.Offer("commit -m MESSAGE")
	// A commit that the caller cherry-picked keeps the original's trailer.
	foreign := author != "" && !w.ActsFor(author) && !w.ActsFor(w.Journal.LandingOf(tip.ID).Writer)
	if foreign && w.IsPresent(author, tip.Committed) {
		return refuse("the last commit (%s %s) is by %s", text.Short(tip.ID), tip.Subject, writer.StillActive(author)).
			WithOutcome(outcome).Fix("%s", newCommit)
	}
	branch, err := w.Repo.Branch(ctx)
	if err != nil {
		return err
	}
	branch = cmp.Or(p.Aside, branch)
	pushed, err := w.Repo.IsPushed(ctx, branch, tip.ID)
	for _, copied := range w.Journal.PushedCopies() {
		if !pushed && copied.Local == tip.ID {
			pushed, _ = w.Repo.IsPushed(ctx, branch, copied.Copy) // one that was never pushed may have been pruned
		}
	}
	// A push with a lease may replace one's own commit, except on a default branch.
	leaseWouldPass := pushed && w.ActsFor(author) && !w.Repo.IsDefaultBranch(ctx, branch)
	if pushed && !leaseWouldPass && !mayBeRewritten(w, "refs/heads/"+branch) {
		return refuse("the last commit (%s %s) has been pushed", text.Short(tip.ID), tip.Subject).WithOutcome(outcome).
			Fix("%s", newCommit).
			Fix("if the person allows %s to be rewritten: %s", branch, allowRewriting(w, branch))
	}
	if foreign {
		w.Console.Note("the commit being amended is by %s", writer.Label(author))
	}
	return err
}
