package candidate

import (
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/ownership"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/writer"
)

// A part is a file of which only the caller's lines are committed.
type part struct {
	change  git.Change
	leftOut []ownership.Change
	anchor  journal.Event // says which lines it takes; unset if they are all that changed
}

// selectShare returns the files to commit whole, and works out the parts of the others.
func (c *Candidate) selectShare(ctx context.Context) (whole []string, err error) {
	paths, err := c.w.Paths.Relatives(c.request.Paths)
	if err == nil {
		err = c.w.CheckNotNested(ctx, paths...)
	}
	if err != nil {
		return nil, err
	}
	status, files, err := attribution.InspectPaths(ctx, c.w, paths)
	if err != nil {
		return nil, err
	}
	unchanged := slices.DeleteFunc(slices.Clone(paths), status.Touches)
	if err := checkKnown(ctx, c.w, unchanged); err != nil {
		return nil, err
	}
	c.Parent, c.parts = status.Head, map[string]part{}
	// Beside other writers a file could gain a line before git reads it, so the content that was attributed is committed instead.
	alone := len(c.w.ActiveOthers()) == 0
	for _, file := range files {
		named := slices.Contains(paths, file.Path)
		own := slices.ContainsFunc(file.Steps, func(s *ownership.Step) bool { return s.Writer == c.w.Writer && (named || !s.Likely) })
		switch {
		case c.w.Config.Communal(file.Path) && (own || named):
			whole = append(whole, file.Path)
		case !own || file.Conflicted:
			c.Left = append(c.Left, file.Path)
			if slices.Contains(file.Credit().Writers, c.w.Writer) {
				c.w.Console.Note("%s is only likely yours; to commit it, name it: cotenant commit -m MESSAGE --mine %s", c.w.Paths.Shown(file.Path), c.w.Paths.Arguments(file.Path))
			}
		case alone && file.Credit().Only(c.w.Writer) && (named || !file.Credit().Likely):
			whole = append(whole, file.Path)
		default:
			isWhole, err := c.selectLines(ctx, file, named)
			if err != nil {
				return nil, err
			}
			if isWhole {
				whole = append(whole, file.Path)
			}
		}
	}
	return whole, nil
}

// selectLines works out the caller's part of a file, or reports that it must be committed whole.
func (c *Candidate) selectLines(ctx context.Context, file *attribution.File, named bool) (whole bool, err error) {
	weave, err := file.Weave(ctx)
	if err != nil {
		return false, err
	}
	split := weave.Split(c.w.Writer, named)
	cooperative := !slices.ContainsFunc(file.Steps, func(s *ownership.Step) bool { return !s.Kind.Cooperative() })
	switch renamer := weave.Renamer(); {
	case file.Current().Oversized() && len(split.Mine) > 0, cooperative && !file.Credit().Only(c.w.Writer):
		return true, nil // one key's lines need not parse without the next one's
	case len(split.Collisions) > 0:
		return false, rules.Collision(c.w, file.Path, split.Collisions, "committed").
			Fix("commit your other files by naming them after --mine").
			Fix("or commit this file with both: cotenant commit -m MESSAGE --take %s", c.w.Paths.Arguments(file.Path))
	case renamer != nil && renamer.Writer != c.w.Writer:
		c.w.Console.Note("%s was left, as %s has renamed it and not committed that yet", c.w.Paths.Shown(file.Path), writer.Labels(renamer.Writers()))
		split.Mine = nil
	}
	leftOut := slices.Concat(split.Others, split.Likely)
	if len(leftOut) > 0 {
		c.Left = append(c.Left, file.Path)
	}
	if len(split.Mine) == 0 {
		return false, nil
	}
	mine, err := weave.ToCommit(split.Mine)
	if err != nil {
		return false, err
	}
	blob, err := c.store(ctx, file, mine.File)
	if err != nil || blob == file.Head {
		return false, err
	}
	committed := part{change: git.Change{Path: file.Path, Old: file.Head, New: blob}, leftOut: leftOut}
	if len(leftOut) > 0 {
		committed.anchor = weave.Anchor(mine)
		committed.anchor.Path = file.Path
		c.w.Console.WarnIfUnjournalled(errors.Join(c.w.Store.Put(mine.File), c.w.Store.Put(file.Current())))
	}
	c.parts[file.Path] = committed
	return false, nil
}

// store writes a content as git add would if it were on disk.
func (c *Candidate) store(ctx context.Context, file *attribution.File, content snapshot.File) (git.Blob, error) {
	if !content.Exists() {
		return git.Blob{}, nil
	}
	mode, filters := content.Mode, file.Path
	if mode == git.ModeSymlink {
		filters = ""
	} else if file.Head.IsFile() && c.request.Settings.Get("core.filemode") == "false" {
		mode = file.Head.Mode
	}
	id, err := c.w.Repo.Store(ctx, filters, content.Content)
	return git.Blob{Mode: mode, ID: id}, err
}

// share tells the rules how the caller's lines were chosen. It is nil for a commit of named files.
func (c *Candidate) share() *rules.Share {
	if !c.request.Mine {
		return nil
	}
	share := &rules.Share{Parts: map[string]rules.Part{}}
	for path, part := range c.parts {
		share.Parts[path] = rules.Part{Blob: part.change.New, LeftOut: part.leftOut}
	}
	return share
}
