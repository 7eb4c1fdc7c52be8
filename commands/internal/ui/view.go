package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cotenant/cotenant/backup"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/provenance"
)

// These bound what one look costs, and what the page holds.
const (
	shownAtOnce = 30 // diffs; the page asks for others as they are opened
	mostFiles   = 500
	mostEvents  = 200
	mostBackups = 40
)

// A view is all that the page shows.
type view struct {
	Tree    *provenance.Tree   `json:"tree"`
	Omitted int                `json:"omitted"` // paths, of a tree that has too many
	Diffs   map[string]diff    `json:"diffs"`
	Events  []provenance.Event `json:"events"`
	Backups []offer            `json:"backups"`
}

// An offer is a copy with the command that restores it.
type offer struct {
	backup.Backup
	Command string `json:"command"`
}

// A viewer takes one look at a time. While nothing changes, a look costs only a status.
type viewer struct {
	caller provenance.Caller

	looking sync.Mutex
	last    *view
	state   string    // of the tree at the last look
	rested  time.Time // the earliest time for the next look, which leaves the machine to the writers meanwhile
}

func (v *viewer) look(ctx context.Context, opened []string) (*view, error) {
	v.looking.Lock()
	defer v.looking.Unlock()
	if err := console.Pause(ctx, time.Until(v.rested)); err != nil {
		return nil, err
	}
	began := time.Now()
	defer func() { v.rested = time.Now().Add(min(2*time.Since(began), 10*time.Second)) }()
	tree, err := provenance.Status(ctx, v.caller)
	if err != nil {
		return nil, err
	}
	w, err := workspace.Open(ctx, v.caller)
	if err != nil {
		return nil, err
	}
	// Collisions come first, so that they are never left out.
	slices.SortStableFunc(tree.Paths, func(a, b provenance.Verdict) int { return cmp.Compare(rank(a), rank(b)) })
	next := view{Omitted: max(0, len(tree.Paths)-mostFiles)}
	tree.Paths = tree.Paths[:len(tree.Paths)-next.Omitted]
	var shown []string
	state := fmt.Sprint(tree.Head, tree.Active, tree.Writers, tree.Vanished, w.Journal.NewSince(time.Time{}, 1))
	for i, path := range tree.Paths {
		state += fmt.Sprint(path.Path, path.State, path.Writers, w.Stamp(path.Path))
		if i < shownAtOnce || slices.Contains(opened, path.Path) {
			shown = append(shown, path.Path)
		}
	}
	if state += fmt.Sprint(shown); state == v.state {
		next = *v.last
	} else if err := v.fill(ctx, w, &next, shown); err != nil {
		return nil, err
	}
	next.Tree = tree
	v.last, v.state = &next, state
	return &next, nil
}

func rank(path provenance.Verdict) int {
	switch {
	case path.Advice == provenance.Ask:
		return 0
	case path.Owner != provenance.Unknown:
		return 1
	}
	return 2
}

func (v *viewer) fill(ctx context.Context, w *workspace.Workspace, next *view, shown []string) (err error) {
	if next.Diffs, err = diffs(ctx, w, v.caller, shown); err != nil {
		return err
	}
	timeline, err := provenance.Log(ctx, v.caller, provenance.LogOptions{Limit: mostEvents})
	if err != nil {
		return err
	}
	restorable, err := backup.Restorable(ctx, v.caller, mostBackups)
	if err != nil {
		return err
	}
	next.Events, next.Backups = timeline.Events, []offer{}
	for _, one := range restorable {
		words := []string{"cotenant", "backup", "restore", "--", one.Path, one.ID}
		if one.Path[0] != '-' {
			words = slices.Delete(words, 3, 4)
		}
		next.Backups = append(next.Backups, offer{one, text.Quote(words...)})
	}
	return nil
}
