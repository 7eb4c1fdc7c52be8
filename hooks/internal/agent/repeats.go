package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// An agent may send one event to the hooks of several settings files, and may send two events that look alike.
// So the arrivals of each payload are counted.

// isRepeat reports whether the hook in another settings file answers this same event.
// host is the agent whose settings have this one.
func (h *handler) isRepeat(host *agents.Agent, payload agents.Payload) bool {
	own, isLent := adapter{h.agent}, host != h.agent
	if isLent && len(own.installedIn(h.home)) > 0 {
		return true
	}
	a, hook := adapter{host}, fmt.Sprint(host.Name, " ", h.hook.Relays)
	if h.hook.Relays || a.hasRelay() {
		// Whether the agent runs both the relay and the project's hook cannot be told, so whichever is ahead answers.
		counts := map[string]int{}
		earlier := h.arrive(payload, hook)
		for _, one := range earlier {
			counts[one.Hook]++
		}
		return slices.ContainsFunc(earlier, func(other arrival) bool { return counts[other.Hook] > counts[hook] })
	}
	// The hooks in these files are alike, and the agent may skip one. So only an id proves that a call is no new one.
	mayBeNewCall := h.event.Moment == agents.BeforeTool && !payload.IsUnique()
	if !h.agent.RepeatsHooks || mayBeNewCall {
		return false
	}
	files := len(a.installedIn(h.home))
	return files > 1 && len(h.arrive(payload, hook))%files != 0
}

// An arrival is one delivery of a payload.
type arrival struct {
	Hook string `json:"hook"`
}

// arrivalsLife is far more than lies between two hooks of one event.
const arrivalsLife = 10 * time.Second

// arrive records that a payload has reached a hook, and returns its earlier arrivals, or none if that cannot be told.
func (h *handler) arrive(payload agents.Payload, hook string) []arrival {
	const mostBytes = 1 << 20
	dir := filepath.Join(h.home.StateDir, "events")
	record.RemoveOlder(dir, arrivalsLife)
	log := record.Log[arrival]{Path: filepath.Join(dir, payload.Digest()), Damaged: func(error) {}}
	held, err := log.Hold()
	if err != nil {
		return nil
	}
	defer held.Release()
	earlier := log.Read(mostBytes)
	if _, err := held.Append(arrival{hook}); err != nil {
		return nil
	}
	return earlier
}
