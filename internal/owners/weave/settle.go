package weave

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Ruling decides one overlap.
type Ruling struct {
	Overlap
	// Version is the side whose lines go on disk, or nil to leave the disk as it is.
	Version *Side
	// Yielding are the sides whose work here becomes the winner's. Any others go on overlapping with that.
	Yielding []Side
}

// A Settled is the result of some rulings.
type Settled struct {
	File    snapshot.File   // what the disk should hold
	Event   journal.Event   // records the rulings; it lacks only its path
	Between []snapshot.File // must be stored with the event
	// Carried counts the lines outside the overlaps that changed hands too, as a block of new lines stays whole.
	Carried int
	// WholeEdits counts the steps that changed hands whole, as their parts would not parse.
	WholeEdits int
}

// Settle gives some of the file's Disputes to a winner.
// It fails with a *Tangle, or with an error that wraps snapshot.ErrUnavailable.
func (w *Weave) Settle(winner string, rulings []Ruling) (Settled, error) {
	if w.Lost != nil {
		return Settled{}, fmt.Errorf("a snapshot is %w", snapshot.ErrUnavailable)
	}
	s := &settler{Weave: w, record: &journal.Settlement{Winner: winner}}
	settle := s.byLines
	if rulings[0].spot != nil {
		settle = s.byKey
	}
	if err := settle(rulings); err != nil {
		return Settled{}, err
	}
	event := &s.result.Event
	event.Kind, event.Settlement = journal.Resolve, s.record
	event.Before, event.After = w.current.Version, s.result.File.Version
	if countSides(w.after(s.result).Disputes()) >= countSides(w.Disputes()) {
		return Settled{}, &Tangle{Problem: "the history no longer shows which changes made them"}
	}
	return s.result, nil
}

// after replays the file as it would be once a settlement is recorded.
func (w *Weave) after(settled Settled) *Weave {
	chain := *w.chain
	chain.steps, chain.anchors = copySteps(chain.steps), slices.Clone(chain.anchors) // a replay numbers its steps
	chain.settle(settled.Event)
	contents := w.raw
	contents.Current, contents.Load = settled.File, func(version snapshot.Version) (snapshot.File, error) {
		at := slices.IndexFunc(settled.Between, func(f snapshot.File) bool { return f.Version == version })
		if at >= 0 {
			return settled.Between[at], nil
		}
		return w.loadRaw(version)
	}
	return chain.Weave(contents)
}

func copySteps(steps []*Step) (copies []*Step) {
	for _, step := range steps {
		copies = append(copies, &Step{Event: step.Event, appends: copySteps(step.appends)})
	}
	return copies
}

func countSides(overlaps []Overlap) (count int) {
	for _, overlap := range overlaps {
		count += len(overlap.Sides)
	}
	return count
}

// Ruled returns the file as it would be with the rulings' versions on disk.
func (w *Weave) Ruled(rulings []Ruling) (snapshot.File, error) {
	if rulings[0].spot != nil {
		return w.ruledByKey(rulings)
	}
	return w.fileAt(w.ruledMoment(rulings))
}

type settler struct {
	*Weave
	record *journal.Settlement
	result Settled
}

func (w *Weave) lastMoment() moment { return w.momentAfter(len(w.window.steps) - 1) }

// ruledMoment is the disk with the rulings' versions in place.
func (w *Weave) ruledMoment(rulings []Ruling) moment {
	wanted, latest := map[*line]bool{}, -1
	versions := w.versionFinder(w.hunkFinder(), rulings[0].pending)
	for _, ruling := range rulings {
		if ruling.Version == nil {
			continue
		}
		latest = max(latest, ruling.Version.last())
		holds := versions.of(ruling.Overlap, *ruling.Version)
		for _, l := range ruling.lines {
			wanted[l] = holds(l)
		}
	}
	if latest < 0 {
		return w.lastMoment()
	}
	chosen := lineSet{}
	chosen.add(slices.Collect(maps.Keys(wanted))...)
	then := w.momentAfter(latest)
	heldThen := then.holds
	then.holds = func(l *line) bool {
		if chosen[l] {
			return wanted[l]
		}
		return heldThen(l)
	}
	return w.lastMoment().taking(chosen, then)
}

