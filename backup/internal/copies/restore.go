package copies

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/cotenant/cotenant/backup/internal/undo"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/files"
)

// Restore brings back the copy with the given id, or with "" the newest that differs from the file.
func Restore(ctx context.Context, target *files.Target, id string, merge bool) (Backup, error) {
	if merge && target.Outside {
		return Backup{}, failure.New(failure.Usage, "--merge needs a repository, to tell what the copy had changed")
	}
	now, err := snapshot.Read(target.File)
	if err != nil {
		return Backup{}, err
	}
	list := "see what there is: cotenant backup list " + text.Quote(target.Name)
	keepers := checkedKeepers(ctx, target)
	var directory lostDirectory
	if id == "" {
		directory = lastLostDirectory(keepers)
	}
	for _, candidate := range ofFile(target, keepers) {
		if !candidate.answersTo(id) || candidate.Time.Before(directory.time) { // it has been a directory since
			continue
		}
		restored, err := restoreOne(ctx, target, candidate, choice{now, id != "", merge})
		if errors.Is(err, snapshot.ErrUnavailable) {
			err = failure.New(failure.Corrupt, "the copy %s of %s cannot be read: %w; nothing was changed",
				candidate.ID, text.Name(target.Name), err).Fix("%s", list)
		}
		if restored || err != nil {
			return candidate, err
		}
	}
	if id != "" {
		return Backup{}, failure.New(failure.General, "there is no copy %q of %s", id, text.Name(target.Name)).
			Fix("%s", list)
	}
	if len(directory.files) > 0 {
		return directory.restore(ctx, target)
	}
	refusal := failure.New(failure.General, "there is no copy of %s that differs from it", text.Name(target.Name))
	return Backup{}, offerStandbys(refusal.Fix("%s", list), target.File)
}

// answersTo reports whether an id as typed names the backup. Any backup answers to "".
func (b Backup) answersTo(id string) bool {
	const shortest = 4
	abbreviates := len(id) >= shortest && strings.HasPrefix(b.version.ID, id)
	return id == "" || id == b.ID || abbreviates
}

// A choice is how a restore was asked for.
type choice struct {
	now   snapshot.File // what is on disk
	named bool          // the copy was named, so that it comes back even if it is of no use
	merge bool
}

// restoreOne brings a copy back, and reports false if it passed the copy over.
func restoreOne(ctx context.Context, target *files.Target, candidate Backup, asked choice) (bool, error) {
	if !asked.named && candidate.Reason == journal.Rejected {
		return false, nil
	}
	if kept := candidate.keeper.w; kept != nil {
		plain := kept.Store.IsPlain(candidate.version)
		inNotes := target.Outside && candidate.lost
		whole := plain || kept != target.Workspace || inNotes
		if plain && asked.merge {
			return false, failure.New(failure.Usage, "that copy can come back only whole; leave out --merge")
		}
		if whole && !asked.merge {
			if !asked.named && candidate.version.ID == asked.now.ID {
				return false, nil
			}
			return true, putBack(ctx, target, candidate)
		}
	}
	file, err := load(candidate)
	switch {
	case err != nil:
		return false, err
	case !asked.named && file.ID == asked.now.ID:
		return false, nil
	case target.Outside:
		return true, target.Restore(ctx, file.Content)
	}
	return true, undo.Restore(ctx, target.Workspace, target.Path, undo.SavedFile{File: file, Time: candidate.Time},
		asked.merge)
}

func load(chosen Backup) (snapshot.File, error) {
	if chosen.version.Exists() {
		return chosen.keeper.w.Store.Get(chosen.version)
	}
	info, statErr := os.Stat(chosen.File)
	content, err := os.ReadFile(chosen.File)
	if err = errors.Join(statErr, err); err != nil {
		return snapshot.File{}, fmt.Errorf("%w: %w", snapshot.ErrUnavailable, err)
	}
	return snapshot.NewFile(content, snapshot.ModeOf(info)), nil
}
