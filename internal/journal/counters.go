package journal

import (
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/record"
)

// counters are the keys of a JSON or TOML file whose last change by cotenant set was an addition. They outlast the file's history,
// as a commit may be merged long after it was made.
type counters struct {
	Keys [][]string `json:"keys"`
}

const mostCounters = 1000

func (j *Journal) countersFile(path string) string {
	return filepath.Join(j.dir, "counters", record.Name(path)+".json")
}

// Counters lists the keys of a path that merge as sums.
func (j *Journal) Counters(path string) [][]string {
	known, _ := load[counters](j, j.countersFile(path))
	return known.Keys
}

// SetCounter says whether a key was last added to, or else given a value.
func (j *Journal) SetCounter(path string, key []string, isCounter bool) error {
	isKey := func(other []string) bool { return slices.Equal(other, key) }
	if slices.ContainsFunc(j.Counters(path), isKey) == isCounter {
		return nil
	}
	return record.Change(j.countersFile(path), j.damaged, func(known *counters) error {
		if known.Keys = slices.DeleteFunc(known.Keys, isKey); isCounter {
			known.Keys = append(known.Keys[max(0, len(known.Keys)-mostCounters+1):], key)
		}
		return nil
	})
}
