package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// Merge returns theirs with the changes that ours has made to base, key by key. It fails if both have changed one key
// differently. Where both have changed a number among counters, the two changes are added up.
func (f Format) Merge(base, theirs, ours []byte, counters []Key) ([]byte, error) {
	var versions []*Document
	for _, content := range [][]byte{theirs, base, ours} {
		version, err := f.Parse(content)
		if err != nil {
			return nil, err
		}
		versions = append(versions, version)
	}
	their, old, our := versions[0], versions[1], versions[2]
	var copies []Transplant
	var sums []Edit
	for _, spot := range Spots(nil, versions...) {
		isSpot := func(key Key) bool { return slices.Equal(key, spot.key) }
		switch was := spot.In(old); {
		case spot.shell && was != "" && spot.In(our) != spot.In(their):
			return nil, fmt.Errorf("one side has removed %s, and the other has changed it", spot.key)
		case spot.In(our) == was:
		case spot.In(their) == was:
			copies = append(copies, Transplant{Spot: spot, From: our})
		case slices.ContainsFunc(counters, isSpot) && spot.In(their) != "":
			added, err := sum(spot.key, spot.In(our), negative(cmp.Or(was, "0")))
			if err != nil {
				return nil, err
			}
			sums = append(sums, Edit{Key: spot.key, Operation: Increment, Value: added})
		case spot.In(our) != spot.In(their):
			return nil, fmt.Errorf("both sides have changed one key: in theirs %s, and in ours %s",
				spot.Describe(their), spot.Describe(our))
		case was == "" && spot.isInUnlikeArrays(their, our):
			return nil, fmt.Errorf("both sides have added to an array in which %s, and it may be meant once or twice",
				spot.Describe(our))
		}
	}
	merged, err := their.With(copies)
	if err != nil {
		return nil, err
	}
	had, kept := old.Comments(), merged.Comments()
	for comment, count := range our.Comments() {
		if count > had[comment] && kept[comment] == 0 {
			return nil, fmt.Errorf("the comment %q has no key to go with", text.Clip(comment, 60))
		}
	}
	content := merged.Content()
	for _, edit := range sums {
		if content, err = f.Apply(content, edit); err != nil {
			return nil, err
		}
	}
	return content, nil
}

func negative(number string) string {
	if positive, found := strings.CutPrefix(number, "-"); found {
		return positive
	}
	return "-" + strings.TrimPrefix(number, "+")
}

// isInUnlikeArrays reports whether the spot is an element of an array in which each document has something that the
// other lacks.
func (s Spot) isInUnlikeArrays(one, other *Document) bool {
	a, b := one.root.at(s.key...), other.root.at(s.key...)
	if a == nil || b == nil || a.parent == nil || a.parent.kind != array {
		return false
	}
	hasMore := func(x, y *node) bool {
		return slices.ContainsFunc(x.names(), func(name string) bool { return y.at(name) == nil })
	}
	return hasMore(a.parent, b.parent) && hasMore(b.parent, a.parent)
}

// Number returns the number at a key, which is 0 where there is none.
func (d *Document) Number(key Key) float64 { return numberIn(d.root.at(key...).meaning()) }

// Number is Document.Number for a content. The result is 0 if the content does not parse.
func (f Format) Number(content []byte, key Key) float64 {
	parsed, err := f.Parse(content)
	if err != nil {
		return 0
	}
	return parsed.Number(key)
}
