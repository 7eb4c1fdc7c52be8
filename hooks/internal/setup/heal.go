package setup

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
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
	if in.binary, err = Binary(w.Repo); err != nil {
		return err
	}
	return in.retake(ctx, events)
}

func (in *installer) displaced(event string) bool {
	hook := filepath.Join(in.dir, event)
	script, _ := hookrun.ReadHook(hook)
	if _, appended := splitShim(script); appended != nil {
		return true
	}
	if slices.Contains(FrameworkEvents, event) {
		return in.dir != "" && hookrun.Manager(script) != "" && hookrun.IsFramework(script)
	}
	writtenByTool := hookrun.Manager(script) != "" || hookrun.IsLargeFileStorage(script)
	if !writtenByTool || !Wanted(in.w.Repo, event) {
		return false
	}
	demoted, _ := os.ReadFile(hook + ".old")
	return !hookrun.ReachesCotenant(in.dir, event) || hookrun.IsShim(demoted)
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

// lapsed lists the installed events for which git no longer reaches cotenant,
// as after another manager has wiped the hooks.
func lapsed(ctx context.Context, repo *git.Repo, settings git.Settings) []string {
	lapsed := lists.Filter(Events, func(event string) bool {
		return Wanted(repo, event) && !hookrun.ReachesCotenant(repo.HooksDir(settings), event)
	})
	if len(lapsed) == 0 {
		return nil
	}
	configHooks, _, _ := repo.AtLeast(ctx, 2, 54)
	return lists.Filter(lapsed, func(event string) bool {
		return !configHooks || settings.Get("hook.cotenant-"+event+".command") == ""
	})
}

// DescribeLapsed says which of the installed hooks no longer run, or is "".
func DescribeLapsed(ctx context.Context, w *workspace.Workspace) string {
	if w.Repo.Outside || !Installed(w.Repo) || w.SharedRoot() != "" {
		return ""
	}
	settings, err := Settings(ctx, w.Repo)
	if lapsed := lapsed(ctx, w.Repo, settings); err == nil && len(lapsed) > 0 {
		return "cotenant's git hooks have been removed or replaced (" + strings.Join(lapsed, ", ") +
			"); to put them back: cotenant install"
	}
	return ""
}