func (s *settler) byLines(rulings []Ruling) (err error) {
	given := s.linesToHandOver(rulings)
	for _, index := range slices.Sorted(maps.Keys(given)) {
		if err := s.cutByLines(s.window.steps[index], given[index]); err != nil {
			return err
		}
	}
	s.result.Carried = countCarried(rulings, given)
	now, ruled := s.lastMoment(), s.ruledMoment(rulings)
	s.result.File, s.result.Event.Hunks = s.current, now.hunksTo(ruled)
	if len(s.result.Event.Hunks) == 0 {
		return nil
	}
	if s.result.File, err = s.fileAt(ruled); err != nil {
		return err
	}
	return s.checkRuled(Rendering{File: s.result.File, ToCurrent: ruled.hunksTo(now)}, rulings)
}

// checkRuled refuses to put a broken block on disk. A content that the file has had needs no check.
func (s *settler) checkRuled(made Rendering, rulings []Ruling) error {
	leftIt := func(step *Step) bool { return step.After.ID == made.ID }
	if !made.Exists() || made.ID == s.headVersion.ID || slices.ContainsFunc(s.window.steps, leftIt) {
		return nil
	}
	if s.returnsAlone(rulings) {
		return &Tangle{Problem: "a line would come back without the block around it, which has been deleted"}
	}
	if s.splicesAtRepeatedLine(made.File) {
		return &Tangle{Problem: "equal lines hide where each block ends"}
	}
	return s.checkWhole(made)
}

// returnsAlone reports whether a ruling brings a line back, but not a neighbour of it that was deleted along with it.
func (s *settler) returnsAlone(rulings []Ruling) bool {
	ruled := s.ruledMoment(rulings)
	has := map[string]bool{}
	for _, text := range ruled.texts() {
		has[text] = true
	}
	isLeftBehind := func(back, beside *line) bool {
		returns := back.dead() && ruled.holds(back) && lines.IsTelling(back.text)
		isGone := !has[beside.text] && lines.IsTelling(beside.text) && len(beside.replacedBy) == 0
		return returns && isGone && back.last().step == beside.last().step
	}
	for _, ruling := range rulings {
		if ruling.Version == nil {
			continue
		}
		then := s.momentAfter(ruling.Version.last())
		held := lists.Filter(then.order, then.holds)
		for at := 1; at < len(held); at++ {
			if isLeftBehind(held[at], held[at-1]) || isLeftBehind(held[at-1], held[at]) {
				return true
			}
		}
	}
	return false
}

// linesToHandOver returns, by the index of a step, the lines in which its change becomes the winner's.
// A yielding writer's hunk goes whole, and so do that writer's other changes to the lines of the hunk.
func (s *settler) linesToHandOver(rulings []Ruling) map[int]lineSet {
	given, hunks := map[int]lineSet{}, s.hunkFinder()
	for _, ruling := range rulings {
		yields := func(t toggle) bool {
			isYielding := func(side Side) bool { return side.Writer == t.step.owner() }
			isOwnWork := t.step.Kind != journal.Pull && !s.isWinners(t.step)
			return isOwnWork && slices.ContainsFunc(ruling.Yielding, isYielding)
		}
		for queue := ruling.seeds(); len(queue) > 0; queue = queue[1:] {
			l := queue[0]
			for _, t := range l.toggles {
				isUncommitted := s.isOpen(t.step) || slices.Contains(ruling.pending[l], t)
				if !isUncommitted || !yields(t) {
					continue
				}
				if given[t.step.index] == nil {
					given[t.step.index] = lineSet{}
				}
				given[t.step.index].add(l)
				queue = append(queue, hunks.take(t.step, l)...)
			}
		}
	}
	return given
}

// seeds returns the lines from which the search for what changes hands starts.
func (r Ruling) seeds() []*line {
	seeds := slices.Clone(r.lines)
	for _, step := range r.Steps() {
		// A step that touched none of the lines wrote the block that they were put into.
		if !slices.ContainsFunc(r.lines, func(l *line) bool { return l.toggledBy(step) }) {
			seeds = append(seeds, lists.Filter(r.support, func(l *line) bool { return l.toggledBy(step) })...)
		}
	}
	return seeds
}

// countCarried counts the lines on disk that change hands outside the overlaps.
func countCarried(rulings []Ruling, given map[int]lineSet) int {
	carried := lineSet{}
	for _, some := range given {
		maps.Copy(carried, some)
	}
	for _, ruling := range rulings {
		for _, l := range ruling.lines {
			delete(carried, l)
		}
	}
	maps.DeleteFunc(carried, func(l *line, _ bool) bool { return l.dead() || l.inHead })
	return len(carried)
}

