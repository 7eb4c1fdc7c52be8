package provenance

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/ledger"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/overlaps"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A judge turns inspected files into verdicts, from evidence gathered once for all of them.
type judge struct {
	w        *workspace.Workspace
	live     *attribution.Liveness
	stagings journal.Stagings
	ledgers  []ledger.Tail
	active   []journal.Writer
	now      time.Time
}

func newJudge(ctx context.Context, w *workspace.Workspace, descriptors bool) (*judge, error) {
	ledgers, err := ledger.Tails(ctx, w)
	return &judge{
		w, attribution.NewLiveness(w, descriptors), w.Journal.Stagings(), ledgers, w.ActiveWriters(), time.Now(),
	}, err
}

func (j *judge) isActive(name string) bool {
	return slices.ContainsFunc(j.active, func(active journal.Writer) bool { return active.Name == name })
}

func stateOf(entry git.Entry) State {
	switch {
	case entry.Conflicted:
		return Conflicted
	case entry.Untracked:
		return Untracked
	case entry.Ignored:
		return Ignored
	case entry.Staged == 'D' || entry.Unstaged == 'D':
		return Deleted
	case entry.RenamedFrom != "":
		return Renamed
	case entry.Staged == 'A' || entry.Unstaged == 'A':
		return Added
	case entry.Staged == '.' && entry.Unstaged == '.':
		return Clean
	}
	return Modified
}

func (j *judge) ownerOf(credit attribution.Attribution) (Owner, Confidence) {
	confidence := Certain
	if credit.Likely || credit.Unknown {
		confidence = Likely
	}
	switch {
	case len(credit.Writers) == 0 && credit.Likely:
		return Unknown, Likely
	case len(credit.Writers) == 0:
		return Unknown, NoConfidence
	case len(credit.Writers) > 1 || credit.Unknown:
		return Shared, confidence
	case credit.Writers[0] == j.w.Writer:
		return You, confidence
	}
	return Other, confidence
}

func (v *Verdict) add(source Source, when time.Time, format string, args ...any) {
	v.Evidence = append(v.Evidence, Evidence{source, when, fmt.Sprintf(format, args...)})
}

func (j *judge) verdict(file *attribution.File) Verdict {
	verdict := Verdict{
		Path: file.Path, From: file.RenamedFrom, State: stateOf(file.Entry), Staged: file.Staged != '.',
		Owner: NoOwner, Writers: []string{}, Confidence: NoConfidence, Activity: Quiet, Evidence: []Evidence{},
		MovedFrom: file.OldPath(),
	}
	var changed time.Time
	if info, err := os.Lstat(j.w.Repo.Named(file.Path)); err == nil {
		changed = info.ModTime()
	}
	dirty := verdict.State != Clean && verdict.State != Ignored
	credit, maybe := attribution.Shown(file.Steps)
	if dirty {
		j.addJournal(&verdict, file)
		verdict.add(FromStatus, j.now, "%s", describeStatus(verdict.State, file.Entry))
	}
	// Staging a file by name, or claiming it in a ledger, makes it likely that the change is that writer's.
	for _, hint := range []string{j.addStaging(&verdict, file.Entry), j.addLedgers(&verdict, changed)} {
		if hint != "" && len(credit.Writers)+len(maybe) == 0 {
			credit = attribution.Attribution{Writers: []string{hint}, Likely: true}
		}
	}
	if dirty {
		verdict.Writers, verdict.Maybe = credit.Writers, maybe
		verdict.Owner, verdict.Confidence = j.ownerOf(credit)
	}
	j.addErased(&verdict, file)
	if !changed.IsZero() {
		verdict.add(FromMtime, changed, "last written; this names no writer")
	} else if last := len(file.Events) - 1; last >= 0 {
		changed = file.Events[last].Time
	}
	if j.w.Config.Files.Generated.Match(file.Path) {
		verdict.add(FromConfig, j.now, "a generated file, which belongs to nobody and commits whole")
	}
	if j.now.Sub(changed).Abs() < j.w.Config.Live.Recent.Duration {
		verdict.Activity = Recent
	}
	if source, reason := j.live.Why(file.Path, file.Events); reason != "" {
		verdict.Activity = Live
		verdict.add(Source(source), j.now, "%s", reason)
	}
	return verdict
}

