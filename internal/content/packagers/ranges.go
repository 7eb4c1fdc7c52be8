package packagers

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

var (
	bound        = text.Pattern(`^[\s,]*(\^|~=?|[<>!=]=|[<>=])?\s*v?(\d+(?:\.\d+)*)((?:\.[x*])*)(?:[\s,]+|$)`)
	plainRelease = text.Pattern(`^\d+(?:\.\d+)*$`)
)

// Admits reports whether a requirement plainly holds for a version. It knows the bounds on numbered releases that npm,
// pip and Poetry share. Anything else, such as a pre-release or a URL, holds only for the very version that it names.
func (r Requirement) Admits(version string) bool {
	if least := strings.TrimLeft(r.Versions, "=^~v "); slices.Contains([]string{"", "*", "latest", version}, least) {
		return true
	}
	if !plainRelease().MatchString(version) {
		return r.Versions == ">="+version
	}
	return slices.ContainsFunc(strings.Split(r.Versions, "||"), releaseOf(version).isWithin)
}

// A release is the numbers of a version.
type release []int

func releaseOf(version string) (numbers release) {
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part) // a huge one becomes the largest
		numbers = append(numbers, number)
	}
	return numbers
}

// first returns some leading numbers. Missing ones are 0.
func (r release) first(count int) release { return slices.Concat(r, make(release, count))[:count] }

// isWithin reports whether a release meets all of some bounds, such as ">=1.2, <2".
func (r release) isWithin(bounds string) bool {
	for bounds != "" {
		parts := bound().FindStringSubmatch(bounds)
		if parts == nil || !r.meets(parts[1], releaseOf(parts[2]), parts[3] != "") {
			return false
		}
		bounds = bounds[len(parts[0]):]
	}
	return true
}

func (r release) meets(operator string, limit release, hasWildcard bool) bool {
	shares := func(count int) bool { return slices.Equal(r.first(count), limit.first(count)) }
	longest := max(len(r), len(limit))
	sign := slices.Compare(r.first(longest), limit.first(longest))
	switch operator {
	case "", "=":
		return shares(len(limit))
	case "==", "!=":
		return (sign == 0 || hasWildcard && shares(len(limit))) == (operator == "==")
	case "^": // the first number that is not 0 stays
		zeros := slices.IndexFunc(limit, func(number int) bool { return number != 0 })
		return sign >= 0 && zeros >= 0 && shares(zeros+1)
	case "~":
		return sign >= 0 && shares(min(2, len(limit)))
	case "~=":
		return sign >= 0 && shares(len(limit)-1)
	case ">": // to npm, >1.3 leaves all of 1.3.x out
		return sign > 0 && !shares(len(limit))
	case ">=":
		return sign >= 0
	}
	return sign < 0 || sign == 0 && operator == "<="
}
