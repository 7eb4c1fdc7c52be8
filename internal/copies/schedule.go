package copies

import (
	"context"
	"errors"

	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/files"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/lockfile"
)

// Prune applies retention where the caller stands, once no other prune is running.
// With all, it removes every copy that is not the only one of recently discarded work.
func Prune(ctx context.Context, request console.Request, all bool) (pruned Pruned, err error) {
	here, err := files.Locate(ctx, request, ".")
	if err != nil {
		return pruned, err
	}
	w := here.Workspace
	if !disk.Exists(w.StateDir) {
		return pruned, nil
	}
	var pass *lockfile.Pass
	err = w.Console.Wait(ctx, console.Holder(recorder.RetentionGate(w).Path, "the right to prune"), func(ctx context.Context) error {
		pass, err = recorder.RetentionGate(w).Enter(ctx)
		return err
	})
	if err != nil {
		return pruned, err
	}
	if pruned, err = prune(ctx, w, here.Outside, all); err != nil {
		return pruned, errors.Join(err, pass.Fail())
	}
	return pruned, pass.Done()
}
