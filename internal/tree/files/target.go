// Package files reads and changes shared files: it composes the lock, the ring and the journal.
package files

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/ring"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/lockfile"
)

// MaxSize bounds a file that is read whole. Appending has no limit.
const MaxSize = 256 << 20

// A Target is a file, with the workspace that keeps its records.
// Outside a repository that is one in the user's cache, rooted at the top of the file system.
type Target struct {
	Workspace *workspace.Workspace
	Name      string // as typed
	File      string // absolute, with symlinks followed
	Path      string // relative to the workspace's root
	Outside   bool

	deadline time.Time // of a wait that began in the queue
}

// Locate finds the repository around a file, which need not be the caller's.
func Locate(ctx context.Context, caller console.Request, name string) (*Target, error) {
	return locate(ctx, caller, name, func(file string) (string, error) {
		if err := spelling.CheckNotReserved(file); err != nil {
			return "", err
		}
		return disk.Resolve(file)
	})
}

// LocateLink is Locate for a symlink itself rather than what it points at.
// It also takes a name that Windows reserves, so that such a file can be restored.
func LocateLink(ctx context.Context, caller console.Request, name string) (*Target, error) {
	return locate(ctx, caller, name, disk.ResolveParent)
}

func locate(
	ctx context.Context, request console.Request, name string, resolve func(string) (string, error),
) (*Target, error) {
	if name == "" {
		return nil, failure.New(failure.Usage, "the file name is empty")
	}
	caller, err := workspace.Identify(request)
	if err != nil {
		return nil, err
	}
	file := spelling.Of(name).From(caller.Dir)
	if err := spelling.CheckAllowed(file); err != nil {
		return nil, err
	}
	file, err = resolve(file)
	if err != nil {
		return nil, err
	}
	target := &Target{Name: name, File: disk.Exact(file)}
	from := filepath.Dir(file)
	if disk.IsDir(file) {
		from = file
	}
	if repo, err := repositoryAround(ctx, from); err == nil {
		loaded, err := workspace.ConfigFor(caller.Console, repo, file)
		if err != nil {
			return nil, err
		}
		target.Workspace = workspace.New(caller, repo, loaded)
		target.Path, _ = target.Workspace.Paths.InTree(file)
		if !disk.Exists(target.File) && repo.IgnoresCase() { // a deleted file comes back under its own name
			target.Path = repo.WithOtherNames([]string{target.Path})[0]
			target.File = repo.Abs(target.Path)
		}
		if !strings.Contains("/"+target.Path+"/", "/.git/") {
			if err := landing.Recover(ctx, target.Workspace); err != nil {
				caller.Console.Warn("%v", err)
			}
			return target, nil
		}
	}
	target.Workspace, target.Outside = workspace.Outside(caller, file), true
	target.Path, _ = disk.Within(target.Root(), file)
	return target, nil
}

// repositoryAround is git.Find that looks past a worktree or submodule whose .git file is damaged.
// The enclosing tree may hold the only copies of the files in there.
func repositoryAround(ctx context.Context, dir string) (*git.Repo, error) {
	repo, err := git.Find(ctx, dir)
	for root := dir; err != nil && root != filepath.Dir(root); root = filepath.Dir(root) {
		if info, statErr := os.Lstat(filepath.Join(root, ".git")); statErr == nil {
			if info.Mode().IsRegular() {
				return repositoryAround(ctx, filepath.Dir(root))
			}
			break
		}
	}
	return repo, err
}

// Root is the directory that Path is relative to.
func (t *Target) Root() string { return t.Workspace.Repo.Root }

// Close ends the work on a target, and starts a prune if that has made one due.
func (t *Target) Close() {
	t.Workspace.RememberSettings(t.Path == config.FileName)
	recorder.PruneLater(t.Workspace)
}

// RingDir holds the generations of a repository's files.
func RingDir(w *workspace.Workspace) string { return filepath.Join(w.StateDir, "generations") }

// RingOf returns the generations of a path in a repository.
func RingOf(w *workspace.Workspace, path string) ring.Ring {
	return ring.Ring{
		Base:        disk.Exact(filepath.Join(RingDir(w), filepath.FromSlash(path))),
		Generations: int(w.Config.Backup.Generations), Spacing: w.Config.Backup.Spacing.Duration,
	}
}

// Ring returns the file's generations.
func (t *Target) Ring() ring.Ring {
	ring := RingOf(t.Workspace, t.Path)
	if t.Outside {
		ring.Base = t.File
	}
	return ring
}

func (t *Target) lock(ctx context.Context) (file *lockfile.File, err error) {
	if os.IsPathSeparator(t.Name[len(t.Name)-1]) {
		return nil, fmt.Errorf("%q names a directory, %w", t.Name, disk.ErrNotRegular)
	}
	if !t.deadline.IsZero() {
		var cancel func()
		ctx, cancel = context.WithDeadline(ctx, t.deadline)
		defer cancel()
		t.deadline = time.Time{}
	}
	err = t.Workspace.Console.Wait(ctx, t.holder(), func(ctx context.Context) error {
		file, err = lockfile.Open(ctx, t.File)
		return err
	})
	if err == nil && !t.Outside && disk.MakeStateDir(t.Workspace.StateDir) == nil {
		file.TempDir = t.Workspace.StateDir
	}
	return file, err
}

// queue lines up the cotenant commands that replace a file, so that only one waits for the file's own lock.
// Every replace sends all of that lock's waiters to the new file, which with many waiters costs more than the work.
func (t *Target) queue(ctx context.Context) (leave func(), err error) {
	file := filepath.Join(t.Workspace.StateDir, "queues", record.Name(t.Path))
	t.deadline = time.Now().Add(t.Workspace.Console.Timeout)
	var lock *lockfile.Lock
	err = t.Workspace.Console.Wait(ctx, t.holder(), func(ctx context.Context) (err error) {
		if err = disk.EnsureState(file); err == nil {
			lock, err = lockfile.Acquire(ctx, file)
		}
		return err
	})
	switch {
	case failure.Is(err, failure.Busy):
		return nil, err
	case err != nil: // the file's own lock is what keeps writers apart
		return func() {}, nil
	}
	return lock.Release, nil
}

func (t *Target) holder() func() string {
	return console.Holder(t.File, "the lock on "+text.Name(t.Name))
}

// checkSize also refuses what would block or fail when read.
func (t *Target) checkSize() (fs.FileInfo, error) {
	info, err := os.Stat(t.File)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, disk.NotRegular(t.Name, info)
	case info.Size() > MaxSize:
		return nil, fmt.Errorf("%q is larger than the limit of %d MiB", t.Name, MaxSize>>20)
	}
	return info, nil
}

// ReadInput reads a command's input, up to MaxSize.
func ReadInput(input io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(input, MaxSize+1))
	if len(content) > MaxSize {
		return nil, fmt.Errorf("the input is larger than the limit of %d MiB; nothing was changed", MaxSize>>20)
	}
	return content, err
}

func (t *Target) argument() string {
	if strings.HasPrefix(t.Name, "-") {
		return text.Quote("./" + t.Name)
	}
	return text.Quote(t.Name)
}

func (t *Target) corrupt(format document.Format, err error) error {
	return failure.New(failure.Corrupt, "%s is not valid %s: %w; it was left as it is", text.Name(t.Name), format, err).
		Fix("repair it by hand, or look for a good copy: cotenant backup list %s", t.argument()).
		Fix("or replace it with standard input, after a snapshot: cotenant write %s --take", t.argument())
}

// SHA256 is how callers name the version that they read.
func SHA256(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
