package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Nearest returns the nearest directory, from dir upwards, that has a configuration, or "".
func Nearest(dir string) string {
	for ; !disk.Exists(filepath.Join(dir, FileName)); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

// Outside returns the configuration of the files below root that are in no repository. A file's kind comes from the
// configuration nearest to that file, and every other setting from the configuration nearest to dir.
// load returns the settings of a folder that has a configuration.
func Outside(root, dir string, load func(folder string) *Config) *Config {
	var mutex sync.Mutex
	loaded := map[string]*Config{"": Default()}
	nearest := func(dir string) (*Config, string) {
		mutex.Lock()
		defer mutex.Unlock()
		folder := Nearest(dir)
		if loaded[folder] == nil {
			loaded[folder] = load(folder)
		}
		return loaded[folder], folder
	}
	delegate := func(patterns func(*Config) Patterns) Patterns {
		return Patterns{elsewhere: func(path string) bool {
			file := filepath.Join(root, filepath.FromSlash(path))
			config, folder := nearest(filepath.Dir(file))
			below, _ := disk.Within(cmp.Or(folder, root), file)
			return patterns(config).Match(below)
		}}
	}
	callers, _ := nearest(dir)
	config := *callers
	config.Files.Ledgers = delegate(func(c *Config) Patterns { return c.Files.Ledgers })
	config.Files.Changelogs = delegate(func(c *Config) Patterns { return c.Files.Changelogs })
	config.Files.Manifests = delegate(func(c *Config) Patterns { return c.Files.Manifests })
	config.Files.Generated = delegate(func(c *Config) Patterns { return c.Files.Generated })
	config.Backup.Skip = delegate(func(c *Config) Patterns { return c.Backup.Skip })
	config.unknown = func(path string) error {
		nearby, folder := nearest(filepath.Dir(filepath.Join(root, filepath.FromSlash(path))))
		if err := nearby.Unknown(path); err != nil {
			return fmt.Errorf("in %s: %w", text.Name(folder), err)
		}
		return nil
	}
	return &config
}
