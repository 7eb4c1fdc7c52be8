package lines

import (
	"slices"
	"sort"
)

// A shortest diff can cost the square of its input, so long inputs are compared piece by piece. All limits count
// work and never time, so that every machine finds the same hunks. Past a limit they are still right, only larger.
const (
	mostAtOnce  = 8000        // lines, of both sides together, that the library is given
	probeLength = 500         // lines of each side in which the end of a change is looked for
	inStep      = 40          // so many equal lines show that a change has ended
	mostWork    = 400_000_000 // the sum of the squares of the lines that differ in each piece
)

// A differ collects the hunks between two lists of lines.
type differ struct {
	old, next []string
	hunks     []Hunk
	work      int
}

// compare adds the hunks within a part. anchored says that the part was cut at lines which each side has once.
func (d *differ) compare(part Hunk, anchored bool) {
	for {
		part = d.trimmed(part)
		switch {
		case part.size() == 0:
			return
		case d.work > mostWork || part.OldStart == part.OldEnd || part.NewStart == part.NewEnd:
			d.add(part)
			return
		case part.size() <= mostAtOnce:
			d.add(d.shortest(part)...)
			return
		}
		probe := part
		probe.OldEnd = min(part.OldEnd, part.OldStart+probeLength)
		probe.NewEnd = min(part.NewEnd, part.NewStart+probeLength)
		found := d.shortest(probe)
		if ended := untilInStep(found, probe); ended != nil {
			found = ended
		} else if !anchored {
			d.compareBetweenAnchors(part)
			return
		} else if len(found) > 1 { // the last hunk may be there only because the probe ends
			found = found[:len(found)-1]
		}
		d.add(found...)
		part.OldStart, part.NewStart = found[len(found)-1].OldEnd, found[len(found)-1].NewEnd
	}
}

func (h Hunk) size() int { return h.OldEnd - h.OldStart + h.NewEnd - h.NewStart }

// trimmed leaves out the equal lines at both ends of a part.
func (d *differ) trimmed(h Hunk) Hunk {
	for h.OldStart < h.OldEnd && h.NewStart < h.NewEnd && d.old[h.OldStart] == d.next[h.NewStart] {
		h.OldStart, h.NewStart = h.OldStart+1, h.NewStart+1
	}
	for h.OldStart < h.OldEnd && h.NewStart < h.NewEnd && d.old[h.OldEnd-1] == d.next[h.NewEnd-1] {
		h.OldEnd, h.NewEnd = h.OldEnd-1, h.NewEnd-1
	}
	return h
}

func (d *differ) add(hunks ...Hunk) {
	for _, h := range hunks {
		d.hunks = AppendJoined(d.hunks, h)
	}
}

// untilInStep returns a probe's hunks up to the last long run of equal lines, or nil if it has none.
func untilInStep(hunks []Hunk, probe Hunk) []Hunk {
	end := probe.OldEnd
	for i, h := range slices.Backward(hunks) {
		if end-h.OldEnd >= inStep {
			return hunks[:i+1]
		}
		end = h.OldStart
	}
	return nil
}

func (d *differ) compareBetweenAnchors(part Hunk) {
	for _, anchor := range longestInOrder(d.uniquePairs(part)) {
		d.compare(Hunk{part.OldStart, anchor.old, part.NewStart, anchor.next}, true)
		part.OldStart, part.NewStart = anchor.old+1, anchor.next+1
	}
	d.compare(part, true)
}

// A pair is the places of one line on both sides.
type pair struct{ old, next int }

// uniquePairs finds the lines that each side of a part has once, in the old order.
func (d *differ) uniquePairs(part Hunk) (pairs []pair) {
	const absent, repeated = -1, -2
	places := map[string]int{} // in next
	for _, text := range d.old[part.OldStart:part.OldEnd] {
		if _, seen := places[text]; seen {
			places[text] = repeated
		} else {
			places[text] = absent
		}
	}
	for at := part.NewStart; at < part.NewEnd; at++ {
		if place, inOld := places[d.next[at]]; place == absent {
			places[d.next[at]] = at
		} else if inOld {
			places[d.next[at]] = repeated
		}
	}
	for at := part.OldStart; at < part.OldEnd; at++ {
		if place := places[d.old[at]]; place >= 0 {
			pairs = append(pairs, pair{at, place})
		}
	}
	return pairs
}

// longestInOrder picks the most pairs that have the same order on both sides.
func longestInOrder(pairs []pair) []pair {
	var ends []int // ends[n] is the pair that ends the best run of n+1
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		length := sort.Search(len(ends), func(n int) bool { return pairs[ends[n]].next > p.next })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	run := make([]pair, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		run[n] = pairs[ends[n]]
		if n > 0 {
			ends[n-1] = previous[ends[n]]
		}
	}
	return run
}
