// Package attribution tells whose a change is. It only reads the journal; package recorder writes it.
package attribution

import (
	"slices"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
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
	// MayBeSave says that some of it may be a save during a command. That command's writer takes it only by name.
	MayBeSave bool
}

// Credit sums steps up.
func Credit(steps []*weave.Step) Attribution {
	credit := Attribution{Writers: []string{}}
	for _, step := range steps {
		credit.Writers = append(credit.Writers, step.Writers()...)
		credit.Unknown, credit.Likely = credit.Unknown || step.Unknown(), credit.Likely || step.Likely
		credit.Unsure, credit.MayBeSave = credit.Unsure || step.Unsure, credit.MayBeSave || step.MayBeSave
	}
	slices.Sort(credit.Writers)
	credit.Writers = slices.Compact(credit.Writers)
	return credit
}

// Shown is Credit for telling whose some work is. What may be the person's save counts as unknown, and maybe lists
// the writers whose commands were running then.
func Shown(steps []*weave.Step) (credit Attribution, maybe []string) {
	credit = Credit(lists.Filter(steps, func(step *weave.Step) bool { return !step.InDoubt() }))
	if maybe = Credit(lists.Filter(steps, (*weave.Step).InDoubt)).Writers; len(maybe) > 0 {
		credit.Unknown, credit.Likely = true, true
		return credit, maybe
	}
	return credit, nil
}

// Credit sums up who made the file's change.
func (f *File) Credit() Attribution { return Credit(f.Steps) }

// Only reports whether all of the work is one writer's.
func (a Attribution) Only(name string) bool {
	byAnother := slices.ContainsFunc(a.Writers, func(other string) bool { return other != name })
	return !a.Unknown && !a.Unsure && !byAnother
}

// Surely is Only, and that none of the work may be the person's save.
func (a Attribution) Surely(name string) bool { return a.Only(name) && !a.MayBeSave }

// All describes everybody, for a sentence.
func (a Attribution) All() string {
	if a.MayBeSave && !a.Unknown && !slices.Contains(a.Writers, writer.Person) {
		return a.Besides("") + " or the person"
	}
	return a.Besides("")
}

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
		// A script that no hook watches may itself have made what was found during an agent's command.
		duringAnAgents := step.Kind == journal.Shell || len(step.Among) > 0
		mayBeCallers := step.MayBeSave && duringAnAgents && w.Named() && !IsWatched(w)
		isOpenToAll := step.Kind.Cooperative() || step.Stray || cosmetic || mayBeCallers
		return !isOpenToAll && !slices.ContainsFunc(step.Writers(), w.ActsFor)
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
