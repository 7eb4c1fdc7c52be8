package lines

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Move takes the lines old[Start:End] to just before old[To], which is not itself moved, or to the end.
type Move struct{ Start, End, To int }

// mostBlocks bounds the search for moves in one change. Past it they count as deletions and additions.
const mostBlocks = 2000

// Moves finds the blocks that have changed places, in their new order.
// Lines are compared by key, and hunks are those of Diff.
func Moves(old, next []string, hunks []Hunk, key func(string) string) []Move {
	if !reappears(old, next, hunks, key) {
		return nil
	}
	const margin = 50 // a diff may have left alone the start or the end of a block
	first, last := hunks[0], hunks[len(hunks)-1]
	if moves := cutAndPaste(old, next, first, last, key); len(hunks) == 2 && moves != nil {
		return moves
	}
	before, after := min(first.OldStart, margin), min(len(old)-last.OldEnd, margin)
	from := first.OldStart - before
	f := moveFinder{texts: old[from : last.OldEnd+after]}
	f.old, f.next = keysOf(f.texts, key), keysOf(next[first.NewStart-before:last.NewEnd+after], key)
	moves := f.find()
	for i := range moves {
		moves[i] = Move{moves[i].Start + from, moves[i].End + from, moves[i].To + from}
	}
	return moves
}

// cutAndPaste finds the move of one whole block in a change that does nothing else, even if the file has its lines
// several times.
func cutAndPaste(old, next []string, cut, paste Hunk, key func(string) string) []Move {
	if cut.OldStart == cut.OldEnd {
		cut, paste = paste, cut
	}
	if cut.NewStart != cut.NewEnd || paste.OldStart != paste.OldEnd || cut.OldStart == cut.OldEnd {
		return nil
	}
	for _, from := range shifts(old, cut.OldStart, cut.OldEnd) {
		block := old[cut.OldStart+from : cut.OldEnd+from]
		if Nesting(block) != (Nest{}) || isOffCut(block) {
			continue
		}
		for _, to := range shifts(next, paste.NewStart, paste.NewEnd) {
			move := Move{cut.OldStart + from, cut.OldEnd + from, paste.OldStart + to}
			goesUp, goesDown := move.To >= 0 && move.To < move.Start, move.To > move.End && move.To <= len(old)
			apart := goesUp || goesDown
			if apart && slices.Equal(keysOf(block, key), keysOf(next[paste.NewStart+to:paste.NewEnd+to], key)) {
				return []Move{move}
			}
		}
	}
	return nil
}

// shifts lists how far a range of lines can slide over equal ones, as a diff may give a block the brace of the one
// above it.
func shifts(texts []string, start, end int) []int {
	const farthest = 4
	all := []int{0}
	for by := 1; by <= farthest && end+by <= len(texts) && texts[start+by-1] == texts[end+by-1]; by++ {
		all = append(all, by)
	}
	for by := 1; by <= farthest && start-by >= 0 && texts[start-by] == texts[end-by]; by++ {
		all = append(all, -by)
	}
	return all
}

// isOffCut reports whether a block starts with the previous block's blank line, or ends with the next block's comment.
func isOffCut(block []string) bool {
	endsInStrayComment := IsComment(block[len(block)-1]) && !IsComment(block[0])
	return IsBlank(block[0]) || endsInStrayComment
}

func keysOf(texts []string, key func(string) string) []string {
	keys := make([]string, len(texts))
	for i, text := range texts {
		keys[i] = key(text)
	}
	return keys
}

