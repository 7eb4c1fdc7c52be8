package weave

import (
	"cmp"
	"slices"

	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// Name is how a command names the side. Lines whose writer is not known count as the person's.
func (s Side) Name() string { return cmp.Or(s.Writer, writer.Person) }

// VersionOf returns the latest side that goes by a name, or nil.
func (o Overlap) VersionOf(name string) (found *Side) {
	for i, side := range o.Sides {
		isLater := found == nil || side.last() > found.last()
		if side.Name() == name && isLater {
			found = &o.Sides[i]
		}
	}
	return found
}

// OnDisk returns the side that changed the lines last.
func (o Overlap) OnDisk() Side {
	return slices.MaxFunc(o.Sides, func(a, b Side) int { return a.last() - b.last() })
}

// IsCorrected reports whether the person, or an unknown writer, changed the lines last.
func (o Overlap) IsCorrected() bool { return o.OnDisk().Name() == writer.Person }

// RivalOf names the last writer besides one to have changed the lines.
func (o Overlap) RivalOf(name string) string {
	o.Sides = slices.DeleteFunc(slices.Clone(o.Sides), func(side Side) bool { return side.Name() == name })
	if len(o.Sides) == 0 {
		return name
	}
	return o.OnDisk().Name()
}

// Undone lists the steps whose changes the ruling takes off the disk.
func (r Ruling) Undone() []*Step {
	if r.Version == nil {
		return nil
	}
	return r.After(r.Version.Writer)
}

// NextDisputes returns what one command should settle for a writer that was refused over some overlaps.
// A command names one winner, so these are the disputes that are like the first. Any others follow at the next refusal.
func (w *Weave) NextDisputes(name string, contested []Overlap) []Overlap {
	all := w.disputesOver(name, contested)
	return lists.Filter(all, func(o Overlap) bool {
		return o.RivalOf(name) == all[0].RivalOf(name) && o.OnDisk().Name() == all[0].OnDisk().Name()
	})
}

// disputesOver returns a writer's Disputes that lie at some overlaps, or all of them if none does, as where only keys
// meet.
func (w *Weave) disputesOver(name string, contested []Overlap) []Overlap {
	own := lists.Filter(w.Disputes(), func(o Overlap) bool { return o.VersionOf(name) != nil })
	meets := func(a Overlap) bool {
		return slices.ContainsFunc(contested, func(b Overlap) bool {
			return a.First <= max(b.First, b.Last) && b.First <= max(a.First, a.Last)
		})
	}
	if there := lists.Filter(own, meets); len(there) > 0 {
		return there
	}
	return own
}

// IsWhole reports whether the file is not text, so that all of it counts as one line.
func (w *Weave) IsWhole() bool { return w.opaque }
