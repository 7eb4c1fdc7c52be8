package journal

import (
	"maps"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
)

// erasuresFile says where to look for events that have Erases set, as git lists no change in such a file.
type erasuresFile struct {
	Paths map[string]time.Time `json:"paths,omitempty"` // with the time of the last one
}

func (j *Journal) erasuresPath() string { return filepath.Join(j.dir, "erasures.json") }

// Erasures returns the paths that may hold an erasure, each with the time at which it was listed.
func (j *Journal) Erasures() map[string]time.Time {
	file, _ := load[erasuresFile](j, j.erasuresPath())
	return file.Paths
}

// ListErasures adds paths to Erasures.
func (j *Journal) ListErasures(paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	return record.Change(j.erasuresPath(), j.damaged, func(file *erasuresFile) error {
		if file.Paths == nil {
			file.Paths = map[string]time.Time{}
		}
		for _, path := range paths {
			file.Paths[path] = time.Now()
		}
		return nil
	})
}

// UnlistErasures takes some entries off Erasures. A path that has been listed again since stays.
func (j *Journal) UnlistErasures(ended map[string]time.Time) error {
	if len(ended) == 0 {
		return nil
	}
	return record.Change(j.erasuresPath(), j.damaged, func(file *erasuresFile) error {
		maps.DeleteFunc(file.Paths, func(path string, listed time.Time) bool { return listed.Equal(ended[path]) })
		return nil
	})
}
