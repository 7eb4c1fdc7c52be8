package staging

import (
	"cmp"
	"context"
	"reflect"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/overlaps"
	"github.com/cotenant/cotenant/internal/workspace"
)

// SettleOptions says which overlaps to settle, and how. Set either Keep or Give to any unique part of a writer's name.
type SettleOptions struct {
	Places []string // as for Overlaps, but at least one
	Keep   string   // the lines get this writer's version, and become its own
	Give   string   // the lines stay as they are on disk, and become this writer's
	Take   bool     // a named writer may overrule active ones, and the person
	// Only, if set, settles just the overlap that somebody was shown, and fails if that has changed since.
	Only *Overlap
}

// Settled describes the overlaps that were settled, as they were before.
type Settled struct {
	Root     string    `json:"root"`
	Writer   string    `json:"writer"` // whose the lines now are
	Overlaps []Overlap `json:"overlaps"`
	Changed  []string  `json:"changed"` // the files that changed on disk
	Backups  []Losing  `json:"backups"`
}

// A Losing is a backup of a file with one writer's version of the settled lines in place.
type Losing struct {
	Path   string `json:"path"`
	Writer string `json:"writer"`
	ID     string `json:"id"`
}

// Settle makes overlapping lines one writer's, and tells the others. No other line of a file changes.
func Settle(ctx context.Context, caller Caller, options SettleOptions) (*Settled, error) {
	if (options.Keep == "") == (options.Give == "") {
		return nil, failure.New(failure.Usage, "name one writer, with either --keep or --give")
	}
	if len(options.Places) == 0 {
		return nil, failure.New(failure.Usage, "name the files to settle").
			Fix("see the overlaps there are: cotenant resolve")
	}
	w, places, err := openPlaces(ctx, caller, options.Places)
	if err != nil {
		return nil, err
	}
	queue, err := landing.Join(ctx, w)
	if err != nil {
		return nil, err
	}
	defer queue.Leave()
	files, err := options.find(ctx, w, places)
	if err != nil {
		return nil, err
	}
	decision := overlaps.Decision{Keep: options.Keep != "", Take: options.Take}
	decision.Winner, err = w.FindWriter(ctx, cmp.Or(options.Keep, options.Give), overlaps.Writers(files)...)
	if err != nil {
		return nil, err
	}
	decision.Winner = w.Heir(decision.Winner)
	if files, err = decision.Narrow(w, files); err != nil {
		return nil, err
	}
	settlements := make([]*overlaps.Settlement, len(files))
	for i, file := range files {
		if settlements[i], err = decision.Plan(ctx, w, file); err != nil {
			return nil, err
		}
	}
	if err := overlaps.Land(ctx, w, queue, settlements); err != nil {
		return nil, err
	}
	return describeSettled(w, decision.Winner, settlements), nil
}

// find returns the files that have something to settle, and fails if none has.
func (o SettleOptions) find(
	ctx context.Context, w *workspace.Workspace, places []overlaps.Place,
) ([]overlaps.File, error) {
	files, err := overlaps.Find(ctx, w, places)
	if err != nil {
		return nil, err
	}
	if o.Only != nil {
		for i, file := range files {
			files[i].Overlaps = lists.Filter(file.Overlaps, func(overlap weave.Overlap) bool {
				return reflect.DeepEqual(describeOverlap(file, overlap), *o.Only)
			})
		}
		files = lists.Filter(files, func(file overlaps.File) bool { return len(file.Overlaps) > 0 })
	}
	switch {
	case len(files) > 0:
		return files, nil
	case o.Only != nil:
		return nil, failure.New(failure.Conflict, "%s has changed since that overlap was shown, so it was left",
			w.Paths.Shown(o.Only.Path)).
			Fix("look again: %s", w.Paths.Offer("resolve", o.Only.Path))
	}
	return nil, failure.New(failure.General, "there is no overlap in %s; nothing was changed", overlaps.Describe(w,
		places)).
		Fix("see the overlaps there are: cotenant resolve")
}

func describeSettled(w *workspace.Workspace, winner string, settlements []*overlaps.Settlement) *Settled {
	settled := &Settled{Root: w.Repo.Root, Writer: winner, Changed: []string{}, Backups: []Losing{}}
	for _, settlement := range settlements {
		path := settlement.Path
		settled.Overlaps = append(settled.Overlaps, describeOverlaps(settlement.File)...)
		if settlement.ChangesDisk() {
			settled.Changed = append(settled.Changed, path)
		}
		for _, losing := range settlement.Losing {
			settled.Backups = append(settled.Backups, Losing{path, losing.Writer, losing.ID})
		}
	}
	return settled
}
