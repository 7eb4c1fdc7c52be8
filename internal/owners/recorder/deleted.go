package recorder

import (
	"context"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// sightDeleted returns a sighting of each deleted file, so that it is looked at when it comes back.
// A staged deletion was meant, whoever made it. With a reason, it is listed as a copy of no content.
func (s *scanner) sightDeleted(
	ctx context.Context, deleted []git.Entry, last map[string]sighting, reason string,
) (seen map[string]sighting, copies []journal.Copy) {
	seen = make(map[string]sighting, len(deleted))
	for _, entry := range deleted {
		listed := last[entry.Path] == sighting{Listed: true}
		if entry.Staged == 'D' && reason != "" && !listed {
			listing := journal.Copy{Time: s.began, Path: entry.Path, Writer: s.w.Writer, Reason: reason}
			copies, listed = append(copies, listing), true
		}
		now := sighting{Listed: listed}
		if stagedID := onlyInIndex(entry); last[entry.Path] == (sighting{StagedID: stagedID}) {
			now.StagedID = stagedID
		} else if reason != "" {
			if staged, stored := s.storeStaged(ctx, entry, snapshot.Version{}, reason); stored {
				copies, now.StagedID = append(copies, staged), stagedID
			}
		}
		seen[entry.Path] = now
	}
	return seen, copies
}

// ListUnstagedDeletions lists the files that were removed without git, for a command that is about to put them all back.
// One whose content is now in a new file was renamed. Any other may have been an accident, which that command repairs.
func ListUnstagedDeletions(w *workspace.Workspace, dirty Dirty, reason string) error {
	inNewFiles := map[string]bool{}
	for _, entry := range dirty.Status.Entries {
		if !entry.Head.Exists() {
			inNewFiles[dirty.Versions[entry.Path].ID] = true
		}
	}
	var copies []journal.Copy
	for _, entry := range dirty.Status.Entries {
		if entry.Unstaged == 'D' && entry.Head.IsFile() && !entry.Conflicted {
			copies = append(copies, journal.Copy{
				Time: time.Now(), Path: entry.Path, Writer: w.Writer, Reason: reason, Doubtful: !inNewFiles[entry.Head.ID],
			})
		}
	}
	return w.Journal.AddCopies(copies...)
}