// addErased cites the overlaps that git cannot see. In a file that is as in HEAD, their writers are its owners.
func (j *judge) addErased(verdict *Verdict, file *attribution.File) {
	if len(file.Collisions) > 0 { // those already lead to resolve
		return
	}
	var steps []*weave.Step
	for _, overlap := range file.Erased() {
		steps = append(steps, overlap.Steps()...)
	}
	if len(steps) == 0 {
		return
	}
	credit := attribution.Credit(steps)
	verdict.add(FromJournal, j.now, "%s changed the same lines, which are now as committed again", credit.All())
	if verdict.State == Clean {
		verdict.Writers = credit.Writers
		verdict.Owner, verdict.Confidence = j.ownerOf(credit)
	}
}

// addBranches says which of a verdict's lines are committed to a writer's branch.
func addBranches(ctx context.Context, verdict *Verdict, views *branches.Views, file *attribution.File) error {
	holding, err := views.Of(ctx, file)
	verdict.Branch, verdict.Safe, verdict.settled = holding.Branch, holding.All, holding.Settled && len(file.Erased()) == 0
	verdict.uncommittedBy = lists.Filter(verdict.Writers, func(name string) bool { return !holding.HasAllOf(name) })
	for i := range min(len(verdict.Lines), len(holding.Lines)) {
		verdict.Lines[i].Branch = holding.Lines[i]
	}
	if err != nil || holding.Branch == "" || verdict.settled || !hasOverlap(file) {
		return err
	}
	verdict.settled, err = overlaps.AreAllStacked(ctx, file)
	return err
}

func describeStatus(state State, entry git.Entry) string {
	switch {
	case entry.Untracked || entry.Conflicted:
		return string(state)
	case entry.Staged == '.':
		return string(state) + ", not staged"
	case entry.Unstaged == '.':
		return string(state) + ", staged"
	}
	return string(state) + ", partly staged"
}

// addJournal cites each writer's latest change that is still in the file.
func (j *judge) addJournal(verdict *Verdict, file *attribution.File) {
	steps := slices.Clone(file.Steps)
	slices.SortStableFunc(steps, func(a, b *weave.Step) int { return cmp.Compare(b.Position(), a.Position()) })
	cited := map[string]bool{}
	for _, step := range steps {
		who := fmt.Sprint(step.Writers(), step.InDoubt())
		switch {
		case cited[who]:
		case !step.Unknown():
			event := step.Event
			if event.QuotesFile() && verdict.State == Ignored {
				event.Note = ""
			}
			verdict.add(FromJournal, step.Time, "%s", describeEvent(event))
		case len(file.Events) > 0:
			last := file.Events[len(file.Events)-1]
			verdict.add(FromJournal, last.Time, "it holds changes that no recorded write accounts for")
		}
		cited[who] = true
	}
	if len(file.Collisions) > 0 {
		verdict.add(FromJournal, j.now, "more than one writer changed the same line (%s)",
			text.Count(len(file.Collisions), "line"))
	}
}

func describeEvent(event journal.Event) string {
	what := string(event.Kind)
	if event.Note != "" {
		what += " (" + event.Note + ")"
	}
	if strings.HasPrefix(event.Subagent, event.Writer+"/") {
		event.Writer = event.Subagent
	}
	switch {
	case event.IsFromBranch():
		return fmt.Sprintf("put on disk for %s, %s", writer.Label(event.Writer), event.Note)
	case event.Writer == "" && event.InDoubt():
		return fmt.Sprintf("changed during commands of %s; it may be the person's save", writer.Labels(event.Among))
	case event.Writer == "":
		return fmt.Sprintf("%s by one of %s", what, writer.Labels(event.Among))
	case event.Unsure && event.ByHook:
		return fmt.Sprintf("changed while %s ran for %s", event.Note, writer.Label(event.Writer))
	case event.Unsure:
		return fmt.Sprintf("changed while %s by %s was unfinished or in the background",
			what, writer.Label(event.Writer))
	case event.MayBeSave:
		return fmt.Sprintf("changed during %s by %s; it may be the person's save", what, writer.Label(event.Writer))
	case event.Likely:
		return fmt.Sprintf("changed during %s by %s", what, writer.Label(event.Writer))
	}
	return fmt.Sprintf("%s by %s", what, writer.Label(event.Writer))
}

// addStaging returns the writer who staged exactly what is on disk, by name.
func (j *judge) addStaging(verdict *Verdict, entry git.Entry) string {
	staging, found := j.stagings.Of(git.Change{Path: entry.Path, New: entry.Index})
	if !found || entry.Staged == '.' {
		return ""
	}
	how := cmp.Or(staging.Command, string(staging.How))
	verdict.add(FromIndex, staging.Time, "staged by %s (%s)", writer.Label(staging.Writer), how)
	if staging.How != journal.Named || entry.Unstaged != '.' {
		return ""
	}
	return staging.Writer
}

