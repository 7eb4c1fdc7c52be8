package staging

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/workspace"
)

// land makes the commit and moves the branch to it. Plain git commits do not
// queue, so HEAD may have moved; our changes then go on top of the new one.
func (c *committer) land(ctx context.Context, message string) (string, error) {
	for {
		commit, err := c.write(ctx, message)
		if err != nil {
			return "", err
		}
		plan, draft, err := c.plan(ctx, commit, message)
		if err == nil {
			err = c.queue.Land(ctx, plan, draft)
		}
		if !errors.Is(err, landing.ErrMoved) {
			return commit, err
		}
		// The index stays locked meanwhile, which holds further plain commits off.
		if err := c.follow(ctx); err != nil {
			return "", err
		}
	}
}

func (c *committer) write(ctx context.Context, message string) (string, error) {
	tree, err := c.private.Git("write-tree").Line(ctx)
	if err != nil {
		return "", err
	}
	commit := git.RawCommit{Tree: tree, Message: message}
	if c.amended != nil {
		commit.Parents, commit.Author = c.amended.Parents, c.amended.Author
		if c.keepsMessage() {
			commit.Encoding = c.amended.Encoding
		}
	} else if c.head != "" {
		commit.Parents = []string{c.head}
	}
	return c.Repo.WriteCommit(ctx, commit, c.hooks.Settings.Bool("commit.gpgsign"))
}

func (c *committer) follow(ctx context.Context) error {
	branch, err := currentBranch(ctx, c.Workspace)
	if err != nil {
		return err
	}
	head, err := c.Repo.Head(ctx)
	if err != nil {
		return err
	}
	again := "see what happened with cotenant log, then run the command again"
	if branch != c.branch || c.amended != nil || head == "" || head == c.head {
		return failure.New(failure.Conflict, "somebody moved or switched the branch during your commit; nothing was committed").Fix("%s", again)
	}
	landed, err := c.Repo.Diff(ctx, c.head, head)
	if err != nil {
		return err
	}
	theirs, ours := git.NewPathSet(git.ChangedPaths(landed)), git.NewPathSet(git.ChangedPaths(c.changes))
	for _, change := range slices.Concat(c.changes, landed) {
		if theirs.Covers(change.Path) && ours.Covers(change.Path) {
			return failure.New(failure.Conflict, "another commit changed %s during yours; nothing was committed", c.Shown(change.Path)).Fix("%s", again)
		}
	}
	c.head = head
	return c.rebuild(ctx)
}

// plan locks the shared index and drafts what it holds after the commit.
func (c *committer) plan(ctx context.Context, commit, message string) (landing.Plan, *git.Repo, error) {
	subject, _, _ := strings.Cut(message, "\n")
	plan := landing.Plan{
		What: "commit", Changes: c.changes, Entries: slices.Clone(c.changes),
		Move: landing.Move{Branch: c.branch, Old: c.head, New: commit, Reflog: "commit: " + subject},
	}
	if c.amended != nil {
		plan.Move.Reflog = "commit (amend): " + subject
	}
	for _, change := range c.changes {
		if anchor := c.parts[change.Path].anchor; anchor.Path != "" {
			plan.Events = append(plan.Events, anchor)
		}
	}
	if err := c.queue.LockIndex(ctx); err != nil {
		return plan, nil, err
	}
	if err := refuseDuringOperation(ctx, c.Workspace); err != nil {
		return plan, nil, err
	}
	if now, err := os.Stat(c.Repo.SharedIndex()); err == nil && c.shared != nil && os.SameFile(now, c.shared) && now.ModTime().Equal(c.shared.ModTime()) {
		return plan, c.private, nil // nothing else is staged, so the private index is the next shared one
	}
	if head, err := c.Repo.Head(ctx); err != nil || head != c.head {
		return plan, nil, cmp.Or(err, landing.ErrMoved)
	}
	draft, err := c.queue.DraftIndex(ctx)
	if err != nil {
		return plan, nil, err
	}
	staged, err := draft.Staged(ctx, c.head)
	if err != nil {
		return plan, nil, err
	}
	repairs, err := rules.Repairs(ctx, c.Workspace, staged)
	if err != nil {
		return plan, nil, err
	}
	if plan.Entries, err = c.entriesOver(ctx, staged, repairs); err != nil {
		return plan, nil, err
	}
	if err := draft.SetEntries(ctx, plan.Entries); err != nil {
		return plan, nil, err
	}
	return plan, draft, draft.Refresh(ctx)
}

// entriesOver says what the shared index gets for our paths, given what is staged there now.
func (c *committer) entriesOver(ctx context.Context, staged, repairs []git.Change) ([]git.Change, error) {
	inIndex := map[string]git.Blob{}
	for _, change := range staged {
		inIndex[change.Path] = change.New
	}
	ours, stale := git.NewPathSet(git.ChangedPaths(c.changes)), git.NewPathSet(git.ChangedPaths(repairs))
	entries := slices.DeleteFunc(repairs, func(repair git.Change) bool { return ours[repair.Path] })
	for _, change := range c.changes {
		entry := change
		if blob, isStaged := inIndex[change.Path]; isStaged {
			entry.Old = blob
			if blob != change.New && !stale[change.Path] {
				var err error
				if entry.New, err = c.keepStaged(ctx, change, blob); err != nil {
					return nil, err
				}
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// keepStaged keeps other writers' staged lines staged in a file that is committed in part.
// A staged version that cannot stay is saved first.
func (c *committer) keepStaged(ctx context.Context, change git.Change, staged git.Blob) (git.Blob, error) {
	if c.parts[change.Path].anchor.Path != "" && staged.Exists() {
		if onDisk, err := rules.OnDisk(ctx, c.Workspace, git.Change{Path: change.Path, New: staged}); onDisk || err != nil {
			return staged, err
		}
		if merged, clean, err := mergeBlobs(ctx, c.Workspace, change.Path, change.Old, change.New, staged); clean || err != nil {
			return merged, err
		}
	}
	return change.New, saveStaged(ctx, c.Workspace, change.Path, staged)
}

// saveStaged keeps a copy of a staged version that is about to be replaced.
func saveStaged(ctx context.Context, w *workspace.Workspace, path string, staged git.Blob) error {
	file, err := w.CheckedOut(ctx, path, staged)
	if err == nil {
		_, err = w.Preserve(path, file, "staged, then replaced")
	}
	return err
}

// mergeBlobs merges two changes to a stored file, as a ledger if it is one.
func mergeBlobs(ctx context.Context, w *workspace.Workspace, path string, base, theirs, ours git.Blob) (git.Blob, bool, error) {
	regular := func(blob git.Blob) bool { return blob.Mode == git.ModeFile || blob.Mode == git.ModeExecutable }
	if !regular(theirs) || !regular(ours) {
		return git.Blob{}, false, nil
	}
	contents, err := w.Repo.Contents(ctx, base, theirs, ours)
	if err != nil {
		return git.Blob{}, false, err
	}
	merged, clean, err := w.Merge(ctx, path, contents[base.ID], contents[theirs.ID], contents[ours.ID])
	if !clean {
		return git.Blob{}, false, err
	}
	id, err := w.Repo.Store(ctx, "", merged)
	return git.Blob{Mode: mergeModes(base.Mode, theirs.Mode, ours.Mode), ID: id}, true, err
}

func mergeModes(base, theirs, ours string) string {
	if ours == base {
		return theirs
	}
	return ours
}
