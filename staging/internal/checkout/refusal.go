package checkout

import (
	"context"
	"fmt"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

func (m *mover) refuseLive(paths []string) error {
	live := attribution.NewLiveness(m.w, true)
	for _, path := range paths {
		source, reason := live.Why(path, m.w.Journal.Latest(path))
		onlyAppended := source == "lock" && m.w.Config.Files.Ledgers.Match(path) // the move waits for that lock
		if reason != "" && !onlyAppended {
			return failure.New(failure.Conflict,
				"%s has incoming changes, but is being written (%s); nothing was changed",
				m.w.Paths.Shown(path), reason).
				About(path).
				Fix("run the command again once it is quiet: cotenant wait %s", m.w.Paths.Arguments(path))
		}
	}
	return nil
}

// blockOnEdit blocks the move because a change meets uncommitted work in the file now, and shows both.
func (m *mover) blockOnEdit(ctx context.Context, change landing.Change, now snapshot.File) {
	sides := merge.Sides{Base: change.Base.Content, Theirs: change.Wanted.Content, Ours: now.Content}
	diffs := merge.Describe(m.w.Paths.Shown(change.Path), sides, "uncommitted")
	m.collided = append(m.collided, change)
	m.block(change.Path, m.describe(ctx, change, now), diffs)
}

// describe says what has been done to a file on disk, and by whom.
func (m *mover) describe(ctx context.Context, change landing.Change, now snapshot.File) string {
	entry, listed := m.status.Find(change.Path)
	isNew, ignored := !change.BaseBlob.Exists(), entry.Ignored || !listed
	what := "changed"
	switch {
	case isNew && ignored:
		return "an ignored file is in the way"
	case !now.Exists():
		what = "deleted"
	case isNew:
		what = "created"
	}
	if files, err := attribution.Inspect(ctx, m.w, []git.Entry{entry}); err == nil && files[0].Credit().All() != "" {
		return what + " by " + files[0].Credit().All()
	}
	return what
}

func (m *mover) block(path, why, detail string) {
	m.blocked = append(m.blocked, path)
	if len(m.blocked) <= 3 {
		m.detail += fmt.Sprintf("%s: %s\n%s", m.w.Paths.Shown(path), why, detail)
	}
}

func (m *mover) refusal(ctx context.Context) error {
	problem := failure.New(failure.Conflict, "incoming changes meet uncommitted ones in %s; nothing was changed",
		text.Some(m.w.Paths.AllTyped(m.blocked), 5)).
		About(m.blocked...).Show(m.detail)
	met := m.offerWaysPast(ctx, problem)
	problem = merge.AdviseOnLocks(problem, m.blocked)
	if m.carryWouldHelp {
		again := "cotenant pull"
		if m.Continuing {
			again += " --continue"
		}
		problem = problem.Fix("keep the uncommitted changes on top, where they merge cleanly: %s --carry", again)
	}
	problem.Fix("have their writer commit them or set them aside with cotenant park, then run the command again; "+
		"see whose they are: cotenant who %s", m.w.Paths.Arguments(m.blocked...)).AskThePerson()
	return &metBranches{problem, met}
}
