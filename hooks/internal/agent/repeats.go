package agent

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// isRepeat reports whether the hook in another settings file answers this same event.
// host is the agent whose settings have this one.
func (h *handler) isRepeat(host *agents.Agent, payload agents.Payload) bool {
	if !h.agent.RepeatsHooks {
		return false
	}
	if host != h.agent && len(adapter{h.agent}.installedIn(h.home)) > 0 {
		return true
	}
	return len(adapter{host}.installedIn(h.home)) > 1 && !claim(h.home, payload.Digest())
}

// claim reports whether this process is the first to ask for an event. Where that cannot be told, each answers.
func claim(w *workspace.Workspace, event string) bool {
	const life = 10 * time.Second // far more than lies between two hooks of one event
	dir := filepath.Join(w.StateDir, "events")
	record.RemoveOlder(dir, life)
	file, err := disk.CreateState(filepath.Join(dir, event))
	if err == nil {
		_ = file.Close() // it is empty
	}
	return !errors.Is(err, fs.ErrExist)
}
