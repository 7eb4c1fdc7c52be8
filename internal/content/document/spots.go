package document

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A Spot is the smallest part in which some versions of a document differ, and so the unit of a split or a merge.
type Spot struct {
	key Key
	// shell is set if the spot stands only for the presence of an object or an array, whose children have their own
	// spots.
	shell bool
}

// In returns what a document has at the spot, for comparing, or "" if it has nothing.
func (s Spot) In(d *Document) string {
	n := d.root.at(s.key...)
	if s.shell && n != nil {
		return "there"
	}
	return n.meaning()
}

// Describe shows the key, and what a document has there.
func (s Spot) Describe(d *Document) string {
	n := d.root.at(s.key...)
	switch {
	case n == nil:
		return s.key.String() + " is not there"
	case n.value == span{}:
		return n.key().String() + " is a table"
	}
	oneLine := strings.Join(strings.Fields(string(d.source[n.value.start:n.value.end])), " ")
	return n.key().String() + " is " + text.Clip(oneLine, 80)
}

// Spots lists the places where a series of versions differ, each version from the next, or the first from beside.
// beside may be nil.
func Spots(beside *Document, versions ...*Document) []Spot {
	roots := []*node{cmp.Or(beside, versions[0]).root}
	for _, version := range versions {
		roots = append(roots, version.root)
	}
	return spotsAt(nil, roots)
}

// spotsAt is Spots for the value at one key. versions[0] is the value in the document beside.
func spotsAt(key Key, versions []*node) []Spot {
	changes := 0
	for i := 1; i < len(versions); i++ {
		if versions[i].meaning() != versions[i-1].meaning() {
			changes++
		}
	}
	if changes == 0 {
		return nil
	}
	present := lists.Filter(versions, func(n *node) bool { return n != nil })
	comesOrGoes := len(present) < len(versions)
	names, divides := partsOf(versions, present)
	onlyComesOrGoes := comesOrGoes && changes == 1
	if !divides || onlyComesOrGoes {
		return []Spot{{key: key}}
	}
	var spots []Spot
	children := make([]*node, len(versions))
	for _, name := range names {
		for i, version := range versions {
			children[i] = version.at(name)
		}
		spots = append(spots, spotsAt(append(slices.Clip(key), name), children)...)
	}
	if comesOrGoes {
		spots = append(spots, Spot{key, true})
	}
	return spots
}

// partsOf names a value's parts, and reports whether all versions of the value divide into those parts.
func partsOf(versions, present []*node) (names []string, divides bool) {
	first := present[0]
	if slices.ContainsFunc(present, func(n *node) bool { return n.kind != first.kind || n.kind == scalar }) {
		return nil, false
	}
	if first.kind == array && !onlyGrowsOrShrinks(versions) {
		for _, child := range first.children {
			names = append(names, child.name)
		}
		// An index identifies an element only if each version has changed at most one element.
		for i := 1; i < len(versions); i++ {
			changed := lists.Filter(names, func(name string) bool {
				return versions[i].at(name).meaning() != versions[i-1].at(name).meaning()
			})
			changesSeveral := len(changed) > 1 && i > 1
			if len(present) < len(versions) || len(versions[i].children) != len(names) || changesSeveral {
				return nil, false
			}
		}
		return names, true
	}
	seen := map[string]bool{}
	for _, version := range present {
		for _, name := range version.names() {
			if !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	return names, true
}

// onlyGrowsOrShrinks reports whether an array's elements can be identified by value: no version reorders or changes
// any element. Swapping an element for one that an earlier version had counts as a removal and a return.
func onlyGrowsOrShrinks(versions []*node) bool {
	seen := map[string]bool{}
	for i := 1; i < len(versions); i++ {
		old, next := versions[i-1], versions[i]
		for _, name := range old.names() {
			seen[name] = true
		}
		kept := lists.Filter(old.names(), func(name string) bool { return next.at(name) != nil })
		addsNew := slices.ContainsFunc(next.names(), func(name string) bool { return !seen[name] })
		inOrder := slices.Equal(kept, lists.Filter(next.names(), func(name string) bool { return old.at(name) != nil }))
		replacesOne := addsNew && len(kept) < len(old.names())
		blursElements := !inOrder || replacesOne
		if i > 1 && blursElements {
			return false
		}
	}
	return true
}

// IsShell reports whether the spot stands only for an object or an array being there.
func (s Spot) IsShell() bool { return s.shell }
