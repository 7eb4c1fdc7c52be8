package checkout

import (
	"context"

	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// decide plans what one incoming change does on disk and in the index, or blocks the move.
func (m *mover) decide(ctx context.Context, change git.Change) error {
	entry, listed := m.status.Find(change.Path)
	indexed := git.Change{Path: change.Path, Old: change.Old, New: change.New}
	if listed && entry.Staged != '.' {
		indexed.Old = entry.Index
	}
	defer func() { m.plan.Entries = append(m.plan.Entries, indexed) }()
	stagedOther := indexed.Old != change.Old && indexed.Old != change.New || entry.Conflicted
	if !onDisk(change.Old) && !onDisk(change.New) { // a submodule's files are left to git submodule update
		if stagedOther {
			m.block(change.Path, "another change to the submodule is staged", "")
		}
		return nil
	}
	if obstacle := m.obstacle(change); obstacle != "" {
		m.block(change.Path, obstacle, "")
		return nil
	}
	if m.sparse[change.Path] && !listed {
		if change.New.Exists() {
			m.plan.Hidden = append(m.plan.Hidden, change.Path)
		}
		return nil
	}
	now, err := m.queue.Read(change.Path)
	if err != nil {
		return err
	}
	swap := landing.Swap{Path: change.Path, Before: now.Version}
	var incoming snapshot.File
	if onDisk(change.New) {
		swap.Source = "tree/" + change.Path
		if incoming, err = snapshot.Read(m.queue.Scratch(swap.Source)); err != nil {
			return err
		}
	}
	// status is blind to files marked assume-unchanged or skip-worktree, so compare contents too.
	var base snapshot.File
	if onDisk(change.Old) {
		base.Version = snapshot.OfBlob(change.Old)
	}
	untouched := now.ID == base.ID && entry.Unstaged == '.' || now.Oversized() && !listed && change.Old.Exists()
	if !untouched && change.Old.Exists() {
		if base, err = m.w.CheckedOut(ctx, change.Path, change.Old); err != nil {
			return err
		}
		untouched = now.ID == base.ID && entry.Unstaged == '.' || !listed && now.Exists() && m.cleansTo(ctx, now, change)
	}
	switch {
	case entry.Staged == 'D' && !change.New.Exists(): // git rm --cached meant to keep the file
	case now.Exists() && !change.Old.Exists() && !stagedOther && m.isOutgoingByAnotherCase(change.Path):
		m.plan.Swaps = append(m.plan.Swaps, swap)
	case !listed && !now.Exists() && onDisk(change.Old):
		if change.New.Exists() {
			m.plan.Hidden = append(m.plan.Hidden, change.Path)
		}
	case now.Version == incoming.Version && !stagedOther && (untouched || !now.Exists() || !m.hasDiverged(ctx, change, indexed)):
	case untouched && !stagedOther:
		m.plan.Swaps = append(m.plan.Swaps, swap)
	default:
		if base, err = m.w.CheckedOut(ctx, change.Path, change.Old); err != nil {
			return err
		}
		return m.carryOver(ctx, change, &indexed, stagedOther, versions{base, incoming, now})
	}
	return nil
}

func onDisk(blob git.Blob) bool { return blob.Exists() && blob.Mode != git.ModeSubmodule }

// cleansTo reports whether git's filters turn a file into the blob that the move starts from.
func (m *mover) cleansTo(ctx context.Context, now snapshot.File, change git.Change) bool {
	id, err := m.w.Repo.Hash(ctx, change.Path, now.Content)
	return err == nil && id == change.Old.ID
}
