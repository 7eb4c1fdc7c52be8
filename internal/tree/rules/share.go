package rules

import (
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A PartialCommit is how a commit of only the caller's lines was built. A hook may have staged other contents since.
type PartialCommit struct {
	Everywhere bool                   // no file may hold another's lines; if false, only the Parts may not
	Parts      map[string]PartialFile // by path, the files that were built line by line
}

// A PartialFile is the caller's lines of one file.
type PartialFile struct {
	Blob    git.Blob
	LeftOut []weave.Change // the uncommitted lines that it does not hold
}

func (s *PartialCommit) isAsBuilt(change git.Change) bool {
	part, built := s.Parts[change.Path]
	return built && part.Blob == change.New
}

// check refuses a file into which a hook has staged another writer's lines, or lines that had been left out.
// A hook's own changes are unknown work too, and may stay.
// It reports whether the file is a PartialFile, and still only the caller's.
func (s *PartialCommit) check(
	ctx context.Context, w *workspace.Workspace, file *attribution.File,
) (isPart bool, err error) {
	if s == nil {
		return false, nil
	}
	part, isPart := s.Parts[file.Path]
	claimants := attribution.Claimants(w, file)
	if mustBeOwn := isPart || s.Everywhere; !mustBeOwn || len(claimants)+len(part.LeftOut) == 0 {
		return false, nil
	}
	woven, err := file.Weave(ctx)
	if err != nil {
		return false, err
	}
	foreign := lists.Filter(woven.Changes(), func(change weave.Change) bool {
		credit := attribution.Credit(change.Authors)
		wasLeftOut := slices.ContainsFunc(part.LeftOut, func(left weave.Change) bool {
			return left.Text == change.Text && left.Deleted == change.Deleted
		})
		claimed := slices.ContainsFunc(credit.Writers, func(name string) bool {
			return slices.Contains(claimants, name)
		})
		putBack := wasLeftOut && !credit.Only(w.Writer)
		return claimed || putBack
	})
	if isPart && len(foreign) > 0 {
		built, err := w.CheckedOut(ctx, file.Path, part.Blob)
		if err != nil {
			return false, err
		}
		foreign = lists.Filter(foreign, madeBetween(built.Content, file.Current().Content))
	}
	if len(foreign) == 0 {
		return isPart, nil
	}
	return false, refuse("a hook staged lines of %s that are not yours, and --mine commits only your own",
		w.Paths.Shown(file.Path)).
		About(file.Path).Show(DescribeChanges(foreign)).
		Fix("run the command again, which leaves them out unless the hook stages them again").
		Fix("or take them too, if their writer agrees: %s", w.Paths.Offer("commit -m MESSAGE --take", file.Path))
}

// madeBetween tells which changes a hook can have made in turning one content into another. A staged content was never
// on disk, so against the history it also seems to make the changes that were left out, and to take them back.
func madeBetween(built, staged []byte) func(weave.Change) bool {
	old, next := lines.Split(built), lines.Split(staged)
	hunks := lines.Diff(old, next)
	moved := len(lines.Moves(old, next, hunks, strings.TrimSpace)) > 0
	added, deleted := map[string]bool{}, map[string]bool{}
	for _, hunk := range hunks {
		for _, line := range old[hunk.OldStart:hunk.OldEnd] {
			deleted[strings.TrimRight(line, "\r\n")] = true
		}
		for _, line := range next[hunk.NewStart:hunk.NewEnd] {
			added[strings.TrimRight(line, "\r\n")] = true
		}
	}
	return func(change weave.Change) bool {
		switch text := strings.TrimRight(change.Text, "\r\n"); {
		case change.IsMove():
			return moved
		case !change.IsLine():
			return true
		case change.Deleted:
			return deleted[text]
		default:
			return added[text]
		}
	}
}
