package merge

import (
	"cmp"
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Pick is one commit to be merged onto another, as by a cherry-pick.
type Pick struct {
	Rules
	Commit  git.Commit   // it has one parent
	Changes []git.Change // from that parent
	Onto    string
	// AlreadyThere reports whether the commit has reached Onto by another route.
	// Its ledger entries and additions to counters are then not new.
	AlreadyThere func() bool
	Index        string  // a file that the merge may use as an index
	Repeats      Repeats // may be nil
}

// A Conflict is a file that did not merge.
type Conflict struct {
	Path   string
	Reason error // set if its lines merged, but into a file that does not parse
}

// Tree returns the merged tree, or else the conflicts. ontoTree is Onto's.
func (p Pick) Tree(ctx context.Context, ontoTree string) (string, []Conflict, error) {
	tree, conflicted, clean, err := p.Repo.MergeOnto(ctx, p.Commit, ontoTree)
	if err != nil {
		return "", nil, err
	}
	if !clean && len(conflicted) == 0 { // git names no file for some conflicts between directories
		conflicted = git.ChangedPaths(p.Changes)
	}
	tree, redone, err := p.Redo(ctx, tree, conflicted)
	if err != nil {
		return "", nil, err
	}
	var conflicts []Conflict
	for _, path := range slices.DeleteFunc(conflicted, redone.Covers) {
		conflicts = append(conflicts, Conflict{Path: path})
	}
	if len(conflicts) == 0 {
		conflicts, err = p.Broken(ctx, p.Onto, p.Commit.ID, tree)
	}
	return tree, conflicts, err
}

// Redo merges again, in a tree that git merged, the files that git knows too little about.
// It also returns those that merged.
func (p Pick) Redo(ctx context.Context, tree string, conflicted []string) (string, git.PathSet, error) {
	special := lists.Filter(p.Changes, func(change git.Change) bool {
		return p.KindOf(change.Path) != Text || document.FormatOf(change.Path).HasKeys()
	})
	theirs, err := p.Repo.BlobsAt(ctx, p.Onto, git.ChangedPaths(special))
	if err != nil {
		return "", nil, err
	}
	var entries []git.Change
	for _, change := range special {
		stored := StoredSides{Base: change.Old, Theirs: theirs[change.Path], Ours: change.New, Diverged: true}
		// When one side renamed the ledger, git has taken the new entries along.
		renamed := stored.lacksASide() && !slices.Contains(conflicted, change.Path)
		linked := isLink(stored.Theirs) || isLink(stored.Ours)
		if stored.Theirs == stored.Base || renamed || linked || p.HasDriver(ctx, change.Path) {
			continue
		}
		sides, err := stored.Read(ctx, p.Repo)
		if err != nil {
			return "", nil, err
		}
		merged, clean, err := p.redo(ctx, change.Path, stored, p.withoutRepeats(change.Path, sides))
		if err != nil {
			return "", nil, err
		} else if !clean {
			continue
		}
		id, err := p.Repo.Store(ctx, "", merged)
		if err != nil {
			return "", nil, err
		}
		entries = append(entries, git.Change{Path: change.Path, New: git.Blob{Mode: stored.Mode(), ID: id}})
	}
	if len(entries) == 0 {
		return tree, nil, nil
	}
	tree, err = p.Repo.TreeWith(ctx, p.Index, tree, entries)
	return tree, git.NewPathSet(git.ChangedPaths(entries)), err
}

func (p Pick) redo(ctx context.Context, path string, stored StoredSides, sides Sides) ([]byte, bool, error) {
	switch {
	case p.KindOf(path) != Ledger && stored.lacksASide():
		return nil, false, nil
	case p.KindOf(path) == Ledger && HasEntries(sides) && p.AlreadyThere():
		return sides.Theirs, true, nil
	case len(p.counts(path)) > 0:
		sides.Diverged = !p.AlreadyThere()
	}
	return p.File(ctx, path, sides)
}

func (s StoredSides) lacksASide() bool { return !s.Theirs.Exists() || !s.Ours.Exists() }

// isLink reports whether an entry is a symlink or a submodule.
func isLink(blob git.Blob) bool { return blob.Exists() && !blob.IsFile() }

// Broken lists the files that parse in the commits theirs and ours, but not in the tree that was merged from them.
func (r Rules) Broken(ctx context.Context, theirs, ours, tree string) ([]Conflict, error) {
	repo := r.Repo
	changes, err := repo.Diff(ctx, theirs, tree)
	if err != nil {
		return nil, err
	}
	changes = lists.Filter(changes, func(change git.Change) bool {
		kind := r.KindOf(change.Path)
		hasSyntax := kind == Manifest || document.SyntaxOf(change.Path) != document.Plain
		return change.New.IsFile() && kind != Ledger && hasSyntax
	})
	ourBlobs, err := repo.BlobsAt(ctx, ours, git.ChangedPaths(changes))
	if err != nil {
		return nil, err
	}
	var broken []Conflict
	for _, change := range changes {
		our := ourBlobs[change.Path]
		if change.New == our {
			continue
		}
		// After a rename only one side has the file under this name.
		their, our := cmp.Or(change.Old, our), cmp.Or(our, change.Old)
		contents, err := repo.Contents(ctx, their, our, change.New)
		if err != nil {
			return nil, err
		}
		sides := Sides{Theirs: contents[their.ID], Ours: contents[our.ID]}
		if reason := breaks(r.formatOf(change.Path, sides.Ours), sides, contents[change.New.ID]); reason != nil {
			broken = append(broken, Conflict{change.Path, reason})
		}
	}
	return broken, nil
}
