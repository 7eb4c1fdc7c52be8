package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/lockfile"
)

// Settings reads git's configuration as the person's git sees it, without the overrides that an agent's shell adds.
func Settings(ctx context.Context, repo *git.Repo) (git.Settings, error) {
	return Unshadowed(repo).Settings(ctx)
}

// Unshadowed drops configuration that comes from the environment.
func Unshadowed(repo *git.Repo) *git.Repo {
	return repo.WithEnv("GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS")
}

type installer struct {
	w       *workspace.Workspace
	dir     string
	binary  string
	changed []string
}

func lock(ctx context.Context, w *workspace.Workspace) (*lockfile.Lock, error) {
	dir := filepath.Dir(entryDir(w.Repo))
	if err := disk.MakeStateDir(dir); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	return lockfile.Acquire(ctx, filepath.Join(dir, "install.lock"))
}

// Install adds the hooks for events, removes ours for the others, and says what it did.
func Install(ctx context.Context, w *workspace.Workspace, events []string) ([]string, error) {
	settings, err := Settings(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	configHooks, _, err := w.Repo.AtLeast(ctx, 2, 54)
	if err != nil {
		return nil, err
	}
	in := &installer{w: w, dir: w.Repo.HooksDir(settings)}
	if in.binary, err = Binary(w.Repo); err != nil {
		return nil, err
	}
	if problem := unusable(w, settings, in.dir); problem != nil && !configHooks {
		return nil, problem
	} else if problem != nil {
		w.Console.Warn("%s, so only config hooks are used", problem.Reason)
		in.dir = ""
	}
	held, err := lock(ctx, w)
	if err != nil {
		return nil, err
	}
	defer held.Release()
	if !Installed(w.Repo) { // what is staged already must not be taken for part of the next sweep
		staged, err := w.Repo.Staged(ctx, "HEAD")
		if err != nil {
			return nil, err
		}
		recordEarlier(w, staged)
	}
	for _, event := range Events {
		wanted := slices.Contains(events, event)
		if err := in.configure(ctx, settings, event, wanted && configHooks); err != nil {
			return nil, err
		}
		if err := in.setHook(ctx, event, wanted); err != nil {
			return nil, fmt.Errorf("install the %s hook: %w", event, err)
		}
	}
	if in.dir == "" {
		return in.changed, nil
	}
	if _, err := in.joinLefthook(ctx); err != nil { // it may be configured, and installed later
		return nil, err
	}
	err = in.retake(ctx, FrameworkEvents)
	return in.changed, err
}

// setHook installs or removes one event's hook file, and its entry script.
func (in *installer) setHook(ctx context.Context, event string, wanted bool) error {
	entry := filepath.Join(entryDir(in.w.Repo), event)
	if !wanted {
		if err := in.remove(event); err != nil {
			return err
		}
		return disk.Remove(entry)
	}
	// This comes first, as the old entry script is what tells the person's edits from another version's lines.
	if in.dir != "" && IsOutdated(in.w.Repo, event) {
		if err := in.add(ctx, event); err != nil {
			return err
		}
	}
	if err := writeScript(entry, shim(event, in.binary)); err != nil || in.dir == "" {
		return err
	}
	return in.add(ctx, event)
}

func recordEarlier(w *workspace.Workspace, staged []git.Change) {
	w.Console.WarnIfUnjournalled(w.Journal.ChangeStagings(func(stagings journal.Stagings) error {
		for _, change := range staged {
			if _, seen := stagings.Of(change); !seen {
				stagings[change.Path] = journal.Staging{
					Blob: change.New, How: journal.Indirect, Command: "before install", Time: time.Now(),
				}
			}
		}
		return nil
	}))
}

// unusable refuses a hooks directory that git will not read, or that other repositories share.
func unusable(w *workspace.Workspace, settings git.Settings, dir string) *failure.Error {
	setting, _ := settings.Last("core.hookspath")
	own := text.Quote(filepath.Join(w.Repo.CommonDir, "hooks"))
	_, inTree := disk.Within(w.Repo.Root, dir)
	_, inGitDir := disk.Within(w.Repo.CommonDir, dir)
	setForAll := setting.Scope == "global" || setting.Scope == "system"
	switch {
	case dir == "" || dir == os.DevNull:
		return failure.New(failure.Refused, "core.hooksPath is %q, so git runs no hook files", setting.Value).
			WithOutcome("nothing was installed").
			Fix("turn them on for this repository: git config core.hooksPath %s", own)
	case setForAll && !inTree && !inGitDir:
		return failure.New(failure.Refused,
			"core.hooksPath is set in the %s configuration, and other repositories use %s",
			setting.Scope, text.Name(dir)).
			WithOutcome("nothing was installed").
			Fix("give this repository hooks of its own, in place of those: git config core.hooksPath %s", own)
	}
	return nil
}

func (in *installer) did(format string, args ...any) {
	in.changed = append(in.changed, fmt.Sprintf(format, args...))
}

func (in *installer) shown(path string) string {
	if relative, inside := disk.Within(in.w.Repo.Root, path); inside {
		return relative
	}
	return path
}

func (in *installer) configure(ctx context.Context, settings git.Settings, event string, wanted bool) error {
	section, command := "hook.cotenant-"+event, configCommand(event, in.binary)
	switch present := settings.Get(section + ".command"); {
	case wanted && present != command:
		in.did("added the config hook %s", section)
		return errors.Join(
			in.w.Repo.Git("config", "--local", section+".command", command).Run(ctx),
			in.w.Repo.Git("config", "--local", "--replace-all", section+".event", event).Run(ctx))
	case !wanted && present != "":
		in.did("removed the config hook %s", section)
		return in.w.Repo.Git("config", "--local", "--remove-section", section).Run(ctx)
	}
	return nil
}

// add joins a script that is not ours to move, and otherwise wraps what is there.
func (in *installer) add(ctx context.Context, event string) error {
	hook := filepath.Join(in.dir, event)
	script, _ := os.ReadFile(hook)
	if git.IsHuskyDir(in.dir) && filters[event] == "" {
		return in.join(filepath.Join(in.dir, "..", event), event)
	}
	if hookrun.IsLefthook(script) {
		if joined, err := in.joinLefthook(ctx); err != nil {
			return err
		} else if joined {
			return errors.Join(in.join(hook, event), removeDemoted(hook))
		}
	}
	if path, inTree := in.w.Paths.InTree(hook); inTree && !git.IsHuskyDir(in.dir) {
		tracked, err := in.w.Repo.IndexBlobs(ctx, path)
		if err != nil {
			return err
		}
		switch {
		case len(tracked) == 0 || hookrun.IsShim(script) || script == nil:
		case hookrun.IsShellScript(script):
			return in.join(hook, event)
		default: // a shim in its place would be committed, with this machine's path
			in.w.Console.Warn("%s is tracked and no shell script, so it was left alone; "+
				"unless git is 2.54 or later, have it run: cotenant hook %s", in.shown(hook), event)
			return nil
		}
		if err := exclude(in.w.Repo, "/"+path, true); err != nil {
			return err
		}
	}
	return in.wrap(event)
}

func (in *installer) join(path, event string) error {
	return lockfile.Update(context.Background(), path, func(script []byte) ([]byte, error) {
		if hookrun.IsJoined(script) {
			return script, nil
		}
		at := 0
		if bytes.HasPrefix(script, []byte("#!")) {
			at = bytes.IndexByte(append(slices.Clip(script), '\n'), '\n') + 1
		}
		in.did("added a line to %s", in.shown(path))
		if at > len(script) {
			return slices.Concat(script, []byte("\n"+joinLine(event)+"\n")), nil
		}
		return slices.Concat(script[:at], []byte(joinLine(event)+"\n"), script[at:]), nil
	})
}

// wrap puts our shim in a hook's place, and keeps what was there for the shim to run.
func (in *installer) wrap(event string) error {
	hook, wanted := filepath.Join(in.dir, event), shim(event, in.binary)
	script, _ := os.ReadFile(hook)
	if _, runs := hookrun.ReadHook(hook); runs && bytes.Equal(script, wanted) {
		return nil
	}
	if err := in.rescueEdits(event); err != nil {
		return err
	}
	if disk.Exists(hook) && !hookrun.IsShim(script) {
		// The framework's next install would put our shim over the hook that it set aside.
		legacy, runs := hookrun.ReadHook(hook + ".legacy")
		if runs && hookrun.IsFramework(script) && !hookrun.IsShim(legacy) {
			if err := in.chain(hook+".legacy", hook, legacy); err != nil {
				return err
			}
		}
		if err := in.chain(hook, hook, script); err != nil {
			return err
		}
	}
	if err := writeScript(hook, wanted); err != nil {
		return err
	}
	in.did("installed %s", in.shown(hook))
	return removeDemoted(hook)
}

// chain moves a script to where the shim at hook runs it.
func (in *installer) chain(from, hook string, script []byte) error {
	place := chainedPlace(hook, script)
	if err := disk.Rename(from, place); err != nil {
		return err
	}
	in.did("kept the existing hook as %s, where it still runs", in.shown(place))
	return nil
}

// chainedPlace reuses the place of an earlier copy of the same hook, or the same manager's.
func chainedPlace(hook string, script []byte) string {
	for n := 1; ; n++ {
		place := hookrun.ChainedName(hook, n)
		earlier, _ := os.ReadFile(place)
		sameManager := hookrun.Manager(script) != "" && hookrun.Manager(script) == hookrun.Manager(earlier)
		if !disk.Exists(place) || bytes.Equal(earlier, script) || sameManager {
			return place
		}
	}
}

// removeDemoted deletes the copies of our shim that hook managers set aside.
func removeDemoted(hook string) error {
	for _, demoted := range []string{hook + ".legacy", hook + ".old"} {
		if script, _ := os.ReadFile(demoted); hookrun.IsShim(script) {
			if err := disk.Remove(demoted); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeScript renames the script into place, so that a running one is not changed under its shell.
func writeScript(path string, script []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp := path + ".cotenant-tmp"
	if err := os.WriteFile(temp, script, 0o777); err != nil {
		return err
	}
	return disk.Rename(temp, path)
}
