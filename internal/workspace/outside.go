package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// Outside returns the workspace of the files that are in no repository, such as a folder of notes.
// Its root is the top of the file system that file is on, and its records are in the user's cache.
func Outside(caller Caller, file string) *Workspace {
	top := &git.Repo{Root: filepath.VolumeName(file) + string(filepath.Separator), Dir: Cache(), Outside: true}
	load := func(folder string) *config.Config { return folderConfig(caller.Console, folder) }
	return New(caller, top, config.Outside(top.Root, caller.Dir, load))
}

// Cache stands in for a git directory where there is none.
func Cache() string {
	cache, err := disk.CacheDir()
	if err != nil {
		return filepath.Join(os.TempDir(), fmt.Sprint("cotenant-", os.Getuid()))
	}
	return cache
}

// OpenAnywhere is Open for a command that also works in a folder that is no repository.
func OpenAnywhere(ctx context.Context, request console.Request) (*Workspace, error) {
	w, err := Open(ctx, request)
	if !errors.Is(err, git.ErrNoRepository) {
		return w, err
	}
	caller, err := Identify(request)
	return Outside(caller, caller.Dir), err
}
