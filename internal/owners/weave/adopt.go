package weave

import (
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Adopt gives some changes to a writer. picks chooses their steps. covers is asked about each change, by its place
// in Changes and the line on disk at which it lies, or 0. The event has no Settlement if nothing was chosen.
// It fails as Settle does.
func (w *Weave) Adopt(winner string, picks func(*Step) bool, covers func(change, line int) bool) (Settled, error) {
	given, partly, places := map[int]lineSet{}, map[int]bool{}, w.placesOnDisk()
	s := &settler{Weave: w, record: &journal.Settlement{Winner: winner}}
	for i, change := range w.Changes() {
		for _, author := range change.Authors {
			switch at := author.index; {
			case author.Kind == journal.Append:
				if picks(author) && covers(i, places[change.line]) && !slices.Contains(s.record.Entries, author.Entry.Located()) {
					s.record.Entries = append(s.record.Entries, author.Entry.Located())
				}
			case !picks(author) || !picks(w.window.steps[at]):
			case !covers(i, places[change.line]):
				partly[at] = true
			case given[at] == nil:
				given[at] = lineSet{change.line: true}
			default:
				given[at].add(change.line)
			}
		}
	}
	for _, at := range slices.Sorted(maps.Keys(given)) {
		given[at].addReplaced(at)
		if !partly[at] {
			s.handOver(w.window.steps[at], nil, snapshot.File{})
		} else if err := s.cutByLines(w.window.steps[at], given[at]); err != nil {
			return Settled{}, err
		}
	}
	if s.result.WholeEdits > 0 {
		return Settled{}, &Tangle{Problem: "those lines would not parse without the rest of their change"}
	}
	s.result.File = w.current
	s.result.Event = journal.Event{
		Kind: journal.Adopt, Writer: winner, Before: w.current.Version, After: w.current.Version,
	}
	if len(s.record.Handovers)+len(s.record.Entries) > 0 {
		s.result.Event.Settlement = s.record
	}
	return s.result, nil
}

// addReplaced adds the lines that the step at an index took out for the set's, and that HEAD never had, such as a
// branch's. They are no change of their own, but without them both forms of a line would be committed.
func (s lineSet) addReplaced(index int) {
	for _, l := range slices.Collect(maps.Keys(s)) {
		if l != nil && l.toggles[0].step.index == index {
			s.add(lists.Filter(l.replaced, func(old *line) bool { return !old.inHead })...)
		}
	}
}

// placesOnDisk numbers the lines. A deleted one lies at the line that replaced it, or else at the one that follows it.
func (w *Weave) placesOnDisk() map[*line]int {
	places, number := make(map[*line]int, len(w.lines)), 0
	for _, l := range w.lines {
		if places[l] = number + 1; l.alive() {
			number++
		}
	}
	for _, l := range w.lines {
		if at := slices.IndexFunc(l.replacedBy, (*line).alive); at >= 0 && l.dead() {
			places[l] = places[l.replacedBy[at]]
		}
	}
	return places
}

// adoptSome replays an event that Adopt made.
func (c *Chain) adoptSome(event journal.Event) {
	cuts, end := journal.Settlement{Winner: event.Writer}, len(c.steps)
	for _, handover := range event.Settlement.Handovers {
		if handover.Cut != nil {
			cuts.Handovers = append(cuts.Handovers, handover)
		} else if at := c.findChange(handover, end); at >= 0 {
			c.steps[at].adoptedBy(event)
		}
	}
	for _, step := range c.steps {
		for _, appended := range step.appends {
			if slices.Contains(event.Settlement.Entries, appended.Entry.Located()) {
				appended.adoptedBy(event)
			}
		}
	}
	event.Settlement = &cuts
	c.settle(event)
}

// adopt replays an event that takes all the changes of some writers.
func (c *Chain) adopt(event journal.Event) {
	given := func(writer string) bool { return writer == event.Writer || slices.Contains(event.Among, writer) }
	for _, step := range c.steps {
		for _, step := range append(slices.Clip(step.appends), step) {
			if mayBeUnknown := step.Unknown() || step.InDoubt(); mayBeUnknown && !given("") {
				continue
			}
			isCandidate := step.Writer == "" && slices.Contains(step.Among, event.Writer)
			isWithheld := func(writer string) bool { return !given(writer) }
			if isCandidate || !slices.ContainsFunc(step.Writers(), isWithheld) {
				step.adoptedBy(event)
			}
		}
	}
}

func (s *Step) adoptedBy(event journal.Event) {
	if s.Writer != event.Writer {
		s.Turn, s.LastTurn, s.Note = 0, 0, adopted
		s.original, s.Time, s.Seq = new(s.madeAt()), event.Time, event.Seq
	}
	s.Writer, s.Among = event.Writer, nil
	s.Likely, s.Unsure, s.Stray, s.MayBeSave = false, false, false, false
	if s.Kind == "" {
		s.Kind = journal.Adopt
	}
}
