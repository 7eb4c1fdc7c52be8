package merge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/lines"
)

// An edit replaces the base's lines from start up to end.
type edit struct {
	start, end int
	text       string
}

// byHunks merges any changes that share no line of the base and do not insert at the same place.
func byHunks(sides Sides) ([]byte, bool) {
	if lines.IsBinary(sides.Base) || lines.IsBinary(sides.Theirs) || lines.IsBinary(sides.Ours) {
		return nil, false
	}
	base := lines.Split(lines.Ended(sides.Base))
	edits := append(editsOf(base, sides.Theirs), editsOf(base, sides.Ours)...)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	edits = slices.Compact(edits)
	var merged strings.Builder
	at := 0
	for i, next := range edits {
		if next.start < at || i > 0 && edits[i-1].start == next.end {
			return nil, false
		}
		merged.WriteString(strings.Join(base[at:next.start], "") + next.text)
		at = next.end
	}
	merged.WriteString(strings.Join(base[at:], ""))
	unended := func(content []byte) bool { return len(lines.Ended(content)) > len(content) }
	if unended(sides.Ours) && (unended(sides.Theirs) || !unended(sides.Base)) {
		return []byte(strings.TrimSuffix(strings.TrimSuffix(merged.String(), "\n"), "\r")), true
	}
	return []byte(merged.String()), true
}

// editsOf cuts a change that keeps the number of lines into one edit for each, so that the other side may insert between them.
func editsOf(base []string, content []byte) []edit {
	side := lines.Split(lines.Ended(content))
	var edits []edit
	for _, hunk := range lines.Diff(base, side) {
		added := side[hunk.NewStart:hunk.NewEnd]
		if len(added) != hunk.OldEnd-hunk.OldStart {
			edits = append(edits, edit{hunk.OldStart, hunk.OldEnd, strings.Join(added, "")})
			continue
		}
		for i, line := range added {
			edits = append(edits, edit{hunk.OldStart + i, hunk.OldStart + i + 1, line})
		}
	}
	return edits
}
