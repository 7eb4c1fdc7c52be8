package setup

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/shield"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Heal takes back the places in dir that pre-commit, prek, lefthook or git-lfs have taken from our hooks,
// and makes lines that were appended to ours run.
func Heal(ctx context.Context, w *workspace.Workspace, dir string) error {
	in, events := &installer{w: w, dir: dir}, slices.Concat(Events, FrameworkEvents)
	if !slices.ContainsFunc(events, in.displaced) || !Installed(w.Repo) {
		return nil
	}
	held, err := lock(ctx, w)
	if err != nil {
		return err
	}
	defer held.Release()
	if in.binary, err = Binary(); err != nil {
		return err
	}
	return in.retake(ctx, events)
}

func (in *installer) displaced(event string) bool {
	hook := filepath.Join(in.dir, event)
	script, _ := shield.ReadHook(hook)
	if _, appended := splitShim(script); appended != nil {
		return true
	}
	if slices.Contains(FrameworkEvents, event) {
		return in.dir != "" && Manager(script) != "" && shield.IsFramework(script)
	}
	if Manager(script) == "" && !isLargeFileStorage(script) || !Wanted(in.w.Repo, event) {
		return false
	}
	demoted, _ := os.ReadFile(hook + ".old")
	return !Covered(in.dir, event) || shield.IsShim(demoted)
}

func (in *installer) retake(ctx context.Context, events []string) error {
	for _, event := range events {
		var err error
		switch {
		case !in.displaced(event):
		case slices.Contains(FrameworkEvents, event):
			err = in.wrap(event)
		default:
			err = in.add(ctx, event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