// addLedgers returns the writer whose stamped entry named the file just after its last change.
func (j *judge) addLedgers(verdict *Verdict, changed time.Time) string {
	var claimants []string
	for _, tail := range j.ledgers {
		if tail.Path == verdict.Path {
			continue
		}
		for _, entry := range tail.Naming(verdict.Path, 3) {
			says := cmp.Or(text.Clip(entry.Text, 160), "an entry names this file")
			verdict.add(FromLedger, cmp.Or(entry.Time, j.now), "%s: %s", entry.Ledger, says)
			after := entry.Time.Sub(changed)
			if entry.Writer != "" && after > -time.Second && after < j.w.Config.Live.Recent.Duration {
				claimants = append(claimants, entry.Writer)
			}
		}
	}
	if claimants = slices.Compact(claimants); len(claimants) == 1 {
		return claimants[0]
	}
	return ""
}

// advise comes last, as a probe may yet find the file live.
func (j *judge) advise(verdict *Verdict, file *attribution.File) {
	name := j.w.Paths.Arguments(verdict.Path)
	names := name
	if from := cmp.Or(verdict.From, file.OldPath()); from != "" {
		names = j.w.Paths.Arguments(verdict.Path, from)
	}
	say := func(advice Advice, format string, args ...any) {
		verdict.Advice, verdict.Next = advice, fmt.Sprintf(format, args...)
	}
	mine := slices.Contains(verdict.Writers, j.w.Writer)
	switch {
	case verdict.State == Conflicted:
		say(Ask, "git left a conflict in it; ask the person before you pick a winner")
	case hasOverlap(file) && !verdict.Safe && !verdict.settled && !j.w.Config.Communal(verdict.Path):
		say(Ask, "writers have changed the same lines; see and settle them: cotenant resolve %s", name)
	case verdict.Activity == Live:
		say(Hold, "somebody is writing it: cotenant wait %s", name)
	case j.changedSinceRead(verdict):
		say(Reread, "it changed since you read it: cotenant read %s", name)
	case j.w.Repo.Outside:
		say(Proceed, "it is in no repository; read it before you replace it")
	case verdict.Owner == NoOwner:
		say(Proceed, "nobody has uncommitted work in it")
	case verdict.Safe && mine:
		say(Proceed, "your changes are committed to %s", verdict.Branch)
	case verdict.Safe:
		say(Leave, "its changes are committed to %s, and stay on disk until that is merged", verdict.Branch)
	case !mine && len(verdict.Maybe) > 0 && !j.w.Named():
		say(Leave, "leave it, or if it is your own save: cotenant adopt %s", name)
	case !mine && slices.Contains(verdict.Maybe, j.w.Writer) && !j.w.Config.Communal(verdict.Path):
		say(Leave, "it may be the person's save; if it is your own change: cotenant adopt %s", name)
	case verdict.Owner == You || j.w.Config.Communal(verdict.Path):
		say(Proceed, "commit it when ready: cotenant commit -m MESSAGE %s", names)
	case mine:
		say(Proceed, "commit only your lines: cotenant commit -m MESSAGE --mine %s", names)
	case slices.ContainsFunc(verdict.Writers, j.isActive):
		say(Leave, "leave it to %s", writer.Labels(verdict.Writers))
	case slices.ContainsFunc(verdict.Maybe, j.isActive):
		say(Leave, "leave it to the person or %s", writer.Labels(verdict.Maybe))
	default:
		say(Leave, "leave it, or if it is yours to finish: cotenant adopt %s", name)
	}
}

func hasOverlap(file *attribution.File) bool {
	return len(file.Collisions) > 0 || len(file.Erased()) > 0
}

func (j *judge) changedSinceRead(verdict *Verdict) bool {
	reading, found := j.w.Journal.Reading(j.w.Writer, verdict.Path)
	if !found {
		return false
	}
	now, err := snapshot.Read(j.w.Repo.Named(verdict.Path))
	if err != nil || now.ID == reading.Version.ID || now.Oversized() {
		return false
	}
	if verdict.Owner == You && verdict.Confidence == Certain {
		return false
	}
	verdict.add(FromJournal, reading.Time, "you last saw another version")
	return true
}
