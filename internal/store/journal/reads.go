package journal

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// A Reading is the version of a file that a writer last saw.
type Reading struct {
	Path     string           `json:"path"`
	Subagent string           `json:"subagent,omitempty"` // format 1 kept a subagent's readings among its parent's
	Version  snapshot.Version `json:"version"`
	Time     time.Time        `json:"time"`
	Told     string           `json:"told,omitempty"` // the later content that the writer was told of
}

const keptReadings = 1000

func (j *Journal) readingFile(writer, subagent, path string) string {
	if subagent != "" {
		path = subagent + "\x00" + path
	}
	return filepath.Join(j.writerDir(writer), "reads", record.Name(path)+".json")
}

// SetReading remembers what a writer saw.
func (j *Journal) SetReading(writer string, reading Reading) error {
	return record.Save(j.readingFile(writer, reading.Subagent, reading.Path), reading)
}

// Reading returns what a writer last saw of path.
func (j *Journal) Reading(writer, path string) (Reading, bool) {
	return load[Reading](j, j.readingFile(writer, "", path))
}

// Readings lists what a writer has seen, newest first, and forgets all but the newest thousand.
func (j *Journal) Readings(writer string) []Reading {
	var readings []Reading
	for _, file := range record.Files(filepath.Join(j.writerDir(writer), "reads"), ".json") {
		if reading, ok := load[Reading](j, file); ok {
			readings = append(readings, reading)
		} else {
			_ = record.Discard(file)
		}
	}
	slices.SortFunc(readings, func(a, b Reading) int { return b.Time.Compare(a.Time) })
	for _, old := range readings[min(len(readings), keptReadings):] {
		_ = disk.Remove(j.readingFile(writer, old.Subagent, old.Path))
	}
	return readings[:min(len(readings), keptReadings)]
}
