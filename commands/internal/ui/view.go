package ui

import (
	"context"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/tree/relock"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/provenance"
)

// A view is what the page opens on. It holds no diff, and has a version for each thing that the page asks for later.
type view struct {
	Version   string                `json:"version"`
	Root      string                `json:"root"`
	Branch    string                `json:"branch"`
	Upstream  string                `json:"upstream"`
	Ahead     int                   `json:"ahead"`
	Behind    int                   `json:"behind"`
	Needs     []need                `json:"needs"`
	Writers   []session             `json:"writers"`
	Files     []*file               `json:"files"`
	Worktrees []provenance.Worktree `json:"worktrees"`
	Activity  string                `json:"activity"` // the version of the timeline and the copies

	byID map[string]*file
}

// A session is a writer of the tree, or the person.
type session struct {
	provenance.Session
	Seen    time.Time           `json:"seen,omitzero"`
	Files   int                 `json:"files"` // how many paths status names it for
	Actions []provenance.Action `json:"actions"`
	Version string              `json:"version"` // of its work
}

// A history is what a writer's work depends on, besides its files.
type history struct {
	Head          string
	Ahead, Behind int
	Branches      journal.BranchList
}

func look(ctx context.Context, caller provenance.Caller) (*view, error) {
	w, err := workspace.Open(ctx, caller)
	if err != nil {
		return nil, err
	}
	lastEvent := digest(w.Journal.NewSince(time.Time{}, 1))
	var tips map[string]string // a plain push or fetch changes what is said of a writer's branch
	if len(w.Journal.AllBranches()) > 0 {
		if tips, err = w.Repo.RefTips(ctx, "refs/heads", "refs/remotes"); err != nil {
			return nil, err
		}
	}
	overview, err := provenance.Oversee(ctx, caller)
	if err != nil {
		return nil, err
	}
	tree := overview.Tree
	commits := digest(history{tree.Head, tree.Ahead, tree.Behind, w.Journal.AllBranches()})
	v := &view{
		Root: visible(tree.Root), Branch: visible(tree.Branch), Upstream: visible(tree.Upstream), Ahead: tree.Ahead,
		Behind: tree.Behind, Needs: describeNeeds(overview.Needs), Writers: []session{}, Worktrees: tree.Worktrees,
		Files: describeFiles(ctx, w, tree.Paths, commits, lastEvent), byID: map[string]*file{},
	}
	// A writer's work may take in a lock file that somebody else has changed.
	shared, own, counts := []string{commits, digest(tips)}, map[string][]string{}, map[string]int{}
	all := []string{commits, lastEvent}
	for _, file := range v.Files {
		v.byID[file.ID], all = file, append(all, file.Version)
		if relock.IsLock(file.verdict.Path) {
			shared = append(shared, file.Version)
		}
		for _, name := range file.Writers {
			counts[name]++
		}
		for _, name := range slices.Concat(file.Writers, file.Maybe) {
			own[name] = append(own[name], file.Version)
		}
	}
	sessions := tree.Writers
	if counts[writer.Person] > 0 || len(overview.Ways[writer.Person]) > 0 {
		sessions = append(sessions, provenance.Session{Name: writer.Person})
	}
	for _, one := range sessions {
		v.Writers = append(v.Writers, session{
			Session: one, Seen: overview.Seen[one.Name], Files: counts[one.Name], Actions: overview.Ways[one.Name],
			Version: digest(slices.Concat(shared, own[one.Name], []string{string(one.Work)})),
		})
	}
	v.Activity = digest(all)
	v.Version = digest(v)
	return v, nil
}
