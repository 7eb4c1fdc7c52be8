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

// StandIn takes the place of a configuration that cannot be read.
// StandIn stores no prompts, in case the unreadable file forbade storing them.
func StandIn() *Config {
	config := Default()
	config.Privacy.Prompts = false
	return config
}

// Outside returns the configuration of the files below root that are in no repository. A file's kind comes from the
// configuration nearest to that file, and every other setting from the configuration nearest to dir.
// broken is told of each configuration that cannot be read.
func Outside(root, dir string, broken func(error)) *Config {
	var mutex sync.Mutex
	loaded := map[string]*Config{"": Default()}
	nearest := func(dir string) (*Config, string) {
		mutex.Lock()
		defer mutex.Unlock()
		folder := Nearest(dir)
		if loaded[folder] == nil {
			config, err := Load(folder)
			if err != nil {
				config = StandIn()
				broken(fmt.Errorf("in %s: %w", text.Name(folder), err))
			}
			loaded[folder] = config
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
	return &config
}
