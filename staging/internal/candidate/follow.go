package candidate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

const runAgain = "see what happened with cotenant log, then run the command again"

// ErrOutdated is the cause of a refusal that building the commit again would avoid.
var ErrOutdated = errors.New("during yours")

// Reordered reports whether a pull has put a ledger's entries in another order since Build. The commit must then be
// built again: its entries would seem to have moved, and a later commit would add them once more.
func (c *Candidate) Reordered(ctx context.Context) bool {
	return slices.ContainsFunc(c.Changes, func(change git.Change) bool {
		if !c.w.Config.Files.Ledgers.Match(change.Path) || !change.New.IsFile() {
			return false
		}
		built, builtErr := c.w.CheckedOut(ctx, change.Path, cmp.Or(c.inView[change].New, change.New))
		now, err := snapshot.Read(c.w.Repo.Named(change.Path))
		return cmp.Or(builtErr, err) == nil && !now.Oversized() && lines.FirstRemoved(built.Content, now.Content) != 0
	})
}

// Follow puts the changes on top of whatever has landed since Build.
func (c *Candidate) Follow(ctx context.Context, branch string) error {
	if c.Share.Branch != nil {
		_, err := c.ownBranch()
		return err
	}
	if head, _ := c.w.Repo.Head(ctx); head == c.Parent { // followMove reports a failure
		return nil
	}
	return c.followMove(ctx, branch)
}

// followMove is Follow for a checked-out branch that is known to have moved, or to have been switched.
func (c *Candidate) followMove(ctx context.Context, branch string) error {
	checkedOut, err := rules.CurrentBranch(ctx, c.w)
	if err != nil {
		return err
	}
	head, err := c.w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	if checkedOut != branch || head == c.Parent {
		return errMoved()
	}
	changes, merged, err := c.changesOn(ctx, head)
	if err != nil {
		return err
	}
	c.Parent, c.Changes, c.stored = head, changes, ""
	c.Index, c.copiedFrom = nil, nil // the tree is made sooner without an index
	c.renewParts(ctx, merged)
	for _, change := range merged {
		c.merged[change.Path] = change.New
	}
	return nil
}

// StillLeft returns the share's Left, without the files that the commits which it has followed took whole.
func (c *Candidate) StillLeft(ctx context.Context) []string {
	left := c.Share.Left
	if len(left) == 0 || c.Share.Branch != nil || c.Parent == c.Share.Parent {
		return left
	}
	landed, diffErr := c.w.Repo.Diff(ctx, c.Share.Parent, c.Parent)
	committed := git.NewPathSet(git.ChangedPaths(landed))
	suspects := lists.Filter(left, func(path string) bool { return committed[path] })
	if diffErr != nil || len(suspects) == 0 {
		return left
	}
	status, err := c.w.Repo.Status(ctx, git.StatusOptions{Paths: suspects})
	return slices.DeleteFunc(slices.Clone(left), func(path string) bool {
		return err == nil && committed[path] && !status.Touches(path)
	})
}

func errMoved() error {
	return failure.New(failure.Conflict,
		"somebody moved or switched the branch during your commit; nothing was committed").
		Fix(runAgain)
}

// changesOn returns what the commit would change on top of another parent, and which of those changes are merges.
func (c *Candidate) changesOn(ctx context.Context, parent string) (changes, merged []git.Change, err error) {
	switch {
	case parent == c.Parent:
		return c.Changes, nil, nil
	case c.Share.Branch != nil:
		_, err := c.ownBranch()
		return nil, nil, cmp.Or(err, errMoved())
	case c.amended != nil || parent == "":
		return nil, nil, errMoved()
	}
	landed, err := c.w.Repo.Diff(ctx, c.Parent, parent)
	if err != nil {
		return nil, nil, err
	}
	theirs, ours := git.NewPathSet(git.ChangedPaths(landed)), git.NewPathSet(git.ChangedPaths(c.Changes))
	for _, path := range git.ChangedPaths(slices.Concat(c.Changes, landed)) {
		fileMeetsDirectory := theirs.Covers(path) && ours.Covers(path) && theirs[path] != ours[path]
		if fileMeetsDirectory {
			return nil, nil, c.overtaken(path)
		}
	}
	both := lists.Filter(c.Changes, func(change git.Change) bool { return theirs[change.Path] })
	merged, err = c.mergeOnto(ctx, landed, both)
	changes = lists.Filter(c.Changes, func(change git.Change) bool { return !theirs[change.Path] })
	return append(changes, merged...), merged, err
}

func (c *Candidate) overtaken(path string) error {
	return failure.New(failure.Conflict, "another commit changed %s during yours; nothing was committed",
		c.w.Paths.Shown(path)).
		About(path).
		Fix(runAgain)
}

