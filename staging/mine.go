package staging

import (
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/ownership"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/writer"
)

// A part is a file of which only the caller's lines are committed.
type part struct {
	change git.Change
	anchor journal.Event // unset if those lines are all that changed
}

// selectMine returns the files to commit whole, and works out the parts of the others.
func (c *committer) selectMine(ctx context.Context) (whole []string, err error) {
	paths, err := c.w.Paths.Relatives(c.options.Paths)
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
	c.head, c.parts = status.Head, map[string]part{}
	for _, file := range files {
		named := slices.Contains(paths, file.Path)
		own := slices.ContainsFunc(file.Steps, func(s *ownership.Step) bool { return s.Writer == c.w.Writer && (named || !s.Likely) })
		switch {
		case c.w.Config.Communal(file.Path) && (own || named):
			whole = append(whole, file.Path)
		case !own || file.Conflicted:
			c.left = append(c.left, file.Path)
			if slices.Contains(file.Credit().Writers, c.w.Writer) {
				c.w.Console.Note("%s is only likely yours; to commit it, name it: cotenant commit -m MESSAGE --mine %s", c.w.Paths.Shown(file.Path), c.w.Paths.Arguments(file.Path))
			}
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

func (c *committer) selectLines(ctx context.Context, file *attribution.File, named bool) (whole bool, err error) {
	if credit := file.Credit(); credit.Only(c.w.Writer) && (named || !credit.Likely) && !c.othersMayWrite() {
		return true, nil
	}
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
	rest := len(split.Others)+len(split.Likely) > 0
	if rest {
		c.left = append(c.left, file.Path)
	}
	if len(split.Mine) == 0 {
		return false, nil
	}
	mine, err := weave.ToCommit(split.Mine)
	if err != nil {
		return false, err
	}
	committed := part{change: git.Change{Path: file.Path, Old: file.Head}}
	if mine.Exists() {
		filters := file.Path
		if mine.Mode == git.ModeSymlink {
			filters = ""
		}
		committed.change.New.Mode = mine.Mode
		if file.Head.Exists() && mine.Mode != git.ModeSymlink && file.Head.Mode != git.ModeSymlink && c.hooks.Settings.Get("core.filemode") == "false" {
			committed.change.New.Mode = file.Head.Mode
		}
		if committed.change.New.ID, err = c.w.Repo.Store(ctx, filters, mine.Content); err != nil {
			return false, err
		}
	}
	if rest {
		committed.anchor = weave.Anchor(mine)
		committed.anchor.Path = file.Path
		c.w.Console.WarnIfUnjournalled(errors.Join(c.w.Store.Put(mine.File), c.w.Store.Put(file.Current())))
	}
	if committed.change.New != committed.change.Old {
		c.parts[file.Path] = committed
	}
	return false, nil
}

// othersMayWrite reports whether a file could gain another writer's line before git reads it.
// If so, the content that was attributed is committed rather than the file.
func (c *committer) othersMayWrite() bool {
	if c.crowded == nil {
		crowded := len(c.w.ActiveOthers()) > 0
		c.crowded = &crowded
	}
	return *c.crowded
}
