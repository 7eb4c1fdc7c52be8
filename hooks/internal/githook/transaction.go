package githook

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// checkTransaction vetoes only what it is sure of. The same input comes from
// stash store, pop, pack-refs and gc, where a veto does damage.
func (h *hook) checkTransaction(ctx context.Context) error {
	if len(h.Args) == 0 || h.Args[0] != "prepared" {
		return nil
	}
	if h.command.Verb == "switch" || h.command.Verb == "checkout" {
		h.forgetBranch()
	}
	_, stashing := h.command.TakesStash()
	for line := range strings.Lines(string(h.input)) {
		fields := strings.Fields(line)
		if len(fields) != 3 || git.IsZeroID(fields[1]) {
			continue
		}
		var err error
		switch old, next, ref := fields[0], fields[1], fields[2]; {
		case ref == "refs/stash" && stashing:
			err = h.checkStash(ctx, next)
		case (h.command.Verb == "commit" || h.command.Verb == "cherry-pick") && (ref == "HEAD" || strings.HasPrefix(ref, "refs/heads/")):
			err = h.checkLanding(ctx, old, next)
		default:
			continue
		}
		if err != nil && !failure.Is(err, failure.Refused) && !failure.Is(err, failure.Conflict) {
			h.w.Console.Warn("%v", err)
			return nil
		}
		return err
	}
	return nil
}

func (h *hook) checkStash(ctx context.Context, stash string) error {
	var err error
	if active := h.w.ActiveOthers(); len(active) > 0 {
		err = h.refuseStash(ctx, stash, active)
	}
	if err == nil {
		h.w.Console.WarnIfUnjournalled(h.w.Journal.AddStash(stash, h.w.Writer))
	}
	return err
}

func (h *hook) refuseStash(ctx context.Context, stash string, active []string) error {
	pathspecs, _ := h.command.TakesStash()
	status, err := h.w.Repo.Status(ctx, git.StatusOptions{Pathspecs: git.Pathspecs{Dir: h.w.Paths.Dir, Words: pathspecs}})
	if err != nil {
		return err
	}
	taken, err := h.w.Repo.Diff(ctx, stash+"^1", stash)
	if err != nil {
		return err
	}
	changed := git.NewPathSet(git.ChangedPaths(taken))
	files, err := attribution.Inspect(ctx, h.w, slices.DeleteFunc(status.Entries, func(entry git.Entry) bool {
		return !changed[entry.Path] && (!entry.Untracked || !h.command.Has("include-untracked", "all"))
	}))
	if files = rules.Unowned(h.w, files); err != nil || len(files) == 0 {
		return err
	}
	return failure.New(failure.Refused, "git stash would take work that is not known to be yours off the disk while %s is at work here; nothing was stashed", text.Some(active, 3)).
		About(attribution.Paths(files)...).
		Show(rules.ListOwners(h.w, files)).
		Fix("to run something without uncommitted work: cotenant try --rev %s -- COMMAND", branches.CommittedRev(h.w)).
		Fix("to pull in a dirty tree: cotenant pull").Fix("for a clean tree of your own: git worktree add %s", h.w.Paths.Arguments("../NAME")).
		Fix("to stash files that are yours: cotenant adopt FILE... && git stash push -- FILE...")
}

// checkLanding catches an index that went stale after pre-commit, and notes whose the commit is.
func (h *hook) checkLanding(ctx context.Context, old, next string) error {
	if landing.MovingFrom(h.w, old) { // its process was killed, or git would not have got the branch's lock
		return errOvertaken
	}
	if h.command.Verb == "commit" && !git.IsZeroID(old) && len(h.command.Operands) == 0 && !h.command.Has("all", "patch", "interactive") && h.w.Repo.Operation(ctx) == "" {
		changes, err := h.w.Repo.Diff(ctx, old, next)
		if err != nil {
			return err
		}
		if err := rules.StillFresh(ctx, h.w, old, changes); err != nil {
			return err
		}
	}
	if h.w.Named() {
		h.w.Touch(nil)
	}
	h.w.Console.WarnIfUnjournalled(h.w.Journal.AddLanding(journal.Landing{Commit: next, Writer: h.w.Writer, Time: time.Now()}))
	return nil
}
