package merge

import (
	"context"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/system/git"
)

// A Kind is a sort of file that merges in a way of its own.
type Kind int

// The kinds of file.
const (
	Text      Kind = iota
	Ledger         // gains entries at its end
	Changelog      // gains lines anywhere
	Manifest       // must parse, whatever its name
)

// OnlyGrows reports whether a file of this kind never loses a line, so that any two additions merge.
func (k Kind) OnlyGrows() bool { return k == Ledger || k == Changelog }

// Counters know which numbers in a file have been changed in this clone by adding to them.
type Counters interface {
	Counts(path string) []document.Count
	AddCount(path string, added document.Count) error
}

// Rules decide how each file of a repository merges.
type Rules struct {
	Repo     *git.Repo // may be nil, for files that have no attributes
	KindOf   func(path string) Kind
	Counters Counters // may be nil
}

// HasDriver reports whether a path's own merge attribute or driver decides how it merges.
func (r Rules) HasDriver(ctx context.Context, path string) bool {
	if r.Repo == nil || !r.Repo.HasMergeDriver(ctx, path) {
		return false
	}
	// A ledger merges as git's union does anyway, except that union drops one of two equal entries.
	return !r.KindOf(path).OnlyGrows() || r.Repo.Attribute(ctx, path, "merge") != "union"
}

// Overrules reports whether git could merge a path cleanly and yet wrongly, by taking two equal changes for one.
func (r Rules) Overrules(ctx context.Context, path string) bool {
	addsUp := r.KindOf(path).OnlyGrows() || len(r.counts(path)) > 0
	return addsUp && !r.HasDriver(ctx, path)
}
