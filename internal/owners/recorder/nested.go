package recorder

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// recordRepositories notes who made the repositories that a call has left, so that they may remove them again.
func recordRepositories(w *workspace.Workspace, call journal.Call) {
	for _, path := range call.Creates {
		if disk.IsDir(w.Repo.Abs(path + "/.git")) {
			w.Console.WarnIfUnjournalled(record.Save(attribution.MakerFile(w, path), attribution.Making(call, path)))
		}
	}
}

// PreserveNested saves what only the repositories among paths hold: their changed files, and their unpushed commits as PATH.bundle.
func PreserveNested(ctx context.Context, w *workspace.Workspace, paths []string, reason string) error {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if disk.Exists(w.Repo.Abs(path + "/.git")) {
			if err := preserveRepository(ctx, w, path, reason); err != nil {
				return err
			}
		}
	}
	return nil
}

func preserveRepository(ctx context.Context, w *workspace.Workspace, path, reason string) error {
	repo, err := git.Find(ctx, w.Repo.Abs(path))
	if err != nil || repo.Root == w.Repo.Root {
		return err
	}
	status, err := repo.Status(ctx, git.StatusOptions{Hidden: true})
	if err != nil {
		return err
	}
	var changed []string
	for _, entry := range status.Entries {
		changed = append(changed, path+"/"+entry.Path)
	}
	if err := PreserveOnDisk(ctx, w, changed, reason); err != nil {
		return err
	}
	unpushed, err := repo.Git("rev-list", "-n", "1", "--all", "--not", "--remotes").Line(ctx)
	if err != nil || unpushed == "" || repo.Dir != repo.CommonDir { // a worktree's commits outlast it
		return err
	}
	bundle, err := repo.Git("bundle", "create", "--quiet", "-", "--all", "--not", "--remotes").Output(ctx)
	if err == nil {
		_, err = Preserve(w, path+".bundle", snapshot.NewFile(bundle, git.ModeFile), reason)
	}
	return err
}
