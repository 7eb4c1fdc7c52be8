package journal

import (
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
)

// A Count is a stretch over which a number in a JSON or TOML file was taken by nothing but additions. Counts outlast the
// file's history, as a commit may be merged long after it was made.
type Count struct {
	Key  []string `json:"key"`
	From float64  `json:"from"`
	To   float64  `json:"to"`
}

// Covers reports whether a change of the number lies within the count, and goes the same way.
func (c Count) Covers(from, to float64) bool {
	return c.From <= from && from < to && to <= c.To || c.From >= from && from > to && to >= c.To
}

type countsFile struct {
	Counts []Count `json:"counts"`
}

const mostCounts = 1000

func (j *Journal) countsPath(path string) string {
	return filepath.Join(j.dir, "counters", record.Name(path)+".json")
}

// Counts lists a path's counts, oldest first.
func (j *Journal) Counts(path string) []Count {
	known, _ := load[countsFile](j, j.countsPath(path))
	return known.Counts
}

// AddCount records an addition, as part of the count that it continues if there is one.
func (j *Journal) AddCount(path string, added Count) error {
	return record.Change(j.countsPath(path), j.damaged, func(known *countsFile) error {
		// Writers who add at the same moment may record it in any order, so it can join a count at either end.
		known.Counts = slices.DeleteFunc(known.Counts, func(count Count) bool {
			switch {
			case !slices.Equal(count.Key, added.Key) || count.From < count.To != (added.From < added.To):
				return false
			case count.To == added.From:
				added.From = count.From
			case count.From == added.To:
				added.To = count.To
			}
			return added.Covers(count.From, count.To)
		})
		known.Counts = append(known.Counts[max(0, len(known.Counts)-mostCounts+1):], added)
		return nil
	})
}

// EndCounts forgets the counts of a key that has been given a value.
func (j *Journal) EndCounts(path string, key []string) error {
	ofKey := func(count Count) bool { return slices.Equal(count.Key, key) }
	if !slices.ContainsFunc(j.Counts(path), ofKey) {
		return nil
	}
	return record.Change(j.countsPath(path), j.damaged, func(known *countsFile) error {
		known.Counts = slices.DeleteFunc(known.Counts, ofKey)
		return nil
	})
}
