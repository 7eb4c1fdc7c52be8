package blame

import (
	"context"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/content/ainote"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// An addition is the lines that a commit added to one file.
type addition struct {
	file    snapshot.File
	numbers []int
	texts   []string
}

// additionsOf returns a commit's additions to text files, by path.
func additionsOf(ctx context.Context, w *workspace.Workspace, commit string, wanted func(path string) bool) (
	map[string]addition, error,
) {
	found, err := w.Repo.Additions(ctx, commit)
	additions := map[string]addition{}
	for _, one := range found {
		if len(one.Lines) == 0 || !one.Blob.IsFile() || !wanted(one.Path) {
			continue
		}
		file, err := w.CheckedOut(ctx, one.Path, one.Blob)
		if err != nil {
			return nil, err
		}
		if lines.IsBinary(file.Content) {
			continue
		}
		added, texts := addition{file: file}, lines.Split(file.Content)
		for _, number := range one.Lines {
			if number <= len(texts) { // a filter may have changed the count
				added.numbers, added.texts = append(added.numbers, number), append(added.texts, texts[number-1])
			}
		}
		additions[one.Path] = added
	}
	return additions, err
}

// renumber makes the note of one commit fit another that took its place. It compares only the lines that the two added,
// so no line that came from the upstream is credited.
func renumber(ctx context.Context, w *workspace.Workspace, note ainote.Note, from, to string) (ainote.Note, error) {
	var moved ainote.Note
	everyPath := func(string) bool { return true }
	before, err := additionsOf(ctx, w, from, everyPath)
	if err != nil {
		return moved, err
	}
	after, err := additionsOf(ctx, w, to, everyPath)
	if err != nil {
		return moved, err
	}
	renamed, err := w.Repo.Renamed(ctx, from, to)
	for _, oldPath := range slices.Sorted(maps.Keys(before)) {
		path := oldPath
		if renamed[oldPath] != "" {
			path = renamed[oldPath]
		}
		old, sums := before[oldPath], []uint32{}
		for _, text := range old.texts {
			sums = append(sums, sum(text))
		}
		for i, earlier := range match(sums, after[path].texts) {
			if earlier < 0 {
				continue
			}
			if author, noted := note.At(oldPath, old.numbers[earlier]); noted {
				moved.Add(path, after[path].numbers[i], author)
			}
		}
	}
	return moved, err
}
