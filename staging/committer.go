package staging

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/staging/internal/candidate"
	"github.com/cotenant/cotenant/staging/internal/lineup"
)

// A committer takes one commit through its three steps. Hooks that run in a private tree run before the queue is
// joined, side by side with other writers' and on top of the commits that are ahead in the lineup.
// In the shared tree they need HEAD to stand still, so the queue is then held for all three.
type committer struct {
	w       *workspace.Workspace
	request candidate.Request
	options CommitOptions

	hooks     *hookrun.Runner
	queue     *landing.Queue // nil while it is not held
	place     *lineup.Place  // nil until hooks judge the commit in a private tree
	index     string         // the private one, if it has to last while the queue is not held
	candidate *candidate.Candidate
	message   string

	mayBePrivate bool
	rebuilt      int  // how often it was built again, because others changed its files
	overtaken    int  // how often the branch moved under hooks that had passed
	isBuilt      bool // the candidate is from an earlier attempt, and only its hooks must run again
}

const mostRebuilds = 4

// What a commit does once it has been overtaken so many times. Pulls and unverified commits do not wait in the lineup,
// so they could overtake slow hooks for ever. Plain git is never held off: only index.lock could do that, and it makes
// everybody's git fail, after a kill too.
const (
	holdQueueAfter = 2
	giveUpAfter    = 8
)

func (m *committer) commit(ctx context.Context, branch string) (_ *Committed, err error) {
	m.hooks = hookrun.New(m.w, m.request.Settings)
	verifies := !m.options.NoVerify && !m.options.DryRun
	m.mayBePrivate = verifies && m.hooks.MayRunApart(ctx, hookrun.PreCommit)
	if m.mayBePrivate || m.request.Wording.Edit || verifies && m.hooks.JudgeCommits() {
		dir, err := m.w.TempDir()
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		m.index = filepath.Join(dir, "index")
	}
	defer func() {
		m.place.Leave()
		m.leaveQueue()
	}()
	for {
		committed, err := m.attempt(ctx, branch)
		switch {
		case errors.Is(err, candidate.ErrUnjudged) && m.overtaken < giveUpAfter:
			m.overtaken, m.isBuilt = m.overtaken+1, true
		case errors.Is(err, candidate.ErrOutdated) && m.mayRebuild():
			m.rebuilt, m.isBuilt = m.rebuilt+1, false
			if m.candidate.Share.Branch != nil { // the named files were compared with the branch as it then was
				if m.request, err = m.options.request(ctx, m.w); err != nil {
					return nil, err
				}
			}
		default:
			return committed, err
		}
	}
}

// mayRebuild is false where the caller has seen the files in the editor, or has meant one commit to be amended.
func (m *committer) mayRebuild() bool {
	return m.mayBePrivate && m.rebuilt < mostRebuilds && !m.request.Wording.Edit && !m.request.Amend
}

func (m *committer) attempt(ctx context.Context, branch string) (_ *Committed, err error) {
	if err := m.holdOthersOff(ctx); err != nil {
		return nil, err
	}
	verified := false
	if m.mayBePrivate {
		verified, err = m.verifyInPrivate(ctx, branch)
	}
	if err == nil && !verified {
		err = m.verifyInQueue(ctx, branch)
	}
	if err != nil {
		return nil, err
	}
	return m.land(ctx, branch)
}

// holdOthersOff holds the queue while the hooks of an attempt run, but only if the commit is being starved.
func (m *committer) holdOthersOff(ctx context.Context) error {
	if m.overtaken < holdQueueAfter {
		m.leaveQueue()
		return nil
	}
	if err := m.joinQueue(ctx); err != nil {
		return err
	}
	m.queue.UnlockIndex() // the last attempt may have got as far as taking it
	return nil
}

func (m *committer) joinQueue(ctx context.Context) (err error) {
	if m.queue == nil {
		m.queue, err = landing.Join(ctx, m.w)
	}
	return err
}

func (m *committer) leaveQueue() {
	if m.queue != nil {
		m.queue.Leave()
		m.queue = nil
	}
}

