package checkout

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// carryRenamed takes the uncommitted changes to files that the move renames along to their new paths.
// It returns the old and new paths that it has decided on.
func (m *mover) carryRenamed(ctx context.Context, changes []git.Change, branched git.PathSet) (git.PathSet, error) {
	edited := lists.Filter(changes, func(change git.Change) bool {
		return change.Old.IsFile() && !change.New.Exists() && !branched[change.Path] && m.isEdited(change.Path)
	})
	if len(edited) == 0 || !m.Settings.MergesFollowRenames() {
		return nil, nil
	}
	renames, err := m.w.Repo.Renamed(ctx, m.Move.Old, m.Move.New)
	if err != nil {
		return nil, err
	}
	decided := git.PathSet{}
	for _, from := range edited {
		at := slices.IndexFunc(changes, func(change git.Change) bool { return change.Path == renames[from.Path] })
		if at < 0 {
			continue
		}
		to := changes[at]
		if m.staysALedger(ctx, from.Path) || branched[to.Path] || !m.isFree(to) {
			continue
		}
		if err := m.carryAcross(ctx, from, to); err != nil {
			return nil, err
		}
		decided[from.Path], decided[to.Path] = true, true
	}
	return decided, nil
}

// staysALedger reports whether a path is a ledger before and after the move.
// To rename such a file is to rotate it, and the new entries stay at its path.
func (m *mover) staysALedger(ctx context.Context, path string) bool {
	if !m.w.Config.Files.Ledgers.Match(path) {
		return false
	}
	file, err := m.w.FileAt(ctx, m.Move.New, config.FileName)
	if err != nil || !file.Exists() {
		return true
	}
	incoming, err := config.Parse(file.Content)
	return err != nil || incoming.Files.Ledgers.Match(path)
}

// isEdited reports whether a tracked file has been changed where it is, on disk or in the index.
func (m *mover) isEdited(path string) bool {
	entry, listed := m.status.Find(path)
	inPlace := func(letter byte) bool { return letter == '.' || letter == 'M' }
	return listed && !entry.Conflicted && inPlace(entry.Staged) && inPlace(entry.Unstaged)
}

// isFree reports whether nothing stands where an incoming file is to go.
func (m *mover) isFree(change git.Change) bool {
	_, listed := m.status.Find(change.Path)
	now, err := landing.Read(m.w, change.Path)
	return !listed && err == nil && !now.Exists() && !m.sparse[change.Path] && m.obstacle(change) == ""
}

// carryAcross is carryOver for a file that the move renames.
func (m *mover) carryAcross(ctx context.Context, from, to git.Change) error {
	// The file merges by the rules of its old path, where its kind and its counters are known.
	file := m.newIncomingFile(git.Change{Path: from.Path, Old: from.Old, New: to.New})
	file.renamedTo = to.Path
	if err := m.read(file); err != nil {
		return err
	}
	if err := m.carryOver(ctx, file); err != nil {
		return err
	}
	m.renamed[from.Path] = to.Path
	m.plan.Entries = append(m.plan.Entries,
		git.Change{Path: from.Path, Old: file.indexed.Old}, git.Change{Path: to.Path, New: file.indexed.New})
	return nil
}

// recordRenamed gives each renamed file the counters of its old path, so that its additions still add up.
func (m *mover) recordRenamed() {
	for from, to := range m.renamed {
		for _, count := range m.w.Journal.Counts(from) {
			m.w.Console.WarnIfUnjournalled(m.w.Journal.AddCount(to, count))
		}
	}
}
