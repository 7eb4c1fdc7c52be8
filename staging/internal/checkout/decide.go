package checkout

import (
	"cmp"
	"context"

	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// An incomingFile is one file that the move changes, with what the index and the disk hold of it.
type incomingFile struct {
	git.Change
	entry    git.Entry // what git status says of it
	listed   bool      // git status lists it
	indexed  git.Change
	now      snapshot.File // on disk
	incoming snapshot.File // as the new commit has it checked out
	source   string        // where incoming waits in the scratch directory, or "" for a deletion

	filtered  bool   // now is the old version only once git's filters have cleaned it
	renamedTo string // set if the incoming version has another path
}

func (m *mover) newIncomingFile(change git.Change) *incomingFile {
	file := &incomingFile{Change: change, indexed: git.Change{Path: change.Path, Old: change.Old, New: change.New}}
	if file.entry, file.listed = m.status.Find(change.Path); file.listed && file.entry.Staged != '.' {
		file.indexed.Old = file.entry.Index
	}
	return file
}

// stagedOther reports whether the index holds neither the old version nor the incoming one.
func (f *incomingFile) stagedOther() bool {
	differs := f.indexed.Old != f.Old && f.indexed.Old != f.New
	return differs || f.entry.Conflicted
}

// decide plans what one incoming change does on disk and in the index, or blocks the move.
func (m *mover) decide(ctx context.Context, change git.Change) error {
	file := m.newIncomingFile(change)
	err := m.decideOnDisk(ctx, file)
	m.plan.Entries = append(m.plan.Entries, file.indexed)
	return err
}

func (m *mover) decideOnDisk(ctx context.Context, file *incomingFile) error {
	if !onDisk(file.Old) && !onDisk(file.New) { // a submodule's files are left to git submodule update
		if file.stagedOther() {
			m.block(file.Path, "another change to the submodule is staged", "")
		}
		return nil
	}
	if obstacle := m.obstacle(file.Change); obstacle != "" {
		m.block(file.Path, obstacle, "")
		return nil
	}
	if m.sparse[file.Path] && !file.listed {
		m.keepOffDisk(file)
		return nil
	}
	if err := m.read(file); err != nil {
		return err
	}
	untouched, err := m.isUntouched(ctx, file)
	if err != nil {
		return err
	}
	switch {
	case file.entry.Staged == 'D' && !file.New.Exists(): // git rm --cached meant to keep the file
	case file.stagedOther():
		return m.carryOver(ctx, file)
	case !file.listed && !file.now.Exists() && onDisk(file.Old): // it is marked skip-worktree
		m.keepOffDisk(file)
	case m.hasArrived(ctx, file, untouched):
	case untouched:
		if m.hidesContent(ctx, file) {
			m.hiding = append(m.hiding, file.Path)
		}
		m.draft.CheckOut(file.Path, file.now.Version, file.source)
	default:
		return m.carryOver(ctx, file)
	}
	return nil
}

// read fills in what the disk holds, and what is to come.
func (m *mover) read(file *incomingFile) (err error) {
	if file.now, err = landing.Read(m.w, file.Path); err != nil || !onDisk(file.New) {
		return err
	}
	file.source = asideDir + "/" + cmp.Or(file.renamedTo, file.Path)
	file.incoming, err = snapshot.Read(m.queue.Scratch(file.source))
	return err
}

// keepOffDisk lets the index take an incoming file that the working tree leaves out.
func (m *mover) keepOffDisk(file *incomingFile) {
	if file.New.Exists() {
		m.plan.Hidden = append(m.plan.Hidden, file.Path)
	}
}

// isUntouched reports whether the disk holds what the old commit has.
// git status is blind to files marked assume-unchanged or skip-worktree, so the contents are compared too.
func (m *mover) isUntouched(ctx context.Context, file *incomingFile) (bool, error) {
	if file.entry.Unstaged != '.' {
		return false, nil
	}
	if !onDisk(file.Old) {
		return !file.now.Exists(), nil
	}
	tooLargeToCompare := file.now.Oversized() && !file.listed
	if file.now.ID == file.Old.ID || tooLargeToCompare {
		return true, nil
	}
	base, err := m.w.CheckedOut(ctx, file.Path, file.Old)
	if err != nil || file.now.ID == base.ID {
		return err == nil, err
	}
	if file.listed || !file.now.Exists() {
		return false, nil
	}
	cleaned, err := m.w.Repo.Hash(ctx, file.Path, file.now.Content)
	file.filtered = err == nil && cleaned == file.Old.ID // a filter that fails proves nothing
	return file.filtered, nil
}

// hasArrived reports whether the disk holds the incoming version already, and not an own change that looks the same.
func (m *mover) hasArrived(ctx context.Context, file *incomingFile, untouched bool) bool {
	if file.now.Version != file.incoming.Version {
		return false
	}
	return untouched || !file.now.Exists() || !m.hasDiverged(ctx, file)
}

func onDisk(blob git.Blob) bool { return blob.Exists() && blob.Mode != git.ModeSubmodule }
