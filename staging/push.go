package staging

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/blame"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// PushOptions tunes Push.
type PushOptions struct {
	Carry bool // as in PullOptions, for the pull that comes first
	Mine  bool // only the caller's commits
}

// Pushed describes a push.
type Pushed struct {
	Branch   string         `json:"branch"`
	Upstream string         `json:"upstream"`
	Commits  []PushedCommit `json:"commits"` // oldest first
	// PullRequest is the command that opens one, for a branch that the caller has taken.
	PullRequest string `json:"pull_request,omitempty"`
}

// A PushedCommit is one commit that went to the remote.
type PushedCommit struct {
	ID      string `json:"id"`
	Writer  string `json:"writer"` // "" if unknown
	Author  string `json:"author"`
	Subject string `json:"subject"`
}

const pushAttempts = 30

// Push pulls and then pushes, again if another clone wins the race. It sets a missing upstream.
// It forces only where UpdateBranch has made a stacked branch's commits again, and then with a lease.
func Push(ctx context.Context, caller Caller, options PushOptions) (*Pushed, error) {
	s, err := openSyncer(ctx, caller)
	if err != nil {
		return nil, err
	}
	if branch, has := s.w.Journal.BranchOf(s.w.Writer); has {
		if options.Mine {
			if err := s.refuseUnpushedFooting(ctx, branch); err != nil {
				return nil, err
			}
		}
		return s.pushOwn(ctx, branch)
	}
	if err := rules.RequireKnownBranch(s.w, "nothing was pushed"); err != nil {
		return nil, err
	}
	if _, lost := s.w.Journal.LostBranchOf(s.w.Writer); lost {
		return nil, rules.StopIfMoved(s.w, s.branch, "nothing was pushed", false)
	}
	setUpstream := s.remote == ""
	if err := s.chooseDestination(ctx); err != nil {
		return nil, err
	}
	if err := s.checkPushSettings(); err != nil {
		return nil, err
	}
	if options.Mine || caller.For != "" {
		return s.pushMine(ctx, options.Carry)
	}
	return s.pushUntilWon(ctx, setUpstream && s.merge != "", func(upstream string) (string, error) {
		if upstream == "" {
			return s.w.Repo.Head(ctx)
		}
		return s.pullForPush(ctx, upstream, options.Carry)
	})
}

// pullForPush returns the local commits on top of the upstream.
// The tree stays behind if only neighbours' uncommitted work is in its way.
func (s *syncer) pullForPush(ctx context.Context, upstream string, carry bool) (string, error) {
	pulled, err := s.integrate(ctx, upstream, carry)
	if pulled == nil {
		return "", err
	}
	if err != nil {
		blocked := failure.From(err).Files
		_, files, inspectErr := attribution.InspectPaths(ctx, s.w, blocked)
		mayBeOwn := slices.ContainsFunc(files, func(file *attribution.File) bool {
			credit := file.Credit()
			mayBePersons := credit.Unknown && !s.w.Named()
			return mayBePersons || slices.Contains(credit.Writers, s.w.Writer)
		})
		if inspectErr != nil || len(blocked) == 0 || len(files) == 0 || mayBeOwn || s.gitChoosesRefs() {
			return "", err
		}
		if pulled.Old != "" {
			s.followRewrite(ctx, pulled.Old, pulled.New, upstream)
		}
		if pulled.Replayed > 0 { // or the next pull would make them once more
			if err := s.w.Journal.AddPushedCopy(journal.PushedCopy{Local: pulled.Old, Copy: pulled.New}); err != nil {
				return "", err
			}
		}
		s.w.Console.Note("this tree stays behind %s, whose changes meet uncommitted work in %s; "+
			"once that is settled: cotenant pull", s.upstream(), text.Some(s.w.Paths.AllTyped(blocked), 5))
	}
	return pulled.New, nil
}

// pushUntilWon pushes what prepare makes of the remote's tip, and tries again after losing a race.
// The tip is "" if the remote lacks the branch.
func (s *syncer) pushUntilWon(
	ctx context.Context, setUpstream bool, prepare func(upstream string) (string, error),
) (*Pushed, error) {
	var lost *lostPush
	for attempt := 1; ; attempt++ {
		pushed, err := s.fetchAndPush(ctx, attempt, lost, prepare)
		if errors.Is(err, errHooksFirst) {
			continue
		}
		if next := (*lostPush)(nil); errors.As(err, &next) && attempt < pushAttempts {
			if lost = next; console.Pause(ctx, rand.N(time.Duration(attempt)*30*time.Millisecond)) != nil {
				return nil, ctx.Err()
			}
			continue
		}
		if errors.As(err, &lost) {
			err = failure.New(failure.General, "others kept pushing to %s first, through %d attempts; "+
				"your commits are still here", s.upstream(), attempt).
				Show(failure.From(lost.rejection).Detail).Fix("try again: cotenant push")
		}
		// The ways out of a conflict are pulls, which need the upstream too.
		needsUpstream := err == nil || failure.Is(err, failure.Conflict)
		if setUpstream && needsUpstream {
			setErr := s.setUpstream(ctx)
			err = cmp.Or(err, setErr)
		}
		return pushed, err
	}
}

