package journal

import (
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
)

// A Ruling is somebody's word on whether an incoming commit is a squash of this checkout's work.
type Ruling struct {
	Commit   string `json:"commit"`
	IsSquash bool   `json:"is_squash"`
}

type rulingsFile struct {
	Rulings []Ruling `json:"rulings"` // newest first
}

func (j *Journal) rulingsPath() string {
	return filepath.Join(filepath.Dir(j.publishedPath()), "squashes.json")
}

// RulingOn returns what has been said of a commit, if anything.
func (j *Journal) RulingOn(commit string) (isSquash, known bool) {
	file, _ := load[rulingsFile](j, j.rulingsPath())
	at := slices.IndexFunc(file.Rulings, func(one Ruling) bool { return one.Commit == commit })
	return at >= 0 && file.Rulings[at].IsSquash, at >= 0
}

// AddRuling stores a ruling, which then stands for any earlier one on its commit.
func (j *Journal) AddRuling(ruling Ruling) error {
	const kept = 200
	return record.ChangeDurably(j.rulingsPath(), j.damaged, func(file *rulingsFile) error {
		file.Rulings = append([]Ruling{ruling}, file.Rulings[:min(len(file.Rulings), kept-1)]...)
		return nil
	})
}
