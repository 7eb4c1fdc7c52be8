package copies

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/files"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// Locate finds the file whose copies are meant: a symlink's own if it has any, else its target's.
// A symlink that took a directory's place stands for that directory.
func Locate(ctx context.Context, caller console.Request, name string) (*files.Target, error) {
	if err := checkAbove(ctx, caller, name); err != nil {
		return nil, err
	}
	link, err := files.LocateLink(ctx, caller, name)
	if err != nil {
		return nil, err
	}
	if w := link.Workspace; w.Repo.IgnoresCase() && !disk.Exists(link.File) { // it comes back as it was spelled
		if spellings := storedSpellings(w, link.Path); len(spellings) > 0 && !slices.Contains(spellings, link.Path) {
			link.Path, link.File = spellings[0], w.Repo.Abs(spellings[0])
		}
	}
	if _, err := os.Readlink(link.File); err != nil {
		return link, nil
	}
	keepers := checkedKeepers(ctx, link)
	if !link.Outside && len(ofFile(link, keepers)) > 0 || len(lastLostDirectory(keepers).files) > 0 {
		return link, nil
	}
	return files.Locate(ctx, caller, name)
}

// checkAbove fails for a file that left the disk when a symlink or a file took the place of its directory.
// Its name now leads somewhere else.
func checkAbove(ctx context.Context, caller console.Request, name string) error {
	from, err := caller.Directory()
	if err != nil {
		return err
	}
	below := filepath.Base(name)
	for dir := filepath.Dir(name); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		inner := below
		below = path.Join(filepath.Base(dir), below)
		if file := spelling.Of(dir).From(from); !disk.Exists(file) || disk.IsDir(file) {
			continue
		}
		link, err := files.LocateLink(ctx, caller, dir)
		if err != nil {
			continue // nothing can be stored for it
		}
		lost := lastLostDirectory(checkedKeepers(ctx, link))
		for _, one := range lost.files {
			if (git.PathSet{path.Join(lost.from.path, inner): true}).Covers(one.Path) {
				return failure.New(failure.Conflict, "%s is now a symlink or a file, not a directory", text.Name(dir)).
					Fix("bring back the directory: cotenant backup restore %s", text.Quote(dir))
			}
		}
	}
	return nil
}
