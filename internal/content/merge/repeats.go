package merge

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/content/lines"
)

// A Repeat is one change to a ledger or a counter that may have reached both sides of a merge, by two routes.
// Equal changes to such files count twice otherwise.
type Repeat struct {
	Before, After []byte
	// In is the commit on our side that is known to make the same additions to counters, whatever its numbers are now.
	// Without it, they count as repeated where the numbers are the same.
	In string
}

// Added returns the lines that the change adds, without their line ends.
func (r Repeat) Added() []string {
	after := bare(lines.Split(r.After))
	var added []string
	for _, hunk := range lines.Diff(bare(lines.Split(r.Before)), after) {
		added = append(added, after[hunk.NewStart:hunk.NewEnd]...)
	}
	return added
}

// Repeats lists the repeats of each path, oldest first.
type Repeats map[string][]Repeat

// withoutRepeats returns sides in which only theirs makes the repeated changes.
// It uses each repeat up, so that an equal change in a later commit counts as new.
func (p Pick) withoutRepeats(path string, sides Sides) Sides {
	var unused []Repeat
	for _, repeat := range p.Repeats[path] {
		var found bool
		if p.KindOf(path) == Ledger {
			sides.Ours, found = withoutEntries(sides, repeat.Added())
		} else if repeat.In == "" || repeat.In == p.Commit.ID {
			sides.Base, found = p.withAdditions(path, sides, repeat)
		}
		if !found {
			unused = append(unused, repeat)
		}
	}
	if p.Repeats != nil {
		p.Repeats[path] = unused
	}
	return sides
}

// withoutEntries returns our side of a ledger without some lines, if both sides have added all of them.
func withoutEntries(sides Sides, entries []string) ([]byte, bool) {
	base, ours := bare(lines.Split(sides.Base)), newOrder(lines.Ended(sides.Ours))
	inTheirs := map[string]int{}
	for line, count := range lines.Gained(lines.Ended(sides.Base), lines.Ended(sides.Theirs)) {
		inTheirs[strings.TrimRight(line, "\r\n")] += count
	}
	notInTheirs := func(line string) bool { return !lines.IsBlank(line) && inTheirs[line] <= 0 }
	if ours == nil || slices.ContainsFunc(entries, notInTheirs) {
		return sides.Ours, false
	}
	kept := lines.Split(sides.Ours)
	// Other writers' entries may stand between them, so they are found run by run.
	for from := commonStart(base, ours.lines); len(entries) > 0; {
		place, length := ours.longestMatch(entries, from)
		if length == 0 {
			return sides.Ours, false
		}
		clear(kept[place : place+length])
		entries, from = entries[length:], place+length
	}
	return []byte(strings.Join(kept, "")), true
}

// HasAdditions reports whether the change whole takes a counter through the same values as the change part does.
func (r Rules) HasAdditions(path string, whole, part Repeat) bool {
	format := document.FormatOf(path)
	return slices.ContainsFunc(r.counts(path), func(count document.Count) bool {
		number := func(content []byte) float64 { return format.Number(content, count.Key) }
		span := document.Count{From: number(whole.Before), To: number(whole.After)}
		return span.Covers(number(part.Before), number(part.After))
	})
}

// rounding is by how much the same fraction may come out differently when it is added to other numbers.
const rounding = 1e-6

// AddsAsMuch reports whether the change whole adds at least as much to a counter as the change part does.
func (r Rules) AddsAsMuch(path string, whole, part Repeat) bool {
	format := document.FormatOf(path)
	return slices.ContainsFunc(r.counts(path), func(count document.Count) bool {
		added := func(change Repeat) float64 {
			return format.Number(change.After, count.Key) - format.Number(change.Before, count.Key)
		}
		return document.Count{To: added(whole) * (1 + rounding)}.Covers(0, added(part))
	})
}

// AddsTheSame reports whether the change whole does all that the change part does, and adds exactly as much to each
// counter that part adds to, whatever value it starts from.
func (r Rules) AddsTheSame(path string, whole, part Repeat) bool {
	format, adds := document.FormatOf(path), false
	rest := part // with the counters as whole leaves them
	for _, count := range r.counts(path) {
		number := func(content []byte) float64 { return format.Number(content, count.Key) }
		theirs, ours := number(whole.After)-number(whole.Before), number(part.After)-number(part.Before)
		if ours == 0 {
			continue
		}
		edit := document.Edit{
			Key: count.Key, Operation: document.Set, Value: strconv.FormatFloat(number(whole.After), 'f', -1, 64),
		}
		before, beforeErr := format.Apply(rest.Before, edit)
		after, afterErr := format.Apply(rest.After, edit)
		if cmp.Or(beforeErr, afterErr) != nil || math.Abs(theirs-ours) > math.Abs(ours)*rounding {
			return false
		}
		rest.Before, rest.After, adds = before, after, true
	}
	if !adds {
		return false
	}
	merged, err := format.Merge(rest.Before, whole.After, rest.After, nil)
	return err == nil && bytes.Equal(merged, whole.After)
}

// EndAlikeByChance reports whether some steps take a counter to the value on which work leaves it, but only from values
// that the work never had. A squash or a rebase of the work starts from its first value, or from one on the way.
func (r Rules) EndAlikeByChance(path string, steps []Repeat, work Repeat, onTheWay [][]byte) bool {
	format := document.FormatOf(path)
	return slices.ContainsFunc(r.counts(path), func(count document.Count) bool {
		number := func(content []byte) float64 { return format.Number(content, count.Key) }
		own, last := []float64{number(work.Before)}, number(work.After)
		if own[0] == last {
			return false
		}
		for _, content := range onTheWay {
			own = append(own, number(content))
		}
		arrives := false
		for _, step := range steps {
			if from := number(step.Before); from != last && number(step.After) == last {
				if arrives = true; slices.Contains(own, from) {
					return false
				}
			}
		}
		return arrives
	})
}

// withAdditions returns the base with a repeat's additions to counters made, where our side has made them too.
func (p Pick) withAdditions(path string, sides Sides, repeat Repeat) (base []byte, found bool) {
	format, base := document.FormatOf(path), sides.Base
	var done []document.Key // a key may have several counts
	for _, count := range p.counts(path) {
		if slices.ContainsFunc(done, func(key document.Key) bool { return slices.Equal(key, count.Key) }) {
			continue
		}
		done = append(done, count.Key)
		number := func(content []byte) float64 { return format.Number(content, count.Key) }
		ours := document.Count{From: number(base), To: number(sides.Ours)}
		from, to := number(repeat.Before), number(repeat.After)
		if repeat.In != "" {
			from, to = ours.From, ours.From+to-from
		}
		if !ours.Covers(from, to) {
			continue
		}
		value := strconv.FormatFloat(ours.From+to-from, 'f', -1, 64)
		edit := document.Edit{Key: count.Key, Operation: document.Set, Value: value}
		if added, err := format.Apply(base, edit); err == nil {
			base, found = added, true
		}
	}
	return base, found
}
