package weave

import (
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/content/document"
)

// transplanted makes every result by key: start, with some values as other versions have them.
// It fails with a *Tangle.
func (k *keyHistory) transplanted(start *document.Document, copies []document.Transplant) (*document.Document, error) {
	copies = slices.Clone(copies)
	for i, next := range copies {
		copies[i].Left = k.commentsLeft(next.Spot, start)
	}
	result, err := start.With(copies)
	if err != nil {
		return nil, &Tangle{Problem: "its keys cannot be parted: " + err.Error()}
	}
	if k.multipliesComment(start, result) {
		return nil, &Tangle{Problem: "a comment would be there more often than it was written"}
	}
	return result, nil
}

// commentsLeft lists the comments that a version still has of a value that it has lost.
func (k *keyHistory) commentsLeft(spot document.Spot, in *document.Document) []string {
	if spot.In(in) != "" {
		return nil
	}
	versions := k.versions[:slices.Index(k.versions, in)+1]
	if in == k.head { // a commit may have taken the removal
		versions = k.versions
	}
	for at := len(versions) - 1; at > 0; at-- {
		if spot.In(versions[at-1]) != "" && spot.In(versions[at]) == "" {
			return spot.CommentsLeft(versions[at-1], versions[at])
		}
	}
	return spot.CommentsLeft(k.head, in)
}

// multipliesComment reports whether a result has gained a comment that no choice of the stored changes would give it
// so often. It goes by counts alone, so it holds whatever the copying of keys did.
func (k *keyHistory) multipliesComment(start, result *document.Document) bool {
	had, surplus := start.Comments(), result.Comments()
	maps.DeleteFunc(surplus, func(comment string, count int) bool { return count <= max(had[comment], 1) })
	if len(surplus) == 0 {
		return false
	}
	before := map[string]int{}
	for _, version := range slices.Concat([]*document.Document{k.head}, k.versions) {
		after := version.Comments()
		for comment := range surplus {
			surplus[comment] -= max(0, after[comment]-before[comment])
		}
		before = after
	}
	return slices.Max(slices.Collect(maps.Values(surplus))) > 0
}
