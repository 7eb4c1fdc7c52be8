package attribution

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// MovedAway reports whether the file is gone because it was renamed. Its uncommitted lines are then in the new file,
// and only the renamer has changed this path.
func (f *File) MovedAway() bool {
	return len(f.Steps) == 1 && f.Steps[0].To != "" && !disk.Exists(f.workspace.Repo.Named(f.Path))
}

// creditMove credits a file that has moved away to its renamer alone, and reports whether it is such a file.
func (f *File) creditMove(content snapshot.File) bool {
	last := journal.LastContent(f.Events)
	if last.To == "" || content.Exists() {
		return false
	}
	last.Writer = f.workspace.Heir(last.Writer)
	f.Steps = []*weave.Step{{Event: last}}
	return true
}

// RenamedByOther reports whether the file has its name from an uncommitted rename that is not the caller's.
func (f *File) RenamedByOther() bool {
	if f.woven == nil {
		return false
	}
	renamer := f.woven.Renamer()
	return renamer != nil && renamer.Writer != f.workspace.Writer
}

// Unrenamed returns the file as if it had always had its present name, with what was committed under the old one as
// its Head. Its lines can then be parted like any file's, while the rename stays its maker's.
func (f *File) Unrenamed(ctx context.Context) (*File, error) {
	entry := f.Entry
	if f.headBlob.Exists() {
		entry = git.Change{Path: f.Path, Old: f.headBlob, New: f.headBlob}.Entry()
	}
	plain := &File{Entry: entry, Events: slices.Clone(f.Events), ReadAt: f.ReadAt, workspace: f.workspace}
	for i := range plain.Events {
		plain.Events[i].From = ""
	}
	return plain, plain.attribute(ctx, f.Current())
}

// CommittedPath returns the path at which HEAD has the file, or its present path if HEAD lacks it.
func (f *File) CommittedPath() string {
	if f.from == "" || !f.headBlob.Exists() {
		return f.Path
	}
	return f.from
}