// IsTelling reports whether a line says more than a bracket does.
func IsTelling(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// reappears spares most changes the search.
func reappears(old, next []string, hunks []Hunk, key func(string) string) bool {
	removed := map[string]bool{}
	for _, h := range hunks {
		for _, text := range old[h.OldStart:h.OldEnd] {
			removed[key(text)] = true
		}
	}
	return len(removed) > 0 && slices.ContainsFunc(hunks, func(h Hunk) bool {
		return slices.ContainsFunc(next[h.NewStart:h.NewEnd], func(text string) bool {
			return IsTelling(text) && removed[key(text)]
		})
	})
}

// A diff pairs the braces of one function with those of another, so moves are found from the lines that each side has
// once.
type moveFinder struct {
	texts     []string // of old
	old, next []string // keys
}

func (f moveFinder) find() []Move {
	blocks := f.blocks()
	if len(blocks) < 2 || len(blocks) > mostBlocks {
		return nil
	}
	pinned := make([]bool, len(blocks))
	stays := heaviestInOrder(blocks, pinned)
	moved := f.widen(blocks, stays)
	// A long statement that went into the next function looks like that function's short header going the other way.
	// Of two such readings, the one in which whole brackets move is right.
	rest := moved // it has one for each block that does not stay
	for i := range blocks {
		if !stays[i] {
			pinned[i], rest = f.cutsBrackets(rest[0]), rest[1:]
		}
	}
	if slices.Contains(pinned, true) {
		if other := f.widen(blocks, heaviestInOrder(blocks, pinned)); !slices.ContainsFunc(other, f.cutsBrackets) {
			moved = other
		}
	}
	moves, _ := f.place(moved)
	return moves
}

func (f moveFinder) cutsBrackets(block Hunk) bool {
	return Nesting(f.texts[block.OldStart:block.OldEnd]) != Nest{}
}

// widen returns the blocks that do not stay, each with the repeated lines that went with it.
func (f moveFinder) widen(blocks []Hunk, stays []bool) (moved []Hunk) {
	oldTaken, newTaken := make([]bool, len(f.old)), make([]bool, len(f.next))
	take := func(h Hunk, taken bool) {
		for i := h.OldStart; i < h.OldEnd; i++ {
			oldTaken[i] = taken
		}
		for i := h.NewStart; i < h.NewEnd; i++ {
			newTaken[i] = taken
		}
	}
	for i, block := range blocks {
		if take(block, true); !stays[i] {
			moved = append(moved, block)
		}
	}
	// Each block first gets its likeliest extent.
	// If there are few, the others are tried too, for what they leave unexplained.
	choices := make([][]Hunk, len(moved))
	for i := range moved {
		choices[i] = f.extents(moved[i], oldTaken, newTaken)
		moved[i] = choices[i][0]
		take(moved[i], true)
	}
	const fewBlocks, fewChoices = 8, 12
	for i := 0; i < len(moved) && len(moved) <= fewBlocks; i++ {
		take(moved[i], false)
		best, least := moved[i], math.MaxInt
		for _, moved[i] = range choices[i][:min(len(choices[i]), fewChoices)] {
			if slices.Contains(oldTaken[moved[i].OldStart:moved[i].OldEnd], true) ||
				slices.Contains(newTaken[moved[i].NewStart:moved[i].NewEnd], true) {
				continue
			}
			if _, cost := f.place(moved); cost < least {
				best, least = moved[i], cost
			}
		}
		moved[i] = best
		take(best, true)
	}
	return moved
}

// blocks joins the lines that each side has once into runs that follow each other on both, in the new order.
func (f moveFinder) blocks() []Hunk {
	type seen struct{ old, next, oldAt int }
	counts := make(map[string]seen, len(f.old))
	for i, key := range f.old {
		counts[key] = seen{old: counts[key].old + 1, oldAt: i}
	}
	for _, key := range f.next {
		count := counts[key]
		count.next++
		counts[key] = count
	}
	isAnchor := func(key string) bool { return counts[key].old == 1 && counts[key].next == 1 && IsTelling(key) }
	var blocks []Hunk
	for j, key := range f.next {
		if !isAnchor(key) {
			continue
		}
		i, last := counts[key].oldAt, len(blocks)-1
		follows := last >= 0 && blocks[last].OldEnd <= i
		if follows && !slices.ContainsFunc(f.old[blocks[last].OldEnd:i], isAnchor) && f.areAlike(blocks[last], i, j) {
			blocks[last].OldEnd, blocks[last].NewEnd = i+1, j+1
		} else {
			blocks = append(blocks, Hunk{i, i + 1, j, j + 1})
		}
	}
	return blocks
}

// areAlike reports whether what lies between a block and the next pair of lines nests in the same way on both sides.
func (f moveFinder) areAlike(block Hunk, i, j int) bool {
	return Nesting(f.old[block.OldEnd:i]) == Nesting(f.next[block.NewEnd:j])
}

// heaviestInOrder marks the blocks that stay: those in the same order on both sides that have the most lines.
// A pinned block outweighs all others.
func heaviestInOrder(blocks []Hunk, pinned []bool) []bool {
	weights, previous, best := make([]int, len(blocks)), make([]int, len(blocks)), 0
	for i, block := range blocks {
		previous[i] = -1
		for j, earlier := range blocks[:i] {
			if earlier.OldEnd <= block.OldStart && weights[j] > weights[i] {
				weights[i], previous[i] = weights[j], j
			}
		}
		if pinned[i] {
			weights[i] += blocks[len(blocks)-1].NewEnd
		}
		if weights[i] += block.OldEnd - block.OldStart; weights[i] > weights[best] {
			best = i
		}
	}
	stays := make([]bool, len(blocks))
	for ; best >= 0; best = previous[best] {
		stays[best] = true
	}
	return stays
}

// extents lists the ways to widen a block over equal lines, the likeliest first: whole brackets, cleanly cut, the
// longest.
func (f moveFinder) extents(block Hunk, oldTaken, newTaken []bool) []Hunk {
	const farthest = 40
	free := func(i, j int) bool {
		inRange := i >= 0 && j >= 0 && i < len(f.old) && j < len(f.next)
		return inRange && !oldTaken[i] && !newTaken[j] && f.old[i] == f.next[j]
	}
	up, down := 0, 0
	for up < farthest && free(block.OldStart-up-1, block.NewStart-up-1) {
		up++
	}
	for down < farthest && free(block.OldEnd+down, block.NewEnd+down) {
		down++
	}
	var whole []Hunk
	core := Nesting(f.texts[block.OldStart:block.OldEnd])
	for u := up; u >= 0; u-- {
		for d := down; d >= 0; d-- {
			above, below := f.texts[block.OldStart-u:block.OldStart], f.texts[block.OldEnd:block.OldEnd+d]
			if Nesting(above).Then(core).Then(Nesting(below)) == (Nest{}) {
				whole = append(whole, Hunk{block.OldStart - u, block.OldEnd + d, block.NewStart - u, block.NewEnd + d})
			}
		}
	}
	offCut := func(h Hunk) bool { return isOffCut(f.texts[h.OldStart:h.OldEnd]) }
	whole = slices.Concat(slices.DeleteFunc(slices.Clone(whole), offCut), lists.Filter(whole, offCut))
	if len(whole) == 0 {
		return []Hunk{{block.OldStart - up, block.OldEnd + down, block.NewStart - up, block.NewEnd + down}}
	}
	return whole
}

// place finds where each moved block goes among the lines that stay. cost is how many of those differ.
func (f moveFinder) place(moved []Hunk) (moves []Move, cost int) {
	oldMoved, newMoved := make([]bool, len(f.old)), make([]bool, len(f.next))
	for _, h := range moved {
		copy(oldMoved[h.OldStart:], slices.Repeat([]bool{true}, h.OldEnd-h.OldStart))
		copy(newMoved[h.NewStart:], slices.Repeat([]bool{true}, h.NewEnd-h.NewStart))
	}
	oldRest, oldPlaces := without(f.old, oldMoved)
	newRest, newPlaces := without(f.next, newMoved)
	hunks := Diff(oldRest, newRest)
	for _, h := range hunks {
		cost += h.OldEnd - h.OldStart + h.NewEnd - h.NewStart
	}
	for _, block := range moved {
		at, _ := slices.BinarySearch(newPlaces, block.NewStart)
		to := at
		for _, h := range hunks {
			if h.NewEnd <= at {
				to = at - h.NewEnd + h.OldEnd
			} else if h.NewStart < at {
				to = min(h.OldStart+at-h.NewStart, h.OldEnd)
			}
		}
		moves = append(moves, Move{block.OldStart, block.OldEnd, append(oldPlaces, len(f.old))[to]})
	}
	return moves, cost
}

func without(keys []string, gone []bool) (rest []string, places []int) {
	places = make([]int, 0, len(keys)+1)
	for i, key := range keys {
		if !gone[i] {
			rest, places = append(rest, key), append(places, i)
		}
	}
	return rest, places
}
