package vanished

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// An origin is what a renamed file was committed as, and who has moved it since.
type origin struct {
	committed snapshot.File
	renames   []journal.Event
}

// formerPaths lists the paths that the file has been renamed from.
func (t *trail) formerPaths() (paths []string) {
	for _, event := range t.events {
		if event.From != "" {
			paths = append(paths, event.From)
		}
	}
	return paths
}

// originOf tells a renamed file from a new one, whose lines would all be somebody's work.
func (t *trail) originOf(ctx context.Context, work change, held state) (origin, error) {
	var renames []journal.Event
	held.copied = false // a scan found it uncommitted under its new name, which says nothing of the old one
	for _, event := range slices.Backward(t.events) {
		if event.From == "" || event.Position() > held.last.at || work.base.Exists() || work.isEmpty() {
			continue
		}
		renames = append(renames, event)
		heads, err := t.commits.under(ctx, event.From, held)
		if committed := closest(heads, work.version); err != nil || committed.Exists() {
			return origin{committed, renames}, err
		}
	}
	return origin{committed: work.base}, nil
}

// whose takes out of some lost work what the event that removed it had a right to remove, its writer's own.
// It also says who made the rest; "" is the unknown writer. remover may be nil.
func (t *trail) whose(work change, from origin, held state, remover *journal.Event) (change, []string) {
	if work.isEmpty() {
		if len(held.appends) > 0 {
			return work, t.names(&held.appends[len(held.appends)-1])
		}
		return work, nil
	}
	until := lists.Filter(t.events, func(e journal.Event) bool { return e.Position() <= held.last.at })
	wipes := remover != nil && (!remover.After.Exists() || remover.Reset || remover.After.ID == from.committed.ID)
	if remover != nil && !wipes && t.isAllRemovers(work, until, remover) {
		return newChange(work.version, work.version), nil
	}
	woven := weave.NewChain(until, from.committed.Version, work.version.Version).Inherited(t.w.Heir).
		Weave(weave.Contents{Head: from.committed, Current: work.version, Load: t.w.Store.Get, Path: t.path})
	// What changed during a command may be the person's save, so wiping it out is not removing one's own work.
	// A program that only writes its output again wipes nothing out.
	mayBePersons := func(step *weave.Step) bool {
		removesFile := !remover.After.Exists()
		removesNewFile := removesFile && isCertain(remover) && !from.committed.Exists()
		return step.Likely && removesNewFile || step.MayBeSave && (removesFile || remover.Reset || remover.Unjudged)
	}
	var own []weave.Change
	var writers []string
	for _, rename := range from.renames {
		if remover == nil || !t.isOwn(&rename, remover) {
			writers = append(writers, t.names(&rename)...)
		}
	}
	for _, one := range woven.Changes() {
		others := 0
		for _, step := range one.Authors {
			switch isOwn := remover != nil && t.isOwn(&step.Event, remover); {
			case !isOwn:
				writers, others = append(writers, t.names(&step.Event)...), others+1
			case mayBePersons(step), takesSave(remover, step, wipes):
				writers, others = append(writers, ""), others+1
			}
		}
		if others == 0 && len(one.Authors) > 0 {
			own = append(own, one)
		}
	}
	switch {
	case len(writers) == 0 && len(own) == 0: // the weave has no change for it, as for a new empty file
		if remover == nil || held.by == nil || !t.isOwn(held.by, remover) {
			return work, t.names(held.by)
		}
		fallthrough
	case len(writers) == 0:
		return newChange(work.version, work.version), nil
	case len(own) > 0 && len(from.renames) == 0:
		if base, err := woven.With(own); err == nil { // else the others' lines stand on these, and need them
			work = newChange(base.File, work.version)
		}
	}
	return work, lists.Distinct(writers)
}

// takesSave reports whether a command has wiped out or written over what may be the person's save.
// A program that only writes its own output again, as a generator does, is not reported each time.
func takesSave(remover *journal.Event, step *weave.Step, wipes bool) bool {
	return step.MayBeSave && (wipes || remover.Unjudged || remover.Likely && !remover.SameCommand(step.Event))
}

// isAllRemovers reports whether some lost work is all from its remover's own last edits among events.
// Whatever those edits had replaced was lost then, or is an overlap, and is not lost again now.
func (t *trail) isAllRemovers(work change, events []journal.Event, remover *journal.Event) bool {
	before := work.version.Version
	for _, event := range slices.Backward(events) {
		isOwnEdit := event.Kind.DirectEdit() && !event.Restored && !event.MayBeSave && t.isOwn(&event, remover)
		if !isOwnEdit || event.After != before || event.From != "" {
			break
		}
		before = event.Before
	}
	if before == work.version.Version {
		return false
	}
	earlier, stored := t.load(before)
	return stored && work.without(earlier, reworded).size() == work.size()
}

// isOwn reports whether one writer made both of two events.
func (t *trail) isOwn(made, remover *journal.Event) bool {
	names := t.names(made)
	return !made.Unsure && !slices.Contains(names, "") && len(names) == 1 && !remover.Unsure &&
		!isCommitHooks(remover) && slices.Equal(names, t.names(remover))
}

// names lists who made an event, which may be nil. "" is the unknown writer.
func (t *trail) names(event *journal.Event) (names []string) {
	if event == nil || len(event.Writers()) == 0 {
		return []string{""}
	}
	for _, name := range event.Writers() {
		names = append(names, t.w.Heir(name))
	}
	return lists.Distinct(names)
}
