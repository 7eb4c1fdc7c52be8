package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/lockfile"
)

// Uninstall removes what Install added, and says what it did.
func Uninstall(ctx context.Context, w *workspace.Workspace) ([]string, error) {
	settings, err := Settings(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	in := &installer{w: w}
	// core.hooksPath may have changed since the install.
	dirs := []string{filepath.Join(w.Repo.CommonDir, "hooks"), w.Repo.Abs(".husky/_")}
	if dir := w.Repo.HooksDir(settings); unusable(w, settings, dir) == nil {
		dirs = append(dirs, dir)
	}
	for _, event := range slices.Concat(Events, FrameworkEvents) {
		if err := in.configure(ctx, settings, event, false); err != nil {
			return nil, err
		}
		for _, in.dir = range dirs {
			if err := in.remove(event); err != nil {
				return nil, fmt.Errorf("remove the %s hook: %w", event, err)
			}
		}
	}
	hookrun.RemoveMirrors(dirs[0])
	_ = os.RemoveAll(filepath.Dir(keptBinary(w.Repo))) // Windows cannot remove a program that is running
	err = errors.Join(in.unjoinLefthook(), in.declineSelfInstall(ctx, settings), os.RemoveAll(entryDir(w.Repo)))
	return in.changed, err
}

func (in *installer) remove(event string) error {
	if in.dir == "" {
		return nil
	}
	hook := filepath.Join(in.dir, event)
	if err := errors.Join(in.unjoin(hook), removeDemoted(hook), in.rescueEdits(event)); err != nil {
		return err
	}
	if filepath.Base(in.dir) == "_" {
		if err := in.unjoin(filepath.Join(in.dir, "..", event)); err != nil {
			return err
		}
	}
	if script, _ := os.ReadFile(hook); hookrun.IsShim(script) {
		if err := os.Remove(hook); err != nil {
			return err
		}
		in.did("removed %s", in.shown(hook))
	}
	if path, inTree := in.w.Paths.InTree(hook); inTree {
		if err := exclude(in.w.Repo, "/"+path, false); err != nil {
			return err
		}
	}
	// The newest whole hook goes back in place. The framework runs one more, as its legacy hook.
	rescued := slices.DeleteFunc(hookrun.Chained(hook), func(path string) bool { return !isRescued(path) })
	for _, chained := range slices.Backward(append(rescued, slices.DeleteFunc(hookrun.Chained(hook), isRescued)...)) {
		place := hook
		if script, _ := os.ReadFile(hook); hookrun.IsFramework(script) {
			place += ".legacy"
		}
		script, _ := os.ReadFile(chained)
		wouldRunItself := place != hook && hookrun.IsFramework(script)
		if disk.Exists(place) || wouldRunItself {
			in.w.Console.Note("%s was kept, but no longer runs", text.Name(in.shown(chained)))
		} else if err := disk.Rename(chained, place); err != nil {
			return err
		} else {
			in.did("put back %s", in.shown(place))
		}
	}
	return nil
}

func (in *installer) unjoin(path string) error {
	script, _ := os.ReadFile(path)
	if !bytes.Contains(script, []byte(hookrun.JoinMark)) {
		return nil
	}
	in.did("removed a line from %s", in.shown(path))
	rest := slices.DeleteFunc(lines.Split(script), func(line string) bool {
		return strings.Contains(line, hookrun.JoinMark)
	})
	if len(rest) == 0 {
		return os.Remove(path)
	}
	return lockfile.Update(context.Background(), path, func([]byte) ([]byte, error) {
		return []byte(strings.Join(rest, "")), nil
	})
}

// exclude hides a file of ours in the working tree from git status, or stops hiding it.
func exclude(repo *git.Repo, pattern string, hidden bool) error {
	entry := hookrun.JoinMark + "\n" + pattern + "\n"
	file := filepath.Join(repo.CommonDir, "info", "exclude")
	if old, _ := os.ReadFile(file); bytes.Contains(old, []byte(entry)) == hidden {
		return nil
	}
	return lockfile.Update(context.Background(), file, func(old []byte) ([]byte, error) {
		content := strings.ReplaceAll(string(old), entry, "")
		if hidden && content != "" && !strings.HasSuffix(content, "\n") {
			content += "\n"
		}
		if hidden {
			content += entry
		}
		return []byte(content), nil
	})
}
