package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// This file settles JSON and TOML by key, so that the other keys on a line, and the commas between them, stay right.

// keyOverlaps lists the keys that several writers have changed. It reports false if the file must go by lines.
func (w *Weave) keyOverlaps() (overlaps []Overlap, parted bool) {
	if w.linesWillDo() || w.keys() == nil || slices.ContainsFunc(w.lineOverlaps(), Overlap.isOnComments) {
		return nil, false
	}
	k := w.keys()
	for i, spot := range k.spots {
		group := lineGroup{steps: k.standing(w, spot)}
		if !group.hasRivals() {
			continue
		}
		overlap := Overlap{Sides: group.sides(), Committed: spot.Text(k.head), spot: &k.spots[i]}
		overlap.First, overlap.Last = spot.Lines(k.disk())
		for s, side := range overlap.Sides {
			overlap.Sides[s].Lines = spot.Text(k.versions[k.versionAfter(side.last())])
		}
		if !w.canCopy(overlap) {
			return nil, false
		}
		overlaps = append(overlaps, overlap)
	}
	slices.SortStableFunc(overlaps, func(a, b Overlap) int { return a.First - b.First })
	return overlaps, true
}

// versionAfter returns the place of the first version that holds what a step did.
func (k *keyHistory) versionAfter(index int) int {
	return slices.IndexFunc(k.steps, func(steps []*Step) bool { return steps[len(steps)-1].index >= index })
}

// canCopy reports whether each step of a key's overlap lies between two versions that parse, and each side fits the
// disk.
func (w *Weave) canCopy(overlap Overlap) bool {
	k := w.keys()
	spansSteps := func(step *Step) bool { return len(k.steps[k.versionAfter(step.index)]) > 1 }
	fails := func(side Side) bool {
		_, err := w.ruledByKey([]Ruling{{Overlap: overlap, Version: &side}})
		return err != nil
	}
	return !slices.ContainsFunc(overlap.Steps(), spansSteps) && !slices.ContainsFunc(overlap.Sides, fails)
}

func (w *Weave) ruledByKey(rulings []Ruling) (snapshot.File, error) {
	k := w.keys()
	var copies []document.Transplant
	for _, ruling := range lists.Filter(rulings, func(r Ruling) bool { return r.Version != nil }) {
		copies = append(copies, document.Transplant{Spot: *ruling.spot,
			From: k.versions[k.versionAfter(ruling.Version.last())]})
	}
	if len(copies) == 0 {
		return w.current, nil
	}
	return w.withCopies(k.disk(), copies, w.current.Mode)
}

func (w *Weave) withCopies(start *document.Document, copies []document.Transplant, mode string) (snapshot.File, error) {
	result, err := w.keys().transplanted(start, copies)
	if err != nil {
		return snapshot.File{}, err
	}
	return w.encode(snapshot.NewFile(result.Content(), mode))
}

func (s *settler) byKey(rulings []Ruling) (err error) {
	given := map[int][]document.Spot{}
	for _, ruling := range rulings {
		for _, side := range ruling.Yielding {
			for _, step := range lists.Filter(side.Steps, func(step *Step) bool { return !s.isWinners(step) }) {
				given[step.index] = append(given[step.index], *ruling.spot)
			}
		}
	}
	for _, step := range s.window.steps {
		if len(given[step.index]) == 0 {
			continue
		}
		if err := s.cutByKey(step, given[step.index]); err != nil {
			return err
		}
	}
	s.result.File, err = s.ruledByKey(rulings)
	return err
}

// cutByKey hands over what a step did to some keys.
func (s *settler) cutByKey(step *Step, spots []document.Spot) error {
	k := s.keys()
	at := k.versionAfter(step.index)
	start, source := k.versions[at], k.head
	if at > 0 {
		source = k.versions[at-1]
	}
	cut, mode := journal.Cut{GivenFirst: s.givesFirst(step) && step.Before.Exists()}, step.After.Mode
	if cut.GivenFirst {
		start, source, mode = source, start, step.Before.Mode
	}
	copies := make([]document.Transplant, len(spots))
	for i, spot := range spots {
		copies[i] = document.Transplant{Spot: spot, From: source}
	}
	between, err := s.withCopies(start, copies, mode)
	if err == nil {
		s.handOver(step, &cut, between)
	}
	return err
}
