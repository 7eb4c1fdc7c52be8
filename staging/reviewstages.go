package staging

import (
	"context"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/patch"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A LineStage is how far one line of a writer's work has got.
type LineStage string

// The stages of a line.
const (
	LineCommitted   LineStage = "committed"
	LineUncommitted LineStage = "uncommitted"
	LineLikely      LineStage = "likely" // it is uncommitted, and only likely the writer's
)

// A layer is what one stage adds to those before it.
type layer struct {
	stage LineStage
	files map[string]*patch.File // by new path; nil if no other layer changes anything
}

// readLayers compares each of some commits with the one before.
func readLayers(ctx context.Context, w *workspace.Workspace, commits []string) (layers []layer, err error) {
	isAlone := len(slices.Compact(slices.Clone(commits))) == 2
	for i, stage := range []LineStage{LineCommitted, LineUncommitted, LineLikely}[:len(commits)-1] {
		if commits[i] == commits[i+1] {
			continue
		} else if isAlone {
			return []layer{{stage: stage}}, nil
		}
		step, err := patch.Keep(func(out io.Writer) error { return w.Repo.WritePatch(ctx, commits[i], commits[i+1], out) })
		if err != nil {
			return nil, err
		}
		step.Close()
		layers = append(layers, layer{stage, map[string]*patch.File{}})
		for _, file := range step.Files {
			layers[len(layers)-1].files[file.Path] = file
		}
	}
	return layers, nil
}

// A StagedChange is what one stage does to a file.
type StagedChange struct {
	Stage LineStage
	Hunks []lines.Hunk
}

// A FileStages lists the stages that change a file, the most advanced first.
type FileStages []StagedChange

// StagesOf tells a file of a writer's work by stage.
func (r *Review) StagesOf(file *patch.File) (stages FileStages) {
	path := file.Path
	for _, layer := range slices.Backward(r.layers) {
		if layer.files == nil {
			return FileStages{{Stage: layer.stage}}
		}
		step := layer.files[path]
		if step == nil { // git may see a rename in the whole that it sees in no layer
			step = layer.files[file.From]
		}
		if step != nil {
			stages, path = slices.Insert(stages, 0, StagedChange{layer.stage, step.Hunks}), step.From
		}
	}
	return stages
}

// Of returns the stage that added or deleted a row's line. An added line is followed back through the stages, and a
// deleted one forward. Among equal lines the diffs may each pick another, and the nearest change then counts.
func (s FileStages) Of(row patch.Row) LineStage {
	stage, nearest := LineUncommitted, math.MaxInt
	line := max(row.Old, row.New) - 1
	for i := range s {
		change, sides := s[i], func(h lines.Hunk) (start, end, otherEnd int) { return h.OldStart, h.OldEnd, h.NewEnd }
		if row.Kind == patch.Added {
			change, sides = s[len(s)-1-i], func(h lines.Hunk) (_, _, _ int) { return h.NewStart, h.NewEnd, h.OldEnd }
		}
		passed := sort.Search(len(change.Hunks), func(at int) bool { _, end, _ := sides(change.Hunks[at]); return end > line })
		distance := math.MaxInt - 1
		if passed < len(change.Hunks) {
			start, _, _ := sides(change.Hunks[passed])
			if distance = start - line; distance <= 0 {
				return change.Stage
			}
		}
		if passed > 0 {
			_, end, otherEnd := sides(change.Hunks[passed-1])
			distance, line = min(distance, line-end+1), line-end+otherEnd
		}
		if distance < nearest {
			stage, nearest = change.Stage, distance
		}
	}
	return stage
}
