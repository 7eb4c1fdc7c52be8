package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/ownership"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// makerFile says who made the repository at path. It lies inside, so that it cannot speak for a later one there.
func (w *Workspace) makerFile(path string) string {
	return filepath.Join(StateDirOf(w.Repo.Abs(path+"/.git")), "maker.json")
}

func making(call journal.Call, path string) journal.Event {
	return journal.Event{Time: call.Started, Kind: journal.Shell, Path: path, Writer: call.Writer, Note: "git"}
}

// recordRepositories notes who made the repositories that a call has left, so that they may remove them again.
func (w *Workspace) recordRepositories(call journal.Call) {
	for _, path := range call.Creates {
		if disk.IsDir(w.Repo.Abs(path + "/.git")) {
			w.Unrecorded(record.Save(w.makerFile(path), making(call, path)))
		}
	}
}

// nestedSteps credits an untracked repository to its maker, and to every other writer that has been seen in it.
func (f *File) nestedSteps(open []journal.Call) []*ownership.Step {
	made, _, _ := record.Load[journal.Event](f.workspace.makerFile(f.Path))
	if at := slices.IndexFunc(open, func(call journal.Call) bool { return slices.Contains(call.Creates, f.Path) }); at >= 0 && made.Path == "" {
		made = making(open[at], f.Path)
	}
	if made.Path != f.Path { // a copy brings the record along
		return []*ownership.Step{{}}
	}
	steps := []*ownership.Step{{Event: made}}
	inner := journal.At(StateDirOf(f.workspace.Repo.Abs(f.Path+"/.git")), func(error) {})
	for _, seen := range inner.WritersSince(time.Time{}) {
		steps = append(steps, &ownership.Step{Event: journal.Event{Time: seen.Seen, Kind: journal.Shell, Path: f.Path, Writer: seen.Name}})
	}
	return steps
}

// PreserveNested saves what only the repositories among paths hold: their changed files, and their unpushed commits as PATH.bundle.
func (w *Workspace) PreserveNested(ctx context.Context, paths []string, reason string) error {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if disk.Exists(w.Repo.Abs(path + "/.git")) {
			if err := w.preserveRepository(ctx, path, reason); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Workspace) preserveRepository(ctx context.Context, path, reason string) error {
	repo, err := git.Find(ctx, w.Repo.Abs(path))
	if err != nil || repo.Root == w.Repo.Root {
		return err
	}
	status, err := repo.Status(ctx, git.StatusOptions{})
	if err != nil {
		return err
	}
	for _, entry := range status.Entries {
		if err := w.PreserveOnDisk([]string{path + "/" + entry.Path}, reason); err != nil {
			return err
		}
	}
	unpushed, err := repo.Git("rev-list", "-n", "1", "--all", "--not", "--remotes").Line(ctx)
	if err != nil || unpushed == "" || repo.Dir != repo.CommonDir { // a worktree's commits outlast it
		return err
	}
	bundle, err := repo.Git("bundle", "create", "--quiet", "-", "--all", "--not", "--remotes").Output(ctx)
	if err == nil {
		_, err = w.Preserve(path+".bundle", snapshot.NewFile(bundle, git.ModeFile), reason)
	}
	return err
}
