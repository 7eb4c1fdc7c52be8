package branches

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// Mend brings the record in line with what git was told to do to the recorded branches: a rename, a deletion whose
// commits have been pruned, or a switch to one. It starts no process while each branch's ref is a file of its own.
func Mend(ctx context.Context, w *workspace.Workspace) error {
	recorded := lists.Filter(w.Journal.AllBranches(), func(b journal.Branch) bool { return b.Ended == "" })
	checkedOut, _ := w.Repo.BranchOnDisk()
	if branch, has := journal.BranchList(recorded).Named(checkedOut); has && w.Repo.Operation(ctx) == "" {
		if err := end(w, branch, wasCheckedOut); err != nil {
			return err
		}
	}
	missing := lists.Filter(recorded, func(b journal.Branch) bool {
		return !disk.Exists(filepath.Join(w.Repo.CommonDir, filepath.FromSlash(b.Ref())))
	})
	if len(missing) == 0 {
		return nil
	}
	tips, err := w.Repo.RefTips(ctx, "refs/heads")
	if missing = slices.DeleteFunc(missing, func(b journal.Branch) bool { return tips[b.Ref()] != "" }); len(missing) == 0 {
		return err
	}
	if err != nil {
		return err
	}
	return mendMissing(ctx, w, missing)
}

func mendMissing(ctx context.Context, w *workspace.Workspace, missing []journal.Branch) error {
	renamed := w.Repo.RenamedBranches(ctx)
	var wanted []string
	for _, branch := range missing {
		wanted = append(wanted, branch.Tip)
	}
	kept, err := w.Repo.ExistingCommits(ctx, wanted)
	for _, branch := range missing {
		switch name := renamed[branch.Name]; {
		case err != nil:
			return err
		case name != "" && !w.Journal.AllBranches().Has(name) && w.Repo.WasOnBranch(ctx, name, branch.Tip):
			w.Console.Note("the branch %s has been renamed to %s", branch.Name, name)
			err = w.Journal.RenameBranch(branch.Name, name)
		case !branch.OnDisk():
			err = end(w, branch, "")
		case !slices.Contains(kept, branch.Tip):
			w.Console.Note("git has pruned the deleted branch %s, so its lines on disk are uncommitted work of %s again",
				branch.Name, writer.Label(branch.Writer))
			err = end(w, branch, "was deleted, and git has pruned its commits")
		}
	}
	return err
}

// end forgets a branch, and leaves the disk as it is.
func end(w *workspace.Workspace, branch journal.Branch, how string) error {
	recorded := w.Journal.AllBranches()
	changed := []journal.Branch{Ending(branch, how)}
	for _, upper := range recorded.Above(branch) {
		if how != wasCheckedOut { // or else it is still the base
			upper.Base = branch.Base
		}
		changed = append(changed, upper)
	}
	return w.Journal.PutBranches(changed...)
}

// Some of the ways in which a writer loses its branch.
const (
	WasMerged     = "was merged"
	WasParked     = "was parked"
	wasCheckedOut = "was checked out"
)

// Ending returns the record that ends a branch. If a writer has the branch, that record tells the writer how.
func Ending(branch journal.Branch, how string) journal.Branch {
	ending := journal.Branch{Name: branch.Name, Writer: branch.Writer, Ended: how, Merged: how == WasMerged}
	if branch.Place != journal.Held {
		ending.Ended, ending.Place = "", journal.Nowhere
	}
	return ending
}
