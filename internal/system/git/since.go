package git

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// A DatedChange is what one commit did to a file.
type DatedChange struct {
	Change
	Commit string
	Time   time.Time // at which it was committed
}

// ChangesSince lists the changes to paths from a time on, newest first: on any branch, in any stash, and in what the
// reflogs remember. A merge counts against its first parent.
func (r *Repo) ChangesSince(ctx context.Context, paths []string, since time.Time) (map[string][]DatedChange, error) {
	args := []string{
		"log", "--format=%H %ct", "--raw", "--root", "--no-abbrev", "--no-renames", "--no-show-signature", "-z",
		"--all", "--reflog", "--sparse", "--full-history", "--diff-merges=first-parent",
		fmt.Sprintf("--max-age=%d", max(since.Unix(), 0)), "--",
	}
	if len(paths) <= fewPaths {
		args = append(args, paths...)
	}
	fields, err := r.Git(args...).Fields(ctx)
	changes, wanted := map[string][]DatedChange{}, NewPathSet(paths)
	var commit string
	var second int64
	for ; len(fields) > 0 && err == nil; fields = fields[1:] {
		if field := strings.TrimSpace(fields[0]); !strings.HasPrefix(field, ":") || len(fields) == 1 {
			_, err = fmt.Sscan(field, &commit, &second)
			continue
		}
		for _, change := range parseRaw(fields[:2]) {
			if wanted[change.Path] {
				changes[change.Path] = append(changes[change.Path], DatedChange{change, commit, time.Unix(second, 0)})
			}
		}
		fields = fields[1:]
	}
	return changes, err
}
