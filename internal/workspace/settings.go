package workspace

import (
	"context"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

func settingsFile(repo *git.Repo) string { return filepath.Join(StateDirOf(repo.Dir), "settings.json") }

func warnIfBroken(out *console.Console, loaded *config.Config) *config.Config {
	if warning := loaded.Warning(); warning != "" {
		out.Warn("%s", warning)
	}
	return loaded
}

// LenientConfig returns the settings in force in a working tree, and warns if they stand in for a broken file.
func LenientConfig(out *console.Console, repo *git.Repo) *config.Config {
	return warnIfBroken(out, config.Load(repo, settingsFile(repo)))
}

// ConfigFor is LenientConfig for a command that works on a path, and must not guess what kind of file that is.
func ConfigFor(out *console.Console, repo *git.Repo, path string) (*config.Config, error) {
	loaded := config.Load(repo, settingsFile(repo))
	if err := loaded.Unknown(path); err != nil {
		return nil, err
	}
	return warnIfBroken(out, loaded), nil
}

// RememberSettings makes the settings on disk the last good ones, after a command that has changed them or may have
// made the tree's first records.
func (w *Workspace) RememberSettings(changed bool) {
	if !w.Repo.Outside && (changed || !disk.Exists(settingsFile(w.Repo))) {
		LenientConfig(w.Console, w.Repo)
	}
}

// folderConfig is LenientConfig for a folder, which need not be a repository.
func folderConfig(out *console.Console, folder string) *config.Config {
	if disk.Exists(filepath.Join(folder, ".git")) {
		if repo, err := git.Find(context.Background(), folder); err == nil && repo.Root == folder {
			return LenientConfig(out, repo)
		}
	}
	memory := filepath.Join(StateDirOf(Cache()), "settings", record.Name(folder)+".json")
	_ = disk.MakeStateDir(filepath.Dir(memory)) // without it nothing is remembered
	loaded := config.Load(&git.Repo{Root: folder, Outside: true}, memory)
	if warning := loaded.Warning(); warning != "" {
		out.Warn("in %s: %s", text.Name(folder), warning)
	}
	return loaded
}
