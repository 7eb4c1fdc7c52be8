package copies

import (
	"errors"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// dropStandby removes a checkout's standby, which still holds what was purged. The next call makes it again.
// An earlier repository's standby goes only with all, as it is the last copy of that repository.
// A git directory that a restore set aside is no copy, and never goes.
func dropStandby(w *workspace.Workspace, all bool) error {
	repository, shelf := safety.RepositoryOf(w), workspace.Standbys()
	err := shelf.RemoveMarked(repository.Mark)
	if all && w.Repo.Dir == w.Repo.CommonDir {
		err = errors.Join(err, shelf.RemoveAt(repository.Root))
	}
	earlier := record.Files(filepath.Join(w.Repo.CommonDir, formerGitDirs), "")
	for _, one := range shelf.At(repository.Root) {
		earlier = append(earlier, filepath.Dir(one.Dir()))
	}
	tellOfEarlier(w, earlier)
	return err
}

// dropOrphanedStandbys is dropStandby for paths in no repository. It removes the standbys of a checkout that is named
// and has gone, and names any other that may hold a copy.
func dropOrphanedStandbys(w *workspace.Workspace, paths []string, all bool) (err error) {
	shelf := workspace.Standbys()
	if all {
		if len(record.Files(string(shelf), "")) > 0 {
			w.Console.Note("the standbys of your repositories stay, a deleted one's for seven days; to remove them: %s",
				text.Quote("rm", "-rf", string(shelf)))
		}
		return nil
	}
	var earlier []string
	for _, path := range paths {
		switch root, kept := shelf.Around(w.Repo.Abs(path)); {
		case len(kept) == 0 || disk.Exists(filepath.Join(root, ".git")):
		case root == w.Repo.Abs(path):
			err = errors.Join(err, shelf.RemoveAt(root))
			w.Console.Note("removed the standby of the repository that was at %s", text.Name(root))
		default:
			earlier = append(earlier, filepath.Dir(filepath.Dir(kept[0].Dir())))
		}
	}
	tellOfEarlier(w, earlier)
	return err
}

func tellOfEarlier(w *workspace.Workspace, dirs []string) {
	if len(dirs) > 0 {
		w.Console.Note("what is kept of an earlier git directory here may hold a copy too; to remove it: rm -rf %s",
			text.Quote(dirs...))
	}
}
