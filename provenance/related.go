package provenance

import (
	"context"
	"errors"

	"github.com/cotenant/cotenant/internal/store/ring"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/provenance/internal/cochange"
)

// Relations is the answer to Related.
type Relations struct {
	Path    string     `json:"path"`
	Store   string     `json:"store"` // the file that holds what was learnt
	Related []Relation `json:"related"`
}

// A Relation is a file that changes with another.
type Relation struct {
	Path     string  `json:"path"`
	Together int     `json:"together"` // commits and turns that changed both
	Score    float64 `json:"score"`    // their share of those that changed the other file
}

// Related lists up to twenty files that usually change with path. It learns
// from the commits and turns that are new since the last call, or with rebuild from all.
func Related(ctx context.Context, caller Caller, path string, rebuild bool) (*Relations, error) {
	w, paths, err := landing.OpenPaths(ctx, caller, []string{path})
	if err != nil {
		return nil, err
	}
	load := cochange.Load
	if rebuild {
		load = cochange.Empty
	}
	model, err := load(w)
	var untrusted *ring.EnvelopeError
	if errors.As(err, &untrusted) {
		return nil, failure.New(failure.Corrupt, "%w", err).
			Fix("learn it again: cotenant related --rebuild %s", w.Paths.Arguments(paths...))
	} else if err != nil {
		return nil, err
	}
	if err := model.Extend(ctx, w, rebuild); err != nil {
		return nil, err
	}
	relations := &Relations{Path: paths[0], Store: cochange.File(w), Related: []Relation{}}
	for _, companion := range model.Companions(paths[0]) {
		if len(relations.Related) < 20 && disk.Exists(w.Repo.Abs(companion.Path)) {
			relations.Related = append(relations.Related, Relation(companion))
		}
	}
	return relations, nil
}
