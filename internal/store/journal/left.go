package journal

import (
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
)

// A LeftBranch is one of which commits to the checked-out branch have swept up some work.
// Its additions to counters are listed while it is still taken, and its ledger entries once it is given up.
type LeftBranch struct {
	Name  string        `json:"name"`
	Tip   string        `json:"tip"`
	Swept []SweptChange `json:"swept"` // oldest first
}

// A SweptChange is what one of a branch's commits did to a ledger or a file of counters.
type SweptChange struct {
	Commit string `json:"commit"`
	Path   string `json:"path"`
	By     Sweep  `json:"by,omitzero"` // of an addition to a counter
}

// A Sweep is the commit to the checked-out branch that took a change along.
type Sweep struct {
	Commit string `json:"commit"`
	Parent string `json:"parent"`
	Mark   string `json:"mark"` // a checksum of what its copies have in common with it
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
	return record.ChangeDurably(j.leftPath(), j.damaged, func(file *leftFile) error {
		file.Branches = slices.DeleteFunc(file.Branches, func(b LeftBranch) bool { return b.Name == left.Name })
		if len(left.Swept) > 0 {
			file.Branches = append(file.Branches[max(0, len(file.Branches)-kept+1):], left)
		}
		return nil
	})
}
