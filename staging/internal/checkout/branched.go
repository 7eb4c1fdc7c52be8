package checkout

import (
	"cmp"
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// findBranched works out what the disk is to do in each file that a writer's branch changes: to go from the old HEAD
// with the branches that leave, to the new HEAD with those that come.
// A branch that stays is carried like any uncommitted work.
func (m *mover) findBranched(ctx context.Context) error {
	var paths []string
	for _, branch := range slices.Concat(m.Before, m.After) {
		paths = append(paths, git.ChangedPaths(branch.Changes)...)
	}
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
	next, conflict, err := m.withBranches(ctx, m.Move.New, slices.Concat(m.After, staying), paths)
	if err = cmp.Or(err, conflict); err != nil {
		return err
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
func (m *mover) stayingInOrder(ctx context.Context, paths git.PathSet) (staying []journal.Branch) {
	isOrdered := func(path string) bool {
		return m.w.Config.Files.Ledgers.Match(path) || m.w.Merges().HasDriver(ctx, path)
	}
	for _, branch := range m.w.Journal.Branches() {
		if !includes(m.Before, branch) && !includes(m.After, branch) {
			branch.Changes = lists.Filter(branch.Changes, func(change git.Change) bool {
				return paths[change.Path] && isOrdered(change.Path)
			})
			staying = append(staying, branch)
		}
	}
	return staying
}

// includes reports whether a list has a branch of the same name.
func includes(all []journal.Branch, branch journal.Branch) bool {
	return slices.ContainsFunc(all, func(other journal.Branch) bool { return other.Name == branch.Name })
}

// withBranches returns some files of a commit with the branches' changes made to them.
// If a change does not merge, conflict is the refusal to give.
func (m *mover) withBranches(
	ctx context.Context, commit string, all []journal.Branch, paths []string,
) (_ map[string]git.Blob, conflict, _ error) {
	blobs, err := m.w.Repo.BlobsAt(ctx, commit, paths)
	if err != nil {
		return nil, nil, err
	}
	for _, branch := range all {
		for _, change := range branch.Changes {
			switch blob, clean, err := branches.Transplant(ctx, m.w, change, blobs[change.Path]); {
			case err != nil:
				return nil, nil, err
			case clean:
				blobs[change.Path] = blob
			case !branches.IsSwept(ctx, m.w, branch, change, blobs[change.Path]):
				conflict = m.refuseBranch(branch, change.Path)
			}
		}
	}
	return blobs, conflict, nil
}

func (m *mover) refuseBranch(branch journal.Branch, path string) error {
	name := text.Quote(branch.Name)
	problem := failure.New(failure.Conflict, "the branch %s conflicts with %s in %s; nothing was changed",
		name, m.Move.Branch, m.w.Paths.Shown(path)).
		About(path)
	if !includes(m.w.Journal.Branches(), branch) {
		return problem.Fix("if the tree is behind, bring it up to date: cotenant pull").
			Fix("or merge %s into it in a tree of its own: git worktree add %s %s",
				m.Move.Branch, m.w.Paths.Arguments("../NAME"), name)
	}
	return problem.Fix("%s can merge the upstream into it: cotenant branch --update", writer.Label(branch.Writer))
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
	err = m.draft.Merge(ctx, toDisk, m.eventFor(change.Path))
	if collision := landing.Collided(err); collision != nil {
		m.blockOnEdit(ctx, toDisk, collision.Now)
		return nil
	}
	return err
}

// eventFor makes the lines that a branch brings in its writer's.
func (m *mover) eventFor(path string) journal.Event {
	for _, branch := range m.After {
		if branch.Touches(path) {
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
