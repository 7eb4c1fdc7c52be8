package git

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// A writer's branch is on disk without being in the index. Where it changes only the case of a name, git sees no
// change at all. The new name counts all the same, so that everything is as on a volume that tells the two apart.

// CountNamesOf says where to find the changes that are on disk for writers' branches.
// changes is asked again whenever the file at record has changed.
func (r *Repo) CountNamesOf(record string, changes func() []Change) {
	if r.IgnoresCase() {
		v := r.volume()
		v.mu.Lock()
		defer v.mu.Unlock()
		v.branchRecord, v.branchChanges = record, changes
	}
}

// respellings returns, by old name, the new names that changes give to tracked files and that the disk has.
func (r *Repo) respellings(changes []Change, tracked *nameList) map[string]string {
	removed := map[string]string{}
	for _, change := range changes {
		if !change.New.Exists() && tracked.hasFile(change.Path) {
			removed[disk.Fold(change.Path)] = change.Path
		}
	}
	found := map[string]string{}
	for _, change := range changes {
		old, name := removed[disk.Fold(change.Path)], change.Path
		if old == "" || !change.New.Exists() || tracked.hasFile(name) || !r.IsSameName(old, name) {
			continue
		}
		// A reset may have brought the old spelling back. A folder's tells nothing, as other files may have kept it.
		if filepath.Base(disk.Stored(r.Abs(name))) == filepath.Base(name) {
			found[old] = name
		}
	}
	return found
}

// withNewNames returns the list with some files under their new names.
func (l *nameList) withNewNames(byOld map[string]string) *nameList {
	if len(byOld) == 0 {
		return l
	}
	files := slices.DeleteFunc(slices.Clone(l.sorted), func(file string) bool { return byOld[file] != "" })
	files = slices.AppendSeq(files, maps.Values(byOld))
	slices.Sort(files)
	renamed := newNameList(files)
	renamed.respelled = byOld
	return renamed
}

// addRespelled lists each such file as deleted under its old name, and as untracked under its new one.
func (r *Repo) addRespelled(ctx context.Context, status *Status, options StatusOptions) error {
	if !r.IgnoresCase() || len(r.tracked().respelled) == 0 {
		return nil
	}
	respelled, asked := r.tracked().respelled, NewPathSet(options.Paths)
	asked["."] = asked["."] || len(options.Paths)+len(options.Pathspecs.Words) == 0
	blobs, err := r.IndexBlobs(ctx, slices.Collect(maps.Keys(respelled))...)
	var entries []Entry
	for old, name := range respelled {
		entry, listed := status.Find(old)
		if !listed {
			entry.Head, entry.Index = blobs[old], blobs[old]
		}
		if entry.Unstaged = 'D'; entry.Index.Exists() && (listed || asked.Covers(old)) {
			entries = append(entries, entry)
		}
		if entry.Index.Exists() && (listed || asked.Covers(name)) && disk.Exists(r.Abs(name)) {
			entries = append(entries, Entry{Path: name, Staged: '.', Unstaged: '.', Untracked: true})
		}
	}
	status.Entries = oneForEachPath(append(entries, status.Entries...))
	return err
}
