// Package rules holds each refusal once: of a commit, a push, a stash, the destruction of uncommitted work,
// the rewriting of a ledger and a purge. cotenant's commands, git's hooks and the guard only describe what they see,
// so all three give one verdict.
package rules

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Proposal is a commit that is about to be made.
type Proposal struct {
	Parent  string       // HEAD's commit, or "" on an unborn branch
	Changes []git.Change // from Parent to the blobs being committed
	// Aside is the branch that it goes to, if that is not checked out.
	// Parent is then its tip, and Changes start from its view.
	Aside string
	// Instead is set for a commit by git.
	// It returns the cotenant command that would make it, given arguments for its files or "".
	Instead   func(files string) string
	Amends    bool   // it replaces Parent
	Operation string // the merge, rebase or the like that it is part of, or ""
	Ledgers   LedgerPolicy

	// Stagings says who put each change in, and how. A change without one came into the index unseen.
	Stagings journal.Stagings
	// Unwatched says that no hook records staging here, so that an unseen change is nothing unusual.
	Unwatched bool
	// AfterHooks says that the files have been judged once, and that unknown lines may since have come from a hook.
	AfterHooks bool
	// Share is set for a commit of only the caller's own lines.
	Share *PartialCommit
	// Forecast is set for a commit whose command has yet to run.
	Forecast *Forecast
}

// A Forecast says what the guard, which stores nothing, cannot show as blobs.
type Forecast struct {
	OnDisk    git.PathSet // these changes' new contents are the files on disk
	Unsettled git.PathSet // these files will be written again before the commit
}

// Commit refuses a proposal that breaks a rule, and notes anything else that its maker should know.
func Commit(ctx context.Context, w *workspace.Workspace, proposal Proposal) error {
	p := pending{w, proposal}
	if proposal.Forecast != nil { // the notes are for whoever makes the commit
		p.w = w.Silent()
	}
	for _, check := range []func(context.Context) error{
		p.checkDestination, p.checkUndoing, p.checkJump, p.checkDeletions, p.checkSwept, p.checkMixing, p.checkAmend,
		p.checkLines, p.checkMergedLedgers, p.checkContents, p.checkLocks, p.warnOfMarkers,
	} {
		if err := check(ctx); err != nil {
			return withOutcome(err, nothingCommitted)
		}
	}
	return nil
}

const nothingCommitted = "nothing was committed"

func withOutcome(err error, outcome string) error {
	if problem := (*failure.Error)(nil); errors.As(err, &problem) && problem.Code == failure.Refused {
		return problem.WithOutcome(cmp.Or(problem.Outcome, outcome))
	}
	return err
}

func refuse(format string, args ...any) *failure.Error {
	return failure.New(failure.Refused, format, args...)
}

// A pending is a proposal being judged for its maker.
type pending struct {
	w *workspace.Workspace
	Proposal
}

func (p pending) merging() bool { return p.Operation != "" }

// contents returns blobs by id: the old and new sides of some changes, and any others.
func (p pending) contents(ctx context.Context, changes []git.Change, others ...git.Blob) (map[string][]byte, error) {
	onDisk := map[string][]byte{}
	for _, change := range changes {
		others = append(others, change.Old)
		if p.Forecast == nil || !p.Forecast.OnDisk[change.Path] {
			others = append(others, change.New)
			continue
		}
		file, err := snapshot.Read(p.w.Repo.Named(change.Path))
		if err != nil {
			return nil, err
		}
		onDisk[change.New.ID] = file.Content
	}
	contents, err := p.w.Repo.Contents(ctx, others...)
	if err == nil {
		maps.Copy(contents, onDisk)
	}
	return contents, err
}

// settled reports whether a path's content in the proposal is what will be committed.
func (p pending) settled(path string) bool {
	return p.Forecast == nil || !p.Forecast.Unsettled.Covers(path)
}
