package rules

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Destruction is a command that is about to take uncommitted changes off the disk.
type Destruction struct {
	By      string // for a sentence, as in "git clean"
	Moves   bool   // the files only go to another place
	Entries []git.Entry
}

// Destroy refuses a destruction of work that is not the caller's.
func Destroy(ctx context.Context, w *workspace.Workspace, destruction Destruction) error {
	files, err := attribution.Inspect(ctx, w, destruction.Entries)
	if err != nil {
		return err
	}
	unowned := Unowned(w, files)
	if len(unowned) == 0 {
		return nil
	}
	theirs, effect := attribution.Paths(unowned), "destroy"
	if destruction.Moves {
		effect = "displace"
	}
	refusal := refuse("%s would %s uncommitted work that is not yours", destruction.By, effect).About(theirs...).
		Show(ListSomeOwners(w, unowned, 8)).Show(DescribeTasks(w, unowned[0].Credit().Writers))
	isRepository := func(file *attribution.File) bool { return file.Submodule }
	mayBeOwn := func(file *attribution.File) bool {
		return file.Credit().Unsure && slices.Contains(file.Credit().Writers, w.Writer)
	}
	switch own := discardable(ctx, w, files); {
	case slices.ContainsFunc(unowned, isRepository):
		return refusal.Fix("it is a repository of its own; ask the person to remove it")
	case destruction.Moves:
		refusal.Fix("if its writer has stopped and it is yours to finish: %s", w.Paths.Offer("adopt", theirs...))
	case slices.ContainsFunc(unowned, mayBeOwn):
		refusal.Fix("a change during a background or unfinished command may be the person's save; "+
			"if you know it for yours: %s", w.Paths.Offer("adopt"))
	case len(own) > 0:
		refusal.Fix("to take back only your own changes: %s", w.Paths.Offer("discard", own...))
	}
	return refusal.Fix("only if the person wants it gone, after a snapshot: %s",
		w.Paths.Offer("discard --take", theirs...))
}

// discardable lists the files in which cotenant discard would take back changes of the caller's.
func discardable(ctx context.Context, w *workspace.Workspace, files []*attribution.File) (paths []string) {
	merging := w.Repo.Operation(ctx) != ""
	for _, file := range files {
		partOfMerge := merging && !file.Untracked && file.Staged != '.'
		if file.ChangedBy(w.Writer, true) && !partOfMerge {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Unowned returns the files that hold work which is not the caller's to destroy.
func Unowned(w *workspace.Workspace, files []*attribution.File) []*attribution.File {
	return slices.DeleteFunc(slices.Clone(files), func(file *attribution.File) bool {
		return file.Credit().Only(w.Writer) || w.Config.Files.Generated.Match(file.Path)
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
