// Package candidate makes a commit in three steps. Build works out what it holds, Verify runs the
// repository's hooks on it, and Land puts it on the branch. Only Land needs the queue.
// For hooks that judge the commit in a private tree, Judge and Trial.Keep take the place of Verify.
package candidate

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/staging/internal/share"
)

// A Request says what a commit should hold.
type Request struct {
	share.Request
	Wording           Wording
	Amend, AllowEmpty bool
	// RewriteLedger is the reason for which a ledger may lose or change lines, or "".
	RewriteLedger string
	// StaysInQueue says that the queue is held from Build to Land, so that no purge can take the commit's objects.
	StaysInQueue bool
}

// A Candidate is a commit that has not been made yet.
type Candidate struct {
	Parent  string       // the tip of its branch when it was built, or "" if that is unborn
	Changes []git.Change // from Parent
	Share   *share.Work  // what was chosen, before any hook ran
	Index   *git.Repo    // works on a private index, which holds Parent with Changes; nil where no hook needs one

	w       *workspace.Workspace
	request Request
	amended *git.RawCommit
	// inView holds, for a commit to the caller's own branch, each change as it was to that branch's view.
	inView map[git.Change]git.Change
	author string // as a commit has it, or "" for the configured one
	typed  string // the message that was written in the editor
	// worded is the message once prepare-commit-msg and the editor have had it. They are not asked again.
	worded *draft
	// judged is the tree that the hooks passed, or "" if none judges the commit. No other tree is committed.
	judged string
	// stored is the tree of Parent with Changes, if that is known without asking git.
	stored    string
	indexFile string
	merged    map[string]git.Blob // by path: the files that were merged with commits that landed since Build
	// copiedFrom is the shared index as it was copied, if it then had nothing else staged.
	copiedFrom fs.FileInfo
}

// Build works a commit out in the private index file at index, and holds it to the rules. It changes nothing shared.
func Build(ctx context.Context, w *workspace.Workspace, request Request, index string) (*Candidate, error) {
	request.ForCommit, request.Undone = true, "committed"
	chosen, err := share.Choose(ctx, w, request.Request)
	if err != nil {
		return nil, err
	}
	c := &Candidate{
		Parent: chosen.Parent, Share: chosen, w: w, request: request, indexFile: index, merged: map[string]git.Blob{},
	}
	if chosen.Branch != nil {
		err = c.fillIndexAside(ctx, index)
	} else {
		err = c.fillIndex(ctx, index)
	}
	if err == nil && request.Amend {
		err = c.readAmended(ctx)
	}
	if err != nil || c.Empty() {
		return c, err
	}
	return c, c.check(ctx, false)
}

// Judged returns the tree that the hooks passed, or "" if none judges the commit.
func (c *Candidate) Judged() string { return c.judged }

// Empty reports whether there is nothing to commit.
func (c *Candidate) Empty() bool { return c.wouldBeEmpty(c.Changes) }

func (c *Candidate) wouldBeEmpty(changes []git.Change) bool {
	return len(changes) == 0 && !c.request.Amend && !c.request.AllowEmpty
}

func (c *Candidate) readAmended(ctx context.Context) (err error) {
	branchIsNew := c.Share.Branch != nil && c.Parent == c.Share.Branch.Fork
	if c.Parent == "" || branchIsNew {
		return failure.New(failure.General, "there is no commit to amend yet")
	}
	if c.amended, err = c.w.Repo.ReadToCopy(ctx, c.request.Settings, c.Parent); err != nil {
		return err
	}
	if len(c.amended.Parents) != 1 || len(c.Changes) == 0 || c.request.AllowEmpty {
		return nil
	}
	earlier, err := c.w.Repo.Diff(ctx, c.amended.Parents[0], c.Parent)
	if err == nil && len(git.Combine(earlier, c.Changes)) == 0 {
		return failure.New(failure.General, "this would leave the last commit empty; nothing was amended").
			Fix("if that is meant, add --allow-empty")
	}
	return err
}

// fillIndex starts from a copy of the shared index, whose stat data spares hooks a full re-read.
func (c *Candidate) fillIndex(ctx context.Context, index string) (err error) {
	if !slices.ContainsFunc(c.Share.Whole, share.StagedOnly) {
		c.copiedFrom, _ = os.Stat(c.w.Repo.SharedIndex())
	}
	if c.Index, err = c.w.Repo.WithIndex(c.w.Repo.SharedIndex()).CopyIndex(index); err != nil {
		return err
	}
	if err := c.Index.AddFiles(ctx, c.Share.ToAdd(ctx)); err != nil {
		return err
	}
	if c.request.StaysInQueue && len(c.Share.Parts) == 0 {
		c.Index.WriteTreeEarly(ctx)
	}
	staged, err := c.Index.Staged(ctx, c.Parent)
	if err != nil {
		return err
	}
	ours := git.NewPathSet(git.Paths(c.Share.Whole))
	c.Changes = lists.Filter(staged, func(change git.Change) bool { return ours[change.Path] })
	if len(c.Changes) == len(staged) && len(c.Share.Parts) == 0 {
		return nil
	}
	c.Changes = append(c.Changes, c.Share.PartChanges()...)
	return c.resetIndex(ctx)
}

// resetIndex makes the private index the parent plus our changes, and nothing else.
func (c *Candidate) resetIndex(ctx context.Context) error {
	c.copiedFrom = nil
	return c.Index.ResetIndex(ctx, c.Parent, c.Changes)
}

// Reindex gives the candidate an Index again, for hooks that must run once more.
func (c *Candidate) Reindex(ctx context.Context) error {
	if c.Index != nil {
		return nil
	}
	c.Index = c.w.Repo.WithIndex(c.indexFile)
	return c.resetIndex(ctx)
}

// check describes the commit to the rules.
func (c *Candidate) check(ctx context.Context, afterHooks bool) error {
	proposal := rules.Proposal{
		Parent: c.Parent, Changes: c.Changes, Amends: c.request.Amend, Stagings: journal.Stagings{},
		AfterHooks: afterHooks,
	}
	proposal.Share = &rules.PartialCommit{Everywhere: c.request.Mine, Parts: map[string]rules.PartialFile{}}
	for path, part := range c.Share.Parts {
		blob := cmp.Or(c.merged[path], part.Change.New)
		proposal.Share.Parts[path] = rules.PartialFile{Blob: blob, LeftOut: part.LeftOut}
	}
	if c.Share.Branch != nil {
		if err := c.describeAside(ctx, &proposal); err != nil {
			return err
		}
	}
	switch {
	case c.request.RewriteLedger != "":
		proposal.Ledgers = rules.MayRewrite
	case len(c.w.Journal.Branches()) > 0:
		// Each writer's entries may then be committed apart, and so not in the order that they have on disk.
		proposal.Ledgers = rules.MayInsert
	}
	for _, change := range proposal.Changes {
		proposal.Stagings[change.Path] = journal.Staging{
			Blob: change.New, How: journal.ByName(c.request.Take), Writer: c.w.Writer,
		}
	}
	return rules.Commit(ctx, c.w, proposal)
}
