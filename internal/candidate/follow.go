package candidate

import (
	"context"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/share"
)

const runAgain = "see what happened with cotenant log, then run the command again"

// follow puts the changes on top of the commits that landed since Build.
func (c *Candidate) follow(ctx context.Context, branch string) error {
	checkedOut, err := rules.CurrentBranch(ctx, c.w)
	if err != nil {
		return err
	}
	head, err := c.w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	if checkedOut != branch || c.amended != nil || head == "" || head == c.Parent {
		return failure.New(failure.Conflict, "somebody moved or switched the branch during your commit; nothing was committed").Fix(runAgain)
	}
	landed, err := c.w.Repo.Diff(ctx, c.Parent, head)
	if err != nil {
		return err
	}
	theirs, ours := git.NewPathSet(git.ChangedPaths(landed)), git.NewPathSet(git.ChangedPaths(c.Changes))
	for _, path := range git.ChangedPaths(slices.Concat(c.Changes, landed)) {
		if theirs.Covers(path) && ours.Covers(path) && theirs[path] != ours[path] { // a file on one side, a directory on the other
			return c.overtaken(path)
		}
	}
	c.Parent = head
	if both := lists.Filter(c.Changes, func(change git.Change) bool { return theirs[change.Path] }); len(both) > 0 {
		if err := c.rebuild(ctx, both); err != nil {
			return err
		}
	}
	return c.resetIndex(ctx)
}

func (c *Candidate) overtaken(path string) error {
	return failure.New(failure.Conflict, "another commit changed %s during yours; nothing was committed", c.w.Paths.Shown(path)).About(path).Fix(runAgain)
}

// rebuild works out again, on the new parent, the files that another commit has changed too.
// The hooks do not run again, so each must come out with the lines that they saw.
func (c *Candidate) rebuild(ctx context.Context, stale []git.Change) error {
	again, changes, err := c.chooseAgain(ctx, git.ChangedPaths(stale))
	if err != nil {
		return err
	}
	for _, old := range stale {
		next, changed := changes[old.Path]
		joint, err := c.isJoint(ctx, old)
		if err != nil {
			return err
		}
		if !joint && (!changed || !c.sameLines(ctx, old, next)) {
			return c.overtaken(old.Path)
		}
		c.Changes = slices.DeleteFunc(c.Changes, func(change git.Change) bool { return change.Path == old.Path })
		if changed {
			c.Changes = append(c.Changes, next)
		}
		delete(c.Share.Parts, old.Path)
	}
	maps.Copy(c.Share.Parts, again.Parts)
	return c.check(ctx)
}

// chooseAgain takes some of the commit's files afresh, each whole or by its lines as it was taken before.
func (c *Candidate) chooseAgain(ctx context.Context, paths []string) (*share.Share, map[string]git.Change, error) {
	again, err := c.Share.Again(ctx, paths)
	if err != nil {
		return nil, nil, err
	}
	changes, err := again.Changes(ctx)
	byPath := map[string]git.Change{}
	for _, change := range changes {
		byPath[change.Path] = change
	}
	return again, byPath, err
}

// isJoint reports whether a file commits whole with everybody's entries, so that the other commit may have taken ours.
func (c *Candidate) isJoint(ctx context.Context, change git.Change) (bool, error) {
	if c.w.Config.Communal(change.Path) {
		return true, nil
	}
	file, err := attribution.InspectAgainst(ctx, c.w, change.Path, change.Old)
	return err == nil && file.Cooperative(), err
}

// sameLines reports whether two changes add and remove the same lines.
func (c *Candidate) sameLines(ctx context.Context, a, b git.Change) bool {
	contents, err := c.w.Repo.Contents(ctx, a.Old, a.New, b.Old, b.New)
	gained := func(change git.Change) map[string]int {
		return lines.Gained(contents[change.Old.ID], contents[change.New.ID])
	}
	return err == nil && a.New.IsFile() && b.New.IsFile() && maps.Equal(gained(a), gained(b))
}
