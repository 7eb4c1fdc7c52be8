package githook

import (
	"context"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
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
	committing := h.command.Verb == "commit" || h.command.Verb == "cherry-pick"
	for line := range strings.Lines(string(h.input)) {
		fields := strings.Fields(line)
		if len(fields) != 3 || git.IsZeroID(fields[1]) {
			continue
		}
		old, next, ref := fields[0], fields[1], fields[2]
		isBranch := ref == "HEAD" || strings.HasPrefix(ref, "refs/heads/")
		switch {
		case stashing && ref == "refs/stash":
			return h.onlyVerdict(h.checkStash(ctx, next))
		case committing && isBranch:
			return h.onlyVerdict(h.checkLanding(ctx, old, next))
		}
	}
	return nil
}

// onlyVerdict turns a failure to check into a warning.
func (h *hook) onlyVerdict(err error) error {
	if err == nil || failure.Is(err, failure.Refused) || failure.Is(err, failure.Conflict) {
		return err
	}
	h.w.Console.Warn("%v", err)
	return nil
}

// checkStash describes a new stash to the rules, and notes whose it is.
func (h *hook) checkStash(ctx context.Context, stash string) error {
	entries, err := h.stashed(ctx, stash)
	if err != nil {
		return err
	}
	guarded := h.w.Journal.Writer(h.w.Writer).Hooked != ""
	err = rules.Stash(ctx, h.w, rules.Stashing{Entries: entries, Ignored: h.command.Has("all"), Guarded: guarded})
	if err != nil {
		return failure.From(err).WithOutcome("nothing was stashed")
	}
	h.w.Console.WarnIfUnjournalled(h.w.Journal.AddStash(stash, h.w.Writer))
	return nil
}

// stashed lists the changes that git will take off the disk once a stash is stored.
func (h *hook) stashed(ctx context.Context, stash string) ([]git.Entry, error) {
	typed, _ := h.command.TakesStash()
	pathspecs := git.Pathspecs{Dir: h.w.Paths.Dir, Words: typed, Literal: h.command.Global.Has("literal-pathspecs")}
	status, err := h.w.Repo.Status(ctx, git.StatusOptions{Pathspecs: pathspecs})
	if err != nil {
		return nil, err
	}
	changes, err := h.w.Repo.Diff(ctx, stash+"^1", stash)
	inStash := git.NewPathSet(git.ChangedPaths(changes))
	return lists.Filter(status.Entries, func(entry git.Entry) bool {
		takenUntracked := entry.Untracked && h.command.Has("include-untracked", "all")
		return inStash[entry.Path] || takenUntracked
	}), err
}

// checkLanding catches an index that went stale after pre-commit, and notes whose the commit is.
func (h *hook) checkLanding(ctx context.Context, old, next string) error {
	if landing.MovingFrom(h.w, old) { // its process was killed, or git would not have got the branch's lock
		return errOvertaken
	}
	commitsIndex := h.command.Verb == "commit" && len(h.command.Operands) == 0 &&
		!h.command.Has("all", "patch", "interactive")
	if commitsIndex && !git.IsZeroID(old) && h.w.Repo.Operation(ctx) == "" {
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
	landed := journal.Landing{Commit: next, Writer: h.w.Writer, Time: time.Now()}
	h.w.Console.WarnIfUnjournalled(h.w.Journal.AddLanding(landed))
	return nil
}
