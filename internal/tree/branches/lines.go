package branches

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Views holds each taken branch's view of HEAD.
// It tells which of the lines that git calls uncommitted are committed to a branch.
type Views struct {
	w      *workspace.Workspace
	byPath map[string][]version
}

// A version is a file in one branch's view.
type version struct {
	branch, writer string
	blob           git.Blob
}

// ReadViews works the views out for some files. It costs nothing while nobody has a branch.
func ReadViews(ctx context.Context, w *workspace.Workspace, paths []string) (*Views, error) {
	views, wanted := &Views{w, map[string][]version{}}, git.NewPathSet(paths)
	for _, branch := range w.Journal.Branches() {
		head, err := w.Repo.Head(ctx)
		if err != nil {
			return nil, err
		}
		branch.Changes = lists.Filter(branch.Changes, func(change git.Change) bool { return wanted[change.Path] })
		view, err := View(ctx, w, branch, head)
		if err != nil {
			return nil, err
		}
		for _, change := range view {
			inView := version{branch.Name, branch.Writer, change.New}
			views.byPath[change.Path] = append(views.byPath[change.Path], inView)
		}
	}
	return views, nil
}

// Holding is how much of a file's change is committed to branches.
type Holding struct {
	Branch string   // a branch that holds some of the change; the caller's is preferred
	All    bool     // every line of the change is on some branch
	Lines  []string // for each change in the file's weave, the branch that holds it, or ""
}

// Of tells which branches hold a file's change.
func (v *Views) Of(ctx context.Context, file *attribution.File) (holding Holding, err error) {
	versions := v.byPath[file.Path]
	if len(versions) == 0 || file.Submodule {
		return holding, nil
	}
	woven, err := file.Weave(ctx)
	if err != nil {
		return holding, err
	}
	changes := woven.Changes()
	holding = Holding{Branch: versions[0].branch, All: true, Lines: make([]string, len(changes))}
	for _, version := range versions {
		if v.w.ActsFor(version.writer) {
			holding.Branch = version.branch
		}
		beyond, err := v.changesBeyond(ctx, file, version)
		if err != nil {
			return holding, err
		}
		left := map[lineKey]int{}
		for _, change := range beyond {
			left[keyOf(change)]++
		}
		for i, change := range changes {
			if left[keyOf(change)]--; left[keyOf(change)] < 0 && holding.Lines[i] == "" {
				holding.Lines[i] = version.branch
			}
		}
		for key, count := range left {
			if count > 0 && key.deleted { // one of the branch's lines has gone from the disk
				holding.All = false
			}
		}
	}
	holding.All = holding.All && !slices.Contains(holding.Lines, "")
	return holding, nil
}

func (v *Views) changesBeyond(ctx context.Context, file *attribution.File, version version) ([]weave.Change, error) {
	if file.Current().Version == snapshot.OfBlob(version.blob) {
		return nil, nil
	}
	against, err := attribution.InspectAgainst(ctx, v.w, file.Path, version.blob)
	if err != nil {
		return nil, err
	}
	woven, err := against.Weave(ctx)
	if err != nil {
		return nil, err
	}
	return woven.Changes(), nil
}

// A lineKey is the same for a change whichever version it is told against.
type lineKey struct {
	number  int // on disk
	text    string
	deleted bool
}

func keyOf(change weave.Change) lineKey {
	if change.Deleted {
		return lineKey{text: change.Text, deleted: true}
	}
	return lineKey{number: change.Number, text: change.Text}
}
