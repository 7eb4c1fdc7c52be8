package failure

import (
	"math"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// LongestDiff bounds, in lines, each diff that a Detail holds. BriefDetail shows less.
const LongestDiff = 2000

// BriefDetail returns Detail with its diffs cut to a screenful between them, and reports whether anything was cut.
func (e *Error) BriefDetail() (brief string, cut bool) {
	const screen, shortest, widest = 36, 8, 160
	all := slices.Collect(strings.Lines(e.Detail))
	startsDiff := func(at int) bool {
		return strings.HasPrefix(all[at], "--- ") && at+1 < len(all) && strings.HasPrefix(all[at+1], "+++ ")
	}
	diffs := 0
	for at := range all {
		if startsDiff(at) {
			diffs++
		}
	}
	var out strings.Builder
	room := math.MaxInt
	for at, line := range all {
		switch {
		case startsDiff(at):
			room = max(screen/diffs, shortest)
		case !strings.ContainsAny(line[:1], " +-@\\("): // a diff has ended
			room = math.MaxInt
		}
		line = strings.TrimSuffix(line, "\n")
		switch room--; {
		case room >= 0:
			out.WriteString(text.Clip(line, widest) + "\n")
			cut = cut || text.Clip(line, widest) != line
		case room == -1:
			out.WriteString("…\n")
			cut = true
		}
	}
	return out.String(), cut
}
