package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/disk"
)

// A Setting is one line of git's configuration.
type Setting struct{ Scope, Key, Value string }

// Settings is git's configuration in the order that git reads it.
type Settings []Setting

// Settings reads all configuration with one process.
func (r *Repo) Settings(ctx context.Context) (Settings, error) {
	fields, err := r.Git("config", "--list", "--show-scope", "-z").AsTyped().Fields(ctx)
	var settings Settings
	for pair := range slices.Chunk(fields, 2) {
		key, value, hasValue := strings.Cut(pair[len(pair)-1], "\n")
		if !hasValue {
			value = "true"
		}
		settings = append(settings, Setting{pair[0], key, value})
	}
	return settings, err
}

// Last returns the setting in force. Section and name must be in lower case.
func (s Settings) Last(key string) (Setting, bool) {
	for _, setting := range slices.Backward(s) {
		if setting.Key == key {
			return setting, true
		}
	}
	return Setting{}, false
}

// Get returns the value in force, or "".
func (s Settings) Get(key string) string {
	setting, _ := s.Last(key)
	return setting.Value
}

// Bool reports whether a setting is on.
func (s Settings) Bool(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(s.Get(key)))
}

// ConfiguredHooks returns the command setting of each config hook for event.
func (s Settings) ConfiguredHooks(event string) []Setting {
	var commands []Setting
	for _, setting := range s {
		if section, ok := strings.CutSuffix(setting.Key, ".event"); ok && strings.HasPrefix(section, "hook.") && setting.Value == event {
			if command, ok := s.Last(section + ".command"); ok {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// HooksDir returns where git looks for hook files, or "" when an empty core.hooksPath turns them off.
func (r *Repo) HooksDir(settings Settings) string {
	setting, set := settings.Last("core.hookspath")
	switch {
	case !set:
		return filepath.Join(r.CommonDir, "hooks")
	case setting.Value == "":
		return ""
	}
	if rest, ok := strings.CutPrefix(setting.Value, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return disk.From(r.Root, setting.Value)
}

// AtLeast reports whether git is of the given version or later, and what its version is.
func (r *Repo) AtLeast(ctx context.Context, major, minor int) (bool, string, error) {
	line, err := r.Git("version").Line(ctx)
	if err != nil {
		return false, "", err
	}
	var gotMajor, gotMinor int
	if _, err := fmt.Sscanf(line, "git version %d.%d", &gotMajor, &gotMinor); err != nil {
		return false, "", fmt.Errorf("cannot read git's version from %q", line)
	}
	return gotMajor > major || gotMajor == major && gotMinor >= minor, strings.TrimPrefix(line, "git version "), nil
}

// ExecPath returns the directory of git's own programs.
func (r *Repo) ExecPath(ctx context.Context) (string, error) { return r.Git("--exec-path").Line(ctx) }
