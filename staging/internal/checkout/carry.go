package checkout

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// asChange returns an incoming change as it is made to a file on disk. incoming is its new side, checked out.
func (m *mover) asChange(ctx context.Context, change git.Change, incoming snapshot.File) (landing.Change, error) {
	base, err := m.w.CheckedOut(ctx, change.Path, change.Old)
	return landing.Change{
		Path: change.Path, Base: base, Wanted: incoming, Source: landing.FromCommit,
		BaseBlob: change.Old, WantedBlob: change.New,
	}, err
}

// carryOver keeps an uncommitted change on top of the incoming one, on disk and in the index.
func (m *mover) carryOver(ctx context.Context, file *incomingFile) error {
	change, err := m.asChange(ctx, file.Change, file.incoming)
	if err != nil {
		return err
	}
	diverged := m.hasDiverged(ctx, file)
	if diverged {
		change.Source = landing.FromElsewhere
	}
	// A refused move lands nothing, so the draft may take the file before the index has had its say.
	err = m.planMerge(ctx, file, change)
	if err != nil && landing.Collided(err) == nil {
		return err
	}
	clean := err == nil
	if clean {
		if clean, err = m.carryStaged(ctx, file, diverged); err != nil {
			return err
		}
	}
	mayCarry := m.Carry || m.w.Config.OnlyGrows(file.Path)
	if !clean || !mayCarry {
		m.carryWouldHelp = m.carryWouldHelp || clean
		m.blockOnEdit(ctx, change, file.now)
	}
	return nil
}

func (m *mover) planMerge(ctx context.Context, file *incomingFile, change landing.Change) error {
	event := journal.Event{Kind: journal.Pull, Likely: true}
	event.OldHead, event.NewHead = change.Base.Version, change.Wanted.Version
	if file.renamedTo == "" {
		return m.draft.Merge(ctx, change, event)
	}
	merged, err := change.Onto(ctx, m.w, file.now)
	if err == nil {
		event.Path = file.renamedTo
		m.draft.Rename(file.Path, file.now, merged, event)
	}
	return err
}

// carryStaged keeps a staged change on top of the incoming one, and reports whether the two merge.
func (m *mover) carryStaged(ctx context.Context, file *incomingFile, diverged bool) (clean bool, err error) {
	// A staged ledger that reads like the incoming one holds other entries all the same.
	lookalike := diverged && file.indexed.Old == file.New && file.New.Exists()
	if !file.stagedOther() && !lookalike {
		return true, nil
	}
	if !file.New.Exists() {
		return false, nil
	}
	sides := merge.StoredSides{Base: file.Old, Theirs: file.New, Ours: file.indexed.Old, Diverged: diverged}
	file.indexed.New, clean, err = m.w.Merges().Blobs(ctx, file.Path, sides)
	m.restaged = append(m.restaged, file.indexed)
	return clean, err
}

// hasDiverged reports whether a file is a ledger, or has counters, whose uncommitted changes were made apart from the
// incoming ones, so that equal changes are two. That is not so if the commit that brings them was made here
// and then reset, or if the incoming version was checked out ahead of the pull.
func (m *mover) hasDiverged(ctx context.Context, file *incomingFile) bool {
	if !m.w.Config.Files.Ledgers.Match(file.Path) && len(m.w.Journal.Counts(file.Path)) == 0 {
		return false
	}
	isAppend := func(event journal.Event) bool { return event.Kind == journal.Append }
	if file.indexed.Old == file.New && !slices.ContainsFunc(m.w.Journal.Latest(file.Path), isAppend) {
		return false
	}
	repo, move := m.w.Repo, m.Move
	commits, _ := repo.Git("rev-list", "--reverse", move.Old+".."+move.New, "--", file.Path).Line(ctx)
	first, _, _ := strings.Cut(commits, "\n")
	pastTips, _ := repo.Git("log", "--walk-reflogs", "-n", "200", "--format=^%H", "refs/heads/"+move.Branch, "--").
		Output(ctx)
	unseen, err := repo.Git("rev-list", "-n", "1", first, "--stdin").Input(pastTips).Line(ctx)
	return err != nil || unseen != "" // in doubt, both are kept
}

// recordRestaged keeps the record of who staged a file whose staged content was merged.
func (m *mover) recordRestaged() {
	if len(m.restaged) == 0 {
		return
	}
	m.w.Console.WarnIfUnjournalled(m.w.Journal.ChangeStagings(func(stagings journal.Stagings) error {
		for _, entry := range m.restaged {
			if staging, found := stagings[entry.Path]; found && staging.Blob == entry.Old {
				staging.Blob = entry.New
				delete(stagings, entry.Path)
				stagings[cmp.Or(m.renamed[entry.Path], entry.Path)] = staging
			}
		}
		return nil
	}))
}