func (m *committer) land(ctx context.Context, branch string) (_ *Committed, err error) {
	c := m.candidate
	if c.Share.Branch != nil {
		branch = c.Share.Branch.Name
	}
	result := &Committed{Branch: branch, Writer: m.w.Writer}
	if !c.Empty() && !m.options.DryRun {
		if result.Commit, err = candidate.Land(ctx, m.queue, c, branch, m.message); err != nil {
			return nil, err
		}
		if result.Commit != "" {
			m.place.Landed(result.Commit, c.Judged())
		}
	}
	result.Left = branches.Uncommitted(ctx, m.w, c.StillLeft(ctx))
	result.Paths = git.ChangedPaths(c.Changes)
	if !c.Empty() { // a formatter may have taken it all back
		result.Subject, _, _ = strings.Cut(m.message, "\n")
	}
	c.Share.NoteLikely("commit -m MESSAGE --mine --likely")
	return result, nil
}

// build makes the candidate, or puts that of the last attempt on top of what has overtaken it.
func (m *committer) build(ctx context.Context, branch string) (err error) {
	if !m.isBuilt {
		index, request := m.index, m.request
		if index == "" {
			index, request.StaysInQueue = m.queue.Scratch("index"), true
		}
		m.candidate, err = candidate.Build(ctx, m.w, request, index)
		return err
	}
	if err := m.checkOrder(ctx); err != nil {
		return err
	}
	if err := m.candidate.Follow(ctx, branch); err != nil || m.candidate.Empty() {
		return err
	}
	m.w.Console.Note("the branch has moved since the hooks began, so they run again")
	return m.candidate.Reindex(ctx)
}

func (m *committer) checkOrder(ctx context.Context) error {
	if m.mayRebuild() && m.candidate.Reordered(ctx) {
		return candidate.ErrOutdated
	}
	return nil
}

// verifyInPrivate builds the commit, runs its hooks in a private tree, and joins the queue.
// It reports false if they belong in the shared one.
func (m *committer) verifyInPrivate(ctx context.Context, branch string) (bool, error) {
	head, _ := m.w.Repo.Head(ctx) // Build reports a failure
	err := m.build(ctx, branch)
	// Outside the queue, Build may have seen half of another writer's commit.
	if err != nil && m.queue == nil && landing.Overtook(ctx, m.w, head) {
		if err = m.joinQueue(ctx); err == nil {
			err = m.build(ctx, branch)
		}
		m.leaveQueue()
	}
	if err != nil {
		return false, err
	}
	c := m.candidate
	if c.Empty() {
		return true, m.joinQueue(ctx)
	}
	site, err := m.hooks.Choose(ctx, hookrun.Call{Event: hookrun.PreCommit}, c.Index)
	if err != nil || !site.IsPrivate() {
		return false, err
	}
	if site.Judges(ctx) {
		return true, m.verifyInLineup(ctx, branch, site)
	}
	if m.message, err = candidate.Verify(ctx, c, candidate.Verification{Site: site}); err == nil {
		err = m.joinQueue(ctx)
	}
	if err != nil {
		return false, err
	}
	return true, m.checkOrder(ctx)
}

func (m *committer) verifyInLineup(ctx context.Context, branch string, site *hookrun.Site) error {
	if m.place == nil {
		m.place = m.candidate.Place(branch)
	}
	if m.queue != nil { // those ahead cannot land
		m.place.GoFirst()
	}
	trial, err := candidate.Judge(ctx, m.candidate, site, m.place)
	if err != nil {
		return err
	}
	if err := m.joinQueue(ctx); err != nil {
		return err
	}
	if err := m.checkOrder(ctx); err != nil {
		return err
	}
	m.message, err = trial.Keep(ctx, branch)
	return err
}

func (m *committer) verifyInQueue(ctx context.Context, branch string) (err error) {
	if err := m.joinQueue(ctx); err != nil {
		return err
	}
	switch err = m.build(ctx, branch); {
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
	m.leaveQueue()
	if err := edit(); err != nil {
		return err
	}
	return m.joinQueue(ctx)
}
