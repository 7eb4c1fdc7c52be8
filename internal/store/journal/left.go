package journal

import (
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
)

// A LeftBranch is one that was given up after commits to the checked-out branch had swept up some of its work.
type LeftBranch struct {
	Name  string        `json:"name"`
	Tip   string        `json:"tip"`
	Swept []SweptChange `json:"swept"` // oldest first
}

// A SweptChange is what one of a branch's commits did to a ledger or a file of counters.
type SweptChange struct {
	Commit string `json:"commit"`
	Path   string `json:"path"`
}

type leftFile struct {
	Branches []LeftBranch `json:"branches,omitempty"`
}

func (j *Journal) leftPath() string { return filepath.Join(j.dir, "left.json") }

// LeftBranches lists the last few, oldest first. A writer may have taken one of them again.
func (j *Journal) LeftBranches() []LeftBranch {
	file, _ := load[leftFile](j, j.leftPath())
	return file.Branches
}

// PutLeftBranch replaces the record of a branch. A branch of which nothing was swept up has none.
func (j *Journal) PutLeftBranch(left LeftBranch) error {
	const kept = 40
	return record.Change(j.leftPath(), j.damaged, func(file *leftFile) error {
		file.Branches = slices.DeleteFunc(file.Branches, func(b LeftBranch) bool { return b.Name == left.Name })
		if len(left.Swept) > 0 {
			file.Branches = append(file.Branches[max(0, len(file.Branches)-kept+1):], left)
		}
		return nil
	})
}
