package rules

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Sweep is staging that takes files without naming them.
type Sweep struct {
	Command string      // as typed
	Entries []git.Entry // what it takes
	// Instead is the cotenant command that does the same with named files.
	Instead string
	Outcome string
}

// CheckSweep applies the setting staging.sweep to a command that has yet to stage anything.
func CheckSweep(ctx context.Context, w *workspace.Workspace, sweep Sweep) error {
	what := "files"
	if len(sweep.Entries) > 0 {
		what = text.Count(len(sweep.Entries), "file")
	}
	return sweep.judge(ctx, w, refuse("%s is a sweep: it takes %s without naming them", sweep.Command, what))
}

// judge completes a refusal, and lets it stand, turns it into a warning, or drops it.
func (s Sweep) judge(ctx context.Context, w *workspace.Workspace, refusal *failure.Error) error {
	if w.Config.Staging.Sweep == config.Allow {
		return nil
	}
	files, err := attribution.Inspect(ctx, w, s.Entries)
	if err != nil {
		return err
	}
	harmless := takesOnlyOwn(w, files)
	if harmless && w.Config.Staging.Sweep == config.Own {
		return nil
	}
	refusal.About(git.Paths(s.Entries)...).Show(ListOwners(w, files)).WithOutcome(s.Outcome)
	if w.Config.Staging.Sweep == config.Warn {
		w.Console.Warn("%s\n%s", refusal.Reason, strings.TrimSuffix(refusal.Detail, "\n"))
		return nil
	}
	if s.Instead != "" {
		refusal.Fixes = append(s.waysOut(w, files), refusal.Fixes...)
	}
	if harmless && !w.Named() {
		refusal.Fix("to let a sweep pass when it takes no other writer's work: %s staging.sweep own",
			w.Paths.Offer("set", config.FileName))
	}
	return refusal
}

// waysOut offers the same command on the caller's own files, and then with those that may be the person's.
func (s Sweep) waysOut(w *workspace.Workspace, files []*attribution.File) []string {
	var own, inDoubt []string
	for _, file := range files {
		if file.Credit().Surely(w.Writer) {
			own = append(own, file.Path)
		} else if file.InDoubtFor(w.Writer) && !attribution.IsLitterByName(file.Entry) {
			inDoubt = append(inDoubt, file.Path)
		}
	}
	verb, _, _ := strings.Cut(s.Instead, " ")
	ending := ""
	if verb == "try" {
		ending = " -- COMMAND"
	}
	ways := []string{verb + " the files that you mean by name: " + w.Paths.Offer(s.Instead, own...) + ending}
	if len(inDoubt) > 0 {
		offer := attribution.OfferByName(w, s.Instead, append(own, inDoubt...))
		ways = append(ways, warnOfSaves(w, inDoubt)+": "+offer+ending)
	}
	isWriters := func(file *attribution.File) bool { return !takesOnlyOwn(w, []*attribution.File{file}) }
	if verb == "commit" && !w.Named() && slices.ContainsFunc(files, isWriters) {
		ways = append(ways, "or one writer's lines alone: cotenant commit -m MESSAGE --writer NAME")
	}
	return ways
}

// takesOnlyOwn reports whether all of the files' changes are certainly the caller's.
// The person's are those of no named writer.
func takesOnlyOwn(w *workspace.Workspace, files []*attribution.File) bool {
	return !slices.ContainsFunc(files, func(file *attribution.File) bool {
		credit := file.Credit()
		if !w.Named() {
			return slices.ContainsFunc(credit.Writers, func(name string) bool { return name != writer.Person })
		}
		return !credit.Only(w.Writer) || credit.Likely
	})
}

// DirectoryIsNamed reports whether taking all the changes under some named directories is no sweep.
func DirectoryIsNamed(ctx context.Context, w *workspace.Workspace, dirs []string, under []git.Entry) (bool, error) {
	files, err := attribution.Inspect(ctx, w, under)
	return err == nil && AllOwn(ctx, w, dirs, files), err
}

// AllOwn reports whether the caller may take every file's change by naming some directories.
func AllOwn(ctx context.Context, w *workspace.Workspace, dirs []string, files []*attribution.File) bool {
	names := attribution.NewNames(ctx, w, dirs)
	return !slices.ContainsFunc(files, func(file *attribution.File) bool {
		credit := file.Credit()
		return !credit.Only(w.Writer) || credit.MayBeSave && !names.Single(file.Path)
	})
}

// checkSwept is CheckSweep for what a sweep has already put into the commit.
func (p pending) checkSwept(ctx context.Context) error {
	changes, err := p.swept(ctx)
	if err != nil || len(changes) == 0 {
		return err
	}
	staging := p.Stagings[changes[len(changes)-1].Path]
	sweep := Sweep{Command: staging.Command, Entries: git.Entries(changes), Instead: CommitCommand(p.Amends)}
	refusal := refuse("%s swept %s into this commit without naming them",
		sweep.Command, text.Count(len(changes), "file"))
	if p.merging() { // cotenant commit does not finish a merge
		sweep.Instead = ""
	}
	if stillStaged := staging.Verb != "commit"; stillStaged {
		refusal.Fix("or unstage them, and git add yours by name: %s", p.unstaging(git.ChangedPaths(changes)))
	} else if p.merging() {
		refusal.Fix("git add the files that you mean by name, then commit without -a")
	}
	return sweep.judge(ctx, p.w, refusal)
}

// CommitCommand is the cotenant command to offer in place of a git commit.
func CommitCommand(amends bool) string {
	if amends {
		return "commit --amend -m MESSAGE"
	}
	return "commit -m MESSAGE"
}

// swept returns the changes that came in by a sweep. The mark of a sweep outlives a commit that then named
// the file, so it does not count for what git reset --soft has taken back from such a commit.
func (p pending) swept(ctx context.Context) ([]git.Change, error) {
	takenBack := sync.OnceValue(func() journal.Landing {
		tip, _ := p.w.Repo.Resolve(ctx, "ORIG_HEAD")
		return p.w.Journal.LandingOf(tip)
	})
	var newer, older []git.Change
	for _, change := range p.Changes {
		switch staging, seen := p.Stagings.Of(change); {
		case !seen || staging.How != journal.Swept:
		case journal.Precedes(staging.Time, takenBack().Time):
			older = append(older, change)
		default:
			newer = append(newer, change)
		}
	}
	older, err := withoutTakenBack(ctx, p.w, p.Parent, older)
	return append(older, newer...), err
}
