package copies

import (
	"context"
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
	for _, candidate := range ofFile(target) {
		if id != "" && id != candidate.ID && (len(id) < 4 || !strings.HasPrefix(candidate.version.ID, id)) {
			continue
		}
		file, err := load(target, candidate)
		switch {
		case err != nil:
			return candidate, failure.New(failure.Corrupt, "the copy %s of %s cannot be read: %w; nothing was changed", candidate.ID, text.Name(target.Name), err).Fix("%s", list)
		case id == "" && (file.ID == now.ID || candidate.Reason == journal.Rejected):
			continue
		case target.Outside:
			return candidate, target.Restore(ctx, file.Content)
		}
		return candidate, undo.Restore(ctx, target.Workspace, target.Path, undo.Copy{File: file, Time: candidate.Time}, merge)
	}
	if id == "" {
		return Backup{}, failure.New(failure.General, "there is no copy of %s that differs from it", text.Name(target.Name)).Fix("%s", list)
	}
	return Backup{}, failure.New(failure.General, "there is no copy %q of %s", id, text.Name(target.Name)).Fix("%s", list)
}

func load(target *files.Target, chosen Backup) (snapshot.File, error) {
	if chosen.version.Exists() {
		return target.Workspace.Store.Get(chosen.version)
	}
	info, err := os.Stat(chosen.File)
	if err != nil {
		return snapshot.File{}, err
	}
	content, err := os.ReadFile(chosen.File)
	return snapshot.NewFile(content, snapshot.ModeOf(info)), err
}
