package copies

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/files"
	"github.com/cotenant/cotenant/internal/workspace"
)

// contents are what purged files have held, by which their copies under other names are known.
type contents struct {
	ids     map[string]bool // as of git blobs
	sizes   map[int64]bool  // a file of any other size need not be read
	entries map[string]bool // what the journal quotes of appends
}

func newContents() *contents {
	return &contents{ids: map[string]bool{}, sizes: map[int64]bool{}, entries: map[string]bool{}}
}

// add leaves out the empty content, which tells nothing and which many files have had.
func (c *contents) add(id string, size int64, err error) {
	if err == nil && size > 0 {
		c.ids[id], c.sizes[size] = true, true
	}
}

// collect adds all that a holder has of its chosen paths, and what those files hold now.
func (c *contents) collect(h holder) {
	w, seen := h.w, map[string]bool{}
	if len(h.chosen) == 0 {
		return
	}
	for path, version := range storedVersions(w) {
		if !h.chosen.Covers(path) || seen[version.ID] {
			continue
		}
		if seen[version.ID] = true; h.byNameOnly { // the ids serve only to find git's objects
			c.ids[version.ID] = true
		} else {
			c.add(w.Store.Measure(version))
		}
	}
	if h.byNameOnly {
		return
	}
	for path, file := range plainCopies(w) {
		if h.chosen.Covers(path) {
			c.add(snapshot.Measure(file))
		}
	}
	for path := range h.chosen {
		c.add(snapshot.Measure(w.Repo.Abs(path)))
	}
	for events := range w.Journal.Histories {
		for _, event := range events {
			if event.Kind == journal.Append && event.Note != "" && h.chosen.Covers(event.Path) {
				c.entries[event.Note] = true
			}
		}
	}
}

// inFile reports whether a plain file holds one of the contents.
func (c *contents) inFile(file string) bool {
	if info, err := os.Lstat(file); err != nil || !c.sizes[info.Size()] {
		return false
	}
	id, _, err := snapshot.Measure(file)
	return err == nil && c.ids[id]
}

// inStore reports whether a stored object holds one of the contents.
func (c *contents) inStore(store *snapshot.Store, id string) bool {
	if store.IsPlain(snapshot.Version{ID: id}) {
		return c.inFile(store.Path(id))
	}
	return c.ids[id]
}

// otherNames lists the paths, besides the chosen ones, for which a holder has one of the contents.
func (c *contents) otherNames(h holder) (paths []string) {
	for path, version := range storedVersions(h.w) {
		if !h.chosen.Covers(path) && c.inStore(h.w.Store, version.ID) && h.w.Store.Has(version) {
			paths = append(paths, path)
		}
	}
	for path, file := range plainCopies(h.w) {
		if !h.chosen.Covers(path) && c.inFile(file) {
			paths = append(paths, path)
		}
	}
	return lists.Distinct(paths)
}

// storedVersions yields each version that the journal refers to, with its path.
func storedVersions(w *workspace.Workspace) iter.Seq2[string, snapshot.Version] {
	return func(yield func(string, snapshot.Version) bool) {
		wanted := true
		give := func(path string, versions ...snapshot.Version) {
			for _, version := range versions {
				wanted = wanted && (!version.Exists() || yield(path, version))
			}
		}
		for events := range w.Journal.Histories {
			for _, event := range events {
				give(event.Path, event.Versions()...)
			}
		}
		for saved := range w.Journal.AllCopies {
			for _, one := range saved {
				give(one.Path, one.Version)
			}
		}
		for path, file := range w.Journal.Watched().Files {
			for _, departure := range file.Departures {
				give(path, departure.Version, departure.Base)
			}
		}
		for _, call := range w.Journal.Calls() {
			for path, version := range call.Before {
				give(path, version)
			}
		}
		for _, known := range w.Journal.WritersSince(time.Time{}) {
			for _, reading := range w.Journal.Readings(known.Name) {
				give(reading.Path, reading.Version)
			}
		}
	}
}

// plainCopies yields each of the net's current copies and each generation: the path, and the file that holds its copy.
func plainCopies(w *workspace.Workspace) iter.Seq2[string, string] {
	return func(yield func(path, file string) bool) {
		for _, net := range safety.Touching(w, ".") {
			for _, current := range net.Copies() {
				if !yield(current.Path, current.File) {
					return
				}
			}
		}
		for _, path := range ringPaths(w) {
			for _, generation := range files.RingOf(w, path).List() {
				if !yield(path, generation.Path) {
					return
				}
			}
		}
	}
}

// removeStranded removes the temporary files with one of the contents that killed commands have left.
func removeStranded(w *workspace.Workspace, unwanted *contents) error {
	return filepath.WalkDir(w.TempDirs(), func(file string, entry fs.DirEntry, err error) error {
		if disk.Absent(err) {
			return nil
		} else if err != nil || entry.IsDir() {
			return err
		}
		isGitObject := unwanted.ids[filepath.Base(filepath.Dir(file))+entry.Name()]
		if isGitObject || unwanted.inFile(file) {
			return disk.Remove(file)
		}
		return nil
	})
}
