package share

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Portion is a file of which only the caller's lines are taken.
type Portion struct {
	Change  git.Change
	LeftOut []weave.Change
	Anchor  journal.Event // says which lines it takes; unset if they are all that changed
	// RenamedTo is the file's path on disk, if somebody else's uncommitted rename has taken it from Change.Path.
	RenamedTo string
}

// addOwn adds the caller's changes to entries, which are those under some named paths or in the whole tree.
func (s *Work) addOwn(ctx context.Context, entries []git.Entry, paths []string) error {
	files, err := attribution.Inspect(ctx, s.w, attribution.WithoutLitter(ctx, s.w, entries))
	if err == nil {
		err = s.withClaims(ctx, files, paths)
	}
	if err == nil {
		files, err = s.addRenamed(ctx, files, paths)
	}
	if err != nil {
		return err
	}
	return s.addFiles(ctx, files, paths)
}

// addFiles adds the caller's changes to some files. It takes the content that was attributed, as a file could gain
// somebody else's line before git reads it.
func (s *Work) addFiles(ctx context.Context, files []*attribution.File, paths []string) error {
	takesLikely := s.takesLikely(ctx, paths)
	for _, file := range files {
		likely, credit := takesLikely(file), file.Credit()
		own := file.ChangedBy(s.w.Writer, likely)
		covered := s.isCovered(ctx, file, likely)
		sureEnough := likely || !credit.Likely
		onlyOwn := credit.Only(s.w.Writer) && sureEnough
		isCommunal := s.w.Config.Communal(file.Path) && !s.cutsLedger(file)
		isWanted := func() bool { return own || slices.Contains(paths, file.Path) }
		switch {
		case isCommunal && isWanted():
			if err := s.addCommunal(ctx, file); err != nil {
				return err
			}
		case covered:
			if err := s.addLines(ctx, file, likely); err != nil {
				return err
			}
		case !own || file.Conflicted:
			s.leave(file, !own && file.ChangedBy(s.w.Writer, true))
		case onlyOwn && file.Submodule:
			s.Whole = append(s.Whole, file.Entry)
		default:
			if err := s.addLines(ctx, file, likely); err != nil {
				return err
			}
		}
	}
	return nil
}

// isCovered reports whether the caller has work in a file that others may have changed or deleted since.
// A file that is gone may have been renamed, with the caller's lines in it.
func (s *Work) isCovered(ctx context.Context, file *attribution.File, likely bool) bool {
	if file.Woven() == nil || file.Conflicted || s.w.Config.Communal(file.Path) {
		return false
	}
	if !file.Current().Exists() && len(file.Woven().ErasedWriters()) == 0 {
		return false
	}
	return file.Woven().Involves(rules.OwnLines(ctx, s.w, likely))
}

// needsWhole reports whether a file that only append, set and update have changed commits with everybody's entries.
// One key's lines need not parse without the next one's. Beside a branch the caller's are taken alone if they do.
func (s *Work) needsWhole(file *attribution.File, woven *weave.Weave, likely bool) bool {
	if !file.Cooperative() || file.Credit().Only(s.w.Writer) ||
		s.cutsLedger(file) || s.w.Config.KindOf(file.Path) == config.Changelog {
		return false
	}
	if !branches.Involve(s.w, file) {
		return true
	}
	split := woven.Split(s.w.Writer, likely)
	if len(split.Collisions) > 0 {
		return true
	}
	mine, err := woven.ToCommit(split.Mine)
	if err != nil {
		return true
	}
	format := document.Guess(file.Path, file.Current().Content)
	return format.Check(mine.Content) != nil && format.Check(file.Current().Content) == nil
}

// addLines adds the caller's part of a file, or the whole file if it cannot be cut.
func (s *Work) addLines(ctx context.Context, file *attribution.File, likely bool) error {
	w := s.w
	woven, err := file.Weave(ctx)
	if err != nil {
		return err
	}
	switch renamer := woven.Renamer(); {
	case (file.Current().Oversized() || s.stopsTracking(ctx, file.Entry)) && len(woven.Split(w.Writer, likely).Mine) > 0:
		s.Whole = append(s.Whole, file.Entry)
		return nil
	case file.ChangedBy(w.Writer, likely) && s.needsWhole(file, woven, likely):
		if s.Branch != nil {
			w.Console.Note("your changes to %s do not stand alone, so it is taken with those of %s",
				w.Paths.Shown(file.Path), file.Credit().Besides(w.Writer))
		}
		s.Whole = append(s.Whole, file.Entry)
		return nil
	case renamer != nil && renamer.Writer != w.Writer:
		w.Console.Note("%s was left, as %s has renamed it and not committed that yet",
			w.Paths.Shown(file.Path), writer.Labels(renamer.Writers()))
		s.leave(file, false)
		return nil
	}
	mine, reordered, err := s.newEntriesLast(ctx, file, woven, likely)
	if err == nil && !reordered {
		mine, err = s.cut(ctx, file, woven, likely)
	}
	if err != nil {
		return err
	}
	if !mine.Sole {
		s.leave(file, len(mine.Likely) > 0)
	}
	if !mine.Found {
		return nil
	}
	blob, err := s.store(ctx, file, mine.File)
	if err != nil || blob == file.Head {
		return err
	}
	part := Portion{
		Change:  git.Change{Path: file.Path, Old: file.Head, New: blob},
		LeftOut: slices.Concat(mine.Others, mine.Likely),
	}
	if !mine.Sole && s.request.ForCommit && !reordered {
		part.Anchor = woven.Anchor(mine)
		part.Anchor.Path, part.Anchor.ReadAt = file.Path, file.ReadAt
		w.Snapshot(file.Path, mine.File)
		w.Snapshot(file.Path, file.Current())
	}
	s.Parts[file.Path] = part
	return nil
}

// cut parts the caller's lines from the rest of a file. Only a commit is refused for an overlap.
func (s *Work) cut(ctx context.Context, file *attribution.File, woven *weave.Weave, likely bool) (weave.Part, error) {
	w, take := s.w, woven.Preview
	if s.request.ForCommit {
		take = woven.Share
	}
	mine, err := take(rules.OwnLines(ctx, w, likely))
	wait, overlaps := rules.DescribeWait(w, file.Path, err), rules.ContestedIn(err)
	err = rules.ExplainParting(ctx, w, file, err, s.request.Undone)
	if failure.Is(err, failure.Conflict) || failure.Is(err, failure.Corrupt) {
		return mine, rules.OfferStack(w, failure.From(err), file.Path, overlaps).
			Fix("%s", wait).
			Fix("or leave the file out by naming your other files after --mine").
			Fix("or commit this file with both: cotenant commit -m MESSAGE --take %s", w.Paths.Arguments(file.Path))
	}
	if err == nil {
		s.noteOverlaps(file, mine)
	}
	return mine, err
}

// noteOverlaps says whose lines go with the caller's, and who has changed the caller's since.
func (s *Work) noteOverlaps(file *attribution.File, mine weave.Part) {
	w, path := s.w, s.w.Paths.Shown(file.Path)
	if under := attribution.Credit(mine.StandsOn).Besides(w.Writer); under != "" {
		w.Console.Note("%s comes with uncommitted lines by %s, as yours stand on them", path, under)
	}
	var later []*weave.Step
	for _, overlap := range mine.Overlaps {
		later = append(later, overlap.After(w.Writer)...)
	}
	if others := attribution.Credit(later).Besides(w.Writer); others != "" {
		w.Console.Note("your lines of %s are taken as you wrote them; a later change to them by %s stays on disk",
			path, others)
	}
}
