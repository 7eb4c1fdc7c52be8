package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// WorkspaceOf returns the workspace of the submodule or nested repository that holds path, or w itself.
func (w *Workspace) WorkspaceOf(ctx context.Context, path string) *Workspace {
	if !strings.Contains(path, "/") {
		return w
	}
	repo, err := git.Find(ctx, filepath.Dir(w.Repo.Abs(path)))
	if err != nil || len(repo.Root) <= len(w.Repo.Root) {
		return w
	}
	return w.In(repo)
}

// In returns another working tree as the same writer sees it.
func (w *Workspace) In(repo *git.Repo) *Workspace {
	caller := w.caller
	if !w.Repo.Outside { // outside a repository, the other tree's hooks may know the caller better
		caller.Identity = writer.Identity{Name: w.Writer}
	}
	other := New(caller, repo, LenientConfig(w.Console, repo))
	if other.Writer == w.Writer {
		other.Parent = cmp.Or(other.Parent, w.Parent)
	}
	return other
}

// CheckExist refuses a named path that is neither on disk nor among the changes, which is a typo.
func (w *Workspace) CheckExist(status *git.Status, paths []string) error {
	for _, path := range paths {
		if !status.Touches(path) && !disk.Exists(w.Repo.Abs(path)) {
			return failure.New(failure.General, "%s does not exist; nothing was changed", w.Paths.Shown(path)).
				About(path)
		}
	}
	return nil
}

// CheckNotNested refuses a path that another repository answers for.
func (w *Workspace) CheckNotNested(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		if owner := w.WorkspaceOf(ctx, path); owner != w {
			return failure.New(failure.General, "%q belongs to the repository in %q",
				w.Paths.Typed(path), owner.Repo.Root).
				Fix("run the command there, with -C %s", text.Quote(owner.Repo.Root))
		}
	}
	return nil
}

// A Stamp changes whenever a file is written. A missing file's is zero.
type Stamp struct {
	Size    int64
	Changed time.Time
}

// Stamp looks at a path now.
func (w *Workspace) Stamp(path string) Stamp {
	info, err := os.Lstat(w.Repo.Abs(path))
	if err != nil {
		return Stamp{}
	}
	return Stamp{info.Size(), info.ModTime()}
}
