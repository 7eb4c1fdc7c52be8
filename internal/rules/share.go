package rules

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/ownership"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Share is how a commit of only the caller's lines was built. A hook may have staged other contents since.
type Share struct {
	Everywhere bool            // no file may hold another's lines; if false, only the Parts may not
	Parts      map[string]Part // by path, the files that were built line by line
}

// A Part is the caller's lines of one file.
type Part struct {
	Blob    git.Blob
	LeftOut []ownership.Change // the uncommitted lines that it does not hold
}

func (s *Share) isAsBuilt(change git.Change) bool {
	part, built := s.Parts[change.Path]
	return built && part.Blob == change.New
}

// check refuses a file into which a hook has staged another writer's lines, or lines that had been left out.
// A hook's own changes are unknown work too, and may stay.
func (s *Share) check(ctx context.Context, w *workspace.Workspace, file *attribution.File) error {
	if s == nil {
		return nil
	}
	if _, built := s.Parts[file.Path]; !built && !s.Everywhere {
		return nil
	}
	claimants, leftOut := attribution.Claimants(w, file), s.Parts[file.Path].LeftOut
	if len(claimants)+len(leftOut) == 0 {
		return nil
	}
	weave, err := file.Weave(ctx)
	if err != nil {
		return err
	}
	foreign := lists.Filter(weave.Changes(), func(change ownership.Change) bool {
		credit := attribution.Credit(change.Authors)
		wasLeftOut := slices.ContainsFunc(leftOut, func(left ownership.Change) bool { return left.Text == change.Text && left.Deleted == change.Deleted })
		claimed := slices.ContainsFunc(credit.Writers, func(name string) bool { return slices.Contains(claimants, name) })
		return claimed || wasLeftOut && !credit.Only(w.Writer)
	})
	if len(foreign) == 0 {
		return nil
	}
	return refuse("a hook staged lines of %s that are not yours, and --mine commits only your own", w.Paths.Shown(file.Path)).
		About(file.Path).Show(DescribeChanges(foreign)).
		Fix("run the command again, which leaves them out unless the hook stages them again").
		Fix("or take them too, if their writer agrees: %s", w.Paths.Offer("commit -m MESSAGE --take", file.Path))
}
