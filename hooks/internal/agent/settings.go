package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/document"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/lockfile"
)

// command lets a teammate who lacks cotenant carry on: Gemini would deny every tool call otherwise.
func (a adapter) command() string {
	missing := "exit 0"
	if a.neutral != "" {
		missing = "{ echo '" + a.neutral + "'; exit 0; }"
	}
	return "command -v cotenant >/dev/null 2>&1 || " + missing + "; exec cotenant hook " + a.name
}

func (a adapter) isIn(settings []byte) bool {
	return bytes.Contains(settings, []byte("cotenant hook "+a.name))
}

type settingsHandler struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command,omitempty"`
	Timeout int    `json:"timeout,omitempty"`
}

type settingsEntry struct {
	Matcher string `json:"matcher,omitempty"`
	settingsHandler
	Hooks []settingsHandler `json:"hooks,omitempty"`
}

type settingsFile struct {
	Version         *int                       `json:"version"`
	DisableAllHooks bool                       `json:"disableAllHooks"`
	Hooks           map[string]json.RawMessage `json:"hooks"`
}

func (s settingsFile) entries(event string) []settingsEntry {
	var entries []settingsEntry
	_ = json.Unmarshal(s.Hooks[event], &entries) // Gemini keeps other settings here too
	return entries
}

func (a adapter) entry(b binding) string {
	handler := settingsHandler{Command: a.command(), Timeout: a.timeout}
	if b.moment == ended && a.name == "codex" {
		handler.Timeout = 3 // the most that it accepts
	}
	entry := settingsEntry{settingsHandler: handler}
	if !a.flat {
		handler.Type = "command"
		entry = settingsEntry{Hooks: []settingsHandler{handler}}
	}
	if b.moment == beforeTool || b.moment == afterTool || b.moment == toolFailed {
		entry.Matcher = strings.Join(slices.Sorted(maps.Keys(a.tools)), "|")
		if a.name == "gemini" {
			entry.Matcher = "^(" + entry.Matcher + ")$"
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(entry) // it holds only strings and numbers
	return out.String()
}

// locate returns the key of our entry for an event, or of our handler in somebody else's group.
func (a adapter) locate(settings settingsFile, event string) document.Key {
	ours := func(h settingsHandler) bool { return strings.HasSuffix(h.Command, "cotenant hook "+a.name) }
	for i, entry := range settings.entries(event) {
		key := document.Key{"hooks", event, strconv.Itoa(i)}
		if at := slices.IndexFunc(entry.Hooks, ours); at >= 0 && len(entry.Hooks) > 1 {
			return append(key, "hooks", strconv.Itoa(at))
		} else if at >= 0 || ours(entry.settingsHandler) {
			return key
		}
	}
	return nil
}

func (a adapter) parse(content []byte) (settingsFile, error) {
	var settings settingsFile
	err := document.JSON.Check(content)
	if err == nil {
		content, err = hujson.Standardize(slices.Concat(bytes.TrimPrefix(content, []byte(text.BOM)), []byte("\n")))
	}
	if err == nil {
		err = json.Unmarshal(content, &settings)
	}
	if err != nil {
		return settings, failure.New(failure.Corrupt, "%s cannot be read: %w; it was left as it is", a.settings, err).Fix("repair it, then run the command again")
	}
	return settings, nil
}

func orEmpty(content []byte) []byte {
	if len(bytes.TrimSpace(content)) == 0 {
		return document.JSON.Empty()
	}
	return content
}

// CheckSettings fails for an unknown agent, or settings that could not be merged into.
func CheckSettings(w *workspace.Workspace, name string) error {
	a, err := find(name)
	if err == nil {
		content, _ := os.ReadFile(w.Repo.Abs(a.settings))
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
	err = lockfile.Update(ctx, w.Repo.Abs(a.settings), func(old []byte) ([]byte, error) {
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
		if a.flat && settings.Version == nil {
			content, err = document.JSON.Apply(content, document.Edit{Key: document.Key{"version"}, Value: "1"})
		}
		for _, b := range a.events {
			if err == nil && a.locate(settings, b.event) == nil {
				content, err = document.JSON.Apply(content, document.Edit{Key: document.Key{"hooks", b.event}, Operation: document.Append, Value: a.entry(b)})
				changes = []string{"added hooks to " + a.settings}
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
	if name == "codex" {
		w.Console.Note("Codex runs these hooks only after you trust them, with /hooks")
	}
	if _, err := exec.LookPath("cotenant"); err != nil {
		w.Console.Warn("cotenant is not on PATH, and the agent's hooks do nothing until it is")
	}
	return changes, nil
}

// Uninstall removes our entries, and whatever was created only to hold them.
func Uninstall(ctx context.Context, w *workspace.Workspace, name string) ([]string, error) {
	a, err := find(name)
	path := w.Repo.Abs(a.settings)
	if content, _ := os.ReadFile(path); err != nil || !a.isIn(content) {
		return nil, err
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
	return []string{"removed hooks from " + a.settings}, errors.Join(err, disk.Remove(additionsFile(w, name)))
}

func (a adapter) nextRemoval(settings settingsFile, existed func(string) bool) document.Key {
	for _, b := range a.events {
		if key := a.locate(settings, b.event); key != nil {
			return key
		}
		if settings.Hooks[b.event] != nil && len(settings.entries(b.event)) == 0 && !existed(b.event) {
			return document.Key{"hooks", b.event}
		}
	}
	switch {
	case settings.Hooks != nil && len(settings.Hooks) == 0 && !existed("hooks"):
		return document.Key{"hooks"}
	case a.flat && settings.Hooks == nil && settings.Version != nil && !existed("version"):
		return document.Key{"version"}
	}
	return nil
}

// Inspect reports whether an agent's hooks are in its settings, and what is wrong with them.
func Inspect(w *workspace.Workspace, name string) (installed bool, problem string) {
	a, _ := find(name)
	content, _ := os.ReadFile(w.Repo.Abs(a.settings))
	if !a.isIn(content) {
		if disk.Exists(additionsFile(w, name)) {
			return false, "the hooks have been removed from " + a.settings
		}
		return false, ""
	}
	settings, err := a.parse(content)
	if err != nil {
		return true, err.Error()
	}
	for _, b := range a.events {
		if a.locate(settings, b.event) == nil {
			return true, fmt.Sprintf("%s lacks the %s hook", a.settings, b.event)
		}
	}
	if settings.DisableAllHooks {
		return true, a.settings + " sets disableAllHooks"
	}
	if _, err := exec.LookPath("cotenant"); err != nil {
		return true, "cotenant is not on PATH, so the " + name + " hooks do nothing"
	}
	return true, ""
}
