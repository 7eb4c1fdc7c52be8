package staging

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/staging/internal/candidate"
	"github.com/cotenant/cotenant/staging/internal/share"
)

// AddOptions says what to stage.
type AddOptions struct {
	Paths []string
	Take  bool // even if they hold another active writer's lines
}

// Add stages exactly the named files, waiting out index.lock, and returns their paths.
func Add(ctx context.Context, caller Caller, options AddOptions) ([]string, error) {
	w, err := landing.Open(ctx, caller)
	if err != nil {
		return nil, err
	}
	if len(options.Paths) == 0 {
		return nil, failure.New(failure.Usage, "name the files to stage").Fix("see what has changed: cotenant status")
	}
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	chosen, err := share.SelectWhole(ctx, w, options.Paths, "add")
	if err != nil {
		return nil, err
	}
	paths := git.Paths(chosen.Entries)
	if len(paths) == 0 {
		return paths, nil
	}
	err = rules.Stage(ctx, w, chosen.Entries, options.Take)
	if err == nil && options.Take {
		err = candidate.KeepTaken(ctx, w, chosen.Entries)
	}
	if err != nil {
		return nil, err
	}
	if w.InsideHook() || w.Repo.Index != w.Repo.SharedIndex() { // a hook is staging into the commit being made
		return paths, w.Repo.AddFiles(ctx, paths)
	}
	queue, err := landing.Join(ctx, w)
	if err != nil {
		return nil, err
	}
	defer queue.Leave()
	draft, err := queue.DraftIndex(ctx)
	if err != nil {
		return nil, err
	}
	for _, entry := range chosen.Entries {
		if share.StagedOnly(entry) {
			if err := candidate.SaveStaged(ctx, w, entry.Path, entry.Index); err != nil {
				return nil, err
			}
		}
	}
	if err := draft.AddFiles(ctx, paths); err != nil {
		return nil, err
	}
	staged, err := draft.Staged(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	repairs, err := rules.Repairs(ctx, w, staged)
	if err == nil {
		err = draft.SetEntries(ctx, repairs)
	}
	if err == nil {
		err = queue.PutIndex(draft)
	}
	if err != nil {
		return nil, err
	}
	named := git.NewPathSet(paths)
	staged = slices.DeleteFunc(staged, func(c git.Change) bool { return !named[c.Path] })
	recorder.RecordStaged(w, staged, journal.ByName(options.Take), "cotenant add")
	return paths, nil
}
