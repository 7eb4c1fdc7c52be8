package agent

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// describeLeftovers names the branches and the uncommitted work that nobody is at work on, with the commands that
// continue them. Else a successor would do the work again, or commit it to the wrong branch.
func describeLeftovers(w *workspace.Workspace, withWork map[string][]string) string {
	const mostNamed, longestName = 3, 45
	hasStopped := func(name string) bool {
		return name != "" && name != writer.Person && !w.ActsFor(name) && !w.IsActive(name)
	}
	var branches, writers, rows []string
	for _, branch := range w.Journal.AllBranches() {
		isHeld := branch.OnDisk() && branch.Place == journal.Held
		if branch.Parked || isHeld && hasStopped(branch.Writer) {
			branches = append(branches, text.Clip(branch.Name, longestName))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(withWork)) {
		if _, has := w.Journal.BranchOf(name); !has && hasStopped(name) {
			writers = append(writers, text.Clip(name, longestName))
		}
	}
	if len(branches) > 0 {
		rows = append(rows, fmt.Sprintf("Nobody is working on the branch %s; `cotenant branch NAME` continues one.",
			text.Some(branches, mostNamed)))
	}
	if len(writers) > 0 {
		rows = append(rows, fmt.Sprintf("No longer active: %s; `cotenant adopt --from WRITER` continues its work.",
			text.Some(writers, mostNamed-1)))
	}
	return joinLines(rows)
}
