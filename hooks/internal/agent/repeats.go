package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// isRepeat reports whether the hook in another settings file answers this same event.
// host is the agent whose settings have this one.
func (h *handler) isRepeat(host *agents.Agent, payload agents.Payload) bool {
	own, isLent := adapter{h.agent}, host != h.agent
	if isLent && len(own.installedIn(h.home)) > 0 {
		return true
	}
	switch a := (adapter{host}); {
	case h.hook.Relays || a.hasRelay():
		// Whether the agent runs both the relay and the project's hook cannot be told, so the first one answers.
		// If this same hook has had the payload before, the event is a new one that looks alike.
		event := payload.Digest()
		record.RemoveOlder(h.claimsDir(), claimLife)
		return h.claim(fmt.Sprint(event, "-", host.Name, "-", h.hook.Relays)) && !h.claim(event)
	case h.agent.RepeatsHooks && len(a.installedIn(h.home)) > 1:
		record.RemoveOlder(h.claimsDir(), claimLife)
		return !h.claim(payload.Digest())
	}
	return false
}

// claimLife is far more than lies between two hooks of one event.
const claimLife = 10 * time.Second

func (h *handler) claimsDir() string { return filepath.Join(h.home.StateDir, "events") }

// claim reports whether this process is the first to ask for a name. Where that cannot be told, each is.
func (h *handler) claim(name string) bool {
	file, err := disk.CreateState(filepath.Join(h.claimsDir(), name))
	if err == nil {
		_ = file.Close() // it is empty
	}
	return !errors.Is(err, fs.ErrExist)
}
