package recorder

import (
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
)

// sightDeleted returns a sighting of each deleted file, so that it is looked at when it comes back.
// A staged deletion was meant, whoever made it. With a reason, it is listed as a copy of no content.
func (s *scanner) sightDeleted(
	deleted []git.Entry, last map[string]sighting, reason string,
) (seen map[string]sighting, copies []journal.Copy) {
	seen = make(map[string]sighting, len(deleted))
	for _, entry := range deleted {
		listed := last[entry.Path] == sighting{Listed: true}
		if entry.Staged == 'D' && reason != "" && !listed {
			listing := journal.Copy{Time: s.began, Path: entry.Path, Writer: s.w.Writer, Reason: reason}
			copies, listed = append(copies, listing), true
		}
		seen[entry.Path] = sighting{Listed: listed}
	}
	return seen, copies
}