// setUpstream takes the remote's lock, as git fails at once if another writer is changing its settings.
func (s *syncer) setUpstream(ctx context.Context) error {
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	return s.w.Repo.SetUpstream(ctx, s.branch, s.remote, s.merge)
}

// A lostPush is a rejected push that may have lost a race. If the next fetch finds that the remote
// branch has moved from remoteTip, somebody pushed first, and we try again.
type lostPush struct {
	remoteTip string
	rejection error
}

func (l *lostPush) Error() string { return l.rejection.Error() }
func (l *lostPush) Unwrap() error { return l.rejection }

// errHooksFirst ends an attempt whose pull is followed by hooks. They run before the push, as they would under
// plain git: post-merge may install what pre-push needs, or make a commit that is to be pushed too.
var errHooksFirst = errors.New("the hooks that follow the pull run first")

// fetchAndPush is one attempt. lost is how the one before ended, or nil.
func (s *syncer) fetchAndPush(
	ctx context.Context, attempt int, lost *lostPush, prepare func(upstream string) (string, error),
) (*Pushed, error) {
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	// The branch's own tracking ref proves nothing, as it outlives a deleted branch.
	upstream, known := "", []string{"--exclude=" + s.upstream(), "--remotes=" + s.remote}
	if s.merge != "" {
		if upstream, err = s.fetch(ctx); err == nil {
			if known = []string{upstream}; s.taken { // an update brings commits that the remote has on other branches
				known = append(known, "--remotes="+s.remote)
			}
		} else if !errors.Is(err, errNotOnRemote) {
			return nil, err
		}
	}
	if lost != nil && lost.remoteTip == upstream {
		return nil, lost.rejection
	}
	head, err := prepare(upstream)
	if err != nil {
		return nil, err
	}
	if attempt == 1 && s.hooks.HasDeferred() { // only once, or a busy remote could outrun slow hooks for ever
		return nil, errHooksFirst
	}
	if head == "" {
		return nil, failure.New(failure.General, "the branch %s has no commits to push", s.branch)
	}
	commits, err := s.w.Repo.Log(ctx, slices.Concat([]string{"--reverse", head, "--not"}, known, []string{"--"})...)
	pushed := &Pushed{Branch: s.branch, Upstream: s.upstream(), Commits: []PushedCommit{}}
	for i, name := range s.w.Journal.WritersOf(commits) {
		pushed.Commits = append(pushed.Commits, PushedCommit{
			commits[i].ID, name, commits[i].Author, commits[i].Subject,
		})
	}
	nothingToSend := head == upstream && s.pushesOneRef()
	if err != nil || nothingToSend {
		return pushed, err
	}
	blame.NoteUnpushed(ctx, s.w, head)
	report, err := s.send(ctx, lock, head, upstream)
	if failed := (*git.Error)(nil); errors.As(err, &failed) && failed.Verb == "push" {
		return nil, s.rejection(report, failed, upstream)
	}
	if err == nil {
		s.describe(pushed, report)
		if s.followed != "" && len(pushed.Commits) > 0 { // the real upstream may take them as a squash
			s.w.Console.WarnIfUnjournalled(s.w.Journal.NotePublished(head))
		}
		blame.PushNotes(ctx, s.w, s.remote)
	}
	return pushed, err
}

func (s *syncer) rejection(report []git.RefUpdate, failed *git.Error, upstream string) error {
	problem := failure.New(failure.General,
		"the push to %s was rejected, by the remote or by a pre-push hook; your commits are still here", s.upstream())
	raced := false
	for _, update := range report {
		if !update.UpToDate {
			problem.Show(update.Remote + ": " + update.Summary + "\n")
		}
		if update.Rejected && update.Remote == s.merge && lostRace(update.Summary) {
			raced = true
		}
	}
	if problem.Show(gitSaid(failed)).Fix("deal with what it says, then run cotenant push again"); raced {
		return &lostPush{upstream, problem}
	}
	return problem
}

// describe says where the branch went, if git's settings chose that, and what else did.
func (s *syncer) describe(pushed *Pushed, report []git.RefUpdate) {
	went := false
	for _, update := range report {
		switch ours := update.Local == "HEAD" || update.Local == s.ownRef() || update.Remote == s.merge; {
		case update.Remote == s.merge, ours && !went:
			pushed.Upstream, went = s.remote+"/"+strings.TrimPrefix(update.Remote, "refs/heads/"), true
		case !update.UpToDate:
			s.w.Console.Note("by git's settings, %s was pushed too", update.Remote)
		}
	}
	if !went {
		pushed.Commits = []PushedCommit{}
		s.w.Console.Note("by git's settings, %s was not pushed; see: git config --get-regexp push", s.branch)
	}
}
