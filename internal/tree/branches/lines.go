package branches

import (
	"context"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Views holds each taken branch's view of HEAD.
// It tells which of the lines that git calls uncommitted are committed to a branch.
type Views struct {
	w      *workspace.Workspace
	byPath map[string][]version
	// takenBack lists what TakenBack has returned. Those files' changes are against a view, so none is on a branch.
	takenBack git.PathSet
}

// A version is a file in one branch's view.
type version struct {
	branch, writer string
	blob           git.Blob
	covered        bool // a branch that is stacked on this one changes the file too
}

// ReadViews works the views out for some files. It costs nothing while nobody has a branch.
func ReadViews(ctx context.Context, w *workspace.Workspace, paths []string) (*Views, error) {
	views, all := &Views{w, map[string][]version{}, git.PathSet{}}, w.Journal.Branches()
	if len(all) == 0 {
		return views, nil
	}
	head, err := w.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	named := git.NewPathSet(paths)
	paths = lists.Filter(ChangedPaths(all), func(path string) bool { return named[path] })
	found, err := w.Repo.BlobsAt(ctx, head, paths)
	if err != nil {
		return nil, err
	}
	inHead := map[string]git.Blob{} // with the files that it lacks, so that git is not asked again
	for _, path := range paths {
		inHead[path] = found[path]
	}
	for _, branch := range all.LowestFirst() {
		own := git.NewPathSet(git.ChangedPaths(branch.Changes))
		isWanted := func(change git.Change) bool { return named[change.Path] && own[change.Path] }
		view, _, err := stackOnto(ctx, w, all.Stack(branch), head, isWanted, inHead)
		if err != nil {
			return nil, err
		}
		for _, change := range view {
			inView := version{branch.Name, branch.Writer, change.New, all.Above(branch).Touches(change.Path)}
			views.byPath[change.Path] = append(views.byPath[change.Path], inView)
		}
	}
	return views, nil
}

// ChangedPaths lists the files that some branches change.
func ChangedPaths(all []journal.Branch) (paths []string) {
	for _, branch := range all {
		paths = append(paths, git.ChangedPaths(branch.Changes)...)
	}
	return lists.Distinct(paths)
}

// TakenBack returns the files that git calls clean, as a branch's writer has taken the branch's changes out again.
func (v *Views) TakenBack(ctx context.Context, status *git.Status) (files []*attribution.File, err error) {
	for _, path := range slices.Sorted(maps.Keys(v.byPath)) {
		if status.Touches(path) {
			continue
		}
		top := v.byPath[path][len(v.byPath[path])-1]
		entry := git.Entry{Path: path, Head: top.blob, Index: top.blob, Staged: '.', Unstaged: 'M'}
		if !disk.Exists(v.w.Repo.Named(path)) {
			entry.Unstaged = 'D'
		}
		file, err := attribution.InspectAny(ctx, v.w, entry)
		if err != nil {
			return nil, err
		}
		if file.ChangedBy(top.writer, false) {
			files, v.takenBack[path] = append(files, file), true
		}
	}
	return files, nil
}

// Holding is how much of a file's change is committed to branches.
type Holding struct {
	Branch string   // a branch that holds some of the change; the caller's is preferred
	All    bool     // every line of the change is on some branch
	Lines  []string // for each change in the file's weave, the branch that holds it, or ""
	// Settled is set if writers have changed the same lines, and each such line is on a branch, as in a stack.
	Settled bool

	beyond []string // the writers of the changes that no branch holds
}

// HasAllOf reports whether branches hold all of a writer's changes to the file.
func (h Holding) HasAllOf(writer string) bool {
	return h.Branch != "" && !slices.Contains(h.beyond, writer)
}

// Of tells which branches hold a file's change.
func (v *Views) Of(ctx context.Context, file *attribution.File) (holding Holding, err error) {
	versions := v.byPath[file.Path]
	if len(versions) == 0 || file.Submodule || v.takenBack[file.Path] {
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
			if count > 0 && key.deleted && !version.covered { // one of the branch's lines has gone from the disk
				holding.All = false
			}
		}
	}
	holding.Settled = len(file.Collisions) > 0
	for i, change := range changes {
		if holding.Lines[i] == "" {
			isSame := func(collision weave.Change) bool { return keyOf(collision) == keyOf(change) }
			holding.Settled = holding.Settled && !slices.ContainsFunc(file.Collisions, isSame)
			holding.beyond = append(holding.beyond, attribution.Credit(change.Authors).Writers...)
		}
	}
	holding.All = holding.All && !slices.Contains(holding.Lines, "")
	return holding, nil
}

// Uncommitted returns some changed files, without those whose whole change is on branches. In doubt a file stays.
func Uncommitted(ctx context.Context, w *workspace.Workspace, paths []string) []string {
	onBranches := git.NewPathSet(ChangedPaths(w.Journal.Branches()))
	suspects := lists.Filter(paths, func(path string) bool { return onBranches[path] })
	if len(suspects) == 0 {
		return paths
	}
	views, viewsErr := ReadViews(ctx, w, suspects)
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: suspects})
	if viewsErr != nil || err != nil {
		return paths
	}
	files, err := attribution.Inspect(ctx, w, status.Entries)
	if err != nil {
		return paths
	}
	held := git.PathSet{}
	for _, file := range files {
		holding, err := views.Of(ctx, file)
		held[file.Path] = err == nil && holding.All
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return held[path] })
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
