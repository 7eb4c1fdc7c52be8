package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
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
	// Projects lists the roots of the working trees that a relay was installed for.
	Projects []string `json:"projects,omitempty"`
}

func (p place) changeAdditions(w *workspace.Workspace, edit func(*additions)) {
	w.Console.WarnIfUnjournalled(record.Change(p.additions, func(error) {}, func(added *additions) error {
		edit(added)
		return nil
	}))
}

// Install merges our entries into the user's or the project's settings, and changes nothing else in them.
// A project's install also covers its subdirectories.
func Install(ctx context.Context, w *workspace.Workspace, name string, user bool) ([]string, error) {
	p, err := choosePlace(w, name, user)
	if err != nil {
		return nil, err
	}
	changes, err := p.add(ctx, w)
	if err != nil {
		return nil, fmt.Errorf("install the %s hooks: %w", name, err)
	}
	if !user {
		changes = append(changes, p.installRelay(ctx, w)...)
	}
	if p.Settings.AfterInstall != "" {
		w.Console.Note("%s", p.Settings.AfterInstall)
	}
	if _, err := proc.LookPath("cotenant"); err != nil {
		w.Console.Warn("cotenant is not on PATH, and the agent's hooks do nothing until it is")
	}
	return changes, nil
}

// add installs or renews our hooks in one file.
func (p place) add(ctx context.Context, w *workspace.Workspace) ([]string, error) {
	var now additions
	err := lockfile.Update(ctx, p.file, func(old []byte) (content []byte, err error) {
		now = additions{Original: old, Installed: []byte(p.Settings.Plugin)}
		if p.Settings.Plugin == "" {
			now.Installed, now.Existed, err = p.merge(old)
		}
		return now.Installed, err
	})
	if err != nil || bytes.Equal(now.Original, now.Installed) {
		return nil, err
	}
	if !p.isIn(now.Original) {
		w.Console.WarnIfUnjournalled(record.Save(p.additions, now))
	} else if disk.Exists(p.additions) {
		p.changeAdditions(w, func(added *additions) {
			if bytes.Equal(added.Installed, now.Original) {
				added.Installed = now.Installed
			}
			if !p.relays {
				added.Projects = nil
			}
		})
	}
	switch {
	case p.Settings.Plugin != "":
		return []string{"wrote the plugin " + p.shown}, nil
	case p.isIn(now.Original):
		return []string{"renewed the hooks in " + p.shown}, nil
	case p.relays:
		return []string{"added hooks to " + p.shown + " for sessions that start in a subdirectory; " +
			"they act only in repositories that have them too"}, nil
	}
	return []string{"added hooks to " + p.shown}, nil
}

// merge returns settings with our hooks, and which of their parts were there before.
func (p place) merge(old []byte) (content []byte, existed []string, err error) {
	content = orEmpty(old)
	settings, err := p.parse(content)
	if err != nil {
		return nil, nil, err
	}
	existed = slices.Collect(maps.Keys(settings.Hooks))
	parts := map[string]bool{"file": old != nil, "version": settings.Version != nil, "hooks": settings.Hooks != nil}
	for part, there := range parts {
		if there {
			existed = append(existed, part)
		}
	}
	var edits []document.Edit
	if p.Settings.Flat && settings.Version == nil {
		edits = append(edits, document.Edit{Key: document.Key{"version"}, Value: "1"})
	}
	for _, hook := range p.Settings.Installed() {
		edits = append(edits, p.editsFor(hook, p.locate(settings, hook))...)
	}
	for _, edit := range edits {
		if content, err = document.JSON.Apply(content, edit); err != nil {
			return nil, nil, err
		}
	}
	return content, existed, nil
}

// editsFor adds a hook, or brings the one that was found up to date. A command that the person has adapted stays.
func (p place) editsFor(hook agents.Hook, found foundHook) []document.Edit {
	add := document.Edit{Key: document.Key{"hooks", hook.Event}, Operation: document.Append, Value: p.entry(hook)}
	switch {
	case found.key == nil:
		return []document.Edit{add}
	case found.relays != p.relays || found.narrow && found.shared:
		return []document.Edit{add, {Key: found.key, Operation: document.Unset}}
	}
	var edits []document.Edit
	if found.narrow {
		edits = append(edits, document.Edit{Key: append(found.key, "matcher"), Operation: document.Unset})
	}
	if found.shOnly != nil {
		lines := p.HookLines(p.call())
		field, line := cmp.Or(p.Settings.WindowsField, "command"), cmp.Or(lines.Windows, lines.Command)
		edits = append(edits, document.Edit{Key: append(found.shOnly, field), Value: asJSON(line)})
	}
	return edits
}

// Uninstall removes our entries, and whatever was created only to hold them.
func Uninstall(ctx context.Context, w *workspace.Workspace, name string, user bool) ([]string, error) {
	p, err := choosePlace(w, name, user)
	if err != nil {
		return nil, err
	}
	changes, err := p.remove(ctx)
	if err != nil || user || len(changes) == 0 {
		return changes, err
	}
	more, err := p.uninstallRelay(ctx, w)
	return append(changes, more...), err
}

func (p place) remove(ctx context.Context) ([]string, error) {
	if !p.isIn(p.read()) {
		return nil, nil
	}
	if p.Settings.Plugin != "" {
		return []string{"removed the plugin " + p.shown}, errors.Join(p.removeFile(), disk.Remove(p.additions))
	}
	before, _, _ := record.Load[additions](p.additions)
	existed := func(part string) bool { return slices.Contains(before.Existed, part) }
	var result []byte
	err := lockfile.Update(ctx, p.file, func(content []byte) ([]byte, error) {
		if existed("file") && bytes.Equal(content, before.Installed) {
			return append([]byte{}, before.Original...), nil
		}
		for {
			settings, err := p.parse(content)
			key := p.nextRemoval(settings, existed)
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
		err = p.removeFile()
	}
	return []string{"removed hooks from " + p.shown}, errors.Join(err, disk.Remove(p.additions))
}

func (a adapter) nextRemoval(settings settingsFile, existed func(string) bool) document.Key {
	for _, hook := range a.Settings.Installed() {
		if key := a.locate(settings, hook).key; key != nil {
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
