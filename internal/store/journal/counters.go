package journal

import (
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/store/record"
)

type countsFile struct {
	Counts []document.Count `json:"counts"`
}

const mostCounts = 1000

func (j *Journal) countsPath(path string) string {
	return filepath.Join(j.dir, "counters", record.Name(path)+".json")
}

// Counts lists a path's counts, oldest first. They outlast the file's history, as a commit may be merged long after
// it was made.
func (j *Journal) Counts(path string) []document.Count {
	known, _ := load[countsFile](j, j.countsPath(path))
	return known.Counts
}

// AddCount records an addition, as part of the count that it continues if there is one.
func (j *Journal) AddCount(path string, added document.Count) error {
	return record.Change(j.countsPath(path), j.damaged, func(known *countsFile) error {
		// Writers who add at the same moment may record their additions in any order, so an addition can join a count
		// at either end.
		known.Counts = slices.DeleteFunc(known.Counts, func(count document.Count) bool {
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
	ofKey := func(count document.Count) bool { return slices.Equal(count.Key, key) }
	if !slices.ContainsFunc(j.Counts(path), ofKey) {
		return nil
	}
	return record.Change(j.countsPath(path), j.damaged, func(known *countsFile) error {
		known.Counts = slices.DeleteFunc(known.Counts, ofKey)
		return nil
	})
}