// isJoint reports whether a file commits whole with everybody's entries, so that the other commit may have taken ours.
func (c *Candidate) isJoint(ctx context.Context, change git.Change) (bool, error) {
	history := c.w.Journal.History(change.Path)
	isPlainEdit := func(e journal.Event) bool { return !e.Kind.Cooperative() }
	onlyCooperative := len(history) > 0 && !slices.ContainsFunc(history, isPlainEdit)
	if c.w.Config.Communal(change.Path) || onlyCooperative {
		return true, nil
	}
	file, err := attribution.InspectAgainst(ctx, c.w, change.Path, change.Old)
	return err == nil && file.Cooperative(), err
}

// mergeOnto merges the commit's files with what landed in them, and returns those that still differ.
// It takes nothing from the disk, which may have gained changes that the caller never meant to commit.
func (c *Candidate) mergeOnto(ctx context.Context, landed, both []git.Change) (merged []git.Change, err error) {
	for _, change := range both {
		theirs := landed[slices.IndexFunc(landed, func(other git.Change) bool { return other.Path == change.Path })].New
		blob, err := c.mergedWith(ctx, change, theirs)
		if err != nil {
			return nil, err
		}
		if blob != theirs {
			merged = append(merged, git.Change{Path: change.Path, Old: theirs, New: blob})
		}
	}
	return merged, nil
}

func (c *Candidate) mergedWith(ctx context.Context, change git.Change, theirs git.Blob) (git.Blob, error) {
	joint, err := c.isJoint(ctx, change)
	if err != nil {
		return git.Blob{}, err
	}
	// Both commits took such a file whole, so the later content has all of the earlier one.
	if later, known := c.laterOf(change.Path, theirs, change.New); joint && known {
		return later, nil
	}
	sides := merge.StoredSides{
		Base: change.Old, Theirs: theirs, Ours: change.New, Adjacent: true, Orders: c.w.RecentContents(change.Path),
		MustKeepOrder: !joint,
	}
	blob, clean, err := c.w.Merges().Blobs(ctx, change.Path, sides)
	if err != nil {
		return blob, err
	}
	switch sweptUp := blob == theirs && !joint; {
	case !clean, joint && c.doubles(ctx, change, theirs, blob):
		return blob, failure.New(failure.Conflict, "another commit changed %s %w; nothing was committed",
			c.w.Paths.Shown(change.Path), ErrOutdated).About(change.Path).Fix(runAgain)
	case sweptUp:
		return blob, c.overtaken(change.Path)
	}
	return blob, nil
}

// doubles reports whether a merge holds a line more often than either side and the disk do.
// Both commits took that entry, and a pull between them has put it in two places.
func (c *Candidate) doubles(ctx context.Context, change git.Change, theirs, merged git.Blob) bool {
	if merged == theirs || merged == change.New {
		return false
	}
	result, err := c.w.CheckedOut(ctx, change.Path, merged)
	ourFile, ourErr := c.w.CheckedOut(ctx, change.Path, change.New)
	theirFile, theirErr := c.w.CheckedOut(ctx, change.Path, theirs)
	now, nowErr := snapshot.Read(c.w.Repo.Named(change.Path))
	if cmp.Or(err, ourErr, theirErr, nowErr) != nil {
		return false
	}
	overOurs := lines.Gained(ourFile.Content, result.Content)
	overTheirs := lines.Gained(theirFile.Content, result.Content)
	for line, overDisk := range lines.Gained(now.Content, result.Content) {
		if min(overDisk, overOurs[line], overTheirs[line]) > 0 {
			return true
		}
	}
	return false
}

// laterOf returns whichever of two contents a file had last, if its history has both.
func (c *Candidate) laterOf(path string, a, b git.Blob) (git.Blob, bool) {
	var seen []git.Blob
	for _, event := range c.w.Journal.History(path) {
		for _, blob := range []git.Blob{a, b} {
			if event.HasContent() && event.After == snapshot.OfBlob(blob) {
				seen = append(seen, blob)
			}
		}
	}
	if !slices.Contains(seen, a) || !slices.Contains(seen, b) {
		return git.Blob{}, false
	}
	return seen[len(seen)-1], true
}

// renewParts cuts files by their lines again, after a formatter or another commit has changed their blobs.
// Where the cut gives the same blob, the commit can still record exactly which lines it takes.
func (c *Candidate) renewParts(ctx context.Context, changed []git.Change) {
	parts := lists.Filter(changed, func(change git.Change) bool { return c.Share.Parts[change.Path].Anchor.Path != "" })
	if len(parts) == 0 {
		return
	}
	again, err := c.Share.Again(ctx, git.ChangedPaths(parts))
	if err != nil {
		return
	}
	sameBase := again.Parent == c.Parent || again.Branch != nil
	for _, change := range parts {
		if sameBase && again.Parts[change.Path].Change.New == change.New {
			c.Share.Parts[change.Path] = again.Parts[change.Path]
			delete(c.merged, change.Path)
		}
	}
}
