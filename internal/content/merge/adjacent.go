package merge

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// An edit replaces the base's lines from start up to end.
type edit struct {
	start, end int
	text       string
}

func (e edit) inserts() bool { return e.start == e.end }

// holds reports whether an edit does all that another does, as when a commit has taken the other along with its own.
func (e edit) holds(other edit) bool {
	within := e.start <= other.start && other.end <= e.end
	if other.text == "" { // a line that one side deletes and the other changes is a conflict
		return within && e.text == ""
	}
	return within && strings.Contains("\n"+e.text, "\n"+other.text)
}

// byHunks merges any changes that share no line of the base. It needs no git process.
func byHunks(sides Sides) ([]byte, bool) {
	if lines.IsBinary(sides.Base) || lines.IsBinary(sides.Theirs) || lines.IsBinary(sides.Ours) {
		return nil, false
	}
	base := lines.Split(lines.Ended(sides.Base))
	theirs, ours := editsOf(base, sides.Theirs), editsOf(base, sides.Ours)
	ours = withoutHeld(ours, theirs)
	edits := append(withoutHeld(theirs, ours), ours...)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	order := newOrder(sides.Order)
	var merged []edit
	for _, next := range edits {
		if len(merged) == 0 {
			merged = append(merged, next)
			continue
		}
		switch last := &merged[len(merged)-1]; {
		case last.inserts() && next.inserts() && last.start == next.start:
			var known bool
			if last.text, known = order.join(last.text, next.text); !known {
				return nil, false
			}
		case next.start >= last.end:
			merged = append(merged, next)
		case order != nil && last.text == "" && next.inserts() && outlives(next, base[last.start:last.end]):
			rest := edit{next.start, last.end, ""}
			last.end = next.start
			merged = append(merged, next, rest)
		default:
			return nil, false
		}
	}
	return apply(base, merged, sides), true
}

// outlives reports whether lines that were inserted among deleted ones can stay without them.
// They cannot if they are indented further, and so belong to a block that the deleted lines began.
func outlives(inserted edit, deleted []string) bool {
	return indent(inserted.text) <= indent(strings.Join(deleted, ""))
}

// indent is that of a text's first line that is not blank.
func indent(text string) int {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			return len(line) - len(strings.TrimLeft(line, " \t"))
		}
	}
	return 0
}

// withoutHeld leaves out the edits that one of others holds. Both lists are in order.
func withoutHeld(edits, others []edit) []edit {
	return lists.Filter(edits, func(e edit) bool {
		from := sort.Search(len(others), func(i int) bool { return others[i].end >= e.end })
		return !slices.ContainsFunc(others[from:min(from+3, len(others))], func(other edit) bool {
			return other.holds(e)
		})
	})
}

func apply(base []string, edits []edit, sides Sides) []byte {
	var merged strings.Builder
	at := 0
	for _, next := range edits {
		merged.WriteString(strings.Join(base[at:next.start], "") + next.text)
		at = next.end
	}
	merged.WriteString(strings.Join(base[at:], ""))
	unended := func(content []byte) bool { return len(lines.Ended(content)) > len(content) }
	result := unended(sides.Ours)
	if result == unended(sides.Base) {
		result = unended(sides.Theirs)
	}
	if result {
		return []byte(strings.TrimSuffix(strings.TrimSuffix(merged.String(), "\n"), "\r"))
	}
	return []byte(merged.String())
}

// editsOf lists what a side did to the base. A change that keeps the number of lines becomes one edit for each line,
// so that the other side may insert between them.
func editsOf(base []string, content []byte) []edit {
	side := lines.Split(lines.Ended(content))
	var edits []edit
	for _, hunk := range slideDown(base, side, lines.Diff(base, side)) {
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

// slideDown moves each addition or deletion as far down as equal lines allow, and joins those that meet.
// The same change then has the same place on both sides, however each diff lined up blank lines and brackets.
func slideDown(base, side []string, hunks []lines.Hunk) []lines.Hunk {
	var slid []lines.Hunk
	for i := 0; i < len(hunks); i++ {
		hunk, limit := hunks[i], len(base)
		if i+1 < len(hunks) {
			limit = hunks[i+1].OldStart
		}
		for hunk.OldEnd < limit && canSlide(base, side, hunk) {
			hunk = lines.Hunk{
				OldStart: hunk.OldStart + 1, OldEnd: hunk.OldEnd + 1, NewStart: hunk.NewStart + 1,
				NewEnd: hunk.NewEnd + 1,
			}
		}
		if i+1 < len(hunks) && hunk.OldEnd == limit {
			hunks[i+1].OldStart, hunks[i+1].NewStart = hunk.OldStart, hunk.NewStart
			continue
		}
		slid = append(slid, hunk)
	}
	return slid
}

// canSlide reports whether a hunk only adds or only deletes, and its first line equals the line that follows it.
func canSlide(base, side []string, hunk lines.Hunk) bool {
	if hunk.OldStart == hunk.OldEnd {
		return side[hunk.NewStart] == base[hunk.OldEnd]
	}
	return hunk.NewStart == hunk.NewEnd && base[hunk.OldStart] == base[hunk.OldEnd]
}
