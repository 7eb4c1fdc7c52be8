package journal

import (
	"path/filepath"

	"github.com/cotenant/cotenant/internal/store/record"
)

// A PushedCopy records that a push copied the local commits up to Local, ending in the commit Copy, without updating
// the working tree. The record is stored before the push, and so counts only once a remote has Copy.
type PushedCopy struct {
	Local string `json:"local"`
	Copy  string `json:"copy"`
}

type copiesFile struct {
	Copies []PushedCopy `json:"copies,omitempty"`
}

func (j *Journal) pushedCopiesPath() string { return filepath.Join(j.dir, "pushed.json") }

// PushedCopies lists the last few, newest first.
func (j *Journal) PushedCopies() []PushedCopy {
	file, _ := load[copiesFile](j, j.pushedCopiesPath())
	return file.Copies
}

// AddPushedCopy stores a PushedCopy.
func (j *Journal) AddPushedCopy(pushed PushedCopy) error {
	const kept = 40
	return record.Change(j.pushedCopiesPath(), j.damaged, func(file *copiesFile) error {
		file.Copies = append([]PushedCopy{pushed}, file.Copies[:min(len(file.Copies), kept)]...)
		return nil
	})
}
