package agent

import (
	"cmp"
	"context"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// traceLineage names the writer of an event whose session may be a subagent's own. The call that starts a subagent,
// and then its session, become aliases of PARENT/ID. They lie in the user's cache, where its shell finds them too.
// If they cannot be stored, the subagent is a writer with no parent.
func (h *handler) traceLineage(identity writer.Identity) writer.Identity {
	if !h.agent.SplitsSessions || identity.Agent == "" {
		return identity
	}
	aliases := journal.At(workspace.StateDirOf(workspace.Cache()), func(error) {})
	ofCall := func(id string) string { return h.agent.Name + " call " + id }
	lineage, session := h.event.Lineage, identity.Name
	known := aliases.Unalias(session)
	if call := ofCall(lineage.SpawnedBy); known == session && lineage.SpawnedBy != "" {
		if subagent := aliases.Unalias(call); subagent != call && !strings.HasPrefix(subagent, session+"/") {
			known = subagent
			_ = aliases.Alias(session, known)
		}
	}
	if parent, subagent, found := strings.Cut(known, "/"); found {
		identity.Name, identity.Subagent = parent, cmp.Or(identity.Subagent, subagent)
	}
	if lineage.Spawns != "" {
		subagent := writer.OfSubagent(identity.Name, cmp.Or(h.event.Subagent, lineage.Spawns))
		_ = aliases.Alias(ofCall(lineage.Spawns), subagent)
	}
	return identity
}

// endUntraced ends a finished subagent whose events never said whose it was, so that it holds up nobody.
func (h *handler) endUntraced(ctx context.Context, w *workspace.Workspace) error {
	name := writer.OfSession(h.agent.Name, h.event.Lineage.Finished).Name
	if h.event.Lineage.Finished == "" || w.Journal.Writer(name).Name == "" {
		return nil
	}
	if err := closeCalls(ctx, w.As(name)); err != nil {
		return err
	}
	_, err := w.Journal.Touch(name, func(state *journal.Writer) { state.InTurn, state.Ended = false, true })
	return err
}
