package rules

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// OwnLines asks the weave for the caller's work, checked by git's merge.
func OwnLines(ctx context.Context, w *workspace.Workspace, likely bool) weave.Request {
	byLines := func(base, ours, theirs []byte) ([]byte, bool, error) {
		return merge.ByLines(ctx, merge.Sides{Base: base, Ours: ours, Theirs: theirs})
	}
	return weave.Request{Writer: w.Writer, Likely: likely, Merge: byLines}
}

// ExplainParting turns the weave's failure to part the caller's work from the rest of a file into a refusal.
func ExplainParting(
	ctx context.Context, w *workspace.Workspace, file *attribution.File, err error, undone string,
) error {
	var contested *weave.Contested
	switch {
	case errors.Is(err, snapshot.ErrUnavailable):
		return failure.New(failure.Corrupt,
			"a snapshot of %s is missing or damaged, so your lines cannot be told from the others; nothing was %s",
			w.Paths.Shown(file.Path), undone).About(file.Path).
			Fix("see what is left of it: %s", w.Paths.Offer("backup list", file.Path))
	case !errors.As(err, &contested):
		return ExplainTangle(ctx, w, file, err, undone)
	case len(contested.Overlaps) == 0:
		return OfferResolve(w, Collision(w, file.Path, contested.Changes, undone), file, nil)
	}
	var steps []*weave.Step
	for _, overlap := range contested.Overlaps {
		steps = append(steps, overlap.Steps()...)
	}
	problem := failure.New(failure.Conflict, "you and %s changed the same lines of %s; nothing was %s",
		attribution.Credit(steps).Besides(w.Writer), w.Paths.Shown(file.Path), undone)
	problem.About(file.Path).Show(DescribeChanges(contested.Changes) + describeEarlierSides(contested.Overlaps))
	return OfferResolve(w, problem, file, contested.Overlaps)
}

// describeEarlierSides lists the states of some overlaps that are no longer on disk.
func describeEarlierSides(overlaps []weave.Overlap) string {
	var rows []string
	for _, overlap := range overlaps {
		for _, side := range overlap.Sides[:len(overlap.Sides)-1] {
			where := fmt.Sprintf("at line %d, %s had", overlap.First, writer.Label(side.Writer))
			for _, line := range side.Lines {
				rows = append(rows, where+": "+text.Clip(strings.TrimSpace(line), 100))
			}
			if len(side.Lines) == 0 && !overlap.Inside {
				rows = append(rows, where+" deleted lines")
			}
		}
	}
	return text.List(rows)
}
