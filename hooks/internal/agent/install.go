package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/document"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/lockfile"
)

// CheckSettings fails for an unknown agent, or settings that could not be merged into.
func CheckSettings(w *workspace.Workspace, name string) error {
	a, err := find(name)
	if err == nil {
		content, _ := os.ReadFile(w.Repo.Abs(a.Settings.File))
		_, err = a.parse(orEmpty(content))
	}
	return err
}

// additions remembers what Install had to create, so that Uninstall leaves what was there before.
type additions struct {
	Existed []string `json:"existed"` // "file", "version", "hooks" and event names
	// Settings that are still exactly Installed go back to exactly Original.
	Original  []byte `json:"original,omitempty"`
	Installed []byte `json:"installed,omitempty"`
}

func additionsFile(w *workspace.Workspace, name string) string {
	return filepath.Join(w.StateDir, "agents", name+".json")
}

// Install merges our entries into the project's settings, and changes nothing else in them.
func Install(ctx context.Context, w *workspace.Workspace, name string) (changes []string, err error) {
	a, err := find(name)
	if err != nil {
		return nil, err
	}
	var before additions
	err = lockfile.Update(ctx, w.Repo.Abs(a.Settings.File), func(old []byte) ([]byte, error) {
		content := orEmpty(old)
		settings, err := a.parse(content)
		if err != nil {
			return nil, err
		}
		before.Existed = slices.Collect(maps.Keys(settings.Hooks))
		for part, there := range map[string]bool{"file": old != nil, "version": settings.Version != nil, "hooks": settings.Hooks != nil} {
			if there {
				before.Existed = append(before.Existed, part)
			}
		}
		if a.Settings.Flat && settings.Version == nil {
			content, err = document.JSON.Apply(content, document.Edit{Key: document.Key{"version"}, Value: "1"})
		}
		for _, hook := range a.Settings.Installed() {
			if err == nil && a.locate(settings, hook.Event) == nil {
				content, err = document.JSON.Apply(content, document.Edit{Key: document.Key{"hooks", hook.Event}, Operation: document.Append, Value: a.entry(hook)})
				changes = []string{"added hooks to " + a.Settings.File}
			}
		}
		before.Original, before.Installed = old, content
		return content, err
	})
	if err != nil {
		return nil, fmt.Errorf("install the %s hooks: %w", name, err)
	}
	if !a.isIn(before.Original) {
		w.Console.WarnIfUnjournalled(record.Save(additionsFile(w, name), before))
	}
	if a.Settings.AfterInstall != "" {
		w.Console.Note("%s", a.Settings.AfterInstall)
	}
	if _, err := exec.LookPath("cotenant"); err != nil {
		w.Console.Warn("cotenant is not on PATH, and the agent's hooks do nothing until it is")
	}
	return changes, nil
}

// Uninstall removes our entries, and whatever was created only to hold them.
func Uninstall(ctx context.Context, w *workspace.Workspace, name string) ([]string, error) {
	a, err := find(name)
	if err != nil {
		return nil, err
	}
	path := w.Repo.Abs(a.Settings.File)
	if content, _ := os.ReadFile(path); !a.isIn(content) {
		return nil, nil
	}
	before, _, _ := record.Load[additions](additionsFile(w, name))
	existed := func(part string) bool { return slices.Contains(before.Existed, part) }
	var result []byte
	err = lockfile.Update(ctx, path, func(content []byte) ([]byte, error) {
		if existed("file") && bytes.Equal(content, before.Installed) {
			return append([]byte{}, before.Original...), nil
		}
		for {
			settings, err := a.parse(content)
			key := a.nextRemoval(settings, existed)
			result = content
			if err != nil || key == nil {
				return content, err
			}
			if content, err = document.JSON.Apply(content, document.Edit{Key: key, Operation: document.Unset}); err != nil {
				return nil, err
			}
		}
	})
	if err == nil && !existed("file") && strings.TrimSpace(string(result)) == "{}" {
		err = os.Remove(path)
		_ = os.Remove(filepath.Dir(path)) // only if it is empty
	}
	return []string{"removed hooks from " + a.Settings.File}, errors.Join(err, disk.Remove(additionsFile(w, name)))
}

func (a adapter) nextRemoval(settings settingsFile, existed func(string) bool) document.Key {
	for _, hook := range a.Settings.Installed() {
		if key := a.locate(settings, hook.Event); key != nil {
			return key
		}
		if settings.Hooks[hook.Event] != nil && len(settings.entries(hook.Event)) == 0 && !existed(hook.Event) {
			return document.Key{"hooks", hook.Event}
		}
	}
	switch {
	case settings.Hooks != nil && len(settings.Hooks) == 0 && !existed("hooks"):
		return document.Key{"hooks"}
	case a.Settings.Flat && settings.Hooks == nil && settings.Version != nil && !existed("version"):
		return document.Key{"version"}
	}
	return nil
}

// Inspect reports whether an agent's hooks are in its settings, and what is wrong with them.
func Inspect(w *workspace.Workspace, name string) (installed bool, problem string) {
	a, _ := find(name)
	content, _ := os.ReadFile(w.Repo.Abs(a.Settings.File))
	if !a.isIn(content) {
		if disk.Exists(additionsFile(w, name)) {
			return false, "the hooks have been removed from " + a.Settings.File
		}
		return false, ""
	}
	settings, err := a.parse(content)
	if err != nil {
		return true, err.Error()
	}
	for _, hook := range a.Settings.Installed() {
		if a.locate(settings, hook.Event) == nil {
			return true, fmt.Sprintf("%s lacks the %s hook", a.Settings.File, hook.Event)
		}
	}
	if settings.DisableAllHooks {
		return true, a.Settings.File + " sets disableAllHooks"
	}
	if _, err := exec.LookPath("cotenant"); err != nil {
		return true, "cotenant is not on PATH, so the " + name + " hooks do nothing"
	}
	return true, ""
}
