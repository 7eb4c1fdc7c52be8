package private

import (
	"context"
	"os"
	"path"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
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

// othersBegan returns when the first uncommitted change was made that the checkout lacks.
// With none it is when this command began, as it has not seen later ones.
func (c *checkout) othersBegan(ctx context.Context, shared *git.Status) (time.Time, error) {
	w := c.tree.w
	lacking := lists.Filter(shared.Entries, func(entry git.Entry) bool {
		return !entry.Ignored && !c.holdsAsOnDisk(entry.Path)
	})
	began := w.Now
	note := func(at time.Time) {
		if !at.IsZero() && at.Before(began) {
			began = at
		}
	}
	// A file's time is that of its last change. The tree's last use and the journal may know of earlier ones.
	seen := map[string]time.Time{}
	for _, entry := range lacking {
		key := entry.Path + " " + entry.Head.ID
		seen[key] = c.lastWritten(entry)
		if earlier, found := c.state.FirstSeen[key]; found && earlier.Before(seen[key]) {
			seen[key] = earlier
		}
		note(seen[key])
	}
	c.state.FirstSeen = seen
	if c.path != "." { // a submodule has a journal of its own
		w = w.In(c.shared)
	}
	files, err := attribution.Inspect(ctx, w, lacking)
	for _, file := range files {
		for _, step := range file.Steps {
			note(step.Time)
			note(step.Began)
		}
	}
	return began, err
}

// holdsAsOnDisk reports whether a file is the same in the checkout as in the shared tree.
func (c *checkout) holdsAsOnDisk(file string) bool {
	here, there := c.repo.Abs(file), c.shared.Abs(file)
	ours, _ := os.Lstat(here)
	theirs, _ := os.Lstat(there)
	if ours == nil || theirs == nil || ours.Size() != theirs.Size() {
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
			// A rename or a chmod moves only the ctime, and the content may be as old as the mtime.
			if written := disk.FingerprintOf(info).Written(); written.Before(info.ModTime()) {
				return written
			}
			return info.ModTime()
		} else if file == "." {
			return time.Time{}
		}
	}
}
