package staging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/private"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/lockfile"
)

// PushOptions tunes Push.
type PushOptions struct {
	Carry bool // as in PullOptions, for the pull that comes first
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

// Push pulls and then pushes, again if another clone wins the race. It sets a missing upstream and never forces.
func Push(ctx context.Context, caller Caller, options PushOptions) (*Pushed, error) {
	s, err := openSyncer(ctx, caller)
	if err != nil {
		return nil, err
	}
	if branch, has := s.w.Journal.BranchOf(s.w.Writer); has {
		return s.pushOwn(ctx, branch)
	}
	if _, lost := s.w.Journal.LostBranchOf(s.w.Writer); lost {
		return nil, rules.StopIfMoved(s.w, s.branch, "nothing was pushed", false)
	}
	setUpstream := s.remote == ""
	if err := s.chooseDestination(ctx); err != nil {
		return nil, err
	}
	return s.pushUntilWon(ctx, setUpstream, func(upstream string) (string, error) {
		if upstream == "" {
			return s.w.Repo.Head(ctx)
		}
		return s.pullForPush(ctx, upstream, options.Carry)
	})
}

// pullForPush returns the local commits on top of the upstream. The tree stays behind if only neighbours' uncommitted work is in its way.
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
			return slices.Contains(credit.Writers, s.w.Writer) || credit.Unknown && !s.w.Named()
		})
		if inspectErr != nil || len(blocked) == 0 || len(files) == 0 || mayBeOwn {
			return "", err
		}
		if pulled.Replayed > 0 { // or the next pull would make them once more
			if err := s.w.Journal.AddPushedCopy(journal.PushedCopy{Local: pulled.Old, Copy: pulled.New}); err != nil {
				return "", err
			}
		}
		s.w.Console.Note("this tree stays behind %s, whose changes meet uncommitted work in %s; once that is settled: cotenant pull", s.upstream(), text.Some(s.w.Paths.AllTyped(blocked), 5))
	}
	return pulled.New, nil
}

// pushUntilWon pushes what prepare makes of the remote's tip, which is "" if it lacks the branch, and again if it loses a race.
func (s *syncer) pushUntilWon(ctx context.Context, setUpstream bool, prepare func(upstream string) (string, error)) (*Pushed, error) {
	for attempt := 1; ; attempt++ {
		pushed, raced, err := s.fetchAndPush(ctx, prepare)
		if raced && attempt < pushAttempts {
			if err := console.Pause(ctx, rand.N(time.Duration(attempt)*30*time.Millisecond)); err != nil {
				return nil, err
			}
			continue
		}
		// The ways out of a conflict are pulls, which need the upstream too.
		if setUpstream && (err == nil || failure.Is(err, failure.Conflict)) {
			err = cmp.Or(err, s.setUpstream(ctx))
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

// chooseDestination follows git's rules, under which a branch goes to its own name.
func (s *syncer) chooseDestination(ctx context.Context) error {
	own, settings := "refs/heads/"+s.branch, s.hooks.Settings
	if remote := cmp.Or(s.setting("pushremote"), settings.Get("remote.pushdefault")); remote != "" && remote != s.remote {
		s.remote, s.merge = remote, own
	}
	switch mode := settings.Get("push.default"); {
	case s.remote == "":
		remotes, err := s.w.Repo.Remotes(ctx)
		s.remote, s.merge = "origin", own
		if len(remotes) == 1 {
			s.remote = remotes[0]
		} else if err != nil || !slices.Contains(remotes, "origin") {
			return cmp.Or(err, error(failure.New(failure.General, "there is no remote called origin to push to; nothing was pushed").
				Fix("add one: git remote add origin URL").Fix("or choose one: git config remote.pushDefault NAME")))
		}
	case s.merge == own || mode == "upstream" || mode == "tracking":
	case mode == "current":
		s.merge = own
	default:
		return failure.New(failure.Refused, "the branch %s follows %s, which has another name; nothing was pushed", s.branch, s.upstream()).
			Fix("to publish it under its own name: git branch --unset-upstream && cotenant push").
			Fix("to push into %s: git config push.default upstream", s.upstream())
	}
	return nil
}

func (s *syncer) fetchAndPush(ctx context.Context, prepare func(upstream string) (string, error)) (pushed *Pushed, raced bool, err error) {
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return nil, false, err
	}
	defer lock.Release()
	upstream, err := s.fetch(ctx)
	known := []string{upstream}
	if errors.Is(err, errNotOnRemote) {
		known = []string{"--exclude=" + s.upstream(), "--remotes=" + s.remote} // its tracking ref outlives a deleted branch
	} else if err != nil {
		return nil, false, err
	}
	head, err := prepare(upstream)
	if err != nil {
		return nil, false, err
	}
	if head == "" {
		return nil, false, failure.New(failure.General, "the branch %s has no commits to push", s.branch)
	}
	commits, err := s.w.Repo.Log(ctx, slices.Concat([]string{"--reverse", head, "--not"}, known, []string{"--"})...)
	pushed = &Pushed{Branch: s.branch, Upstream: s.upstream(), Commits: []PushedCommit{}}
	for i, name := range s.w.Journal.WritersOf(commits) {
		pushed.Commits = append(pushed.Commits, PushedCommit{commits[i].ID, name, commits[i].Author, commits[i].Subject})
	}
	if err != nil || head == upstream {
		return pushed, false, err
	}
	report, err := s.send(ctx, lock, head, upstream)
	var failed *git.Error
	if !errors.As(err, &failed) || failed.Verb != "push" {
		return pushed, false, err
	}
	return nil, lostRace(report), failure.New(failure.General, "the push to %s was rejected, by the remote or by a pre-push hook; your commits are still here", s.upstream()).
		Show(report + gitSaid(err)).Fix("deal with what it says, then run cotenant push again")
}

// send runs the pre-push hooks and pushes head, where the remote has upstream. It returns git's report.
// While hooks run in a private tree it gives the remote's lock up, so that others can pull and run theirs.
func (s *syncer) send(ctx context.Context, lock *lockfile.Lock, head, upstream string) (report string, err error) {
	inPrivate, err := private.HooksFor(ctx, s.hooks, "pre-push", s.w.Repo)
	if err != nil {
		return "", err
	}
	push := func(env []string) (err error) {
		transfer, done := s.transfer("push", head+":"+s.merge, env...)
		defer done()
		transfer.Verified = inPrivate != nil
		report, err = s.w.Repo.Push(ctx, transfer)
		return err
	}
	if inPrivate == nil {
		_, err = s.hooks.Behind(ctx, "pre-push", s.w.Repo, nil, push)
		return report, err
	}
	lock.Release()
	update := fmt.Sprintf("refs/heads/%s %s %s %s\n", s.branch, head, s.merge, cmp.Or(upstream, strings.Repeat("0", len(head))))
	call := private.Call{Event: "pre-push", Args: []string{s.remote, s.w.Repo.PushURL(ctx, s.remote)}, Input: []byte(update)}
	if err := inPrivate.Push(ctx, call); err != nil {
		return "", err
	}
	if lock, err = s.holdRemote(ctx); err != nil {
		return "", err
	}
	defer lock.Release()
	err = push(nil)
	return report, err
}
