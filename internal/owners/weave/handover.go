package weave

import (
	"cmp"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
)

// This file replays a settled overlap. The changes that made it become the winner's steps, so that whatever reads
// the chain finds an ordinary history in which one writer made those lines. Every earlier content stays in the chain.

// resolved is the note on a step that a settlement handed over.
const resolved = "resolved"

// settle replays a Resolve event, once the chain has reached the content before it.
func (c *Chain) settle(event journal.Event) {
	settlement := cmp.Or(event.Settlement, &journal.Settlement{Winner: event.Writer}) // blame leaves it out
	// an earlier content may be restored, with the history that it had
	c.steps = slices.Clone(c.steps)
	end := len(c.steps)
	for _, handover := range slices.Backward(settlement.Handovers) {
		at := c.findChange(handover, end)
		if at < 0 { // it has been committed, and dropped from the history
			continue
		}
		parts := handOver(c.steps[at], handover, settlement.Winner)
		if handover.Cut != nil {
			parts[0].Seq = c.positionBefore(at, (*Step).Position)
			if parts[0].original != nil {
				parts[0].original = new(c.positionBefore(at, (*Step).madeAt))
			}
			c.renameOpen(at, parts)
		}
		c.steps, end = slices.Replace(c.steps, at, at+1, parts...), at
	}
	if event.After != event.Before {
		event.Writer, event.Turn = settlement.Winner, settlement.Turn
		c.steps = append(c.steps, &Step{Event: event})
	}
}

// findChange returns the place of the step before end that a handover is about, or -1.
// The contents alone must tell if the step had no position of its own yet, as its call was still under way.
func (c *Chain) findChange(handover journal.Handover, end int) int {
	found := -1
	for at, step := range c.steps[:end] {
		// The first step brings its content in from nowhere, however it came about.
		sameStart := at == 0 || step.Before == handover.Before
		if !sameStart || step.After != handover.After {
			continue
		}
		if found = at; handover.Seq != 0 && step.Position() == handover.Seq {
			break
		}
	}
	return found
}

// positionBefore returns a free position just before that of a step. A commit may yet fall between the two.
func (c *Chain) positionBefore(at int, positionOf func(*Step) journal.Position) journal.Position {
	const near = 256
	position, previous := positionOf(c.steps[at]), journal.Position(0)
	if at > 0 {
		previous = min(positionOf(c.steps[at-1]), position)
	}
	return position - min((position-previous)/2, near)
}

// renameOpen keeps each anchor's list of uncommitted steps right while the step at a place becomes two.
func (c *Chain) renameOpen(at int, parts []*Step) {
	for i, anchor := range c.anchors {
		end := 0
		for place, step := range c.steps {
			if step.After == anchor.After && step.madeAt() <= anchor.Position() {
				end = place + 1
			}
		}
		if at >= end {
			continue
		}
		oldNames := namesOf(c.steps[:end])
		newNames := namesOf(slices.Concat(c.steps[:at], parts, c.steps[at+1:end]))
		for _, gap := range anchor.OpenGaps {
			if gap.After == c.steps[at].After {
				gap.After = parts[0].After
				c.anchors[i].OpenGaps = append(slices.Clip(c.anchors[i].OpenGaps), gap)
			}
		}
		c.anchors[i].Open = nil
		for _, name := range anchor.Open {
			renamed := []string{name}
			switch place := slices.Index(oldNames, name); {
			case place == at:
				renamed = newNames[at : at+2]
			case place > at:
				renamed[0] = newNames[place+1]
			case place >= 0:
				renamed[0] = newNames[place]
			}
			c.anchors[i].Open = append(c.anchors[i].Open, renamed...)
		}
	}
}

// handOver returns the steps that take the place of one.
func handOver(step *Step, handover journal.Handover, winner string) []*Step {
	given := &Step{original: step.original, Event: journal.Event{
		Time: step.Time, Seq: step.Seq, Kind: step.Kind, Path: step.Path, Note: resolved,
		Writer: winner, Turn: handover.Turn, Before: step.Before, After: step.After,
		Hunks: step.Hunks, Flipped: step.Flipped, Erases: step.Erases,
	}}
	if given.Kind == "" {
		given.Kind = journal.Adopt
	}
	cut := handover.Cut
	if cut == nil {
		return []*Step{given}
	}
	kept := *step
	given.Hunks, given.Flipped, kept.Hunks = cut.Given, nil, cut.Kept
	if cut.GivenFirst {
		given.After, kept.Before = cut.Between, cut.Between
		return []*Step{given, &kept}
	}
	kept.After, given.Before = cut.Between, cut.Between
	return []*Step{&kept, given}
}
