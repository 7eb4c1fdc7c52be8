package rules

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Destruction is a command that is about to take uncommitted changes off the disk.
type Destruction struct {
	By      string // for a sentence, as in "git clean"
	Moves   bool   // the files only go to another place
	Entries []git.Entry
	// Named lists the paths that the command removes or moves by name, and not by a pattern or a list.
	Named []string
}

// Destroy refuses a destruction of work that is not the caller's.
func Destroy(ctx context.Context, w *workspace.Workspace, destruction Destruction) error {
	files, err := attribution.Inspect(ctx, w, destruction.Entries)
	if err != nil {
		return err
	}
	// What appeared during the caller's own command may go by name. It then shows as vanished, in case it was a save.
	names := attribution.NewNames(ctx, w, destruction.Named)
	unowned := slices.DeleteFunc(Unowned(w, files), func(file *attribution.File) bool {
		if !file.Credit().Only(w.Writer) {
			return false
		}
		return destruction.Moves && names.Cover(file.Path) || !file.Head.Exists() && names.Single(file.Path)
	})
	if len(unowned) == 0 {
		return nil
	}
	theirs, effect := attribution.Paths(unowned), "destroy"
	if destruction.Moves {
		effect = "displace"
	}
	whose := "is not yours"
	if !slices.ContainsFunc(unowned, func(file *attribution.File) bool { return !file.Credit().Only(w.Writer) }) {
		whose = "may be the person's"
	}
	refusal := refuse("%s would %s uncommitted work that %s", destruction.By, effect, whose).About(theirs...).
		Show(ListSomeOwners(w, unowned, 8)).Show(DescribeTasks(w, unowned[0].Credit().Writers))
	if slices.ContainsFunc(unowned, func(file *attribution.File) bool { return file.Submodule }) {
		return refusal.Fix("it is a repository of its own; ask the person to remove it")
	}
	if destruction.Moves {
		refusal.Fix("if its writer has stopped and it is yours to finish: %s", w.Paths.Offer("adopt", theirs...))
	} else {
		offerDiscards(ctx, w, refusal, files)
	}
	return refusal.Fix("only if the person wants it gone, after a snapshot: %s",
		w.Paths.Offer("discard --take", theirs...))
}

// offerDiscards adds the ways to take back what is, or may be, the caller's in some files.
func offerDiscards(ctx context.Context, w *workspace.Workspace, refusal *failure.Error, files []*attribution.File) {
	var own, inDoubt []string
	merging := w.Repo.Operation(ctx) != ""
	isDisputed := func(step *weave.Step) bool { return step.IsDisputedBy(w.Writer) }
	for _, file := range files {
		if partOfMerge := merging && !file.Untracked && file.Staged != '.'; partOfMerge {
			continue
		}
		doubted := file.InDoubtFor(w.Writer) || slices.ContainsFunc(file.Steps, isDisputed)
		if file.ChangedBy(w.Writer, !doubted) {
			own = append(own, file.Path)
		}
		if doubted && !attribution.IsLitterByName(file.Entry) {
			inDoubt = append(inDoubt, file.Path)
		}
	}
	if len(own) > 0 {
		refusal.Fix("to take back only your own changes: %s", w.Paths.Offer("discard", own...))
	}
	if len(inDoubt) > 0 {
		refusal.Fix("%s: %s", warnOfSaves(w, inDoubt),
			attribution.OfferByName(w, "discard --likely", lists.Distinct(append(own, inDoubt...))))
	}
}

// warnOfSaves leads up to a command that names files which may be the person's.
func warnOfSaves(w *workspace.Workspace, paths []string) string {
	return text.Some(w.Paths.AllTyped(paths), 5) +
		" may hold the person's saves; look at each file, and name only those that your command changed"
}

// Unowned returns the files that hold work which is not the caller's to destroy.
func Unowned(w *workspace.Workspace, files []*attribution.File) []*attribution.File {
	return slices.DeleteFunc(slices.Clone(files), func(file *attribution.File) bool {
		isNobodys := w.Config.Files.Generated.Match(file.Path) || attribution.IsLitterByName(file.Entry)
		return isNobodys || file.Credit().Surely(w.Writer)
	})
}

// A Stashing is a git stash that is about to take changes off the disk.
type Stashing struct {
	Entries []git.Entry
	Ignored bool // it takes ignored files too
	// Guarded is set if the caller's own edits are recorded, as an agent's are by its hooks.
	// Unknown work is then somebody else's, even while no other writer is active.
	Guarded bool
}

// Stash refuses a stash of work that may be another writer's.
func Stash(ctx context.Context, w *workspace.Workspace, stashing Stashing) error {
	if !stashing.Guarded && len(w.ActiveOthers()) == 0 {
		return nil
	}
	if stashing.Ignored {
		return refuse("git stash --all would take ignored files off the disk, which may be anybody's").
			Fix("name your own files: git stash push -- FILE...")
	}
	err := Destroy(ctx, w, Destruction{By: "git stash", Entries: stashing.Entries})
	if !failure.Is(err, failure.Refused) {
		return err
	}
	refusal := failure.From(err)
	// A stash is meant to keep the work, so the ways out that keep it come first.
	refusal.Fixes = append([]string{
		"to run something without uncommitted work: cotenant try --rev " + branches.CommittedRev(w) + " -- COMMAND",
		"to set only your own work aside: cotenant park",
		"to pull in a dirty tree: cotenant pull",
		"for a clean tree of your own: git worktree add " + w.Paths.Arguments("../NAME"),
		"if unknown changes are yours, claim them in a command of its own: cotenant adopt FILE...",
		"to stash only files that are yours: git stash push -- FILE...",
	}, refusal.Fixes...)
	return refusal
}

// Purge refuses every way of deleting stored copies for good, unless the caller is the person.
func Purge(w *workspace.Workspace) error {
	if !w.Named() {
		return nil
	}
	return refuse("a purge removes what may be the only copy of other writers' work").
		WithOutcome("nothing was changed").Fix("ask the person to run it")
}
