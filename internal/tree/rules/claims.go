package rules

import (
	"context"
	"slices"
	"sync"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// Stage refuses to let a named writer stage files that hold another active writer's lines.
// take says that the writer takes those lines on purpose.
func Stage(ctx context.Context, w *workspace.Workspace, entries []git.Entry, take bool) error {
	files, err := attribution.Inspect(ctx, w, entries)
	if err != nil {
		return err
	}
	for _, file := range files {
		active := attribution.ActiveClaimants(w, file)
		if !take && (len(active) > 0 && w.Named() || holdsPersonsLines(ctx, w, file)) {
			return refuseClaimed(ctx, w, file, active, "add", git.Paths(entries)).WithOutcome("nothing was staged")
		}
		noteOthers(w, file)
	}
	return nil
}

// checkLines refuses a named writer's commit of another active writer's lines. The person, and anyone taking over
// from an inactive writer, gets a note instead. It goes by the journal, so it works where nobody saw the staging.
func (p pending) checkLines(ctx context.Context) error {
	if p.merging() {
		return nil
	}
	w, changes := p.w, lists.Filter(p.Changes, p.needsLinesChecked)
	files, err := attribution.InspectBlobs(ctx, w, changes)
	if err != nil {
		return err
	}
	takenBack := sync.OnceValues(func() ([]git.Change, error) { return takenBack(ctx, w, p.Parent) })
	var authors []string
	for i, file := range files {
		staging, _ := p.Stagings.Of(changes[i])
		active := attribution.ActiveClaimants(w, file)
		claimed := len(active) > 0 || !p.AfterHooks && staging.How != journal.Taken && holdsPersonsLines(ctx, w, file)
		if byName := staging.How == journal.Named && staging.Writer == w.Writer; claimed && !byName {
			if committed, err := takenBack(); err != nil {
				return err
			} else if slices.Contains(committed, changes[i]) { // their writer has committed these lines before
				continue
			}
		}
		if isPart, err := p.Share.check(ctx, w, file); err != nil {
			return err
		} else if isPart {
			continue
		}
		if claimed && w.Named() && staging.How != journal.Taken {
			return refuseClaimed(ctx, w, file, active, "commit -m MESSAGE", git.ChangedPaths(p.Changes))
		}
		authors = append(authors, active...)
		noteOthers(w, file)
		if from := file.OldPath(); from != "" && !slices.Contains(git.ChangedPaths(p.Changes), from) {
			w.Console.Note("%s was renamed to %s, but its removal is not in this commit",
				w.Paths.Shown(from), w.Paths.Shown(file.Path))
		}
	}
	// Where sweeps cannot be seen, the work of several writers in the person's commit is the sign of one.
	if authors = lists.Distinct(authors); p.Unwatched && !w.Named() && len(authors) > 1 {
		return refuse("this commit would mix the work of %s", writer.StillActive(authors...)).
			About(git.ChangedPaths(changes)...).
			Show(ListOwners(w, files)).
			Fix("commit by name what belongs together: %s", w.Paths.Offer("commit -m MESSAGE"))
	}
	return nil
}

// holdsPersonsLines reports whether an agent would take along lines that the person may have written.
// An agent's hooks record all of its own edits, which is not so for a script's.
func holdsPersonsLines(ctx context.Context, w *workspace.Workspace, file *attribution.File) bool {
	isPersons := func(step *weave.Step) bool { return attribution.MayBePersons(w, step) && !step.Kind.Cooperative() }
	if !slices.ContainsFunc(file.Steps, isPersons) || file.Submodule || w.Config.Communal(file.Path) ||
		!attribution.IsWatched(w) {
		return false
	}
	woven, err := file.Weave(ctx)
	return err != nil || woven.IsRewrittenBy(isPersons)
}

func (p pending) needsLinesChecked(change git.Change) bool {
	if p.Share != nil && p.Share.isAsBuilt(change) {
		return false
	}
	staging, seen := p.Stagings.Of(change)
	if !seen {
		return true
	}
	personChose := staging.Writer == writer.Person && p.w.Named()
	return !personChose && !slices.Contains(verbsThatStageCommits, staging.Verb)
}

// verbsThatStageCommits are the git commands that stage only what its writers have already committed.
var verbsThatStageCommits = []string{"merge", "pull", "cherry-pick", "revert", "checkout", "restore"}

func refuseClaimed(
	ctx context.Context, w *workspace.Workspace, file *attribution.File, active []string, command string, all []string,
) *failure.Error {
	whose, consent := "that may be the person's", "if the person asked for them"
	if active = sureWriters(file, active); len(active) > 0 {
		whose, consent = "by "+writer.StillActive(active...), "if they agree"
	}
	refusal := refuse("%s holds uncommitted lines %s", w.Paths.Shown(file.Path), whose).About(file.Path)
	if woven, err := file.Weave(ctx); err == nil {
		refusal.Show(DescribeChanges(woven.Changes()))
	}
	if slices.Contains(file.Credit().Writers, w.Writer) {
		refusal.Fix("commit only your own lines: %s", w.Paths.Offer("commit -m MESSAGE --mine", all...))
	} else {
		refusal.Fix("leave it out, or commit only what is yours: cotenant commit -m MESSAGE --mine")
	}
	return refusal.Fix("or take theirs too, %s: %s", consent, w.Paths.Offer(command+" --take", all...))
}

// sureWriters leaves out of some writers those whose changes to a file may all be the person's saves.
func sureWriters(file *attribution.File, writers []string) []string {
	sure, _ := attribution.Shown(file.Steps)
	return lists.Filter(writers, func(name string) bool { return slices.Contains(sure.Writers, name) })
}

func noteOthers(w *workspace.Workspace, file *attribution.File) {
	claimants := attribution.Claimants(w, file)
	if sure := sureWriters(file, claimants); len(sure) > 0 {
		w.Console.Note("%s includes work by %s", w.Paths.Shown(file.Path), writer.Labels(sure))
	} else if len(claimants) > 0 {
		w.Console.Note("%s includes a change during a command of %s, which may be the person's save",
			w.Paths.Shown(file.Path), writer.Labels(claimants))
	} else {
		noteUnclaimed(w, file)
	}
}

// noteUnclaimed mentions what goes along without stopping anybody: formatting, and unknown lines among known ones.
func noteUnclaimed(w *workspace.Workspace, file *attribution.File) {
	credit := attribution.Credit(slices.DeleteFunc(slices.Clone(file.Steps), func(s *weave.Step) bool {
		return s.Stray || s.Kind.Cooperative()
	}))
	if credit.Only(w.Writer) && credit.MayBeSave && file.ChangedBy(w.Writer, false) {
		w.Console.Note("%s includes a change during your command, which may be the person's save",
			w.Paths.Shown(file.Path))
	} else if len(credit.Writers) > 0 && !credit.Only(w.Writer) && w.Named() && !w.Config.Communal(file.Path) {
		w.Console.Note("%s includes work by %s", w.Paths.Shown(file.Path), credit.Besides(w.Writer))
	}
}
