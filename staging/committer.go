package staging

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/staging/internal/candidate"
)

// A committer takes one commit through its three steps. Hooks that run in a private tree run before the queue is
// joined, side by side with other writers'.
// In the shared tree they need HEAD to stand still, so the queue is then held for all three.
type committer struct {
	w       *workspace.Workspace
	request candidate.Request
	options CommitOptions

	hooks     *hookrun.Runner
	queue     *landing.Queue
	index     string // the private one, if it has to last while the queue is not held
	candidate *candidate.Candidate
	message   string
}

// mostAttempts bounds how often a commit starts again because others changed its files while its hooks ran.
const mostAttempts = 5

func (m *committer) commit(ctx context.Context, branch string) (_ *Committed, err error) {
	m.hooks = hookrun.New(m.w, m.request.Settings)
	mayBePrivate := !m.options.NoVerify && !m.options.DryRun && m.hooks.MayRunApart(hookrun.PreCommit)
	if mayBePrivate || m.request.Wording.Edit {
		dir, err := m.w.TempDir()
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		m.index = filepath.Join(dir, "index")
	}
	for attempt := 1; ; attempt++ {
		mayRepeat := mayBePrivate && !m.request.Wording.Edit && attempt < mostAttempts
		committed, err := m.attempt(ctx, branch, mayBePrivate, mayRepeat)
		if !mayRepeat || !errors.Is(err, candidate.ErrOutdated) {
			return committed, err
		}
	}
}

func (m *committer) attempt(
	ctx context.Context, branch string, mayBePrivate, mayRepeat bool,
) (_ *Committed, err error) {
	verified := false
	if mayBePrivate {
		if verified, err = m.verifyInPrivate(ctx); err != nil {
			return nil, err
		}
	}
	if m.queue, err = landing.Join(ctx, m.w); err != nil {
		return nil, err
	}
	defer func() { m.queue.Leave() }()
	if !verified {
		err = m.verifyInQueue(ctx)
	} else if mayRepeat && m.candidate.Reordered(ctx) {
		err = candidate.ErrOutdated
	}
	if err != nil {
		return nil, err
	}
	return m.land(ctx, branch)
}

func (m *committer) land(ctx context.Context, branch string) (_ *Committed, err error) {
	c := m.candidate
	if c.Share.Branch != nil {
		branch = c.Share.Branch.Name
	}
	result := &Committed{Branch: branch, Writer: m.w.Writer, Left: c.Share.Left}
	if !c.Empty() && !m.options.DryRun {
		if result.Commit, err = candidate.Land(ctx, m.queue, c, branch, m.message); err != nil {
			return nil, err
		}
	}
	result.Paths = git.ChangedPaths(c.Changes)
	if !c.Empty() { // a formatter may have taken it all back
		result.Subject, _, _ = strings.Cut(m.message, "\n")
	}
	c.Share.NoteLikely("cotenant commit -m MESSAGE --mine --likely")
	return result, nil
}

// verifyInPrivate builds the commit and runs its hooks in a private tree.
// It reports false if they belong in the shared one.
func (m *committer) verifyInPrivate(ctx context.Context) (bool, error) {
	head, _ := m.w.Repo.Head(ctx) // Build reports a failure
	c, err := candidate.Build(ctx, m.w, m.request, m.index)
	// Outside the queue, Build may have seen half of another writer's commit.
	if err != nil && landing.Overtook(ctx, m.w, head) {
		queue, joinErr := landing.Join(ctx, m.w)
		if joinErr != nil {
			return false, joinErr
		}
		c, err = candidate.Build(ctx, m.w, m.request, m.index)
		queue.Leave()
	}
	if m.candidate = c; err != nil || c.Empty() {
		return true, err
	}
	site, err := m.hooks.Choose(ctx, hookrun.Call{Event: hookrun.PreCommit}, c.Index)
	if err != nil || !site.IsPrivate() {
		return false, err
	}
	m.message, err = candidate.Verify(ctx, c, candidate.Verification{Site: site})
	return true, err
}

func (m *committer) verifyInQueue(ctx context.Context) (err error) {
	m.candidate, err = candidate.Build(ctx, m.w, m.request, cmp.Or(m.index, m.queue.Scratch("index")))
	switch {
	case err != nil || m.candidate.Empty():
	case m.options.DryRun:
		m.message, err = candidate.Preview(ctx, m.candidate)
	default:
		m.message, err = candidate.Verify(ctx, m.candidate, candidate.Verification{
			NoVerify: m.options.NoVerify,
			Site:     m.hooks.Shared(m.candidate.Index),
			Unqueued: func(edit func() error) error { return m.outOfQueue(ctx, edit) },
		})
	}
	return err
}

// outOfQueue lets others commit while the person writes a message.
func (m *committer) outOfQueue(ctx context.Context, edit func() error) error {
	m.queue.Leave()
	if err := edit(); err != nil {
		return err
	}
	queue, err := landing.Join(ctx, m.w)
	if err == nil {
		m.queue = queue
	}
	return err
}
