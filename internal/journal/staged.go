package journal

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/record"
)

// How says in what way a path was staged.
type How string

// The ways of staging.
const (
	Named    How = "named"
	Taken    How = "taken" // named with --take
	Swept    How = "swept"
	Indirect How = "indirect" // by a merge, a patch or any other command
	Unmerged How = "unmerged" // in conflict, so that whatever resolves it is part of the merge
)

// A Staging is how one blob came into the index.
type Staging struct {
	Blob    git.Blob  `json:"blob"`
	How     How       `json:"how"`
	Writer  string    `json:"writer"`
	Command string    `json:"command,omitempty"`
	Time    time.Time `json:"time"`
	Head    string    `json:"head,omitempty"` // of an Unmerged one, which lasts until HEAD moves
}

// Stagings holds the shared index's stagings by path.
type Stagings map[string]Staging

// Of returns how a change was staged, if that very blob was seen.
func (s Stagings) Of(change git.Change) (Staging, bool) {
	staging, found := s[change.Path]
	return staging, found && (staging.Blob == change.New || staging.How == Unmerged)
}

type stagedFile struct {
	Paths Stagings `json:"paths,omitempty"`
}

func (j *Journal) stagedPath() string { return filepath.Join(j.dir, "staged.json") }

// Stagings returns who staged what.
func (j *Journal) Stagings() Stagings {
	file, _ := load[stagedFile](j, j.stagedPath())
	return file.Paths
}

// ChangeStagings edits the stagings under their lock.
func (j *Journal) ChangeStagings(edit func(Stagings) error) error {
	return record.Change(j.stagedPath(), j.damaged, func(file *stagedFile) error {
		if file.Paths == nil {
			file.Paths = Stagings{}
		}
		return edit(file.Paths)
	})
}

// A Landing is a commit that reached the branch while cotenant watched.
type Landing struct {
	Commit string    `json:"commit"`
	Writer string    `json:"writer"`
	Time   time.Time `json:"time"`
	// Changes is set when cotenant moved the branch itself. A stale index may bring back their Old sides.
	Changes []git.Change `json:"changes,omitempty"`
}

func (j *Journal) landings() record.Log[Landing] {
	return record.Log[Landing]{Path: filepath.Join(j.dir, "landings.jsonl"), Damaged: j.damaged}
}

// AddLanding remembers a commit among the last hundred or so.
func (j *Journal) AddLanding(landing Landing) error {
	size, err := j.landings().Append(landing)
	if err != nil || size < 128<<10 {
		return err
	}
	return j.landings().Rewrite(func(all []Landing) []Landing { return all[len(all)/2:] })
}

// Landings lists the remembered commits, newest first.
func (j *Journal) Landings() []Landing {
	landings := j.landings().Read(1 << 30)
	slices.Reverse(landings)
	return landings
}

// WriterOf names a commit's writer by its trailer or its landing, or returns "".
func (j *Journal) WriterOf(commit git.Commit) string {
	if commit.Writer != "" {
		return commit.Writer
	}
	for _, landing := range j.Landings() {
		if landing.Commit == commit.ID && landing.Writer != "" {
			return landing.Writer
		}
	}
	return ""
}
