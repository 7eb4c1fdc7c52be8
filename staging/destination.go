package staging

import (
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
)

// This file reads git's settings for where a push goes.

func (s *syncer) ownRef() string { return "refs/heads/" + s.branch }

func (s *syncer) pushRefspecs() []string { return s.hooks.Settings.All("remote." + s.remote + ".push") }

// gitChoosesRefs reports whether the settings make a push more, or other, than the branch going to one branch.
// Git is then given no refspec.
func (s *syncer) gitChoosesRefs() bool {
	refspecs := s.pushRefspecs()
	if len(refspecs) == 0 {
		return !s.taken && s.hooks.Settings.Get("push.default") == "matching"
	}
	return !s.taken && !slices.Equal(refspecs, []string{"HEAD"})
}

// pushesOneRef reports whether a push is sure to send only the branch, and only to the address that is fetched from.
func (s *syncer) pushesOneRef() bool {
	elsewhere := slices.ContainsFunc(s.hooks.Settings, func(setting git.Setting) bool {
		return setting.Key == "remote."+s.remote+".pushurl" || strings.HasSuffix(setting.Key, ".pushinsteadof")
	})
	oneAddress := !elsewhere && len(s.hooks.Settings.All("remote."+s.remote+".url")) <= 1
	return oneAddress && !s.gitChoosesRefs() && !s.hooks.Settings.Bool("push.followtags")
}

// submodulePushes returns git's mode for submodules if a push sends their commits too, and else "".
func (s *syncer) submodulePushes() (mode string) {
	for _, setting := range s.hooks.Settings { // the later of the two settings counts
		switch {
		case setting.Key == "push.recursesubmodules":
			mode = setting.Value
		case setting.Key == "submodule.recurse" && s.hooks.Settings.Bool(setting.Key):
			mode = "on-demand"
		case setting.Key == "submodule.recurse":
			mode = ""
		}
	}
	if mode != "on-demand" && mode != "only" {
		return ""
	}
	return mode
}

// chooseDestination makes remote and merge the branch that is pushed to, and so pulled from first. Where git chooses
// the refs, that is the upstream if it is on the same remote, and else merge is "".
func (s *syncer) chooseDestination(ctx context.Context) (err error) {
	fetched, upstream, tracking := s.remote, s.merge, s.tracking()
	chosen := s.hooks.Settings.PushRemote(s.branch)
	ontoItself := chosen == "." && s.taken
	if chosen != "" && !ontoItself {
		s.remote = chosen
	}
	if s.remote == "" {
		if s.remote, err = s.onlyRemote(ctx); err != nil {
			return err
		}
	}
	mode := s.hooks.Settings.Get("push.default")
	if len(s.pushRefspecs()) > 0 {
		mode = "current"
	}
	switch toUpstream := mode == "upstream" || mode == "tracking"; {
	case s.gitChoosesRefs():
		if s.remote != fetched {
			s.merge = ""
		}
		return nil
	case s.taken || upstream == "" || mode == "current" || mode == "nothing", s.remote != fetched && !toUpstream:
		s.merge = s.ownRef()
	case s.remote != fetched:
		return failure.New(failure.Refused,
			"push.default is upstream, but %s is pushed to %s and its upstream is on %s; nothing was pushed",
			s.branch, s.remote, fetched).
			Fix("to push it under its own name: git config push.default current")
	case s.merge != s.ownRef() && !toUpstream:
		return failure.New(failure.Refused, "the branch %s follows %s, which has another name; nothing was pushed",
			s.branch, s.upstream()).
			Fix("to publish it under its own name: git branch --unset-upstream && cotenant push").
			Fix("to push into %s: git config push.default upstream", s.upstream())
	}
	if !s.taken && upstream != "" && tracking != s.tracking() {
		s.followed = tracking
	}
	return nil
}

func (s *syncer) onlyRemote(ctx context.Context) (string, error) {
	remotes, err := s.w.Repo.Remotes(ctx)
	if len(remotes) == 1 {
		return remotes[0], nil
	}
	if err != nil {
		return "", err
	}
	if !slices.Contains(remotes, "origin") {
		return "", failure.New(failure.General, "there is no remote called origin to push to; nothing was pushed").
			Fix("add one: git remote add origin URL").Fix("or choose one: git config remote.pushDefault NAME")
	}
	return "origin", nil
}

// checkPushSettings refuses, by name, a setting under which git would force, delete, or not push at all.
func (s *syncer) checkPushSettings() error {
	settings, refspecs, section := s.hooks.Settings, s.pushRefspecs(), "remote."+s.remote
	refuse := func(format string, args ...any) *failure.Error {
		return failure.New(failure.Refused, format, args...).WithOutcome("nothing was pushed")
	}
	byHand := "push by hand: git push " + text.Quote(s.remote, s.branch)
	destroys := func(refspec string) bool {
		deletes := strings.HasPrefix(refspec, ":") && refspec != ":"
		return strings.HasPrefix(refspec, "+") || deletes
	}
	keepsName := func(refspec string) bool {
		return slices.Contains([]string{"HEAD", ":", "refs/heads/*", "refs/heads/*:refs/heads/*"}, refspec)
	}
	switch {
	case settings.Bool(section + ".mirror"):
		return refuse("%s.mirror makes a push force and delete, which cotenant push never does", section).
			Fix("push by hand: git push %s", text.Quote(s.remote))
	case slices.ContainsFunc(refspecs, destroys):
		return refuse("%s.push forces or deletes, which cotenant push never does", section).Fix("%s", byHand)
	case len(refspecs) == 0 && settings.Get("push.default") == "nothing":
		return refuse("push.default is nothing, so a push must name what it sends").Fix("%s", byHand)
	case settings.Get("remotes."+s.remote) != "" && settings.Get(section+".url") == "":
		return refuse("remotes.%s is a group, and cotenant push goes to one remote", s.remote).Fix("%s", byHand)
	case s.taken && len(refspecs) > 0 && !slices.ContainsFunc(refspecs, keepsName):
		return refuse("%s.push does not send %s, which is not checked out, to its own name", section, s.branch).
			Fix("%s:DESTINATION", byHand)
	}
	return nil
}
