package journal

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/git"
)

// How says in what way a path was staged.
type How string

// The ways of staging.
const (
	Named    How = "named"
	Taken    How = "taken" // named with --take
	Swept    How = "swept"
	Indirect How = "indirect" // by a merge, a patch or any other command
	FromTree How = "tree"     // with all other files of some commit
	Unmerged How = "unmerged" // in conflict, so that whatever resolves it is part of the merge
)

// ByName is how a cotenant command stages named files, with or without --take.
func ByName(take bool) How {
	if take {
		return Taken
	}
	return Named
}

// A Staging is how one blob came into the index.
type Staging struct {
	Blob    git.Blob  `json:"blob"`
	How     How       `json:"how"`
	Writer  string    `json:"writer"`
	Verb    string    `json:"verb,omitempty"`    // of the git command that staged it, if one did
	Command string    `json:"command,omitempty"` // for people to read
	Time    time.Time `json:"time"`
	// Head is the commit at the time, if a git hook saw the staging. An Unmerged staging lasts until HEAD moves.
	Head string `json:"head,omitempty"`
}

// UnmarshalJSON also reads the records of releases that kept the verb only in Command, as in "git add -A".
func (s *Staging) UnmarshalJSON(data []byte) error {
	type stored Staging
	err := json.Unmarshal(data, (*stored)(s))
	if arguments, byGit := strings.CutPrefix(s.Command, "git "); byGit && s.Verb == "" {
		s.Verb, _, _ = strings.Cut(arguments, " ")
	}
	return err
}

// Stagings holds the shared index's stagings by path.
type Stagings map[string]Staging

// Of returns how a change was staged, if that very blob was seen.
func (s Stagings) Of(change git.Change) (Staging, bool) {
	staging, found := s[change.Path]
	stillHolds := staging.Blob == change.New || staging.How == Unmerged
	return staging, found && stillHolds
}

// Restage notes that a change is being staged, perhaps again. If the same blob is staged already, the record changes
// only when the file is staged by name, and never when the same writer had taken the change with --take.
func (s Stagings) Restage(change git.Change, staging Staging) {
	known, seen := s.Of(change)
	taken := known.How == Taken && known.Writer == staging.Writer
	if namedAgain := staging.How == Named && !taken; !seen || namedAgain {
		staging.Blob = change.New
		s[change.Path] = staging
	}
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
