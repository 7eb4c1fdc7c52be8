package merge

import (
	"iter"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// A source says which side of a merge put a line in its place.
type source int

const (
	fromBase source = iota
	fromOurs
	fromTheirs
)

// A seam is where one side's lines end in a merged text, and the other's begin.
type seam struct{ above, below string }

// Misorders reports whether a merge has put the two sides' lines next to each other in the wrong order. The right one
// is that of the first of some contents, newest first, in which they stand together. The base does not tell it, and
// diffs mislead where a side has moved a block to or from that place.
func Misorders(sides Sides, merged []byte, contents iter.Seq[[]byte]) bool {
	return contradiction(sides, merged, contents) != nil
}

// contradiction returns the content that shows a merge to be misordered, or nil.
func contradiction(sides Sides, merged []byte, contents iter.Seq[[]byte]) []byte {
	ours, theirs := placedBy(sides.Base, sides.Ours), placedBy(sides.Base, sides.Theirs)
	sources := map[string]source{}
	var seams []seam
	previous := ""
	for _, line := range landmarksOf(merged) {
		switch {
		case ours[line] && !theirs[line]:
			sources[line] = fromOurs
		case theirs[line] && !ours[line]:
			sources[line] = fromTheirs
		default:
			sources[line] = fromBase
		}
		if above, below := sources[previous], sources[line]; above != below && above != fromBase && below != fromBase {
			seams = append(seams, seam{previous, line})
		}
		previous = line
	}
	if len(seams) == 0 {
		return nil
	}
	for content := range contents {
		places := placesAmong(landmarksOf(content), sources)
		var undecided []seam
		for _, s := range seams {
			above, below := places[s.above], places[s.below]
			if above.number == 0 || below.number == 0 || above.gap != below.gap {
				undecided = append(undecided, s)
			} else if below.number < above.number {
				return content
			}
		}
		if seams = undecided; len(seams) == 0 {
			break
		}
	}
	return nil
}

// A place is a line's number, from 1, and how many untouched lines of the base come before it.
type place struct{ number, gap int }

func placesAmong(landmarks []string, sources map[string]source) map[string]place {
	places, gap := map[string]place{}, 0
	for at, line := range landmarks {
		if from, isMerged := sources[line]; isMerged && from == fromBase {
			gap++
		}
		places[line] = place{at + 1, gap}
	}
	return places
}

// placedBy returns the lines that a side has added, changed or moved, without their white space.
func placedBy(base, side []byte) map[string]bool {
	placed, texts := map[string]bool{}, unspaced(side)
	for _, hunk := range lines.Diff(unspaced(base), texts) {
		for _, line := range texts[hunk.NewStart:hunk.NewEnd] {
			placed[line] = true
		}
	}
	return placed
}

// landmarksOf returns the lines that a content has once, and that say more than a bracket does.
func landmarksOf(content []byte) []string {
	texts, counts := unspaced(content), map[string]int{}
	for _, line := range texts {
		counts[line]++
	}
	return slices.DeleteFunc(texts, func(line string) bool { return counts[line] > 1 || !lines.IsTelling(line) })
}

// unspaced returns a content's lines without white space, which a hook may have changed.
func unspaced(content []byte) []string {
	texts := lines.Split(content)
	for i, line := range texts {
		texts[i] = strings.Join(strings.Fields(line), "")
	}
	return texts
}
