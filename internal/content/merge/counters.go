package merge

import (
	"cmp"
	"slices"

	"github.com/cotenant/cotenant/internal/content/document"
)

func (r Rules) counts(path string) []document.Count {
	if r.Counters == nil || !document.FormatOf(path).HasKeys() {
		return nil
	}
	return r.Counters.Counts(path)
}

// sums finds the numbers that both sides have changed, ours only by adding. Each goes from their value to the sum.
func (r Rules) sums(path string, format document.Format, sides Sides) (sums []document.Count) {
	if !sides.Diverged || len(r.counts(path)) == 0 {
		return nil
	}
	if len(sides.Base) == 0 {
		sides.Base = format.Empty()
	}
	base, baseErr := format.Parse(sides.Base)
	theirs, theirErr := format.Parse(sides.Theirs)
	ours, ourErr := format.Parse(sides.Ours)
	if cmp.Or(baseErr, theirErr, ourErr) != nil {
		return nil
	}
	for _, count := range r.counts(path) {
		was, their, our := base.Number(count.Key), theirs.Number(count.Key), ours.Number(count.Key)
		listed := slices.ContainsFunc(sums, func(sum document.Count) bool { return slices.Equal(sum.Key, count.Key) })
		if their != was && count.Covers(was, our) && !listed {
			sums = append(sums, document.Count{Key: count.Key, From: their})
		}
	}
	return sums
}

// byKey merges JSON or TOML. It records the sums, as the same additions may have to be merged again.
func (r Rules) byKey(
	path string, format document.Format, sides Sides, sums []document.Count,
) (merged []byte, clean bool, err error) {
	if len(sides.Base) == 0 {
		sides.Base = format.Empty()
	}
	var counters []document.Key
	for _, sum := range sums {
		counters = append(counters, sum.Key)
	}
	merged, err = format.Merge(sides.Base, sides.Theirs, sides.Ours, counters)
	if err != nil || breaks(format, sides, merged) != nil {
		return nil, false, nil //nolint:nilerr // it is a conflict
	}
	for _, sum := range sums {
		sum.To = format.Number(merged, sum.Key)
		if err := r.Counters.AddCount(path, sum); err != nil {
			return nil, false, err
		}
	}
	return merged, true, nil
}
