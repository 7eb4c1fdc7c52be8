// Package attribution tells whose a change is. It only reads the journal; package recorder writes it.
package attribution

import (
	"slices"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// An Attribution sums up who made some steps.
type Attribution struct {
	Writers []string // sorted
	Unknown bool     // some of the work is nobody's known
	Likely  bool     // some of it was found only by comparing
	Unsure  bool     // some of it may as well be an editor's save, and is protected like unknown work
}

// Credit sums steps up.
func Credit(steps []*weave.Step) Attribution {
	credit := Attribution{Writers: []string{}}
	for _, step := range steps {
		credit.Writers = append(credit.Writers, step.Writers()...)
		credit.Unknown, credit.Likely = credit.Unknown || step.Unknown(), credit.Likely || step.Likely
		credit.Unsure = credit.Unsure || step.Unsure
	}
	slices.Sort(credit.Writers)
	credit.Writers = slices.Compact(credit.Writers)
	return credit
}

// Credit sums up who made the file's change.
func (f *File) Credit() Attribution { return Credit(f.Steps) }

// Only reports whether all of the work is one writer's.
func (a Attribution) Only(name string) bool {
	byAnother := slices.ContainsFunc(a.Writers, func(other string) bool { return other != name })
	return !a.Unknown && !a.Unsure && !byAnother
}

// All describes everybody, for a sentence.
func (a Attribution) All() string { return a.Besides("") }

// Besides describes everybody but one writer, for a sentence.
func (a Attribution) Besides(name string) string {
	others := lists.Filter(a.Writers, func(other string) bool { return other != name })
	mayBeThePersons := a.Unsure && len(others) == 0
	if a.Unknown || mayBeThePersons {
		others = append(others, "")
	}
	return writer.Labels(others)
}

// Claimants lists the other writers whose work a commit of the whole file would take.
// A subagent may take its parent's.
// Ledgers, generated files, and cooperative, stray or cosmetic changes are nobody's to claim.
func Claimants(w *workspace.Workspace, file *File) []string {
	if w.Config.Communal(file.Path) {
		return nil
	}
	return Credit(lists.Filter(file.Steps, func(step *weave.Step) bool {
		cosmetic := file.rewriting != nil && !file.rewriting[step]
		return !step.Kind.Cooperative() && !step.Stray && !cosmetic && !slices.ContainsFunc(step.Writers(), w.ActsFor)
	})).Writers
}

// ActiveClaimants is Claimants narrowed to those still at work, or with a branch that changes the file.
func ActiveClaimants(w *workspace.Workspace, file *File) []string {
	return lists.Filter(Claimants(w, file), func(name string) bool {
		if w.IsActive(name) {
			return true
		}
		branch, _ := w.Journal.BranchOf(name)
		return branch.Touches(file.Path)
	})
}

// TakesLikely returns whether a command takes the caller's likely changes to a file. It does with --likely,
// and if one of its paths is the file or a directory above it. The root of the tree names nothing.
func TakesLikely(paths []string, likely bool) func(path string) bool {
	named := git.NewPathSet(paths)
	named["."] = likely
	return named.Covers
}

// Cooperative reports whether only append, set and update have changed the file.
func (f *File) Cooperative() bool {
	return !slices.ContainsFunc(f.Steps, func(step *weave.Step) bool { return !step.Kind.Cooperative() })
}

// ChangedBy reports whether a writer made some of the file's change.
// With likely, a change that was found only by comparing counts too.
func (f *File) ChangedBy(name string, likely bool) bool {
	return slices.ContainsFunc(f.Steps, func(step *weave.Step) bool {
		sureEnough := likely || !step.Likely
		return step.By(name) && sureEnough
	})
}
