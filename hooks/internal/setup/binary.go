package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Binary returns the path that hooks should run. One on PATH is preferred, as it tends to survive upgrades.
// A program in a cache, where pre-commit and prek build it, can go at any time. The repository gets a copy of that.
func Binary(repo *git.Repo) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if isCached(self) {
		return keptBinary(repo), keepCopy(self, keptBinary(repo))
	}
	if found, err := proc.LookPath("cotenant"); err == nil && filepath.IsAbs(found) {
		if target, _ := filepath.EvalSymlinks(found); target == self {
			return found, nil
		}
	}
	return self, nil
}

func isCached(program string) bool {
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	caches := []string{
		os.Getenv("PRE_COMMIT_HOME"), os.Getenv("PREK_HOME"), os.Getenv("XDG_CACHE_HOME"), cache,
		filepath.Join(home, ".cache"),
	}
	program, _ = disk.Resolve(program)
	return slices.ContainsFunc(caches, func(dir string) bool {
		resolved, err := disk.Resolve(dir)
		_, inside := disk.Within(resolved, program)
		return filepath.IsAbs(dir) && err == nil && inside
	})
}

// keptAt is where a git directory holds its copy of the program.
func keptAt() string {
	if runtime.GOOS == "windows" {
		return filepath.Join("cotenant", "bin", "cotenant.exe")
	}
	return filepath.Join("cotenant", "bin", "cotenant")
}

func keptBinary(repo *git.Repo) string { return filepath.Join(repo.CommonDir, keptAt()) }

// keepCopy gives the copy its original's mtime, by which the next call tells that it is up to date.
func keepCopy(program, kept string) error {
	original, err := os.Stat(program)
	if err != nil {
		return err
	}
	old, err := os.Stat(kept)
	if err == nil && old.Size() == original.Size() && old.ModTime().Equal(original.ModTime()) {
		return nil
	}
	if err := disk.MakeStateDir(filepath.Dir(kept)); err != nil {
		return err
	}
	temp := fmt.Sprintf("%s.%d.tmp", kept, os.Getpid())
	defer os.Remove(temp)
	if err := disk.Copy(program, temp); err != nil {
		return err
	}
	if err := errors.Join(disk.Sync(temp), os.Chtimes(temp, time.Time{}, original.ModTime())); err != nil {
		return err
	}
	return disk.Rename(temp, kept)
}

// Program returns how to start the running program from a shell: as "cotenant", unless it is a repository's own copy
// and that name finds nothing.
func Program() string {
	self, _ := os.Executable()
	if strings.HasSuffix(self, string(filepath.Separator)+keptAt()) {
		if _, err := proc.LookPath("cotenant"); err != nil {
			return text.QuoteProgram(self)
		}
	}
	return "cotenant"
}