// isWinners reports whether a step needs no handing over. The winner's likely deletion of the file stays likely:
// it may be half of a rename, whose other half a commit would leave out.
func (s *settler) isWinners(step *Step) bool {
	staysAsItIs := !step.Likely || !step.After.Exists()
	return step.By(s.record.Winner) && staysAsItIs
}

// cutByLines hands over what a step did to some lines.
func (s *settler) cutByLines(step *Step, given lineSet) error {
	if s.opaque {
		s.handOver(step, nil, snapshot.File{})
		return nil
	}
	before, after := s.momentBefore(step.index), s.momentAfter(step.index)
	cut := journal.Cut{GivenFirst: s.givesFirst(step)}
	between := after.taking(given, before)
	cut.Kept, cut.Given = before.hunksTo(between), between.hunksTo(after)
	if cut.GivenFirst {
		between = before.taking(given, after)
		cut.Given, cut.Kept = before.hunksTo(between), between.hunksTo(after)
	}
	if len(cut.Given) == 0 { // only the later writer's lines are in dispute, as when they went inside this step's
		return nil
	}
	if step.index == 0 || s.hasMoves(step) {
		cut.Kept = nil
	}
	if err := s.checkReplayed(step.index); err != nil {
		return err
	}
	file, err := s.fileAt(between)
	if err != nil {
		return err
	}
	// The content in between may be committed as it is, so it must not have half of a pair of brackets.
	cutsBrackets := s.breaksSyntax(between) && !s.breaksSyntax(before) && !s.breaksSyntax(after)
	if cutsBrackets && step.index > 0 && step.From == "" {
		s.handOver(step, nil, snapshot.File{})
		s.result.WholeEdits++
		return nil
	}
	s.handOver(step, &cut, file)
	return nil
}

func (w *Weave) breaksSyntax(m moment) bool {
	return w.checkSyntax([]byte(strings.Join(m.texts(), ""))) != nil
}

// checkReplayed refuses to cut a step if later moves hide how the file's blocks then lay.
func (s *settler) checkReplayed(index int) error {
	for at := max(index-1, 0); at <= index && len(s.moves) > 0; at++ {
		stored, err := s.load(s.window.steps[at].After)
		if err != nil {
			return err
		}
		if texts, _ := s.split(stored); !slices.Equal(texts, s.momentAfter(at).texts()) {
			return &Tangle{Problem: "its lines have been moved too often since"}
		}
	}
	return nil
}

func (w *Weave) hasMoves(step *Step) bool {
	return slices.ContainsFunc(w.moves, func(m *move) bool {
		return slices.ContainsFunc(m.toggles, func(t toggle) bool { return t.step.index == step.index })
	})
}

// givesFirst says which part of a cut step comes first. The winner's goes towards its other steps, so that the exact
// rules still apply. Moves and appends are told by the content that they led to, which must then stay with them.
func (s *settler) givesFirst(step *Step) bool {
	if step.index == 0 {
		return false
	}
	earlier := s.window.steps[s.window.base+1 : max(step.index, s.window.base+1)]
	return s.hasMoves(step) || len(step.appends) > 0 || slices.ContainsFunc(earlier, s.isWinners)
}

// handOver records that a step, or with a cut some of it, is the winner's.
func (s *settler) handOver(step *Step, cut *journal.Cut, between snapshot.File) {
	handover := journal.Handover{Seq: step.Position(), Before: step.Before, After: step.After,
		Turn: s.turnAt(step.index)}
	if cut != nil && !keepsNothing(step, cut.GivenFirst, between.Version) {
		cut.Between, handover.Cut = between.Version, cut
		s.result.Between = append(s.result.Between, between)
	}
	s.record.Handovers, s.record.Turn = append(s.record.Handovers, handover), max(s.record.Turn, handover.Turn)
}

// keepsNothing reports whether a cut would leave a step's writer no part of it. A rename is always left.
func keepsNothing(step *Step, givenFirst bool, between snapshot.Version) bool {
	if step.From != "" || step.index == 0 {
		return false
	}
	if givenFirst {
		return between == step.After
	}
	return between == step.Before
}

// turnAt returns the turn of the winner's last step up to an index, or else of its first. Rewinding that turn then
// takes back what it has won too.
func (s *settler) turnAt(index int) (turn int) {
	found := false
	for _, step := range s.window.steps[s.window.base+1:] {
		if found && step.index > index {
			break
		}
		if step.By(s.record.Winner) {
			turn, found = step.Turn, true
		}
	}
	return turn
}
