package share

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
)

// cutsLedger reports whether only the caller's entries of a ledger are taken.
// On two branches, an entry would be merged twice.
func (s *Work) cutsLedger(file *attribution.File) bool {
	return s.w.Config.Files.Ledgers.Match(file.Path) && branches.Involve(s.w, file)
}

// addCommunal takes a file with everybody's changes. Beside a branch it takes a ledger as it was inspected,
// because the next entry may be bound for that branch.
func (s *Work) addCommunal(ctx context.Context, file *attribution.File) error {
	isLedger := s.w.Config.Files.Ledgers.Match(file.Path)
	if !isLedger || file.Conflicted || len(s.w.Journal.Branches()) == 0 {
		s.Whole = append(s.Whole, file.Entry)
		return nil
	}
	_, contents, err := file.Replay(ctx)
	if err != nil || contents.Current.Oversized() {
		s.Whole = append(s.Whole, file.Entry)
		return err
	}
	blob, err := s.store(ctx, file, contents.Current)
	if err == nil && blob != file.Head {
		s.Parts[file.Path] = Portion{Change: git.Change{Path: file.Path, Old: file.Head, New: blob}}
	}
	return err
}

// newEntriesLast handles a cut ledger whose committed entries stand in another order on disk, as they may during a
// pull.
// Some would seem to have been added again, so it returns what is committed, followed by only the lines that are new.
func (s *Work) newEntriesLast(
	ctx context.Context, file *attribution.File, woven *weave.Weave, likely bool,
) (_ weave.Part, reordered bool, _ error) {
	if !s.cutsLedger(file) || !file.Head.IsFile() {
		return weave.Part{}, false, nil
	}
	committed, err := file.Committed(ctx)
	now := lines.Ended(file.Current().Content)
	ending := lines.Ending(now)
	endsAlike := err == nil && ending != "" && ending == lines.Ending(committed.Content)
	if !endsAlike || lines.FirstRemoved(committed.Content, now) == 0 {
		return weave.Part{}, false, err
	}
	split := woven.Split(s.w.Writer, likely)
	if len(split.Mine) == 0 || len(split.Collisions) > 0 {
		return weave.Part{}, false, nil
	}
	content := slices.Clone(lines.Ended(committed.Content))
	inHead, onDisk, surplus := lines.Split(content), lines.Split(now), lines.Gained(content, now)
	for _, change := range lists.Filter(split.Mine, weave.Change.IsLine) {
		switch at := change.Number - 1; {
		case change.Deleted && surplus[inHead[at]] < 0: // a rotation, which is judged as it stands
			return weave.Part{}, false, nil
		case !change.Deleted && surplus[onDisk[at]] > 0:
			content = append(content, onDisk[at]...)
			surplus[onDisk[at]]--
		}
	}
	mine := weave.Part{
		Found: true, Others: split.Others, Likely: split.Likely, Sole: len(split.Others)+len(split.Likely) == 0,
	}
	mine.File = snapshot.NewFile(content, committed.Mode)
	return mine, true, nil
}
