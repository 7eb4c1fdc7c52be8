package private

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Git finds untracked files by reading every directory. A directory's mtime changes whenever it gains a name,
// so a private tree remembers those that held only tracked names, and reads only the rest.

// dirTimes has the mtime, in nanoseconds, of each tracked directory of a checkout, or 0 if it must be read again.
type dirTimes map[string]int64

type storedDirTimes struct {
	Dirs dirTimes `json:"dirs"`
}

// mtimeGrain is how far apart two changes can be and still get one mtime, on the coarsest file system.
const mtimeGrain = 2 * time.Second

func (c *checkout) dirTimesFile() string { return c.tree.slot.file("dirs-" + record.Name(c.path)) }

// forget has every directory above a path read again.
func (d dirTimes) forget(file string) {
	for file != "." {
		file = path.Dir(file)
		d[file] = 0
	}
}

// strays lists the names on disk that the checkout's commit lacks, apart from the placed ones.
// It compares names byte for byte, so git has the last word on whether one is untracked.
func (c *checkout) strays(ctx context.Context, placed func(string) bool) ([]string, error) {
	pending := []string{"."}
	for dir, known := range c.dirs {
		unchanged := known != 0 && known == c.settledTime(dir)
		if dir != "." && !unchanged {
			pending = append(pending, dir)
			delete(c.dirs, dir) // it comes back if the commit still has it
		}
	}
	tracked, err := c.repo.Children(ctx, c.state.Commit, pending)
	var strays, unlisted []string
	for err == nil && len(pending) > 0 {
		for _, dir := range pending {
			if dir == "." || tracked[dir] == git.ModeTree {
				found, inner := c.readDir(dir, tracked)
				strays, unlisted = append(strays, found...), append(unlisted, inner...)
			}
		}
		isRead := func(dir string) bool { _, read := c.dirs[dir]; return read }
		pending, unlisted = slices.DeleteFunc(unlisted, isRead), nil
		var more map[string]string
		more, err = c.repo.Children(ctx, c.state.Commit, pending)
		maps.Copy(tracked, more)
	}
	return slices.DeleteFunc(strays, placed), err
}

// readDir returns a directory's untracked names and its tracked directories.
func (c *checkout) readDir(dir string, tracked map[string]string) (strays, dirs []string) {
	c.dirs[dir] = c.settledTime(dir)
	entries, err := os.ReadDir(c.repo.Abs(dir))
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case tracked[name] == git.ModeTree && entry.IsDir():
			dirs = append(dirs, name)
		case name == ".git":
		case tracked[name] == "" || tracked[name] == git.ModeTree:
			strays = append(strays, name)
		}
	}
	if err != nil || len(strays) > 0 {
		c.dirs[dir] = 0
	}
	return strays, dirs
}

// settledTime returns a directory's mtime, or 0 if a further change might leave that as it is.
func (c *checkout) settledTime(dir string) int64 {
	info, err := os.Lstat(c.repo.Abs(dir))
	if err != nil || time.Since(info.ModTime()) < mtimeGrain {
		return 0
	}
	return info.ModTime().UnixNano()
}

// unstaged lists the files that a command has changed or made, and neither staged nor ignored.
// A repository that it made is one entry.
func (c *checkout) unstaged(ctx context.Context) ([]git.Entry, error) {
	touched, touchedErr := c.repo.Touched(ctx)
	touched = append(touched, c.editedPointers()...) // one may have become a directory
	strays, err := c.strays(ctx, func(file string) bool { return slices.Contains(c.state.Placed, file) })
	if err := cmp.Or(touchedErr, err); err != nil || len(touched)+len(strays) == 0 {
		return nil, err
	}
	status, err := c.repo.Status(ctx, git.StatusOptions{Paths: append(touched, strays...)})
	if err != nil {
		return nil, err
	}
	entries := lists.Filter(status.Entries, func(entry git.Entry) bool {
		return entry.Untracked || entry.Unstaged != '.' && !entry.Submodule
	})
	// Of two tracked names that are one file here, the first looks changed as soon as the second is checked out.
	changed := git.NewPathSet(git.Paths(entries))
	return lists.Filter(entries, func(entry git.Entry) bool {
		twin := c.repo.TrackedTwin(entry.Path)
		return twin == "" || changed[twin]
	}), nil
}
