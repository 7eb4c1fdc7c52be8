package journal

import (
	"path/filepath"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// An Author is a writer in one of its turns. The zero Author is the unknown writer.
type Author struct {
	Writer string `json:"writer,omitempty"`
	Turn   int    `json:"turn,omitempty"`
	Likely bool   `json:"likely,omitempty"`
	// Secondhand marks an unknown writer's line that was brought in or reformatted here. Whoever commits it did not write it.
	Secondhand bool `json:"secondhand,omitempty"`
}

// Credits say who wrote each line that a file had at a position. They need no event or snapshot, and so outlast both.
type Credits struct {
	Path    string   `json:"path"`
	Until   Position `json:"until"`
	Authors []Author `json:"authors"`
	Sums    []uint32 `json:"sums"` // a checksum of each line
	By      []int    `json:"by"`   // each line's place in Authors
}

func (j *Journal) creditsFile(path string) string {
	return filepath.Join(j.dir, "credits", record.Name(path)+".json")
}

// Credits returns the credits that are stored for a path, which may be empty.
func (j *Journal) Credits(path string) Credits {
	credits, _ := load[Credits](j, j.creditsFile(path))
	return credits
}

// SaveCredits replaces a path's credits.
func (j *Journal) SaveCredits(credits Credits) error {
	return record.Save(j.creditsFile(credits.Path), credits)
}

// ForgetCredits removes the credits of the paths that unwanted picks.
func (j *Journal) ForgetCredits(unwanted func(path string) bool) error {
	for _, file := range record.Files(filepath.Join(j.dir, "credits"), ".json") {
		if credits, found := load[Credits](j, file); found && unwanted(credits.Path) {
			if err := disk.Remove(file); err != nil {
				return err
			}
		}
	}
	return nil
}
