package setup

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// MonitorEvent is the hook that git runs through core.fsmonitor, whenever a command first reads the index.
// It is the only one that comes before reset --hard, checkout, restore and clean.
const MonitorEvent = "fsmonitor"

const (
	monitorKey = "core.fsmonitor"
	// Without a version, git answers each failure by running the program again.
	monitorVersionKey = "core.fsmonitorHookVersion"
	monitorMark       = "# added by cotenant install"
)

// monitorCommand always exits 1, by which git learns nothing about the files and looks at them all, as it does
// without a monitor. It needs no file, so that nothing can go missing but the binary. The commands that run most often
// do not start that, nor does a diff unless it may be piped into git apply.
// The shell's read drops the NULs between the parent's arguments.
func monitorCommand(binary string) string {
	return fmt.Sprintf(`[ "$%s" != query ] || exit 1; parent=; { read -r parent </proc/$PPID/cmdline; } 2>/dev/null; `+
		`case $parent in git*) parent=${parent#git} ;; */git-core/git*) parent=${parent#*/git-core/git} ;; `+
		`*) parent=${parent#*/bin/git} ;; esac; `+
		`case $parent in status* | diff-[fit]* | add* | commit* | ls-files* | update-index*) exit 1 ;; `+
		`diff*) [ -p /proc/$PPID/fd/1 ] || exit 1 ;; esac; `+
		`cotenant=%s; [ -x "$cotenant" ] || cotenant=$(command -v cotenant) || exit 1; `+
		`"$cotenant" hook %s </dev/null >/dev/null; exit 1 %s`,
		git.InsideVariable, text.ScriptQuote(filepath.ToSlash(binary)), MonitorEvent, monitorMark)
}

// A Monitor says what core.fsmonitor is set to.
type Monitor int

// The states of core.fsmonitor.
const (
	NoMonitor Monitor = iota
	OurMonitor
	UsersMonitor
)

// MonitorOf reads it from git's settings.
func MonitorOf(settings git.Settings) Monitor {
	_, set := settings.Last(monitorKey)
	switch {
	case strings.HasSuffix(settings.Get(monitorKey), monitorMark):
		return OurMonitor
	case set: // even false is the user's decision
		return UsersMonitor
	}
	return NoMonitor
}

// SetMonitor adds our core.fsmonitor or removes it, and says what it did. It leaves the user's own alone.
func SetMonitor(ctx context.Context, w *workspace.Workspace, wanted bool) ([]string, error) {
	settings, err := Settings(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	config := func(args ...string) error {
		return w.Repo.Git(append([]string{"config", "--local"}, args...)...).Run(ctx)
	}
	installed := slices.ContainsFunc(settings.All(monitorKey), func(value string) bool {
		return strings.HasSuffix(value, monitorMark)
	})
	if !wanted && installed {
		err := config("--unset-all", monitorKey, monitorMark+"$")
		if version, _ := settings.Last(strings.ToLower(monitorVersionKey)); err == nil && version.Scope == "local" {
			err = config("--unset-all", monitorVersionKey)
		}
		return []string{"removed " + monitorKey}, err
	}
	if !wanted || MonitorOf(settings) == UsersMonitor {
		return nil, nil
	}
	binary, err := Binary(w.Repo)
	if err != nil || settings.Get(monitorKey) == monitorCommand(binary) {
		return nil, err
	}
	err = errors.Join(config(monitorVersionKey, "2"), config("--replace-all", monitorKey, monitorCommand(binary)))
	return []string{"set " + monitorKey + ", to copy work before git discards it"}, err
}
