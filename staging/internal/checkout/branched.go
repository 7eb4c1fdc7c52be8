package checkout

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// findBranched works out what the disk is to do in each file that a writer's branch changes: to go from the old HEAD
// with the branches that leave, to the new HEAD with those that come.
// A branch that stays is carried like any uncommitted work.
func (m *mover) findBranched(ctx context.Context) error {
	if m.KeepsDisk {
		for _, change := range m.plan.Changes {
			m.branched = append(m.branched, git.Change{Path: change.Path, Old: change.New, New: change.New})
		}
		return nil
	}
	coming := m.After.OnDisk()
	paths := branches.ChangedPaths(slices.Concat(m.Before, coming))
	incoming := git.NewPathSet(git.ChangedPaths(m.plan.Changes))
	for _, branch := range m.w.Journal.Branches() {
		paths = append(paths, lists.Filter(git.ChangedPaths(branch.Changes), func(path string) bool {
			return incoming[path] && !m.w.Config.OnlyGrows(path) // such a file is carried anyway
		})...)
	}
	paths = lists.Distinct(paths)
	// A leaving change that does not merge with HEAD is in no view, and so counts as uncommitted.
	staying := m.stayingInOrder(ctx, git.NewPathSet(paths))
	old, _, err := m.withBranches(ctx, m.Move.Old, slices.Concat(m.Before, staying), paths)
	if err != nil {
		return err
	}
	m.layers = slices.Concat(coming, staying)
	next, conflict, err := m.withBranches(ctx, m.Move.New, m.layers, paths)
	if err != nil {
		return err
	} else if conflict != nil {
		return m.refuseBranch(ctx, conflict.branch, conflict.path)
	}
	for _, path := range paths {
		changes := old[path] != next[path] || incoming[path]
		isSubmodule := old[path].Mode == git.ModeSubmodule || next[path].Mode == git.ModeSubmodule
		if changes && !isSubmodule {
			m.branched = append(m.branched, git.Change{Path: path, Old: old[path], New: next[path]})
		}
	}
	return nil
}

// stayingInOrder returns those changes of the branches that do not move which cannot be carried like uncommitted work.
// A ledger's entries must keep their place, where uncommitted ones go to the end. In a file with a merge driver, the
// branch may have merged the incoming change already, and the disk must get the driver's result.
// A branch that moves needs all the changes of those that it stands on.
func (m *mover) stayingInOrder(ctx context.Context, paths git.PathSet) (staying journal.BranchList) {
	isOrdered := func(path string) bool {
		return m.w.Config.Files.Ledgers.Match(path) || m.w.Merges().HasDriver(ctx, path)
	}
	before := m.w.Journal.Branches()
	after := before.With(m.After...).OnDisk()
	var stoodOn journal.BranchList
	for _, branch := range m.Before {
		stoodOn = append(stoodOn, before.Stack(branch)...)
	}
	for _, branch := range m.After.OnDisk() {
		stoodOn = append(stoodOn, after.Stack(branch)...)
	}
	for _, branch := range before {
		if !m.Before.Has(branch.Name) && after.Has(branch.Name) && !m.After.Has(branch.Name) {
			branch.Changes = lists.Filter(branch.Changes, func(change git.Change) bool {
				return paths[change.Path] && (stoodOn.Has(branch.Name) || isOrdered(change.Path))
			})
			staying = append(staying, branch)
		}
	}
	return staying
}

// A branchConflict is a branch's change to a file that does not merge.
type branchConflict struct {
	branch journal.Branch
	path   string
}

// withBranches returns some files of a commit with the branches' changes made to them, and the first conflict, or nil.
func (m *mover) withBranches(
	ctx context.Context, commit string, all journal.BranchList, paths []string,
) (_ map[string]git.Blob, conflict *branchConflict, _ error) {
	blobs, err := m.w.Repo.BlobsAt(ctx, commit, paths)
	if err != nil {
		return nil, nil, err
	}
	wanted := git.NewPathSet(paths)
	for _, branch := range all.LowestFirst() {
		for _, change := range lists.Filter(branch.Changes, func(c git.Change) bool { return wanted[c.Path] }) {
			switch blob, clean, err := branches.Transplant(ctx, m.w, change, blobs[change.Path]); {
			case err != nil:
				return nil, nil, err
			case clean:
				if conflict == nil && m.joinsTwoFiles(branch, change, blobs[change.Path], blob) {
					conflict = &branchConflict{branch, change.Path}
				}
				blobs[change.Path] = blob
			case conflict == nil && !branches.IsSwept(ctx, m.w, branch, change, blobs[change.Path]):
				conflict = &branchConflict{branch, change.Path}
			}
		}
	}
	return blobs, conflict, nil
}

// joinsTwoFiles reports whether a branch that is being taken up creates a file that is there already, so that the merge
// is one file after the other. That suits only writers who have shared the new file on disk.
func (m *mover) joinsTwoFiles(branch journal.Branch, change git.Change, there, merged git.Blob) bool {
	isJoined := !change.Old.Exists() && merged != there && merged != change.New
	return isJoined && !m.w.Config.OnlyGrows(change.Path) && !m.w.Journal.Branches().Has(branch.Name)
}

// decideIndexOnly is decide for a file whose place on disk is left to decideBranched.
func (m *mover) decideIndexOnly(ctx context.Context, change git.Change) error {
	if entry, listed := m.status.Find(change.Path); listed && entry.Staged != '.' {
		blob, clean, err := branches.Transplant(ctx, m.w, change, entry.Index)
		if !clean || entry.Conflicted {
			m.block(change.Path, "another change to it is staged", "")
			return err
		}
		change.Old, change.New = entry.Index, blob
		m.restaged = append(m.restaged, change)
	}
	m.plan.Entries = append(m.plan.Entries, change)
	return nil
}

// decideBranched plans one file's change on disk, around whatever else is uncommitted in it, or blocks the move.
func (m *mover) decideBranched(ctx context.Context, change git.Change) error {
	if change.Old == change.New {
		return nil
	}
	if obstacle := m.obstacle(change); obstacle != "" {
		m.block(change.Path, obstacle, "")
		return nil
	}
	incoming, err := m.w.CheckedOut(ctx, change.Path, change.New)
	if err != nil {
		return err
	}
	toDisk, err := m.asChange(ctx, change, incoming)
	if err != nil {
		return err
	}
	toDisk.Source = landing.FromBranch
	event := m.eventFor(change.Path)
	if event.Kind != journal.Discard {
		event.OldHead, event.NewHead = toDisk.Base.Version, toDisk.Wanted.Version
	}
	err = m.draft.Merge(ctx, toDisk, event)
	if collision := landing.Collided(err); collision != nil {
		m.blockOnEdit(ctx, toDisk, collision.Now)
		return nil
	}
	return err
}

// eventFor makes the lines that a branch brings in its writer's.
func (m *mover) eventFor(path string) journal.Event {
	coming := m.After.OnDisk().LowestFirst()
	for _, branch := range slices.Backward(coming) {
		old, _ := m.Before.Named(branch.Name)
		if branch.Touches(path) && (branch.Tip != old.Tip || m.plan.Move.New != "") {
			return journal.Event{
				Kind: journal.Write, Path: path, Writer: branch.Writer, Note: journal.FromBranchNote + branch.Name,
			}
		}
	}
	if m.plan.Move.New == "" {
		return journal.Event{Kind: journal.Discard, Path: path, Note: "its branch left the disk"}
	}
	return journal.Event{Kind: journal.Pull, Path: path, Likely: true}
}
