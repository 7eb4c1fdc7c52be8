package checkout

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
)

// versions are a file as the old commit would check it out, as the new one does, and as it is on disk.
type versions struct{ base, incoming, now snapshot.File }

func (v versions) sides(diverged bool) merge.Sides {
	return merge.Sides{Base: v.base.Content, Theirs: v.incoming.Content, Ours: v.now.Content, Diverged: diverged}
}

// carryOver keeps an uncommitted change on top of the incoming one, on disk and in the index.
// indexed is the change planned for the index, and staged says that the index holds a change of its own.
func (m *mover) carryOver(ctx context.Context, change git.Change, indexed *git.Change, staged bool, file versions) error {
	diverged := m.hasDiverged(ctx, change, *indexed)
	merged, clean, err := m.mergeOnDisk(ctx, change, staged, file, diverged)
	// A staged ledger that reads like the incoming one holds other entries all the same.
	stagedLookalike := diverged && indexed.Old == change.New && change.New.Exists()
	if clean && (staged || stagedLookalike) {
		indexed.New, clean, err = m.mergeStored(ctx, change, indexed.Old, diverged)
		m.restaged = append(m.restaged, *indexed)
	}
	if err != nil {
		return err
	}
	if !clean || !m.Carry && !m.w.Config.OnlyGrows(change.Path) {
		m.carrying = m.carrying || clean
		m.block(change.Path, m.describe(ctx, change, file.now), merge.Describe(m.w.Paths.Shown(change.Path), file.sides(diverged), "uncommitted"))
		return nil
	}
	after := snapshot.NewFile(merged, merge.Mode(file.base.Mode, file.incoming.Mode, file.now.Mode))
	return m.rewrite(journal.Event{Kind: journal.Pull, Path: change.Path, Likely: true}, file.now, after)
}

// rewrite plans a file's next content, and keeps a copy of what it has now.
func (m *mover) rewrite(event journal.Event, now, after snapshot.File) error {
	if _, err := recorder.Preserve(m.w, event.Path, now, "before a "+m.What+" merged into it"); err != nil {
		return err
	}
	m.w.Snapshot(event.Path, after)
	swap, err := m.queue.Prepare(event.Path, now.Version, after)
	event.Before, event.After = now.Version, after.Version
	m.plan.Swaps, m.plan.Events = append(m.plan.Swaps, swap), append(m.plan.Events, event)
	return err
}

func (m *mover) mergeOnDisk(ctx context.Context, change git.Change, staged bool, file versions, diverged bool) ([]byte, bool, error) {
	plain := func(file snapshot.File) bool {
		return file.Exists() && !file.Oversized() && file.Mode != git.ModeSymlink
	}
	isLedger := m.w.Config.Files.Ledgers.Match(change.Path)
	rotatedAway := isLedger && !change.New.Exists() && !staged
	if !plain(file.now) || !plain(file.incoming) && !rotatedAway || !plain(file.base) && !isLedger {
		return nil, false, nil
	}
	merged, clean, err := m.w.Merges().File(ctx, change.Path, file.sides(diverged))
	if !clean && err == nil && !isLedger {
		return m.mergeAsStored(ctx, change, file.now)
	}
	return merged, clean, err
}

// hasDiverged reports whether a path is a ledger, or has counters, whose uncommitted changes were made apart from the
// incoming ones, so that equal changes are two. That is not so if the commit that brings them was made here
// and then reset, or if the incoming version was checked out ahead of the pull.
func (m *mover) hasDiverged(ctx context.Context, change, indexed git.Change) bool {
	if !m.w.Config.Files.Ledgers.Match(change.Path) && len(m.w.Journal.Counts(change.Path)) == 0 {
		return false
	}
	appended := slices.ContainsFunc(m.w.Journal.Latest(change.Path), func(e journal.Event) bool { return e.Kind == journal.Append })
	if indexed.Old == change.New && !appended {
		return false
	}
	move := m.Move
	commits, _ := m.w.Repo.Git("rev-list", "--reverse", move.Old+".."+move.New, "--", change.Path).Line(ctx)
	first, _, _ := strings.Cut(commits, "\n")
	earlier, _ := m.w.Repo.Git("log", "--walk-reflogs", "-n", "200", "--format=^%H", "refs/heads/"+move.Branch, "--").Output(ctx)
	unseen, err := m.w.Repo.Git("rev-list", "-n", "1", first, "--stdin").Input(earlier).Line(ctx)
	return err != nil || unseen != "" // in doubt, both are kept
}

// mergeAsStored merges a file whose line ends on disk are not those that a checkout would give it.
func (m *mover) mergeAsStored(ctx context.Context, change git.Change, now snapshot.File) ([]byte, bool, error) {
	id, err := m.w.Repo.Store(ctx, change.Path, now.Content)
	if err != nil {
		return nil, false, err
	}
	blob, clean, err := m.mergeStored(ctx, change, git.Blob{Mode: now.Mode, ID: id}, false)
	if !clean || err != nil {
		return nil, false, err
	}
	merged, err := m.w.Repo.CheckedOut(ctx, change.Path, blob)
	if from, to := lines.Ending(merged), lines.Ending(now.Content); from != "" && to != "" {
		merged = bytes.ReplaceAll(merged, []byte(from), []byte(to))
	}
	return merged, err == nil, err
}

func (m *mover) mergeStored(ctx context.Context, change git.Change, ours git.Blob, diverged bool) (git.Blob, bool, error) {
	return m.w.Merges().Blobs(ctx, change.Path, merge.StoredSides{Base: change.Old, Theirs: change.New, Ours: ours, Diverged: diverged})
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
				stagings[entry.Path] = staging
			}
		}
		return nil
	}))
}
