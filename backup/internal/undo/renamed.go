package undo

import (
	"context"

	"github.com/cotenant/cotenant/internal/owners/attribution"
)

// withoutOthersRenames hides other writers' uncommitted renames from a discard, which then takes back only lines.
func (b *batch) withoutOthersRenames(ctx context.Context, files []*attribution.File) ([]*attribution.File, error) {
	var seen []*attribution.File
	for _, file := range files {
		switch {
		case file.MovedAway() && !file.ChangedBy(b.w.Writer, true):
		case file.RenamedByOther():
			plain, err := file.Unrenamed(ctx)
			if err != nil {
				return nil, err
			}
			seen = append(seen, plain)
		default:
			seen = append(seen, file)
		}
	}
	return seen, nil
}
