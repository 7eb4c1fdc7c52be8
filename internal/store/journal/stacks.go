package journal

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Place is where a recorded branch's changes are.
type Place string

// The places of a branch.
const (
	Held    Place = ""        // on disk, and its writer commits to it
	Beneath Place = "beneath" // on disk without a writer, because another branch stands on it
	Away    Place = "away"    // off the disk
	Nowhere Place = "nowhere" // to store a branch so is to forget it
)

// OnDisk reports whether the branch's changes are on disk.
func (b Branch) OnDisk() bool {
	return b.Name != "" && b.Ended == "" && (b.Place == Held || b.Place == Beneath)
}

// StandsOn reports whether the branch is stacked right on top of another.
func (b Branch) StandsOn(lower Branch) bool { return b.Stacked && b.Base == lower.Ref() }

// A BranchList is some recorded branches.
type BranchList []Branch

// Named finds a branch that has not ended.
func (l BranchList) Named(name string) (Branch, bool) {
	return l.first(func(b Branch) bool { return b.Name == name && b.Ended == "" })
}

// Has reports whether Named finds a branch.
func (l BranchList) Has(name string) bool {
	_, has := l.Named(name)
	return has
}

// Under finds the branch that one is stacked on.
func (l BranchList) Under(upper Branch) (Branch, bool) {
	return l.first(func(b Branch) bool { return b.Ended == "" && upper.StandsOn(b) })
}

// Above lists the branches that are stacked right on top of one.
func (l BranchList) Above(lower Branch) BranchList {
	return lists.Filter(l, func(b Branch) bool { return b.Ended == "" && b.StandsOn(lower) })
}

// Stack returns a branch with all that it stands on, the lowest first.
func (l BranchList) Stack(top Branch) BranchList {
	stack := BranchList{top}
	for lower, stands := l.Under(top); stands && !stack.Has(lower.Name); lower, stands = l.Under(lower) {
		stack = slices.Insert(stack, 0, lower)
	}
	return stack
}

// LowestFirst returns the branches in an order in which each comes after what it stands on.
func (l BranchList) LowestFirst() BranchList {
	return slices.SortedStableFunc(slices.Values(l), func(a, b Branch) int { return len(l.Stack(a)) - len(l.Stack(b)) })
}

// OnDisk lists those whose changes are on disk.
func (l BranchList) OnDisk() BranchList { return lists.Filter(l, Branch.OnDisk) }

// Touches reports whether any of the branches changes any of some files.
func (l BranchList) Touches(paths ...string) bool {
	return slices.ContainsFunc(l, func(b Branch) bool { return b.Touches(paths...) })
}

// With returns the list as it is once some branches are stored. Each replaces the record of its name. One that is
// taken or ended also replaces its writer's, and if it has no name it leaves the writer with none.
func (l BranchList) With(changed ...Branch) BranchList {
	l = slices.Clone(l)
	for _, next := range changed {
		l = slices.DeleteFunc(l, func(old Branch) bool {
			sameWriter := old.Writer == next.Writer
			// Word of an ending must not remove the record of whoever has taken the branch over.
			isSame := old.Name == next.Name && old.Ended == "" && (next.Ended == "" || sameWriter)
			return isSame || sameWriter && old.Place == Held && next.Place == Held
		})
		if next.Name != "" && next.Place != Nowhere {
			l = append(l, next)
		}
	}
	slices.SortStableFunc(l, func(a, b Branch) int { return strings.Compare(a.Name, b.Name) })
	return l
}

// of finds the branch that a writer has, or has lost without being told.
func (l BranchList) of(writer string) (Branch, bool) {
	return l.first(func(b Branch) bool { return b.Writer == writer && b.Place == Held })
}

func (l BranchList) first(wanted func(Branch) bool) (Branch, bool) {
	if at := slices.IndexFunc(l, wanted); at >= 0 {
		return l[at], true
	}
	return Branch{}, false
}
