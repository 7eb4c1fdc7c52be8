package merge

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// HasEntries reports whether ours only adds to base, and theirs has added all of that too.
func HasEntries(sides Sides) bool {
	base, theirs, ours := sides.Base, sides.Theirs, sides.Ours
	if lines.FirstLost(base, ours) != 0 {
		return false
	}
	missing := map[string]int{}
	for _, line := range bare(lines.Split(theirs)) {
		missing[line]--
	}
	all := bare(lines.Split(ours))
	for _, line := range all {
		missing[line]++
	}
	return !slices.ContainsFunc(all[min(len(lines.Split(base)), len(all)):], func(line string) bool {
		return missing[line] > 0
	})
}

// A ledgerSide is what one side made of the base's lines.
type ledgerSide struct {
	lines []string
	hunks []lines.Hunk
	kept  []string           // by line of the base; "" if it is gone
	added map[int]lines.Hunk // by the line of the base that the addition goes before
}

func readSide(base []string, content []byte) ledgerSide {
	side := ledgerSide{lines: lines.Split(lines.Ended(content)), added: map[int]lines.Hunk{}}
	side.hunks = lines.Diff(bare(base), bare(side.lines))
	at := 0
	for _, hunk := range side.hunks {
		side.kept = append(side.kept, side.lines[at:hunk.NewStart]...)
		side.kept = append(side.kept, make([]string, hunk.OldEnd-hunk.OldStart)...)
		side.added[hunk.OldEnd], at = hunk, hunk.NewEnd
	}
	side.kept = append(side.kept, side.lines[at:]...)
	return side
}

func (s ledgerSide) text(hunk lines.Hunk) []string { return s.lines[hunk.NewStart:hunk.NewEnd] }

// JoinLedger merges two views of one append-only file: their new entries, then ours.
// Entries that either side rotated out stay out. It fails only if both rewrote the same old entry.
func JoinLedger(sides Sides) ([]byte, bool) { return withAllAdditions(sides, false) }

// withAllAdditions keeps both sides' additions at each place.
// In a changelog, a heading or an entry that both have added stands once.
func withAllAdditions(sides Sides, changelog bool) ([]byte, bool) {
	base := lines.Split(lines.Ended(sides.Base))
	theirs, ours := readSide(base, sides.Theirs), readSide(base, sides.Ours)
	if rewriteTheSame(theirs, ours, len(base)) {
		return nil, false
	}
	var merged []string
	for at := 0; at <= len(base); at++ {
		theirHunk, ourHunk := theirs.added[at], ours.added[at]
		theirNew, ourNew := theirs.text(theirHunk), ours.text(ourHunk)
		same := commonStart(bare(theirNew), bare(ourNew))
		bothReplace := replaces(theirHunk) && replaces(ourHunk)
		switch {
		case changelog:
			theirNew, ourNew, same = interleave(theirNew, ourNew), nil, 0
		case !sides.Diverged && same == min(len(theirNew), len(ourNew)): // one addition, seen twice
		case bothReplace && at < len(base): // one correction, made twice
		case at == 0 || bothReplace: // both may have begun a fresh ledger
			same = headingLength(ourNew[:same])
		default:
			same = 0
		}
		merged = append(append(merged, theirNew...), ourNew[same:]...)
		switch {
		case at == len(base) || theirs.kept[at] == "" || ours.kept[at] == "":
		case theirs.kept[at] == base[at]:
			merged = append(merged, ours.kept[at])
		default: // they changed its line end
			merged = append(merged, theirs.kept[at])
		}
	}
	return []byte(strings.Join(merged, "")), true
}

// interleave joins two additions at one place on the lines that they have in common.
// Between those lines, ours come after theirs.
func interleave(theirs, ours []string) (joined []string) {
	// Under two different headings only the blank lines are in common, and each section must stay whole.
	startAlike := firstLine(strings.Join(theirs, "")) == firstLine(strings.Join(ours, ""))
	isHeading := func(line string) bool { return strings.HasPrefix(line, "#") }
	if both := slices.Concat(theirs, ours); !startAlike && slices.ContainsFunc(both, isHeading) {
		return both
	}
	at := 0
	for _, hunk := range lines.Diff(bare(theirs), bare(ours)) {
		joined, at = slices.Concat(joined, theirs[at:hunk.OldEnd], ours[hunk.NewStart:hunk.NewEnd]), hunk.OldEnd
	}
	return append(joined, theirs[at:]...)
}

func replaces(hunk lines.Hunk) bool {
	return hunk.OldEnd > hunk.OldStart && hunk.NewEnd > hunk.NewStart
}

// rewriteTheSame reports whether the sides rewrite one entry in different ways.
// It leaves out the end of the file, where a rotation with new entries looks like a rewrite.
func rewriteTheSame(theirs, ours ledgerSide, end int) bool {
	for _, a := range theirs.hunks {
		for _, b := range ours.hunks {
			overlap := max(a.OldStart, b.OldStart) < min(a.OldEnd, b.OldEnd) && max(a.OldEnd, b.OldEnd) < end
			if !overlap || !replaces(a) || !replaces(b) {
				continue
			}
			if a.OldEnd != b.OldEnd || !slices.Equal(bare(theirs.text(a)), bare(ours.text(b))) {
				return true
			}
		}
	}
	return false
}

func commonStart(a, b []string) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return same
}

// headingLength counts the lines of a title, with which both sides may have begun a fresh ledger.
func headingLength(all []string) int {
	if len(all) == 0 || !strings.HasPrefix(all[0], "# ") {
		return 0
	}
	length := 1
	for length < len(all) && strings.TrimSpace(all[length]) == "" {
		length++
	}
	return length
}

// bare drops line ends, which a checkout may have converted on one side only.
func bare(all []string) []string {
	trimmed := make([]string, len(all))
	for i, line := range all {
		trimmed[i] = strings.TrimRight(line, "\r\n")
	}
	return trimmed
}

// Appended is JoinLedger without a diff, for the usual case. It reports false unless ours
// only appends whole lines, the first of which theirs lacks.
func Appended(sides Sides) ([]byte, bool) {
	newline := []byte("\n")
	added, appends := bytes.CutPrefix(sides.Ours, sides.Base)
	if !appends || len(added) == 0 || !bytes.HasSuffix(sides.Base, newline) || !bytes.HasSuffix(sides.Theirs, newline) {
		return nil, false
	}
	first, _, _ := bytes.Cut(added, newline)
	if bytes.Contains(sides.Theirs, slices.Concat(first, newline)) {
		return nil, false
	}
	return slices.Concat(sides.Theirs, added), true
}

// AddedLast returns their side of a ledger, followed by the entries that ours has added anywhere to the base.
// It reports false if ours lacks one of the base's.
// Their order does not matter, as several writers' may have taken turns.
func AddedLast(sides Sides) ([]byte, bool) {
	unmatched := map[string]int{}
	for _, line := range lines.Split(lines.Ended(sides.Base)) {
		unmatched[line]++
	}
	merged := slices.Clone(lines.Ended(sides.Theirs))
	for _, line := range lines.Split(lines.Ended(sides.Ours)) {
		if unmatched[line]--; unmatched[line] < 0 {
			merged = append(merged, line...)
		}
	}
	return merged, !slices.ContainsFunc(slices.Collect(maps.Values(unmatched)), func(left int) bool { return left > 0 })
}
