package journal

import (
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/record"
)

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

// LandingOf returns a commit's landing, or the zero Landing.
func (j *Journal) LandingOf(commit string) Landing {
	landings := j.Landings()
	if at := slices.IndexFunc(landings, func(l Landing) bool { return l.Commit == commit }); at >= 0 {
		return landings[at]
	}
	return Landing{}
}

// WriterOf names a commit's writer by its trailer or its landing, or returns "".
func (j *Journal) WriterOf(commit git.Commit) string { return j.WritersOf([]git.Commit{commit})[0] }

// WritersOf is WriterOf for many commits, at the cost of one.
func (j *Journal) WritersOf(commits []git.Commit) []string {
	landings := sync.OnceValue(j.Landings)
	writers := make([]string, len(commits))
	for i, commit := range commits {
		writers[i] = commit.Writer
		if commit.Writer != "" {
			continue
		}
		if at := slices.IndexFunc(landings(), func(l Landing) bool { return l.Commit == commit.ID && l.Writer != "" }); at >= 0 {
			writers[i] = landings()[at].Writer
		}
	}
	return writers
}
