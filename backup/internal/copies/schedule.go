package copies

import (
	"context"
	"errors"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/tree/files"
	"github.com/cotenant/cotenant/internal/tree/private"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/lockfile"
)

// PruneOptions says how much to remove.
type PruneOptions struct {
	All     bool // every copy that is not the only one of recently discarded work
	Routine bool // nobody asked for this prune, so private trees stay until they expire
}

// Prune applies retention where the caller stands, once no other prune is running.
func Prune(ctx context.Context, request console.Request, options PruneOptions) (pruned Pruned, err error) {
	here, err := files.Locate(ctx, request, ".")
	if err != nil {
		return pruned, err
	}
	w := here.Workspace
	w.Console.WarnIfUnjournalled(workspace.Standbys().RemoveExpired())
	defer releaseStandbysLinks(ctx, w)
	trees, err := private.RemoveExpired()
	if !options.Routine && err == nil {
		var unused int
		unused, err = private.RemoveAll(w)
		trees += unused
	}
	if err != nil || !disk.Exists(w.StateDir) {
		return Pruned{Trees: trees}, err
	}
	var pass *lockfile.Pass
	holder := console.Holder(recorder.RetentionGate(w).Path, "the right to prune")
	err = w.Console.Wait(ctx, holder, func(ctx context.Context) error {
		pass, err = recorder.RetentionGate(w).Enter(ctx)
		return err
	})
	if disk.Full(err) { // the gate cannot be written, and only a prune can make room
		return prune(ctx, w, here.Outside, options.All)
	} else if err != nil {
		return pruned, err
	}
	if pruned, err = prune(ctx, w, here.Outside, options.All); err != nil {
		return pruned, errors.Join(err, pass.Fail())
	}
	pruned.Trees = trees
	return pruned, pass.Done()
}

// releaseStandbysLinks updates a checkout's standby, whose links would keep what was pruned on the disk.
// The objects that git has repacked go too, once a check of the repository shows that it misses none.
func releaseStandbysLinks(ctx context.Context, w *workspace.Workspace) {
	repository := safety.RepositoryOf(w)
	if repository.Standby().Updated().IsZero() {
		return
	}
	if _, err := w.Repo.Staged(ctx, "HEAD"); err == nil { // or the standby may be the only whole git directory
		isDue := repository.Standby().HoldsDroppedObjects(w.Repo.CommonDir)
		upkeep := safety.Upkeep{IsWhole: isDue && isWhole(ctx, w.Repo.CommonDir)}
		_ = repository.KeepStandby(ctx, w, upkeep) // or the next call does
	}
}
