package candidate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/staging/internal/lineup"
)

// A Trial is one run of a commit's hooks in a private tree, on top of the commits that are ahead of it.
// It changes neither the candidate's files nor the checkout until Keep.
type Trial struct {
	c     *Candidate
	place *lineup.Place
	base  lineup.Base

	changes []git.Change     // to base, as the hooks were given them
	outcome *hookrun.Outcome // empty if base has all of the changes, so that no hook ran
	result  lineup.Content   // base with the changes, as the hooks left them
	draft   *draft
	failed  bool
	// failures counts the commit's trials that have failed, up to this one.
	failures int
}

// Place returns a place in the lineup of the commit's branch. checkedOut is that branch unless the caller has its own.
func (c *Candidate) Place(checkedOut string) *lineup.Place {
	if c.Share.Branch != nil {
		return lineup.New(c.w, c.Share.Branch.Name, func(context.Context) (string, error) {
			branch, _ := c.w.Journal.BranchOf(c.w.Writer)
			return branch.Tip, nil
		})
	}
	return lineup.New(c.w, checkedOut, c.w.Repo.Head)
}

// Judge runs the hooks until they have passed on top of what the branch holds when the commit's turn comes.
// A failure is returned only from a run on the branch's real tip, as any other may be due to a commit ahead.
func Judge(ctx context.Context, c *Candidate, site *hookrun.Site, place *lineup.Place) (*Trial, error) {
	if c.amended != nil { // it goes on top of nothing but the commit that it replaces
		place.GoFirst()
	}
	if opensEditor := c.request.Wording.Edit && c.worded == nil; !opensEditor { // nobody waits for a person
		if err := place.Enter(); err != nil {
			return nil, err
		}
	}
	for last := (&Trial{outcome: &hookrun.Outcome{}}); ; {
		base, err := place.Base(ctx)
		if err != nil {
			return nil, err
		}
		t := &Trial{c: c, place: place, base: base, outcome: &hookrun.Outcome{}, failures: last.failures}
		if err = t.run(ctx, site, last); err != nil {
			if base.Landed || errors.Is(err, proc.ErrInterrupted) {
				return nil, cmp.Or(err, t.outcome.Keep(ctx))
			}
			t.failed, t.failures = true, t.failures+1
			err = place.Failed(base)
		}
		if err = cmp.Or(err, place.Enter()); err != nil {
			return nil, err
		}
		switch isTurn, err := place.Await(ctx, base); {
		case err != nil:
			return nil, err
		case isTurn && !t.failed && !t.namesStandIn():
			return t, nil
		case base.Landed:
			return nil, errUnjudged()
		}
		if last = t; t.namesStandIn() && !c.request.Wording.Edit {
			c.worded = nil // prepare-commit-msg may have written that id
		}
		c.w.Console.Note("the hooks ran on top of commits that had not landed yet, and must run again")
	}
}

func (t *Trial) run(ctx context.Context, site *hookrun.Site, last *Trial) (err error) {
	c := t.c
	if t.changes, _, err = c.changesOn(ctx, t.base.Commit); err != nil {
		return err
	}
	if t.result = t.base.Content; c.wouldBeEmpty(t.changes) {
		return t.place.Passed(t.base, t.result, 0)
	}
	// The hooks are expected to do as they did last time.
	expected, restaged := t.base.Content, last.outcome.Staged
	failsAgain := last.failed && (last.base.Tree == t.base.Tree || last.failures > 1)
	if !failsAgain {
		if expected, err = t.with(ctx, restaged); err != nil {
			return err
		}
	}
	if err := t.place.Expect(t.base, expected); err != nil {
		return err
	}
	hooks, err := c.newHookRun(ctx, Verification{Site: site})
	if err != nil {
		return err
	}
	began := time.Now()
	t.outcome, err = site.Try(ctx, hookrun.Attempt{
		Parent: t.base.Commit, Changes: t.changes, Steps: hooks.steps(ctx), Tentative: !t.base.Landed,
	})
	if err != nil {
		return err
	}
	took := time.Since(began) - hooks.inEditor
	if t.draft, t.result = hooks.draft, expected; failsAgain || !slices.Equal(t.outcome.Staged, restaged) {
		if t.result, err = t.with(ctx, t.outcome.Staged); err != nil {
			return err
		}
	}
	return t.place.Passed(t.base, t.result, took)
}

// with stores the trial's base with its changes, and then some that hooks staged.
func (t *Trial) with(ctx context.Context, staged []git.Change) (content lineup.Content, err error) {
	replaced := git.NewPathSet(git.ChangedPaths(staged))
	kept := slices.DeleteFunc(slices.Clone(t.changes), func(change git.Change) bool { return replaced[change.Path] })
	if content.Commit, err = t.c.w.Repo.Apply(ctx, t.base.Commit, append(kept, staged...)); err != nil {
		return content, err
	}
	content.Tree, err = t.c.w.Repo.TreeOf(ctx, content.Commit)
	return content, err
}

// namesStandIn reports whether the hooks may have recorded the id of a commit that only stood in for those ahead.
func (t *Trial) namesStandIn() bool {
	const shortestID = 7
	if t.base.Landed || t.draft == nil {
		return false
	}
	id := t.base.Commit[:min(len(t.base.Commit), shortestID)]
	return t.outcome.MayName(id) || strings.Contains(t.draft.text, id)
}

// Keep makes the trial count: what the hooks changed reaches the checkout, and what they staged joins the commit,
// which meets the rules again. It returns the message. The caller must hold the queue.
func (t *Trial) Keep(ctx context.Context, branch string) (string, error) {
	c := t.c
	if err := c.Follow(ctx, branch); err != nil || c.Empty() {
		return "", err
	}
	tip, err := t.place.Tip(ctx)
	if err != nil {
		return "", err
	}
	if tip.Commit != c.Parent || tip.Tree != t.base.Tree || !slices.Equal(c.Changes, t.changes) {
		return "", errUnjudged()
	}
	if err := t.outcome.Keep(ctx); err != nil {
		return "", err
	}
	if staged := t.outcome.Staged; len(staged) > 0 {
		c.Index = nil // it lacks what they staged
		c.renewParts(ctx, staged)
		if err := c.takeWhatHooksLeft(ctx, git.Combine(c.Changes, staged)); err != nil {
			return "", err
		}
	}
	c.judged, c.stored = t.result.Tree, t.result.Tree
	return c.finish(ctx, t.draft)
}
