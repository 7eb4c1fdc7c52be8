package agent

import (
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// An underway is what a call's before-event leaves for its after-event. The command is never read a second time:
// by then the disk and the agent's directory have changed, so its globs, lists and paths would mean other files.
type underway struct {
	Trees []reachedTree `json:"trees"`
}

// A reachedTree is one working tree that a call reads or writes.
type reachedTree struct {
	Root       string            `json:"root"`                // "" stands for the files in no repository
	Repository safety.Repository `json:"repository,omitzero"` // if the call may remove that
	guard.Sequel
}

// underwayLife is how long the record of a call stays whose end is never told, as when the person declines it.
const underwayLife = 24 * time.Hour

// underwayDirs lists where the record may be. The user's cache comes first, since a call may end in another tree
// than it began in. The tree itself serves where the cache cannot be written.
func (h *handler) underwayDirs() []string {
	const name = "underway"
	return []string{filepath.Join(workspace.StateDirOf(workspace.Cache()), name), filepath.Join(h.home.StateDir, name)}
}

func (h *handler) underwayName() string {
	return record.Name(h.identity.Name+"\x00"+h.identity.Subagent+"\x00"+h.event.Tool.CallID) + ".json"
}

// saveUnderway stores the trees of a call that is about to run.
func (h *handler) saveUnderway(footprints []guard.Footprint) (err error) {
	if len(footprints) == 0 {
		return nil
	}
	var call underway
	for _, footprint := range footprints {
		tree := reachedTree{Sequel: footprint.Sequel}
		if repo := footprint.Workspace.Repo; !repo.Outside {
			tree.Root = repo.Root
		}
		if tree.Root != "" && footprint.Anywhere {
			tree.Repository = safety.RepositoryOf(footprint.Workspace)
		}
		call.Trees = append(call.Trees, tree)
	}
	for _, dir := range h.underwayDirs() {
		if err = record.Save(filepath.Join(dir, h.underwayName()), call); err == nil {
			break
		}
	}
	return err
}

// takeUnderway returns the trees of the call that has just run, and forgets them.
func (h *handler) takeUnderway() []reachedTree {
	for _, dir := range h.underwayDirs() {
		file := filepath.Join(dir, h.underwayName())
		if call, found, _ := record.Load[underway](file); found {
			_ = disk.Remove(file) // or forgetOldCalls does
			return call.Trees
		}
	}
	// The call may have cleared the cache. Left open, it would be a suspect for every later change.
	if _, open := h.home.Journal.Call(h.home.Writer, h.event.Tool.CallID); open && !h.home.Repo.Outside {
		return []reachedTree{{Root: h.home.Repo.Root}}
	}
	return nil
}

func (h *handler) forgetOldCalls() {
	for _, dir := range h.underwayDirs() {
		record.RemoveOlder(dir, underwayLife)
	}
}
