package vanished

import (
	"context"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// formerStashes knows the commits of the stashes that only the safety net still keeps.
// The value says whether the stash is known to have been popped.
type formerStashes map[string]bool

func findFormerStashes(ctx context.Context, w *workspace.Workspace) formerStashes {
	reflog := func(format, ref string) string {
		log, _ := w.Repo.Git("log", "--walk-reflogs", "--format="+format, ref, "--").Line(ctx) // it fails without the ref
		return log
	}
	kept := reflog("%H %P:%gs", safety.KeptRef)
	if !strings.Contains(kept, ":refs/stash") {
		return nil
	}
	former, present, popped := formerStashes{}, reflog("%H", "refs/stash"), w.Journal.Popped()
	for line := range strings.Lines(kept) {
		listed, _, isStash := strings.Cut(line, ":refs/stash")
		// After the stash itself come the commit that it was made on, its index and its untracked files.
		if ids := strings.Fields(listed); isStash && len(ids) > 1 && !strings.Contains(present, ids[0]) {
			for _, id := range append(ids[2:], ids[0]) {
				former[id] = popped[ids[0]]
			}
		}
	}
	return former
}

// gaveBack reports whether a commit is a former stash whose work has been on disk since, and so is no home for it.
// seen is when that work was last there.
func (f formerStashes) gaveBack(change git.DatedChange, seen time.Time) bool {
	popped, isFormer := f[change.Commit]
	return popped || isFormer && change.Time.Unix() < seen.Unix()
}
