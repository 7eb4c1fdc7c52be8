package lineup

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Base is what a commit's hooks run on top of.
type Base struct {
	Content
	// Landed says that it is the branch's tip. Otherwise its commit stands in for those ahead, under another id.
	Landed bool
}

// A forecast is what the commits ahead are expected to leave on the branch.
type forecast struct {
	Base
	ahead []entry
	whole bool // each of them goes on top of the one before; otherwise Base means nothing
	// distance is how many of them must still announce or land. A commit that is further back looks less often.
	distance int
}

func forecastOf(tip Content, ahead []entry) forecast {
	next := tip
	for i, e := range ahead {
		switch {
		case e.Announced && e.On == next.Tree:
			next = e.Result
		case e.Announced && e.Result.Tree == next.Tree: // it has just landed
		default:
			return forecast{ahead: ahead, distance: len(ahead) - i}
		}
	}
	if next.Tree == tip.Tree {
		return forecast{Base{tip, true}, ahead, true, len(ahead)}
	}
	return forecast{Base{next, false}, ahead, true, len(ahead)}
}

// Base waits until the commits ahead have said what they will leave on the branch, and returns that.
func (p *Place) Base(ctx context.Context) (Base, error) {
	f, err := p.wait(ctx, func(f forecast) bool { return f.whole })
	return f.Base, err
}

// Await waits until it is the commit's turn to land on base, and reports false if something else is now expected there.
// It lets each commit ahead finish one run first, so that hooks which all format take two rounds in all.
func (p *Place) Await(ctx context.Context, base Base) (bool, error) {
	f, err := p.wait(ctx, func(f forecast) bool {
		allTried := !slices.ContainsFunc(f.ahead, func(e entry) bool { return !e.Tried })
		return len(f.ahead) == 0 || f.whole && allTried && f.Tree != base.Tree
	})
	return err == nil && f.Tree == base.Tree, err
}

// Tip returns what the branch holds now.
func (p *Place) Tip(ctx context.Context) (Content, error) {
	commit, err := p.readTip(ctx)
	if err != nil || commit == p.tip.Commit {
		return p.tip, err
	}
	if stored, _, _ := record.Load[roll](p.rollFile()); stored.Landed.Commit == commit {
		p.tip = stored.Landed
		return p.tip, nil
	}
	tree, err := p.w.Repo.TreeOf(ctx, commit)
	if err == nil {
		p.tip = Content{commit, tree}
	}
	return p.tip, err
}

// wait is bounded by the caller's timeout, beyond the time that two runs of the hooks take.
func (p *Place) wait(ctx context.Context, done func(forecast) bool) (f forecast, err error) {
	var front atomic.Pointer[entry]
	whom := func() string {
		if e := front.Load(); e != nil {
			return fmt.Sprintf("the commit by %s that is ahead of yours, in %s",
				writer.Label(e.Writer), proc.Describe(e.PID))
		}
		return "the commits that are ahead of yours"
	}
	timeout := p.w.Console.Timeout + (2 * p.took).Truncate(time.Second)
	waiting := console.New(console.Request{Messages: p.w.Console.Messages, Timeout: max(timeout, time.Nanosecond)})
	err = waiting.Wait(ctx, whom, func(bounded context.Context) error {
		for looked := (time.Time{}); ; {
			// Reading the tip may cost a process, and it seldom moves unless the lineup changes.
			if ahead := p.ahead(); !slices.Equal(ahead, f.ahead) || time.Since(looked).Abs() > time.Second {
				tip, err := p.Tip(ctx)
				if f, looked = forecastOf(tip, ahead), time.Now(); err != nil || done(f) {
					return err
				}
				front.Store(&ahead[0])
				p.touch()
			}
			if err := console.Pause(bounded, time.Duration(min(f.distance, 10))*10*time.Millisecond); err != nil {
				return err
			}
		}
	})
	if e := front.Load(); e != nil && failure.Is(err, failure.Busy) {
		return f, failure.From(err).
			Fix("a commit whose hooks have not ended after %s is passed over", e.Allowed.Round(time.Second))
	}
	return f, err
}

// ahead lists the commits that are to land before this one.
func (p *Place) ahead() (ahead []entry) {
	if p.lock == nil || p.first {
		return nil
	}
	stored, _, _ := record.Load[roll](p.rollFile()) // without it nobody is known to be ahead
	for _, e := range stored.Entries[:max(0, slices.IndexFunc(stored.Entries, p.isOwn))] {
		switch {
		case e.Branch != p.own.Branch || p.hasEnded(e):
		case p.isOverdue(e):
			p.w.Console.Note("going ahead of the commit by %s, whose hooks have not ended", writer.Label(e.Writer))
		default:
			ahead = append(ahead, e)
		}
	}
	return ahead
}
