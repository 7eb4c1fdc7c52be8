package merge

import (
	"context"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// byDriver merges with the path's own merge driver.
//
// A driver may favour one side, as merge=ours does. Between two commits that loses nothing, but here a side is
// uncommitted. So a result that lacks some change stands only if the driver gives it with the sides exchanged too.
func (r Rules) byDriver(ctx context.Context, path string, sides Sides) (merged []byte, clean bool, err error) {
	merged, clean, err = r.Repo.MergeAsGit(ctx, path, sides.Base, sides.Theirs, sides.Ours)
	if err != nil || !clean {
		return nil, false, err
	}
	gained := func(content []byte) map[string]int { return lines.Gained(sides.Base, content) }
	if all := gained(merged); lines.Includes(all, gained(sides.Theirs)) && lines.Includes(all, gained(sides.Ours)) {
		return merged, true, nil
	}
	exchanged, clean, err := r.Repo.MergeAsGit(ctx, path, sides.Base, sides.Ours, sides.Theirs)
	if err != nil || !clean {
		return nil, false, err
	}
	return merged, len(lines.Gained(merged, exchanged)) == 0, nil
}
