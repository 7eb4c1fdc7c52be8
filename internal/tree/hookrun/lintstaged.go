package hookrun

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// lint-staged asks git for the settings files below the root, and passes over those that are marked skip-worktree.
// Hiding one would skip a package's checks in silence. The root's settings are safe, as it reads those from disk.

// isPackageSettings reports whether a file holds lint-staged's settings for one of some directories below the root.
func (r *Runner) isPackageSettings(file string, dirs git.PathSet) bool {
	if !dirs[path.Dir(file)] {
		return false
	}
	switch name := path.Base(file); name {
	case "package.json", "package.yaml", "package.yml":
		manifest, _ := os.ReadFile(r.w.Repo.Abs(file))
		return mentions(manifest, `"lint-staged"`, "lint-staged:")
	default:
		return strings.HasPrefix(name, ".lintstagedrc") || strings.HasPrefix(name, "lint-staged.config.")
	}
}

// directoriesAbove returns the directories, other than the root, that hold any of some files.
func directoriesAbove(files []string) git.PathSet {
	dirs := git.PathSet{}
	for _, file := range files {
		for dir := path.Dir(file); dir != "." && !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	return dirs
}

// packageSettingsAmong returns those of some files that hold lint-staged's settings for a file of the commit.
func (r *Runner) packageSettingsAmong(files, committing []string) []string {
	above := directoriesAbove(committing)
	return lists.Filter(files, func(file string) bool { return r.isPackageSettings(file, above) })
}

// hasUnstagedPackageSettings reports whether a mask would have to hide settings that apply to the commit.
func (s *Site) hasUnstagedPackageSettings() bool {
	unstaged := lists.Filter(s.status.Entries, isUnstaged)
	committing := lists.Filter(s.status.Entries, func(entry git.Entry) bool {
		return !entry.Ignored && !entry.Untracked && entry.Staged != '.'
	})
	return len(s.packageSettingsAmong(git.Paths(unstaged), git.Paths(committing))) > 0
}

// refuseHidingSettings stops a commit whose checks would be skipped because of the files that the mask hides.
func (m *mask) refuseHidingSettings(hidden, committing []string) error {
	settings := m.packageSettingsAmong(hidden, committing)
	if len(settings) == 0 {
		return nil
	}
	slices.Sort(settings)
	return failure.New(failure.Refused, "lint-staged would skip the checks in %s, whose uncommitted changes must be "+
		"hidden from it; nothing was committed", text.Some(m.w.Paths.AllTyped(settings), 5)).About(settings...).
		Fix("commit those changes first, or in the same commit").
		Fix("or let the hooks run in a private tree: %s hooks.tree auto", m.w.Paths.Offer("set", config.FileName))
}
