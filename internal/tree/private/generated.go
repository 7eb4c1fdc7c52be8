package private

import (
	"context"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Ignored code that is older than every uncommitted change which a tree leaves out cannot have been made from one.

// mostGenerated is the size above which a directory is taken for a whole build, which each tree does for itself.
const mostGenerated = 256 << 20

// generatedDate is the mtime of copied output. It may come from work that has since left the disk, so a tool such as
// make must find it older than every source.
var generatedDate = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// An earliest tells how early the uncommitted changes that a checkout lacks may have begun, in a directory or ".".
// With none it is when this command began, as it has not seen later ones.
type earliest func(dir string) (time.Time, error)

// othersBegan does its work only when it is first asked, which must follow the checkout.
func (c *checkout) othersBegan(ctx context.Context, shared *git.Status) earliest {
	onsets := sync.OnceValues(func() (map[string]time.Time, error) { return c.onsetsOfLacking(ctx, shared) })
	return func(dir string) (time.Time, error) {
		began := c.tree.w.Now
		byPath, err := onsets()
		for file, at := range byPath {
			if dir == "." || strings.HasPrefix(file+"/", dir+"/") || strings.HasPrefix(dir, file+"/") {
				began = earlier(began, at)
			}
		}
		return began, err
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// onsetsOfLacking returns, for each uncommitted change that the checkout lacks, a time before which it had not begun.
func (c *checkout) onsetsOfLacking(ctx context.Context, shared *git.Status) (map[string]time.Time, error) {
	w := c.workspace()
	lacking := lists.Filter(shared.Entries, func(entry git.Entry) bool {
		return !entry.Ignored && !c.holdsAsOnDisk(entry.Path)
	})
	seen, onsets := recorder.NoteOnsets(w, shared), map[string]time.Time{}
	for _, entry := range lacking {
		onsets[entry.Path] = earlier(seen.Of(entry.Path), c.lastWritten(entry))
	}
	files, err := attribution.Inspect(ctx, w, lacking)
	for _, file := range files {
		at := onsets[file.Path]
		if len(file.Steps) > 0 && file.Steps[0].Witnessed() {
			at = c.lastWritten(file.Entry)
		}
		for _, step := range file.Steps {
			for _, noted := range []time.Time{step.Time, step.Began} {
				if !noted.IsZero() {
					at = earlier(at, noted)
				}
			}
		}
		onsets[file.Path] = at
	}
	return onsets, err
}

// holdsAsOnDisk reports whether a file is the same in the checkout as in the shared tree. A repository never is.
func (c *checkout) holdsAsOnDisk(file string) bool {
	here, there := c.repo.Abs(file), c.shared.Abs(file)
	ours, _ := os.Lstat(here)
	theirs, _ := os.Lstat(there)
	if version, found := c.redirected[file]; found && theirs != nil && theirs.Mode().IsRegular() {
		content, _ := os.ReadFile(there) // if it cannot be read, it differs
		return snapshot.NewFile(c.tree.paths.rewriteTracked(path.Join(c.path, file), content), version.Mode).Version == version
	}
	if ours == nil || theirs == nil || ours.Size() != theirs.Size() || theirs.IsDir() {
		return ours == nil && theirs == nil
	}
	mine, mineErr := snapshot.Read(here)
	onDisk, onDiskErr := snapshot.Read(there)
	return mineErr == nil && onDiskErr == nil && mine.Version == onDisk.Version
}

// lastWritten returns the time of a changed file, or of the directory that it was deleted from.
func (c *checkout) lastWritten(entry git.Entry) time.Time {
	for file := entry.Path; ; file = path.Dir(file) {
		if info, err := os.Lstat(c.shared.Abs(file)); err == nil {
			if entry.Submodule { // its directory's time says nothing of its files
				return c.tree.w.Now
			}
			// A rename or a chmod moves only the ctime, and the content may be as old as the mtime.
			return earlier(disk.FingerprintOf(info).Written(), info.ModTime())
		} else if file == "." {
			return time.Time{}
		}
	}
}
