package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/hooks/internal/readonly"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// A netPlan says where a call needs the safety net. The guard's reading of a command can only add places.
type netPlan struct {
	reach readonly.Reach
	// roots holds, for each workspace that a command or an unknown tool runs in, the working tree or the notes folders.
	roots map[*workspace.Workspace][]string
}

// planNet opens the trees that a command runs in, so that each gets a footprint.
func (h *handler) planNet(ctx context.Context, script effects.Script) netPlan {
	plan := netPlan{readonly.Anything, map[*workspace.Workspace][]string{}}
	if tool := h.event.Tool; tool.Kind == agents.RunsShell {
		plan.reach = readonly.Reads
		for _, shell := range h.agent.ShellsOf(tool.Name) {
			plan.reach = max(plan.reach, readonly.Of(shell, tool.Command))
		}
	}
	if !h.mayWriteUnseen(plan) {
		return plan
	}
	standing := []string{h.dir, h.commandDir()}
	for _, typed := range lists.Distinct(slices.Concat(standing, script.Dirs)) {
		dir, err := disk.Resolve(typed)
		if err != nil {
			continue
		}
		if _, err = git.Find(ctx, dir); err == nil {
			plan.roots[h.session.WorkspaceAt(ctx, dir)] = []string{"."}
		}
		if !errors.Is(err, git.ErrNoRepository) {
			continue
		}
		if folder := notesFolder(dir, slices.Contains(standing, typed)); folder != "" {
			w := h.session.WorkspaceAt(ctx, dir)
			root, _ := w.Paths.InTree(folder)
			plan.roots[w] = lists.Distinct(append(plan.roots[w], root))
		}
	}
	return plan
}

func (h *handler) mayWriteUnseen(plan netPlan) bool {
	kind := h.event.Tool.Kind
	return kind == agents.Unknown || kind == agents.RunsShell && plan.reach != readonly.Reads
}

// notesFolder returns the folder that a directory in no repository belongs to, or "": the nearest one with a
// configuration, or else the directory itself if the agent stands there.
func notesFolder(dir string, standsThere bool) string {
	if folder := config.Nearest(dir); folder != "" && !holdsEverything(folder) {
		return folder
	}
	if standsThere && !holdsEverything(dir) {
		return dir
	}
	return ""
}

// holdsEverything reports whether a directory is the home or the temporary directory, or lies above one.
// Copying that would take every key and every other program's data.
func holdsEverything(dir string) bool {
	home, _ := os.UserHomeDir()
	return dir == filepath.Dir(dir) || slices.ContainsFunc([]string{home, os.TempDir()}, func(place string) bool {
		resolved, err := disk.Resolve(place)
		_, inside := disk.Within(dir, resolved)
		return place != "" && err == nil && inside
	})
}

// coverFor returns the net that a call needs in one tree.
func (h *handler) coverFor(plan netPlan, footprint guard.Footprint) recorder.Cover {
	w := footprint.Workspace
	cover := recorder.Cover{
		Roots: plan.roots[w], Removes: footprint.Removes, Overwrites: footprint.Overwrites,
		Discards: footprint.Discards,
	}
	isReached := footprint.Anywhere || footprint.RunsVCS || len(footprint.Named) > 0
	if h.mayWriteUnseen(plan) && isReached && !w.Repo.Outside {
		cover.Roots = []string{"."}
	}
	return cover
}

// coverWorktree copies what a turn leaves in a linked worktree. git runs no hook before "worktree remove --force".
func coverWorktree(ctx context.Context, w *workspace.Workspace) {
	if !w.Repo.Outside && w.Repo.Dir != w.Repo.CommonDir {
		w.Console.WarnIfUnjournalled(safety.CastOverWorktree(ctx, w, w.Repo.Root, safety.Call{}))
		recorder.PruneLater(w.Beyond())
	}
}

