package vanished

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// Reapply makes the change from base to version in the file now, as far as that removes nothing written since.
// It reports whether all of the change is then there. Unlike git's merge, it keeps both of two additions at one place.
func Reapply(base, version, now snapshot.File) (result snapshot.File, complete bool) {
	if now.Version == base.Version || !now.Exists() {
		return version, true
	}
	c := newChange(base, version).without(now, exact)
	result, complete = now, !c.changesContent()
	switch {
	case complete:
	case sameContent(now, c.base):
		result, complete = version, true
	case c.hasLines() && c.base.Exists() && isText(now):
		result, complete = c.spliceInto(now)
	}
	if isRegular(result) && isRegular(now) {
		if result.Mode = now.Mode; c.changesMode() {
			result.Mode = version.Mode
		}
	}
	return result, complete
}

// spliceInto makes each hunk whose place a text still has.
func (c change) spliceInto(now snapshot.File) (result snapshot.File, complete bool) {
	current, source := lines.Split(now.Content), lines.Split(c.version.Content)
	places, ending := match(c.old, bareLines(now)), lines.Ending(now.Content)
	inserted, dropped := map[int][]string{}, map[int]bool{}
	complete = true
	for _, h := range c.hunks {
		at, found := placeFor(h, places, len(current))
		if complete = complete && found; found {
			for _, line := range source[h.NewStart:h.NewEnd] {
				inserted[at] = append(inserted[at], string(lines.WithEnding([]byte(line), ending)))
			}
			for _, place := range places[h.OldStart:h.OldEnd] {
				dropped[place] = true
			}
		}
	}
	var merged []string
	for at := range len(current) + 1 {
		if merged = append(merged, inserted[at]...); at < len(current) && !dropped[at] {
			merged = append(merged, current[at])
		}
	}
	for i, line := range merged[:max(0, len(merged)-1)] {
		if !strings.HasSuffix(line, "\n") { // it was the last line of its own text
			merged[i] += cmp.Or(ending, "\n")
		}
	}
	return snapshot.NewFile([]byte(strings.Join(merged, "")), now.Mode), complete
}

// placeFor returns the line of a text before which a hunk's new lines go. places is where the text has the old lines.
// There is none if a line that the hunk replaces has changed, or if both lines around an addition have.
func placeFor(h lines.Hunk, places []int, length int) (at int, found bool) {
	switch replaced := places[h.OldStart:h.OldEnd]; {
	case len(replaced) > 0:
		return replaced[0], !slices.Contains(replaced, -1)
	case h.OldStart == 0:
		return 0, true
	case places[h.OldStart-1] >= 0:
		return places[h.OldStart-1] + 1, true
	case h.OldStart == len(places):
		return length, true
	}
	return places[h.OldStart], places[h.OldStart] >= 0
}
