package journal

import (
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Landing is a commit that reached the branch while cotenant watched.
type Landing struct {
	Commit string    `json:"commit"`
	Writer string    `json:"writer"`
	Time   time.Time `json:"time"`
	Aside  bool      `json:"aside,omitempty"` // it went to a writer's own branch
	// Changes is set when cotenant moved the branch itself. A stale index may bring back their Old sides.
	Changes []git.Change `json:"changes,omitempty"`
}

func (j *Journal) landings() record.Log[Landing] {
	return record.Log[Landing]{Path: filepath.Join(j.dir, "landings.jsonl"), Damaged: j.damaged}
}

// AddLanding remembers a commit among the last few hundred.
func (j *Journal) AddLanding(landing Landing) error { return addLanding(j.landings(), landing) }

// addLanding appends to a log and keeps the log's size bounded. Old lists of changes are dropped before any commit's
// writer is forgotten.
func addLanding(log record.Log[Landing], landing Landing) error {
	const limit, kept = 128 << 10, 200
	size, err := log.Append(landing)
	if err != nil || size < limit {
		return err
	}
	return log.Rewrite(func(all []Landing) []Landing {
		withChanges := lists.Filter(all, func(l Landing) bool { return len(l.Changes) > 0 })
		for i, toStrip := 0, len(withChanges)/2; toStrip > 0; i++ {
			if len(all[i].Changes) > 0 {
				all[i].Changes, toStrip = nil, toStrip-1
			}
		}
		return all[max(0, len(all)-kept):]
	})
}

// Stashes outlive any number of commits, so their makers have a log of their own.
func (j *Journal) stashes() record.Log[Landing] {
	return record.Log[Landing]{Path: filepath.Join(j.dir, "stashes.jsonl"), Damaged: j.damaged}
}

// AddStash remembers who made a stash.
func (j *Journal) AddStash(commit, writer string) error {
	return addLanding(j.stashes(), Landing{Commit: commit, Writer: writer, Time: time.Now()})
}

// WriterOfStash names who made a stash, or returns "".
func (j *Journal) WriterOfStash(commit string) string {
	for _, stash := range slices.Backward(j.stashes().Read(1 << 30)) {
		if stash.Commit == commit {
			return stash.Writer
		}
	}
	return j.LandingOf(commit).Writer // where format 1 kept it
}

func (j *Journal) popped() record.Log[Landing] {
	return record.Log[Landing]{Path: filepath.Join(j.dir, "popped.jsonl"), Damaged: j.damaged}
}

// AddPopped remembers that a stash went because its work was put back on disk.
func (j *Journal) AddPopped(commit string) error {
	return addLanding(j.popped(), Landing{Commit: commit, Time: time.Now()})
}

// Popped returns the ids of the stashes that were lately popped.
func (j *Journal) Popped() map[string]bool {
	ids := map[string]bool{}
	for _, stash := range j.popped().Read(1 << 30) {
		ids[stash.Commit] = true
	}
	return ids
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
		namesWriter := func(l Landing) bool { return l.Commit == commit.ID && l.Writer != "" }
		if at := slices.IndexFunc(landings(), namesWriter); at >= 0 {
			writers[i] = landings()[at].Writer
		}
	}
	return writers
}
