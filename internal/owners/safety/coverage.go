package safety

import (
	"fmt"
	"path"
	"slices"

	"github.com/cotenant/cotenant/internal/store/mirror"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// An UncopiedError reports work that could not be copied. No call that may destroy it should run.
type UncopiedError struct {
	Path  string // one of the files
	Cause error

	records bool // the net's own files failed, and not this one
}

func (e *UncopiedError) Error() string { return fmt.Sprintf("cannot copy %q: %v", e.Path, e.Cause) }

func (e *UncopiedError) Unwrap() error { return e.Cause }

// A GapError reports a call that is seen to destroy what the net does not hold.
type GapError struct {
	mirror.Gap
	// Linked says that the file's copy is a hard link, so that it may be removed but not written in place.
	Linked bool
}

func (e *GapError) Error() string { return fmt.Sprintf("%q %s", e.Path, e.Why) }

// Coverage says what a net holds after a cast.
type Coverage struct {
	Gaps  []mirror.Gap
	files map[string]mirror.Entry
}

// Allows returns a *GapError unless the net holds all that removing and overwriting some paths would take.
func (c Coverage) Allows(removed, overwritten []string) error {
	for _, file := range overwritten {
		if c.files[file].Method.IsLink() {
			const why = "is kept only as a hard link, which this would change too"
			return &GapError{mirror.Gap{Path: file, Why: why}, true}
		}
	}
	if len(c.Gaps) == 0 {
		return nil
	}
	destroyed := git.PathSet{}
	for _, file := range slices.Concat(removed, overwritten) {
		if _, held := c.files[file]; !held {
			destroyed[file] = true
		}
	}
	for _, gap := range c.Gaps {
		if destroyed.Covers(gap.Path) {
			return &GapError{Gap: gap}
		}
	}
	gaps := map[string]mirror.Gap{}
	for _, gap := range c.Gaps {
		gaps[gap.Path] = gap
	}
	for file := range destroyed {
		for dir := file; dir != "."; {
			dir = path.Dir(dir)
			if gap, inGap := gaps[dir]; inGap {
				return &GapError{Gap: gap}
			}
		}
	}
	return nil
}

// IsPassing reports whether the next cast may close the gap.
func (e *GapError) IsPassing() bool { return e.Why == whyNoTime }

// worthTelling leaves out the gaps in what looks like build output, which must stay free to delete.
func (n *Net) worthTelling(gaps []mirror.Gap) []mirror.Gap {
	return lists.Filter(gaps, func(gap mirror.Gap) bool { return !n.inUsualOutput(gap.Path) })
}
