package share

import (
	"bytes"
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Part is a file of which only the caller's lines are taken.
type Part struct {
	Change  git.Change
	LeftOut []weave.Change
	Anchor  journal.Event // says which lines it takes; unset if they are all that changed
}

// addOwn adds the caller's changes to entries, which are those under some named paths or in the whole tree.
func (s *Share) addOwn(ctx context.Context, entries []git.Entry, paths []string) error {
	files, err := attribution.Inspect(ctx, s.w, attribution.WithoutLitter(ctx, s.w, entries))
	if err != nil {
		return err
	}
	takesLikely := attribution.TakesLikely(paths, s.request.Likely)
	// Beside other writers a file could gain a line before git reads it, so a commit takes the content that was attributed.
	mayReadLater := !s.request.ForCommit || len(s.w.ActiveOthers()) == 0
	for _, file := range files {
		likely, credit := takesLikely(file.Path), file.Credit()
		own := file.ChangedBy(s.w.Writer, likely)
		switch {
		case s.w.Config.Communal(file.Path) && !s.cutsLedger(file) && (own || slices.Contains(paths, file.Path)):
			if err := s.addCommunal(ctx, file, mayReadLater); err != nil {
				return err
			}
		case !own || file.Conflicted:
			s.leave(file.Path, !own && file.ChangedBy(s.w.Writer, true))
		case credit.Only(s.w.Writer) && (likely || !credit.Likely) && (mayReadLater || file.Submodule):
			s.Whole = append(s.Whole, file.Entry)
		default:
			if err := s.addLines(ctx, file, likely); err != nil {
				return err
			}
		}
	}
	return nil
}

// needsWhole reports whether a file that only append, set and update have changed commits with everybody's entries.
// One key's lines need not parse without the next one's. Beside a branch the caller's are taken alone if they do.
func (s *Share) needsWhole(file *attribution.File, woven *weave.Weave, split weave.Split) bool {
	if !file.Cooperative() || file.Credit().Only(s.w.Writer) || s.cutsLedger(file) || s.w.Config.KindOf(file.Path) == config.Changelog {
		return false
	}
	if !branches.Involve(s.w, file) || len(split.Collisions) > 0 {
		return true
	}
	mine, err := woven.ToCommit(split.Mine)
	format := document.Guess(file.Path, file.Current().Content)
	return err != nil || format.Check(mine.Content) != nil && format.Check(file.Current().Content) == nil
}

func (s *Share) leave(path string, likelyOwn bool) {
	s.Left = append(s.Left, path)
	if likelyOwn {
		s.Likely = append(s.Likely, path)
	}
}

// addLines adds the caller's part of a file, or the whole file if it cannot be cut.
func (s *Share) addLines(ctx context.Context, file *attribution.File, likely bool) error {
	w := s.w
	woven, err := file.Weave(ctx)
	if err != nil {
		return err
	}
	split := woven.Split(w.Writer, likely)
	switch renamer := woven.Renamer(); {
	case file.Current().Oversized() && len(split.Mine) > 0:
		s.Whole = append(s.Whole, file.Entry)
		return nil
	case s.needsWhole(file, woven, split):
		if s.Branch != nil {
			w.Console.Note("your changes to %s do not stand alone, so it is taken with those of %s", w.Paths.Shown(file.Path), file.Credit().Besides(w.Writer))
		}
		s.Whole = append(s.Whole, file.Entry)
		return nil
	case len(split.Collisions) > 0:
		return rules.Collision(w, file.Path, split.Collisions, s.request.Undone).
			Fix("leave it out, by naming your other files after --mine").
			Fix("or commit this file with both: cotenant commit -m MESSAGE --take %s", w.Paths.Arguments(file.Path))
	case renamer != nil && renamer.Writer != w.Writer:
		w.Console.Note("%s was left, as %s has renamed it and not committed that yet", w.Paths.Shown(file.Path), writer.Labels(renamer.Writers()))
		split.Mine = nil
	}
	leftOut := slices.Concat(split.Others, split.Likely)
	if len(leftOut) > 0 {
		s.leave(file.Path, len(split.Likely) > 0)
	}
	if len(split.Mine) == 0 {
		return nil
	}
	var mine weave.Rendering
	var reordered bool
	if mine.File, reordered, err = s.newEntriesLast(ctx, file, split.Mine); err == nil && !reordered {
		mine, err = woven.ToCommit(split.Mine)
	}
	if err = rules.ExplainTangle(ctx, w, file, err, s.request.Undone); failure.Is(err, failure.Conflict) {
		return failure.From(err).Fix("have theirs committed first, or leave it out by naming your other files after --mine").
			Fix("or commit this file with both: cotenant commit -m MESSAGE --take %s", w.Paths.Arguments(file.Path))
	} else if err != nil {
		return err
	}
	blob, err := s.store(ctx, file, mine.File)
	if err != nil || blob == file.Head {
		return err
	}
	part := Part{Change: git.Change{Path: file.Path, Old: file.Head, New: blob}, LeftOut: leftOut}
	if len(leftOut) > 0 && s.request.ForCommit && !reordered {
		part.Anchor = woven.Anchor(mine)
		part.Anchor.Path = file.Path
		w.Snapshot(file.Path, mine.File)
		w.Snapshot(file.Path, file.Current())
	}
	s.Parts[file.Path] = part
	return nil
}

// store writes a content as git add would if it were on disk.
func (s *Share) store(ctx context.Context, file *attribution.File, content snapshot.File) (git.Blob, error) {
	if !content.Exists() {
		return git.Blob{}, nil
	}
	mode, filters := content.Mode, file.Path
	if mode == git.ModeSymlink {
		filters = ""
	} else if file.Head.IsFile() && s.request.Settings.Get("core.filemode") == "false" {
		mode = file.Head.Mode
	}
	if filters != "" && file.Head.IsFile() && bytes.Contains(content.Content, []byte("\r\n")) && !s.w.ConvertsBack(ctx, file.Path, file.Head) {
		filters = "" // as for a file that was committed with CRLF, whose other lines must stay as they are
	}
	id, err := s.w.Repo.Store(ctx, filters, content.Content)
	return git.Blob{Mode: mode, ID: id}, err
}
