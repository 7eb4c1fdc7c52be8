package candidate

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
)

// A Verification says which of a commit's hooks run, and where.
type Verification struct {
	NoVerify bool          // skip those that git commit --no-verify does
	Site     *hookrun.Site // unless it is private, the caller must hold the queue
	// Unqueued, if not nil, runs the editor while the caller is out of the queue.
	Unqueued func(edit func() error) error
}

const messageFile = "COMMIT_EDITMSG"

// Preview returns the message as it would be without hooks or an editor.
func Preview(ctx context.Context, c *Candidate) (string, error) {
	d, err := c.newDraft(ctx)
	if err != nil {
		return "", err
	}
	return d.text, nil
}

// Verify runs the hooks that come before a commit, and the editor, and returns the message as they left it.
// What the hooks stage joins the commit, which meets the rules again.
func Verify(ctx context.Context, c *Candidate, how Verification) (string, error) {
	run, err := c.newHookRun(ctx, how)
	if err != nil {
		return "", err
	}
	if wasReset := c.copiedFrom == nil; wasReset && len(run.events) > 0 && !how.Site.IsPrivate() {
		// Without stat data, a hook's git diff-files would take the commit's files for unstaged.
		if err := c.Index.Refresh(ctx, git.ChangedPaths(c.Changes)); err != nil {
			return "", err
		}
	}
	staged, err := how.Site.Commit(ctx, c.Parent, c.Changes, run.steps(ctx))
	if err != nil {
		return "", err
	}
	if len(staged) > 0 {
		if how.Site.IsPrivate() {
			c.renewParts(ctx, staged)
		}
		changes, err := c.Index.Staged(ctx, c.Parent)
		if err != nil {
			return "", err
		}
		if err := c.takeWhatHooksLeft(ctx, changes); err != nil {
			return "", err
		}
	}
	if len(run.events) > 0 && !how.NoVerify && how.Site.Judges(ctx) {
		if c.judged, err = c.Index.WriteTree(ctx); err != nil {
			return "", err
		}
		c.stored = c.judged
	}
	return c.finish(ctx, run.draft)
}

func (c *Candidate) hooks() *hookrun.Runner { return hookrun.New(c.w, c.request.Settings) }

// A hookRun is one run of a commit's hooks.
type hookRun struct {
	*Candidate
	how      Verification
	events   []hookrun.Event
	draft    *draft
	env      []string
	inEditor time.Duration
}

func (c *Candidate) newHookRun(ctx context.Context, how Verification) (*hookRun, error) {
	run := &hookRun{Candidate: c, how: how}
	run.events = lists.Filter(hookrun.CommitEvents(), func(event hookrun.Event) bool {
		skipped := how.NoVerify && event != hookrun.PrepareCommitMsg
		return c.Index != nil && !skipped && how.Site.Runs(ctx, event)
	})
	return run, run.prepare(ctx)
}

// prepare settles the author and the message's first form.
func (r *hookRun) prepare(ctx context.Context) (err error) {
	wording := r.request.Wording
	if r.amended != nil && !wording.ResetAuthor {
		r.author = r.amended.Author
	}
	if len(r.events) > 0 || wording.Author+wording.Date != "" {
		if r.author, err = r.w.Repo.Author(ctx, r.author, wording.Author, wording.Date); err != nil {
			return err
		}
	}
	if r.draft, err = r.newDraft(ctx); err != nil {
		return err
	}
	// git commit gives its hooks these; git hook run does not.
	if r.env = git.AuthorVariables(r.author); wording.Edit {
		return r.explain(ctx, r.draft)
	}
	if r.env = append(r.env, "GIT_EDITOR=:"); len(r.events) > 0 {
		r.draft.text, err = r.withOwnTrailers(ctx, r.draft.comment, r.withoutOwnTrailers(r.draft.text))
	}
	return err
}

// steps calls run for each event, in git's order.
func (r *hookRun) steps(ctx context.Context) hookrun.Steps {
	return func(repo *git.Repo, run func(hookrun.Call) error) error {
		if slices.Contains(r.events, hookrun.PreCommit) {
			if err := run(hookrun.Call{Event: hookrun.PreCommit, Env: r.env}); err != nil {
				return err
			}
		}
		if err := r.word(ctx, repo, run); err != nil {
			return err
		}
		return r.onMessage(repo, run, hookrun.CommitMsg)
	}
}

// word gives the message to prepare-commit-msg and the editor, or takes it as they left it in an earlier run.
func (r *hookRun) word(ctx context.Context, repo *git.Repo, run func(hookrun.Call) error) error {
	if r.worded != nil {
		*r.draft = *r.worded
		return nil
	}
	if err := r.onMessage(repo, run, hookrun.PrepareCommitMsg, r.draft.source...); err != nil {
		return err
	}
	if r.request.Wording.Edit {
		edit := func() error { return r.edit(ctx, r.draft) }
		if r.how.Unqueued == nil {
			r.how.Unqueued = func(edit func() error) error { return edit() }
		}
		opened := time.Now()
		if err := r.how.Unqueued(edit); err != nil {
			return err
		}
		r.inEditor = time.Since(opened)
	}
	worded := *r.draft
	r.worded = &worded
	return nil
}

// onMessage keeps the message where git does, as some hooks look there and not at their argument.
func (r *hookRun) onMessage(repo *git.Repo, run func(hookrun.Call) error, event hookrun.Event, more ...string) error {
	if !slices.Contains(r.events, event) {
		return nil
	}
	file := filepath.Join(repo.Dir, messageFile)
	if err := os.WriteFile(file, []byte(r.draft.text), 0o666); err != nil {
		return err
	}
	named := file
	if repo.Dir == repo.Abs(".git") {
		named = ".git/" + messageFile
	}
	if err := run(hookrun.Call{Event: event, Args: append([]string{named}, more...), Env: r.env}); err != nil {
		return err
	}
	edited, err := os.ReadFile(file)
	r.draft.text = string(edited)
	return err
}

// takeWhatHooksLeft checks every file again, as a hook's git add takes whatever a neighbour wrote meanwhile.
func (c *Candidate) takeWhatHooksLeft(ctx context.Context, changes []git.Change) error {
	named := git.NewPathSet(git.ChangedPaths(c.Changes))
	c.Changes, c.copiedFrom, c.stored = changes, nil, ""
	extra := slices.DeleteFunc(slices.Clone(c.Changes), func(change git.Change) bool { return named[change.Path] })
	if len(extra) > 0 {
		c.w.Console.Note("the hooks added %s to the commit", text.Some(c.w.Paths.AllTyped(git.ChangedPaths(extra)), 5))
	}
	return c.check(ctx, true)
}
