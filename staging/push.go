package staging

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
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
	setUpstream := s.remote == ""
	if err := s.chooseDestination(ctx); err != nil {
		return nil, err
	}
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	for attempt := 1; ; attempt++ {
		pushed, raced, err := s.pullAndPush(ctx, options.Carry)
		if raced && attempt < pushAttempts {
			if err := console.Pause(ctx, rand.N(time.Duration(attempt)*30*time.Millisecond)); err != nil {
				return nil, err
			}
			continue
		}
		// The ways out of a conflict are pulls, which need the upstream too.
		if setUpstream && (err == nil || failure.Is(err, failure.Conflict)) {
			err = cmp.Or(err, s.w.Repo.SetUpstream(ctx, s.branch, s.remote, s.merge))
		}
		return pushed, err
	}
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

func (s *syncer) pullAndPush(ctx context.Context, carry bool) (pushed *Pushed, raced bool, err error) {
	upstream, err := s.fetch(ctx)
	known := []string{"--exclude=" + s.upstream(), "--remotes=" + s.remote} // its tracking ref outlives a deleted branch
	var head string
	switch {
	case errors.Is(err, errNotOnRemote):
		head, err = s.w.Repo.Head(ctx)
	case err == nil:
		var pulled *Pulled
		if pulled, err = s.integrate(ctx, upstream, carry); err == nil {
			head, known = pulled.New, []string{upstream}
		}
	}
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
	var report string
	_, err = s.hooks.Behind(ctx, "pre-push", s.w.Repo, nil, func(env []string) (err error) {
		transfer, done := s.transfer("push", head+":"+s.merge, env...)
		defer done()
		report, err = s.w.Repo.Push(ctx, transfer)
		return err
	})
	var failed *git.Error
	if !errors.As(err, &failed) {
		return pushed, false, err
	}
	return nil, lostRace(report), failure.New(failure.General, "the push to %s was rejected, by the remote or by a pre-push hook; your commits are still here", s.upstream()).
		Show(report + gitSaid(err)).Fix("deal with what it says, then run cotenant push again")
}
