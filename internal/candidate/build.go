// Package candidate makes a commit in three steps. Build works out what it holds, Verify runs the
// repository's hooks on it, and Land puts it on the branch. Only Land needs the queue.
package candidate

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Request says what a commit should hold.
type Request struct {
	Named *Selection // files to commit whole, or nil
	// Mine asks for only the caller's changes, down to its lines, under the typed Paths or anywhere.
	Mine  bool
	Paths []string
	Take  bool // the named files may hold another active writer's lines
	Amend bool
	// RewriteLedger is the reason for which a ledger may lose or change lines, or "".
	RewriteLedger string
	Settings      git.Settings
}

// A Candidate is a commit that has not been made yet.
type Candidate struct {
	Parent  string       // HEAD when it was built, or "" on an unborn branch
	Changes []git.Change // from Parent
	Left    []string     // with Mine: the paths that keep uncommitted changes
	Index   *git.Repo    // works on a private index, which holds Parent with Changes

	w        *workspace.Workspace
	request  Request
	amended  *git.RawCommit
	encoding string // of the message, if it is the amended commit's
	parts    map[string]part
	// copiedFrom is the shared index as it was copied, if it then had nothing else staged.
	copiedFrom fs.FileInfo
}

// Build works a commit out in the private index file at index, and holds it to the rules. It changes nothing shared.
func Build(ctx context.Context, w *workspace.Workspace, request Request, index string) (*Candidate, error) {
	head, err := w.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	c := &Candidate{Parent: head, Left: []string{}, w: w, request: request}
	var whole []string
	if request.Mine {
		whole, err = c.selectShare(ctx)
	} else if request.Named != nil {
		whole, err = c.selectNamed()
	}
	if err == nil && request.Amend {
		err = c.readAmended(ctx)
	}
	if err == nil {
		err = c.fillIndex(ctx, whole, index)
	}
	if err != nil || c.Empty() {
		return c, err
	}
	return c, c.check(ctx)
}

// Empty reports whether there is nothing to commit.
func (c *Candidate) Empty() bool { return len(c.Changes) == 0 && !c.request.Amend }

func (c *Candidate) selectNamed() ([]string, error) {
	named := c.request.Named
	for _, entry := range named.Entries {
		if entry.Conflicted {
			return nil, failure.New(failure.Conflict, "%s has an unresolved conflict; nothing was committed", c.w.Paths.Shown(entry.Path)).
				About(entry.Path).Fix("resolve it, then: cotenant add %s", c.w.Paths.Arguments(entry.Path))
		}
	}
	if len(named.unchanged) > 0 {
		c.w.Console.Note("no changes in %s", text.Some(c.w.Paths.AllTyped(named.unchanged), 5))
	}
	return git.Paths(named.Entries), nil
}

func (c *Candidate) readAmended(ctx context.Context) (err error) {
	if c.Parent == "" {
		return failure.New(failure.General, "there is no commit to amend yet")
	}
	c.amended, err = c.w.Repo.ReadCommit(ctx, c.Parent)
	return err
}

// fillIndex starts from a copy of the shared index, whose stat data spares hooks a full re-read.
func (c *Candidate) fillIndex(ctx context.Context, whole []string, index string) (err error) {
	var named []git.Entry
	if c.request.Named != nil {
		named = c.request.Named.Entries
	}
	if !slices.ContainsFunc(named, StagedOnly) {
		c.copiedFrom, _ = os.Stat(c.w.Repo.SharedIndex())
	}
	if c.Index, err = c.w.Repo.WithIndex(c.w.Repo.SharedIndex()).CopyIndex(index); err != nil {
		return err
	}
	if err := c.Index.AddFiles(ctx, c.withoutUntracking(ctx, whole, named)); err != nil {
		return err
	}
	staged, err := c.Index.Staged(ctx, c.Parent)
	if err != nil {
		return err
	}
	ours := git.NewPathSet(whole)
	c.Changes = lists.Filter(staged, func(change git.Change) bool { return ours[change.Path] })
	if len(c.Changes) == len(staged) && len(c.parts) == 0 {
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(c.parts)) {
		c.Changes = append(c.Changes, c.parts[path].change)
	}
	return c.resetIndex(ctx)
}

// withoutUntracking leaves out the ignored files that git rm --cached took out of the index, so that the commit removes them.
func (c *Candidate) withoutUntracking(ctx context.Context, paths []string, named []git.Entry) []string {
	untracking := git.PathSet{}
	for _, entry := range named {
		untracking[entry.Path] = entry.Staged == 'D' && disk.Exists(c.w.Repo.Abs(entry.Path)) && c.w.Repo.Ignores(ctx, entry.Path)
	}
	return lists.Filter(paths, func(path string) bool { return !untracking[path] })
}

// resetIndex makes the private index the parent plus our changes, and nothing else.
func (c *Candidate) resetIndex(ctx context.Context) error {
	c.copiedFrom = nil
	return c.Index.ResetIndex(ctx, c.Parent, c.Changes)
}

// check describes the commit to the rules.
func (c *Candidate) check(ctx context.Context) error {
	proposal := rules.Proposal{Parent: c.Parent, Changes: c.Changes, Amends: c.request.Amend, Stagings: journal.Stagings{}, Share: c.share()}
	if c.request.RewriteLedger != "" {
		proposal.Ledgers = rules.MayRewrite
	}
	for _, change := range c.Changes {
		proposal.Stagings[change.Path] = journal.Staging{Blob: change.New, How: journal.ByName(c.request.Take), Writer: c.w.Writer}
	}
	return rules.Commit(ctx, c.w, proposal)
}
