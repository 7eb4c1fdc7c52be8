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
	"syscall"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/lockfile"
)

// CheckSettings fails if the agent is unknown, or if Install could not merge into its settings.
// user chooses the user's settings over the project's.
func CheckSettings(w *workspace.Workspace, name string, user bool) error {
	p, err := choosePlace(w, name, user)
	if err != nil {
		return err
	}
	if content := p.read(); p.Settings.Plugin == "" {
		_, err = p.parse(orEmpty(content))
	} else if len(content) > 0 && !p.isIn(content) {
		err = failure.New(failure.Refused, "%s is not cotenant's plugin; it was left as it is", p.shown).
			Fix("rename it, then run the command again")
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

// Install merges our entries into the user's or the project's settings, and changes nothing else in them.
func Install(ctx context.Context, w *workspace.Workspace, name string, user bool) (changes []string, err error) {
	a, err := choosePlace(w, name, user)
	if err != nil {
		return nil, err
	}
	var before additions
	err = lockfile.Update(ctx, a.file, func(old []byte) ([]byte, error) {
		if plugin := a.Settings.Plugin; plugin != "" {
			if before.Original = old; string(old) != plugin {
				changes = []string{"wrote the plugin " + a.shown}
			}
			return []byte(plugin), nil
		}
		content := orEmpty(old)
		settings, err := a.parse(content)
		if err != nil {
			return nil, err
		}
		before.Existed = slices.Collect(maps.Keys(settings.Hooks))
		parts := map[string]bool{"file": old != nil, "version": settings.Version != nil, "hooks": settings.Hooks != nil}
		for part, there := range parts {
			if there {
				before.Existed = append(before.Existed, part)
			}
		}
		if a.Settings.Flat && settings.Version == nil {
			content, err = document.JSON.Apply(content, document.Edit{Key: document.Key{"version"}, Value: "1"})
		}
		for _, hook := range a.Settings.Installed() {
			if err == nil && a.locate(settings, hook.Event) == nil {
				content, err = document.JSON.Apply(content, document.Edit{
					Key: document.Key{"hooks", hook.Event}, Operation: document.Append, Value: a.entry(hook),
				})
				changes = []string{"added hooks to " + a.shown}
			}
		}
		before.Original, before.Installed = old, content
		return content, err
	})
	if err != nil {
		return nil, fmt.Errorf("install the %s hooks: %w", name, err)
	}
	if !a.isIn(before.Original) {
		w.Console.WarnIfUnjournalled(record.Save(a.additions, before))
	}
	if a.Settings.AfterInstall != "" {
		w.Console.Note("%s", a.Settings.AfterInstall)
	}
	if a.Settings.StartDirOnly && len(changes) > 0 && !a.isForUser() {
		w.Console.Note("%s", a.startDirLimit()+"; to cover those too: cotenant install --user --agent "+name)
	}
	if _, err := exec.LookPath("cotenant"); err != nil {
		w.Console.Warn("cotenant is not on PATH, and the agent's hooks do nothing until it is")
	}
	return changes, nil
}

// Uninstall removes our entries, and whatever was created only to hold them.
func Uninstall(ctx context.Context, w *workspace.Workspace, name string, user bool) ([]string, error) {
	a, err := choosePlace(w, name, user)
	if err != nil {
		return nil, err
	}
	path := a.file
	if !a.isIn(a.read()) {
		return nil, nil
	}
	if a.Settings.Plugin != "" {
		return []string{"removed the plugin " + a.shown}, errors.Join(a.removeFile(), disk.Remove(a.additions))
	}
	before, _, _ := record.Load[additions](a.additions)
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
			content, err = document.JSON.Apply(content, document.Edit{Key: key, Operation: document.Unset})
			if err != nil {
				return nil, err
			}
		}
	})
	if err == nil && !existed("file") && strings.TrimSpace(string(result)) == "{}" {
		err = a.removeFile()
	}
	return []string{"removed hooks from " + a.shown}, errors.Join(err, disk.Remove(a.additions))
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

// removeFile also removes the directories that held nothing else.
func (p place) removeFile() error {
	err, dir := os.Remove(p.file), p.file
	for range strings.Count(p.Settings.File, "/") {
		dir = filepath.Dir(dir)
		_ = syscall.Rmdir(dir) // only if it is empty
	}
	return err
}
