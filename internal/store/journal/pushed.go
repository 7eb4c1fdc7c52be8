package journal

import (
	"path/filepath"
	"slices"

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
	return record.ChangeDurably(j.pushedCopiesPath(), j.damaged, func(file *copiesFile) error {
		file.Copies = append([]PushedCopy{pushed}, file.Copies[:min(len(file.Copies), kept)]...)
		return nil
	})
}

type publishedFile struct {
	Commits []string `json:"commits,omitempty"`
}

func (j *Journal) publishedPath() string { return filepath.Join(j.dir, "published.json") }

// Published lists commits that a remote's branch has had, with their history, newest first. The record outlasts that
// branch, which is usually deleted as soon as it has been squashed.
func (j *Journal) Published() []string {
	file, _ := load[publishedFile](j, j.publishedPath())
	return file.Commits
}

// NotePublished adds a commit to Published.
func (j *Journal) NotePublished(commit string) error {
	const kept = 200
	return record.ChangeDurably(j.publishedPath(), j.damaged, func(file *publishedFile) error {
		others := slices.DeleteFunc(file.Commits, func(id string) bool { return id == commit })
		file.Commits = append([]string{commit}, others[:min(len(others), kept-1)]...)
		return nil
	})
}
