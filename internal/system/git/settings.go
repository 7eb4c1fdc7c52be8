package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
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
	if err != nil {
		return nil, err
	}
	return r.expandPath(ctx, settings, "core.hookspath")
}

// expandPath has git spell out a path that begins in one of its special ways, such as with ~user or :(optional).
func (r *Repo) expandPath(ctx context.Context, settings Settings, key string) (Settings, error) {
	setting, _ := settings.Last(key)
	if strings.IndexAny(setting.Value, "~%:") != 0 {
		return settings, nil
	}
	settings = slices.DeleteFunc(settings, func(other Setting) bool { return other.Key == key })
	var err error
	if setting.Value, err = r.Git("config", "--type=path", "--get", key).AsTyped().Line(ctx); Exited(err, 1) {
		return settings, nil
	}
	return append(settings, setting), err
}

// Path returns the file that a setting names, or "".
func (r *Repo) Path(ctx context.Context, settings Settings, key string) (string, error) {
	settings, err := r.expandPath(ctx, slices.Clone(settings), key)
	if settings.Get(key) == "" {
		return "", err
	}
	return disk.From(r.Root, settings.Get(key)), err
}

// All returns every value of a setting that may have several.
func (s Settings) All(key string) (values []string) {
	for _, setting := range s {
		if setting.Key == key {
			values = append(values, setting.Value)
		}
	}
	return values
}

// IsOff reports whether a setting that is on by default has been turned off.
func (s Settings) IsOff(key string) bool {
	_, set := s.Last(key)
	return set && !s.Bool(key)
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

// Bool reports whether a setting is on, in any of git's spellings. Any other word, as in pull.rebase = merges, is on.
func (s Settings) Bool(key string) bool { return !off().MatchString(s.Get(key)) }

// off matches what git reads as false, which includes any way to write the number 0.
var off = text.Pattern(`^(?i:|false|no|off|\s*[-+]?(0x)?0+[kmg]?)$`)

// OnlyOnBranch returns the key of a conditional include that holds on one branch and not on another, or "".
func (s Settings) OnlyOnBranch(branch, other string) string {
	for _, setting := range s {
		pattern, conditional := strings.CutPrefix(strings.TrimSuffix(setting.Key, ".path"), "includeif.onbranch:")
		matches := func(name string) bool { // git reads the condition much like an anchored line of .gitignore
			return gitignore.ParsePattern("/"+pattern, nil).Match(strings.Split(name, "/"), false) == gitignore.Exclude
		}
		if conditional && matches(branch) && !matches(other) {
			return setting.Key
		}
	}
	return ""
}

// ConfiguredHooks returns the command setting of each config hook for event.
func (s Settings) ConfiguredHooks(event string) []Setting {
	var commands []Setting
	for _, setting := range s {
		section, ok := strings.CutSuffix(setting.Key, ".event")
		if ok && strings.HasPrefix(section, "hook.") && setting.Value == event {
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
	laterMinor := gotMajor == major && gotMinor >= minor
	return gotMajor > major || laterMinor, strings.TrimPrefix(line, "git version "), nil
}

// ExecPath returns the directory of git's own programs.
func (r *Repo) ExecPath(ctx context.Context) (string, error) { return r.Git("--exec-path").Line(ctx) }
