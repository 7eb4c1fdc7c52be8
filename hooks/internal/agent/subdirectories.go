package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Some agents read a project's settings only in the directory where they start. For those, a project's install also
// puts a relay in the user's settings: hooks that act only below a project whose own settings have ours.

// RelayWord follows the agent's name in a relay's command.
// It is no flag, as a release that did not know it would exit with 2, which denies the call.
const RelayWord = "if-installed"

// relay returns the user's settings as the place of a relay.
func (a adapter) relay() (place, error) {
	user, err := a.forUser()
	user.relays, user.install = true, "cotenant install --agent "+a.Name
	return user, err
}

// hasRelay reports whether the user's settings hold a relay.
func (a adapter) hasRelay() bool {
	relay, err := a.relay()
	return err == nil && a.Settings.StartDirOnly && relay.isInstalled()
}

// isAskedFor reports whether a directory, or one above it, has a project's settings with our hooks.
func (a adapter) isAskedFor(dir string) bool {
	for ; ; dir = filepath.Dir(dir) {
		if (place{adapter: a, file: filepath.Join(dir, a.Settings.File)}).isInstalled() {
			return true
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
}

// isUnasked reports whether a relay is calling where no project has asked for it. It then does and stores nothing.
func (h *handler) isUnasked() bool {
	host, err := find(h.hook.Agent)
	return h.hook.Relays && err == nil && !host.isAskedFor(h.dir) && !host.isAskedFor(h.startDir())
}

// startDir returns where the session started, or else where the agent stands.
func (h *handler) startDir() string {
	if dir := spelling.Of(os.Getenv(h.agent.Variables.StartDir)); dir.IsAbs() {
		if resolved, err := disk.Resolve(dir.From(h.dir)); err == nil {
			return resolved
		}
	}
	return h.dir
}

// installRelay covers a project's subdirectories. The project's own hooks work without it, so a failure only warns.
func (a adapter) installRelay(ctx context.Context, w *workspace.Workspace) []string {
	if !a.Settings.StartDirOnly || a.isForUser() {
		return nil
	}
	var changes []string
	relay, err := a.relay()
	wasThere := relay.isInstalled()
	if err == nil {
		changes, err = relay.add(ctx, w)
	}
	if err != nil {
		w.Console.Warn("%s: %s", a.startDirLimit(), failure.From(err).Reason)
		return nil
	}
	// If the list of a relay's projects has been lost, a new one would lack some.
	if before, _, _ := record.Load[additions](relay.additions); !wasThere || len(before.Projects) > 0 {
		relay.changeAdditions(w, func(added *additions) {
			added.Projects = lists.Distinct(append(added.Projects, w.Repo.Root))
		})
	}
	return changes
}

// uninstallRelay removes the relay with the last project that needs it.
func (a adapter) uninstallRelay(ctx context.Context, w *workspace.Workspace) ([]string, error) {
	relay, err := a.relay()
	if err != nil || !a.hasRelay() {
		return nil, nil //nolint:nilerr // without a home there is no relay
	}
	added, _, _ := record.Load[additions](relay.additions)
	// A project that is missing may have been moved.
	others := slices.DeleteFunc(slices.Clone(added.Projects), func(root string) bool {
		return disk.IsDir(root) && !a.isAskedFor(root)
	})
	if len(added.Projects) > 0 && len(others) == 0 {
		return relay.remove(ctx)
	}
	w.Console.Note("%s keeps its hooks for other repositories, and they do nothing in this one; "+
		"to remove them: cotenant uninstall --user", relay.shown)
	return nil, nil
}

func (a adapter) isForUser() bool {
	user, err := a.forUser()
	return err == nil && user.isInstalled()
}

func (a adapter) startDirLimit() string {
	return "a session that starts in a subdirectory runs no hook, as " + a.Program + " reads " + a.Settings.File +
		" only where it is started"
}
