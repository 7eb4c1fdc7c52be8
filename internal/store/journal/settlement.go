package journal

import (
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// A Settlement is what a Resolve event decided: some lines of earlier changes now count as Winner's.
// If the event changed the file too, that change is Winner's as well.
type Settlement struct {
	Winner    string     `json:"winner"`
	Turn      int        `json:"turn,omitempty"` // Winner's turn that the event's own change counts in
	Handovers []Handover `json:"handovers,omitempty"`
	// Entries are the appends that an adoption hands over.
	Entries []Entry `json:"entries,omitempty"`
}

// A Handover gives one earlier change, or a part of it, to the winner of a Settlement.
type Handover struct {
	Seq    Position         `json:"seq,omitempty"` // with Before and After, it tells which change
	Before snapshot.Version `json:"before,omitzero"`
	After  snapshot.Version `json:"after,omitzero"`
	Turn   int              `json:"turn,omitempty"` // the winner's turn that it counts in
	Cut    *Cut             `json:"cut,omitempty"`  // nil if all of the change is handed over
}

// A Cut makes two changes of one: the part that is handed over, and the part that its writer keeps.
type Cut struct {
	Between    snapshot.Version `json:"between,omitzero"` // the content after the first of them
	GivenFirst bool             `json:"given_first,omitempty"`
	Given      []lines.Hunk     `json:"given,omitempty"`
	Kept       []lines.Hunk     `json:"kept,omitempty"`
}

// OnlyReassigns reports whether the event changes whose some lines are, and leaves the file as it is.
func (e Event) OnlyReassigns() bool {
	return slices.Contains([]Kind{Adopt, Resolve}, e.Kind) && e.Before == e.After
}

// Versions lists the stored contents that a replay of the event needs.
func (e Event) Versions() []snapshot.Version {
	versions := []snapshot.Version{e.Before, e.After}
	if e.Entry.Copy.Exists() {
		versions = append(versions, e.Entry.Copy)
	}
	if e.Settlement == nil {
		return versions
	}
	for _, handover := range e.Settlement.Handovers {
		versions = append(versions, handover.Before, handover.After)
		if handover.Cut != nil {
			versions = append(versions, handover.Cut.Between)
		}
	}
	return versions
}
