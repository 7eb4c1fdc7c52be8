package merge

import (
	"cmp"
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/config"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lists"
)

// A Pick is one commit to be merged onto another, as by a cherry-pick.
type Pick struct {
	Repo    *git.Repo
	Config  *config.Config
	Commit  git.Commit   // it has one parent
	Changes []git.Change // from that parent
	Onto    string
	// AlreadyThere reports whether the commit has reached Onto by another route, so that its ledger entries are not new.
	AlreadyThere func() bool
	Index        string // a file that the merge may use as an index
}

// A Conflict is a file that did not merge.
type Conflict struct {
	Path   string
	Reason error // set if its lines merged, but into a manifest that does not parse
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
	tree, redone, err := p.RedoLedgers(ctx, tree, conflicted)
	if err != nil {
		return "", nil, err
	}
	var conflicts []Conflict
	for _, path := range slices.DeleteFunc(conflicted, redone.Covers) {
		conflicts = append(conflicts, Conflict{Path: path})
	}
	if len(conflicts) == 0 {
		conflicts, err = BrokenManifests(ctx, p.Repo, p.Config, p.Onto, p.Commit.ID, tree)
	}
	return tree, conflicts, err
}

// RedoLedgers merges again, in a tree that git merged, every ledger that both sides changed. It also returns their paths.
func (p Pick) RedoLedgers(ctx context.Context, tree string, conflicted []string) (string, git.PathSet, error) {
	ledgers := lists.Filter(p.Changes, func(change git.Change) bool { return p.Config.KindOf(change.Path) == config.Ledger })
	theirs, err := p.Repo.BlobsAt(ctx, p.Onto, git.ChangedPaths(ledgers))
	if err != nil {
		return "", nil, err
	}
	var entries []git.Change
	for _, change := range ledgers {
		stored := StoredSides{Base: change.Old, Theirs: theirs[change.Path], Ours: change.New, Diverged: true}
		// When one side renamed the ledger, git has taken the new entries along.
		renamed := (!stored.Theirs.Exists() || !stored.Ours.Exists()) && !slices.Contains(conflicted, change.Path)
		if stored.Theirs == stored.Base || renamed || isLink(stored.Theirs) || isLink(stored.Ours) {
			continue
		}
		sides, err := stored.Read(ctx, p.Repo)
		if err != nil {
			return "", nil, err
		}
		merged, clean := Ledger(sides)
		if HasEntries(sides) && p.AlreadyThere() {
			merged, clean = sides.Theirs, true
		}
		if !clean {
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

// isLink reports whether an entry is a symlink or a submodule.
func isLink(blob git.Blob) bool { return blob.Exists() && !blob.IsFile() }

// BrokenManifests lists the manifests that parse in the commits theirs and ours, but not in the tree that was merged from them.
func BrokenManifests(ctx context.Context, repo *git.Repo, settings *config.Config, theirs, ours, tree string) ([]Conflict, error) {
	if settings.Files.Manifests.Empty() {
		return nil, nil
	}
	changes, err := repo.Diff(ctx, theirs, tree)
	if err != nil {
		return nil, err
	}
	changes = lists.Filter(changes, func(change git.Change) bool {
		return change.New.IsFile() && settings.Files.Manifests.Match(change.Path)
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
		if reason := Breaks(change.Path, Sides{Theirs: contents[their.ID], Ours: contents[our.ID]}, contents[change.New.ID]); reason != nil {
			broken = append(broken, Conflict{change.Path, reason})
		}
	}
	return broken, nil
}
