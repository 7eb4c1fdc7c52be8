package safety

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/standby"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// The net's copies lie in the git directory, with the unpushed commits. A script can remove that like any other folder,
// so it has a standby outside the checkout.

// A Repository names a git directory by the checkout that it lies in. The mark tells it from earlier ones there.
type Repository struct {
	Root string `json:"root"`
	Mark string `json:"mark"`
}

// RepositoryAt returns the one that is now at a root. Its mark is "" if there is none.
func RepositoryAt(root string) Repository {
	return Repository{root, workspace.MarkOf(workspace.StateDirOf(filepath.Join(root, ".git")))}
}

// RepositoryOf returns the one that a checkout or a linked worktree uses, or none if that lies in no checkout.
func RepositoryOf(w *workspace.Workspace) Repository {
	if w.Repo.Outside || filepath.Base(w.Repo.CommonDir) != ".git" || w.SharedRoot() != "" {
		return Repository{}
	}
	return RepositoryAt(filepath.Dir(w.Repo.CommonDir))
}

// Standby returns the repository's, which may not exist.
func (r Repository) Standby() standby.Standby { return workspace.Standbys().Of(r.Root, r.Mark) }

// An Upkeep says on what occasion a standby is brought up to date.
type Upkeep struct {
	OwnCall string // the key of the call that is about to run, if any
	IsWhole bool   // git fsck has just passed

	onlyAdds bool
}

// KeepStandby brings the standby up to date, once a cast has made the copies. git must have worked in the workspace
// since the repository's mark was read.
func (r Repository) KeepStandby(ctx context.Context, w *workspace.Workspace, upkeep Upkeep) error {
	if r.Mark == "" {
		return nil
	}
	shelf, _ := disk.Resolve(string(workspace.Standbys())) // if that fails, so does the update
	if _, inside := disk.Within(r.Root, shelf); inside {
		return errors.New("its place is inside the checkout")
	}
	if time.Since(r.Standby().Updated()) > time.Hour {
		_ = workspace.Standbys().RemoveExpired() // else a prune does
	}
	ctx, cancel := context.WithDeadline(ctx, deadlineWithin(ctx, defaultLimits.CopyTime))
	defer cancel()
	return r.Standby().Update(ctx, standby.Source{
		Dir: w.Repo.CommonDir, Passing: []string{"cotenant/tmp", "cotenant/pending", "cotenant/lineup", "cotenant/shields"},
		InUse: hasOtherCalls(w, upkeep.OwnCall), IsWhole: upkeep.IsWhole, OnlyAdds: upkeep.onlyAdds,
	})
}

// AddToStandby gives the standby, if there is one, what a call has just recorded. The checkout may be removed before
// another call begins.
func AddToStandby(ctx context.Context, w *workspace.Workspace) {
	if repository := RepositoryOf(w); !repository.Standby().Updated().IsZero() {
		_ = repository.KeepStandby(ctx, w, Upkeep{onlyAdds: true}) // or the next call does
	}
}

// hasOtherCalls looks in each of the repository's working trees.
func hasOtherCalls(w *workspace.Workspace, ownCall string) bool {
	net := Over(w, ".")
	calls, _ := disk.Within(w.Repo.Dir, net.callsDir())
	isOthers := func(file string) bool { return file != net.callFile(ownCall) }
	gitDirs := append(record.Files(filepath.Join(w.Repo.CommonDir, "worktrees"), ""), w.Repo.CommonDir)
	return slices.ContainsFunc(gitDirs, func(dir string) bool {
		return slices.ContainsFunc(record.Files(filepath.Join(dir, calls), ""), isOthers)
	})
}

// TellIfLost returns a notice if the repository has gone from its root, or else "".
func (r Repository) TellIfLost() string {
	if r.Mark == "" || r == RepositoryAt(r.Root) || r.Standby().Updated().IsZero() {
		return ""
	}
	return "The git directory, or cotenant's part of it, was removed during that command. " +
		"Unless that was meant, this brings it back: " + workspace.OfferStandby(r.Root, r.Standby())
}