// onlyMends reports whether a command destroys no work, and so may run although no copy could be made.
func (p netPlan) onlyMends(ctx context.Context, script effects.Script, footprints []guard.Footprint) bool {
	if p.reach != readonly.Removes {
		return p.reach <= readonly.Mends
	}
	unreadable := func(effect effects.Effect) bool { _, is := effect.(effects.Opaque); return is }
	if slices.ContainsFunc(script.Effects, unreadable) || len(script.Otherwise) > 0 {
		return false
	}
	for _, footprint := range footprints {
		for _, path := range slices.Concat(footprint.Removes, footprint.Overwrites) {
			if !isBuildOutput(ctx, footprint.Workspace, path) {
				return false
			}
		}
	}
	return true
}

// isBuildOutput reports whether a path can be made again.
// A folder with changes to tracked files cannot, whatever its name.
func isBuildOutput(ctx context.Context, w *workspace.Workspace, path string) bool {
	if !disk.Exists(w.Repo.Abs(path)) || w.Config.Backup.Skip.MatchEntry(path, disk.IsDir(w.Repo.Abs(path))) {
		return true
	}
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: []string{path}})
	isTracked := func(entry git.Entry) bool { return !entry.Untracked || entry.Submodule }
	return err == nil && safety.Rebuildable(w.Repo.Root, path) && !slices.ContainsFunc(status.Entries, isTracked)
}

// refuseUncovered words a failure of the net as a denial. It returns nil for any other error.
func refuseUncovered(w *workspace.Workspace, err error) error {
	var uncopied *safety.UncopiedError
	var gap *safety.GapError
	switch {
	case errors.As(err, &uncopied):
		return refuseUncopied(w, uncopied.Path, uncopied.Cause)
	case !errors.As(err, &gap):
		return nil
	}
	refusal := failure.New(failure.Refused, "this would destroy data for good, as %s %s", w.Paths.Shown(gap.Path),
		gap.Why)
	switch {
	case gap.Linked:
		return refusal.Fix("remove the file first, which leaves its copy whole: rm %s", w.Paths.Arguments(gap.Path))
	case gap.IsPassing():
		return refusal.Fix("run it again; each try goes on from where the last one stopped")
	}
	// Under a new name in the tree, git might no longer ignore it.
	aside := w.Repo.Abs(gap.Path) + ".old"
	if !w.Repo.Outside {
		aside = filepath.Join(w.Repo.Dir, filepath.Base(aside))
	}
	return refusal.Fix("to get it out of the way, move it: mv %s %s", w.Paths.Arguments(gap.Path), text.Quote(aside)).
		Fix("to delete it, ask the person, who can also list it under backup.skip in %s", config.FileName)
}

func refuseUncopied(w *workspace.Workspace, path string, cause error) error {
	refusal := failure.New(failure.Refused, "this may destroy uncommitted work, and %s cannot be copied first: %v",
		w.Paths.Shown(path), cause)
	switch {
	case errors.Is(cause, context.DeadlineExceeded):
		refusal.Fix("run it again; each try goes on from where the last one stopped")
	case disk.Full(cause):
		return refusal.Fix("free some space; rm of build output or dependencies still passes, " +
			"and so does: cotenant backup prune --all")
	case disk.Unwritable(cause):
		refusal.Fix("chmod and chown still pass, as in: chmod u+r %s", w.Paths.Arguments(path))
	}
	exclude := filepath.Join(w.Repo.CommonDir, "info", "exclude")
	if path == "." { // git lists the files that a pattern ignores one by one, and passes over an ignored directory
		refusal.Fix("if a directory holds a great many ignored files, ignore it as a whole: echo /DIR/ >>%s",
			text.Quote(exclude))
	} else if !w.Repo.Outside {
		refusal.Fix("if it is untracked and nobody's work, have git ignore it: echo %s >>%s",
			text.Quote(git.IgnoreRule(path)),
			text.Quote(exclude))
	}
	return refusal.Fix("or see what is wrong and tell the person: cotenant doctor")
}

// describeGaps is the briefing's row on the data that the net leaves out, or "".
func describeGaps(ctx context.Context, w *workspace.Workspace, root string, status *git.Status) string {
	var paths []string
	for _, gap := range safety.Over(w, root).Gaps(ctx, status) {
		paths = append(paths, w.Paths.Typed(gap.Path))
	}
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("No copy can be kept of %s; what a command destroys there is gone.",
		text.Clip(text.Some(paths, 3), 90))
}
