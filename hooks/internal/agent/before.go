package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failpoint"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// script returns what the tool call would do.
func (h *handler) script(ctx context.Context) effects.Script {
	tool := h.event.Tool
	var effect effects.Effect
	switch file := tool.File.From(h.dir); {
	case tool.Kind == agents.Unknown:
		return h.unknownScript(ctx)
	case tool.Kind == agents.RunsShell:
		return effects.In(ctx, h.agent.ShellsOf(tool.Name), tool.Command, h.commandDir())
	case tool.Kind == agents.AppliesPatch:
		return effects.Script{Effects: effects.OfPatch(tool.Command, h.dir)}
	case tool.File.IsEmpty():
		return effects.Script{}
	case tool.Kind == agents.ReadsFile:
		effect = effects.Read{File: file}
	case tool.Kind == agents.DeletesFile:
		effect = effects.Remove{File: file, By: "deleting it"}
	default:
		effect = effects.Edit{File: file, Whole: h.writesWholeFile(), Result: tool.Foresee}
	}
	return effects.Script{Effects: []effects.Effect{effect}}
}

func (h *handler) writesWholeFile() bool {
	return h.event.Tool.Kind == agents.WritesFile && h.event.Tool.Content != nil
}

// before judges a call, casts the safety net under it, and opens it in each tree that it may write.
func (h *handler) before(ctx context.Context) error {
	if h.isDeclaredReadOnly() {
		return nil
	}
	script, plan, footprints, err := h.judge(ctx)
	if err != nil {
		h.touch(h.home, nil)
		h.session.RememberWarnings()
		return err
	}
	var errs []error
	for _, footprint := range footprints {
		w, call, cover := footprint.Workspace, h.describeCall(script, footprint), h.coverFor(plan, footprint)
		changesTree := call.MayWrite() || call.RunsVCS
		h.join(ctx, w, changesTree && !h.event.Tool.ReviewOnly)
		h.touch(w, nil)
		if h.event.Tool.ReviewOnly {
			continue
		}
		tellOverridden(w, footprint.Overrides)
		err := h.begin(ctx, footprint, call, cover)
		if refusal := refuseUncovered(w, err); refusal != nil && !plan.onlyMends(ctx, script, footprints) {
			return refusal
		}
		errs = append(errs, err)
	}
	if !h.event.Tool.ReviewOnly {
		h.home.Console.WarnIfUnjournalled(h.saveUnderway(footprints))
	}
	// What the call destroys has now been judged and saved, unless time ran out.
	h.destroys = h.destroys && ctx.Err() != nil
	return errors.Join(errs...)
}

// judge reads a call and asks the guard. The net must not depend on either, so if they crash, the call counts as one
// that nothing is known of. One that was seen to destroy files is denied instead.
func (h *handler) judge(
	ctx context.Context,
) (script effects.Script, plan netPlan, footprints []guard.Footprint, err error) {
	defer func() {
		if problem := recover(); problem != nil && h.destroys {
			panic(problem)
		} else if problem != nil {
			h.home.Console.Warn("panic: %v", problem)
			plan = h.planNet(ctx, script)
			footprints, err = h.session.Judge(ctx, nil)
		}
	}()
	if failpoint.Reach("guard.tables") == nil { // else it is as if every part had been misread as harmless
		script = h.script(ctx)
	}
	plan = h.planNet(ctx, script)
	h.destroys = script.Destroys()
	if err := failpoint.Reach("agent.judge"); err != nil {
		panic(err)
	}
	footprints, err = h.session.JudgeScript(ctx, script)
	return script, plan, footprints, err
}

func (h *handler) describeCall(script effects.Script, footprint guard.Footprint) journal.Call {
	tool := h.event.Tool
	call := journal.Call{
		ID: tool.CallID, Kind: journal.Edit, Note: tool.Name, Background: tool.Background || script.Background,
		Replaces: h.writesWholeFile(), Named: footprint.Named, Helped: footprint.Helped, Rewrites: footprint.Rewrites,
		Moves: footprint.Moves, Creates: footprint.Creates, Anywhere: footprint.Anywhere, RunsVCS: footprint.RunsVCS,
		Listed: footprint.Listed, Timing: footprint.Timing, Requests: footprint.Requests, Formatted: footprint.Formatted,
	}
	switch tool.Kind {
	case agents.RunsShell: // only the program is kept, as its arguments may hold secrets
		call.Kind, call.Note = journal.Shell, cmp.Or(text.Clip(script.Program, 40), "a shell command")
		call.Command, call.TakesFrom = writer.SketchOf(tool.Command), script.TakesFrom()
		call.Checksum = writer.Checksum(script.Unread)
	case agents.Unknown: // like a script, it may do anything, and may fail half-way
		call.Kind, call.Note = journal.Shell, cmp.Or(text.Clip(tool.Name, 60), "a tool")
		call.Command, call.Unjudged = writer.SketchOf(call.Note), true
		if len(call.Named) > 0 {
			call.Supplied = suppliedWords(tool.Arguments)
		}
	}
	return call
}

func (h *handler) begin(ctx context.Context, footprint guard.Footprint, call journal.Call, cover recorder.Cover) error {
	w := footprint.Workspace
	if h.event.Tool.Kind == agents.ReadsFile {
		noteReads(ctx, w, footprint.Reads)
	}
	if footprint.Switches {
		w.ForgetBranch()
	}
	// git and cotenant need the call to tell who is running them, and which of that writer's calls is under way.
	if !call.MayWrite() && !call.RunsVCS && len(cover.Roots)+len(cover.Removes) == 0 {
		return nil
	}
	if h.event.Tool.Cell == nil { // a notebook's layout cannot be foreseen
		call.Expected = expectations(footprint)
	}
	call.Shows, call.Spans = earlyVersions(ctx, footprint), spans(footprint, h.event.Tool)
	_, err := recorder.BeginCovered(ctx, w, call, cover)
	return err
}

// expectations stores the contents that a call should leave, and returns their ids.
func expectations(footprint guard.Footprint) map[string]string {
	w, ids := footprint.Workspace, map[string]string{}
	for path, content := range footprint.Foreseen {
		file := snapshot.NewFile([]byte(content), git.ModeFile)
		w.Snapshot(path, file)
		ids[path] = file.ID
	}
	return ids
}

// spans notes where an edit tool says that it will change its file, which equal lines could hide from a diff.
func spans(footprint guard.Footprint, tool agents.Tool) map[string][]lines.Hunk {
	if len(tool.Replacements) == 0 {
		return nil
	}
	found := map[string][]lines.Hunk{}
	for path := range footprint.Foreseen {
		if file, err := snapshot.Read(footprint.Workspace.Repo.Abs(path)); err == nil {
			found[path] = tool.Spans(string(file.Content))
		}
	}
	return found
}

// earlyVersions stores the files that a command prints before it goes on to other work.
func earlyVersions(ctx context.Context, footprint guard.Footprint) map[string]snapshot.Version {
	w, versions := footprint.Workspace, map[string]snapshot.Version{}
	for _, path := range footprint.EarlyReads {
		file, err := snapshot.Read(w.Repo.Abs(path))
		if err == nil && file.Exists() && !slices.Contains(footprint.Named, path) {
			recorder.KeepReading(ctx, w, path, file)
			versions[path] = file.Version
		}
	}
	return versions
}

func noteReads(ctx context.Context, w *workspace.Workspace, paths []string) {
	for _, path := range paths {
		if file, err := snapshot.Read(w.Repo.Abs(path)); err == nil && file.Exists() {
			recorder.NoteReading(ctx, w, path, file)
		}
	}
}
