package staging

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
)

// send runs the pre-push hooks and pushes head, where the remote has upstream. It returns git's report.
// While hooks run in a private tree it gives the remote's lock up, so that others can pull and run theirs.
func (s *syncer) send(
	ctx context.Context, lock *remoteLock, head, upstream string,
) (report []git.RefUpdate, err error) {
	// The tip is read first: if it is not head, Choose sees that too, and the hooks get a private tree.
	tip, err := s.w.Repo.Resolve(ctx, s.ownRef())
	if err != nil {
		return nil, err
	}
	site, err := s.hooks.Choose(ctx, hookrun.Call{Event: hookrun.PrePush, Sends: head}, s.w.Repo)
	if err != nil {
		return nil, err
	}
	if !site.IsPrivate() && tip == head { // git can do all of it
		err = s.hooks.AroundGitPush(ctx, func(env []string) (err error) {
			report, err = s.push(ctx, s.refspecsByName(), nil, env...)
			return err
		})
		return report, err
	}
	planned, err := s.plan(ctx, head, upstream)
	if err != nil {
		return planned, err
	}
	if site.IsPrivate() {
		lock.Release()
	}
	if err := s.askPrePush(ctx, site, planned); err != nil {
		return nil, err
	}
	if site.IsPrivate() {
		if lock, err = s.holdRemote(ctx); err != nil {
			return nil, err
		}
		defer lock.Release()
	}
	return s.pushPlanned(ctx, planned)
}

func (s *syncer) push(ctx context.Context, refspecs, flags []string, env ...string) ([]git.RefUpdate, error) {
	transfer, done := s.transfer("push", refspecs, env...)
	defer done()
	transfer.Flags = append(transfer.Flags, flags...)
	return s.w.Repo.Push(ctx, transfer)
}

// refspecsByName is none where git chooses. It is also none for submodules, to which git would pass a refspec on.
func (s *syncer) refspecsByName() []string {
	withSubmodules := s.submodulePushes() != "" && !s.taken && s.setting("merge") != ""
	if s.gitChoosesRefs() || withSubmodules {
		return nil
	}
	return []string{s.ownRef() + ":" + s.merge}
}

// plan lists what the push will do, by id, so that the hooks judge exactly what is sent.
func (s *syncer) plan(ctx context.Context, head, upstream string) ([]git.RefUpdate, error) {
	if s.pushesOneRef() {
		return []git.RefUpdate{{
			URL: s.w.Repo.PushURLs(ctx, s.remote)[0], Local: s.ownRef(), Remote: s.merge, Old: upstream, New: head,
		}}, nil
	}
	var refspecs []string
	if !s.gitChoosesRefs() {
		refspecs = []string{head + ":" + s.merge}
	}
	transfer, done := s.transfer("push", refspecs)
	defer done()
	planned, err := s.w.Repo.PlanPush(ctx, transfer)
	for i := range planned {
		if planned[i].Local == head {
			planned[i].Local = s.ownRef()
		}
	}
	return planned, err
}

// askPrePush runs the hooks once for each address, as git does.
func (s *syncer) askPrePush(ctx context.Context, site *hookrun.Site, planned []git.RefUpdate) error {
	if !site.Runs(ctx, hookrun.PrePush) {
		return nil
	}
	urls, at := s.w.Repo.PushURLs(ctx, s.remote), -1
	calls := make([]hookrun.Call, len(urls))
	for i, url := range urls {
		calls[i] = hookrun.Call{Event: hookrun.PrePush, Args: []string{s.remote, url}, Input: []byte{}}
	}
	for i, update := range planned {
		if i == 0 || update.URL != planned[i-1].URL { // git's report leaves credentials out, so go by order
			at = min(at+1, len(calls)-1)
		}
		if !update.UpToDate {
			calls[at].Input = append(calls[at].Input, update.ForHook()...)
		}
	}
	for _, call := range calls {
		if err := site.Push(ctx, call); err != nil {
			return err
		}
	}
	return nil
}

func (s *syncer) pushPlanned(ctx context.Context, planned []git.RefUpdate) ([]git.RefUpdate, error) {
	flags := []string{"--no-verify", "--no-follow-tags"}
	if mode := s.submodulePushes(); mode != "" { // git cannot push them beside an id
		_, err := s.push(ctx, s.refspecsByName(), []string{"--no-verify", "--recurse-submodules=only"})
		if err != nil || mode == "only" {
			return nil, err
		}
		flags = append(flags, "--recurse-submodules=check")
	}
	var refspecs []string
	for _, update := range planned {
		refspecs = append(refspecs, update.New+":"+update.Remote)
	}
	if len(refspecs) == 0 {
		return nil, nil
	}
	report, err := s.push(ctx, lists.Distinct(refspecs), flags)
	for i, update := range report {
		if at := slices.IndexFunc(planned, func(p git.RefUpdate) bool { return p.Remote == update.Remote }); at >= 0 {
			report[i].Local = planned[at].Local
		}
	}
	return report, err
}
