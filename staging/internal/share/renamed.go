package share

import (
	"context"

	"github.com/cotenant/cotenant/internal/owners/attribution"
)

// addRenamed adds the caller's changes to both halves of uncommitted renames, and returns the other files.
func (s *Work) addRenamed(ctx context.Context, files []*attribution.File, paths []string) ([]*attribution.File, error) {
	var rest []*attribution.File
	takesLikely := s.takesLikely(ctx, paths)
	for _, file := range files {
		switch {
		case file.MovedAway() && file.ChangedBy(s.w.Writer, takesLikely(file)):
			s.Whole = append(s.Whole, file.Entry)
		case file.MovedAway():
			s.leave(file, file.ChangedBy(s.w.Writer, true))
		case file.RenamedByOther():
			if err := s.addUnderOldName(ctx, file, paths); err != nil {
				return nil, err
			}
		default:
			rest = append(rest, file)
		}
	}
	return rest, nil
}

// addUnderOldName adds the caller's lines of a file that somebody else has renamed. They go to the path that HEAD has,
// and the rename stays uncommitted.
func (s *Work) addUnderOldName(ctx context.Context, file *attribution.File, paths []string) error {
	plain, err := file.Unrenamed(ctx)
	if err != nil {
		return err
	}
	old := file.CommittedPath()
	if old == file.Path { // it was never committed, so there is no rename to leave out
		return s.addFiles(ctx, []*attribution.File{plain}, paths)
	}
	inner := &Work{Branch: s.Branch, Parts: map[string]Portion{}, w: s.w, request: s.request}
	if err := inner.addFiles(ctx, []*attribution.File{plain}, paths); err != nil {
		return err
	}
	s.leave(file, len(inner.Likely) > 0)
	part, isPart := inner.Parts[file.Path]
	if !isPart && len(inner.Whole) == 0 {
		return nil
	}
	shown, shownOld := s.w.Paths.Shown(file.Path), s.w.Paths.Shown(old)
	if nameIsTaken := file.OldPath() == ""; nameIsTaken || plain.Current().Oversized() {
		s.w.Console.Note("%s was left, as its rename from %s is not committed yet", shown, shownOld)
		return nil
	}
	if !isPart {
		if part.Change.New, err = s.store(ctx, plain, plain.Current()); err != nil {
			return err
		}
	}
	part.Change.Path, part.Change.Old, part.RenamedTo = old, plain.Head, file.Path
	s.Parts[old] = part
	s.w.Console.Note("your lines of %s are taken under its old name, %s, as the rename is not yours", shown, shownOld)
	return nil
}
