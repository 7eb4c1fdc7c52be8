package githook

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// Commits that have reached a remote's branch may come back as a squash, after that branch has been deleted.
// A push that was rejected must not count: another clone's equal addition to a counter would pass for its squash.

// noteAccepted remembers the commits of a push as git moves a remote-tracking ref, which it does only on success.
func (h *hook) noteAccepted() {
	if h.command.Verb != "push" {
		return
	}
	for line := range strings.Lines(string(h.input)) {
		fields := strings.Fields(line)
		if len(fields) == 3 && strings.HasPrefix(fields[2], "refs/remotes/") && !git.IsZeroID(fields[1]) {
			h.w.Console.WarnIfUnjournalled(h.w.Journal.NotePublished(fields[1]))
		}
	}
}

// noteOffered stands in for noteAccepted, before the push, where no hook will hear the remote's answer.
// A push to the upstream is left out, as that is the one that often loses a race.
func (h *hook) noteOffered(ctx context.Context, pushing rules.Pushing) {
	branch, _ := h.w.Repo.Branch(ctx) // without a branch or its settings there is no upstream to leave out
	settings, _ := h.w.Repo.Settings(ctx)
	if h.command.Has("dry-run") || h.willHearAnswer(settings) {
		return
	}
	upstream := cmp.Or(settings.Get("branch."+branch+".merge"), "refs/heads/"+branch)
	for _, update := range pushing.Updates {
		if strings.HasPrefix(update.Ref, "refs/heads/") && update.Ref != upstream && update.New != "" {
			h.w.Console.WarnIfUnjournalled(h.w.Journal.NotePublished(update.New))
		}
	}
}

// willHearAnswer reports whether noteAccepted runs if this push succeeds. The hook's script tells a push from a fetch
// by /proc, and git tracks the pushed branch only if it fetches all of that remote's.
func (h *hook) willHearAnswer(settings git.Settings) bool {
	const event = "reference-transaction"
	isHooked := runtime.GOOS == "linux" && setup.Wanted(h.w.Repo, event) && !setup.IsOutdated(h.w.Repo, event)
	if !isHooked || h.command.Verb != "push" || len(h.Args) == 0 {
		return false
	}
	return slices.ContainsFunc(settings.All("remote."+h.Args[0]+".fetch"), func(refspec string) bool {
		return strings.HasPrefix(strings.TrimPrefix(refspec, "+"), "refs/heads/*:refs/remotes/")
	})
}
