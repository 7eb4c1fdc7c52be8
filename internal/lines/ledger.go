package lines

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/text"
)

// MergeLedger merges two views of one append-only file: their new entries, then ours.
// Where one side's new entries open the other's, they are the same entries, seen twice.
// Entries that either side rotated out stay out. It fails only if both rewrote the same old entry.
func MergeLedger(_ context.Context, base, theirs, ours []byte) ([]byte, bool, error) {
	merged, clean := mergeLedger(base, theirs, ours, true)
	return merged, clean, nil
}

// JoinLedgers is MergeLedger for copies that grew apart, where equal text is still two entries.
func JoinLedgers(base, theirs, ours []byte) (merged []byte, clean bool) {
	return mergeLedger(base, theirs, ours, false)
}

// HasEntries reports whether ours only adds to base, and theirs has added all of that too.
func HasEntries(base, theirs, ours []byte) bool {
	if FirstLost(base, ours) != 0 {
		return false
	}
	missing := map[string]int{}
	for _, line := range bare(Split(theirs)) {
		missing[line]--
	}
	all := bare(Split(ours))
	for _, line := range all {
		missing[line]++
	}
	return !slices.ContainsFunc(all[min(len(Split(base)), len(all)):], func(line string) bool { return missing[line] > 0 })
}

// A ledgerSide is what one side made of the base's lines.
type ledgerSide struct {
	lines []string
	hunks []Hunk
	kept  []string     // by line of the base; "" if it is gone
	added map[int]Hunk // by the line of the base that the addition goes before
}

func readSide(base []string, content []byte) ledgerSide {
	side := ledgerSide{lines: Split(ended(content)), added: map[int]Hunk{}}
	side.hunks = Diff(bare(base), bare(side.lines))
	at := 0
	for _, hunk := range side.hunks {
		side.kept = append(side.kept, side.lines[at:hunk.NewStart]...)
		side.kept = append(side.kept, make([]string, hunk.OldEnd-hunk.OldStart)...)
		side.added[hunk.OldEnd], at = hunk, hunk.NewEnd
	}
	side.kept = append(side.kept, side.lines[at:]...)
	return side
}

func (s ledgerSide) text(hunk Hunk) []string { return s.lines[hunk.NewStart:hunk.NewEnd] }

func mergeLedger(baseContent, theirContent, ourContent []byte, seenTwice bool) ([]byte, bool) {
	base := Split(ended(baseContent))
	theirs, ours := readSide(base, theirContent), readSide(base, ourContent)
	if rewriteTheSame(theirs, ours, len(base)) {
		return nil, false
	}
	var merged []string
	for at := 0; at <= len(base); at++ {
		theirHunk, ourHunk := theirs.added[at], ours.added[at]
		theirNew, ourNew := theirs.text(theirHunk), ours.text(ourHunk)
		same := commonStart(bare(theirNew), bare(ourNew))
		switch {
		case seenTwice && same == min(len(theirNew), len(ourNew)):
		case replaces(theirHunk) && replaces(ourHunk) && at < len(base): // one correction, made twice
		case at == 0 || replaces(theirHunk) && replaces(ourHunk):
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

func replaces(hunk Hunk) bool { return hunk.OldEnd > hunk.OldStart && hunk.NewEnd > hunk.NewStart }

// rewriteTheSame leaves out the end of the file, where a rotation with new entries looks like a rewrite.
func rewriteTheSame(theirs, ours ledgerSide, end int) bool {
	for _, a := range theirs.hunks {
		for _, b := range ours.hunks {
			overlap := max(a.OldStart, b.OldStart) < min(a.OldEnd, b.OldEnd) && max(a.OldEnd, b.OldEnd) < end
			if overlap && replaces(a) && replaces(b) && (a.OldEnd != b.OldEnd || !slices.Equal(bare(theirs.text(a)), bare(ours.text(b)))) {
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
func headingLength(lines []string) int {
	if len(lines) == 0 || !strings.HasPrefix(lines[0], "# ") {
		return 0
	}
	length := 1
	for length < len(lines) && strings.TrimSpace(lines[length]) == "" {
		length++
	}
	return length
}

// bare drops line ends, which a checkout may have converted on one side only.
func bare(lines []string) []string {
	trimmed := make([]string, len(lines))
	for i, line := range lines {
		trimmed[i] = strings.TrimRight(line, "\r\n")
	}
	return trimmed
}

func ended(content []byte) []byte {
	switch {
	case len(content) == 0 || content[len(content)-1] == '\n':
		return content
	case bytes.Contains(content, []byte("\r\n")):
		return slices.Concat(content, []byte("\r\n"))
	}
	return slices.Concat(content, []byte("\n"))
}

// FirstLost returns the number of the first line of old that next does not
// keep in its place, or 0 if next only appends. Line ends and a BOM may change.
func FirstLost(old, next []byte) int {
	if bytes.HasPrefix(next, ended(old)) {
		return 0
	}
	kept := Split(bytes.TrimPrefix(next, []byte(text.BOM)))
	for i, line := range Split(bytes.TrimPrefix(old, []byte(text.BOM))) {
		if i >= len(kept) || strings.TrimRight(kept[i], "\r\n") != strings.TrimRight(line, "\r\n") {
			return i + 1
		}
	}
	return 0
}
