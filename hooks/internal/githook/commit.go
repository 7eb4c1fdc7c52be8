package githook

import (
	"context"
	"maps"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// errOvertaken stands in for any verdict on an index that held another commit's changes.
var errOvertaken = failure.New(failure.Conflict,
	"another commit or pull was landing at the same moment; nothing was committed").
	Fix("commit again; this waits its turn: cotenant commit -m MESSAGE FILE...")

func (h *hook) checkCommit(ctx context.Context) error {
	head, err := h.w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	proposal, err := h.propose(ctx, head)
	if err == nil {
		err = rules.Commit(ctx, h.w, proposal)
	}
	if err != nil && landing.Overtook(ctx, h.w, head) {
		return errOvertaken
	}
	return err
}

// propose describes the commit that git is about to make.
func (h *hook) propose(ctx context.Context, head string) (rules.Proposal, error) {
	changes, err := h.w.Repo.Staged(ctx, head)
	if err != nil {
		return rules.Proposal{}, err
	}
	operation := h.w.Repo.Operation(ctx)
	stagings, err := h.stagingsOf(ctx, changes)
	return rules.Proposal{
		Parent: head, Changes: changes, Stagings: stagings,
		Amends:    h.command.Verb == "commit" && h.command.Has("amend"),
		Instead:   func(files string) string { return effects.AsCotenantCommit(h.command, files) },
		Operation: operation, Ledgers: rules.LedgerPolicyOfGit(h.w.Repo, operation),
		Unwatched: !setup.Installed(h.w.Repo),
	}, err
}

// stagingsOf adds to the journal's stagings those of commit -a and commit PATH, which use a temporary index.
func (h *hook) stagingsOf(ctx context.Context, changes []git.Change) (journal.Stagings, error) {
	stagings := journal.Stagings{}
	maps.Copy(stagings, h.w.Journal.Stagings())
	index := filepath.Base(h.w.Repo.Index)
	if !strings.HasSuffix(index, ".lock") {
		return stagings, nil
	}
	byPath := strings.HasPrefix(index, "next-index")
	hows, err := h.classifyCommitted(ctx, changes, byPath)
	if err != nil {
		return nil, err
	}
	command := "git commit"
	if len(h.command.Operands) == 0 {
		command = "git commit -a"
	}
	for _, change := range changes {
		how := hows[change.Path]
		if byPath && how == "" { // a hook staged it
			how = journal.Indirect
		}
		if how != "" {
			staging := journal.Staging{How: how, Writer: h.w.Writer, Verb: "commit", Command: command, Time: h.w.Now}
			stagings.Restage(change, staging)
		}
	}
	return stagings, nil
}

// classifyCommitted is classify for a commit.
// Where the system does not tell its command line, the index's name must do.
func (h *hook) classifyCommitted(
	ctx context.Context, changes []git.Change, byPath bool,
) (map[string]journal.How, error) {
	if h.command.Verb == "commit" {
		return h.classify(ctx, changes)
	}
	how, hows := journal.Swept, map[string]journal.How{}
	if byPath {
		how = journal.Named
	}
	for _, change := range changes {
		hows[change.Path] = how
	}
	return hows, nil
}
