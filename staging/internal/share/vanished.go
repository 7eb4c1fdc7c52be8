package share

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// refuseVanished stops a commit to a branch that would take back lines of that branch only because they have left the
// disk unasked, as in a git reset --hard.
func (s *Work) refuseVanished(ctx context.Context) error {
	stack := s.w.Journal.StackOf(s.w.Writer)
	taken := lists.Filter(s.paths(), func(path string) bool { return stack.Touches(path) })
	if len(taken) == 0 {
		return nil
	}
	losses, err := vanished.FindIn(ctx, s.w, taken)
	if err != nil {
		return err
	}
	var lost []string
	for _, loss := range losses {
		isOfBranch := slices.ContainsFunc(stack, func(b journal.Branch) bool { return slices.Contains(loss.Writers, b.Writer) })
		if isOfBranch && !loss.MayBeMeant() && s.takesBack(ctx, loss.Now) {
			lost = append(lost, loss.Now)
		}
	}
	if lost = lists.Distinct(lost); len(lost) == 0 {
		return nil
	}
	return failure.New(failure.Conflict,
		"lines of %s have vanished from %s, and this commit would take them off the branch; nothing was %s",
		s.Branch.Name, text.Some(s.w.Paths.AllTyped(lost), 5), s.request.Undone).About(lost...).
		Fix("bring them back first: %s", s.w.Paths.Offer("backup restore --vanished", lost...)).
		Fix("or if the person means them to go: %s", s.w.Paths.Offer("backup dismiss", lost...))
}

// takesBack reports whether the share may have the deletion by which lines vanished from a file.
// Of a part, that can only be a change that is likely the caller's.
func (s *Work) takesBack(ctx context.Context, path string) bool {
	part, isPart := s.Parts[path]
	if !isPart {
		return true
	}
	file, err := attribution.InspectAgainst(ctx, s.w, path, part.Change.Old)
	return err != nil || slices.ContainsFunc(file.Steps, func(step *weave.Step) bool {
		return step.By(s.w.Writer) && (step.Likely || step.Reset)
	})
}
