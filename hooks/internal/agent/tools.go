package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/copies"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// analyse runs the tool's input past the guard, which collects what it may do in each tree.
func (h *handler) analyse(ctx context.Context, kind toolKind) error {
	switch kind {
	case runsShell:
		_, err := h.session.Judge(ctx, h.input.Command)
		return err
	case appliesPatch:
		return h.session.JudgePatch(ctx, h.dir, h.input.Command)
	}
	if h.file() == "" {
		return nil
	}
	file := disk.From(h.dir, h.file())
	if kind == deletesFile {
		return h.session.JudgeDeletion(ctx, file)
	}
	if tree, path := h.session.Locate(ctx, file, true); tree != nil && kind == readsFile {
		tree.Reads = append(tree.Reads, path)
	} else if tree != nil {
		tree.Named = append(tree.Named, path)
	}
	return nil
}

func (h *handler) before(ctx context.Context) error {
	kind := h.tools[h.Tool]
	if kind == 0 {
		return nil
	}
	if err := h.analyse(ctx, kind); err != nil {
		return err
	}
	var errs []error
	for _, tree := range h.session.Trees {
		tree.Workspace.Touch(nil)
		call, err := h.describeCall(tree, kind)
		if failure.Is(err, failure.Refused) {
			return err
		}
		errs = append(errs, err)
		if h.ReviewOnly {
			continue
		}
		if kind == readsFile {
			noteReads(tree, tree.Reads)
		}
		if tree.Switches {
			tree.Workspace.ForgetBranch()
		}
		errs = append(errs, recorder.PreserveOnDisk(tree.Workspace, tree.BackUpFirst, "before "+call.Note), recorder.PreserveNested(ctx, tree.Workspace, tree.BackUpFirst, "before "+call.Note))
		// A shell that shows no session id is recognised by its open call.
		if call.Anywhere || len(call.Named)+len(call.Creates) > 0 || tree.RunsVCS && h.name == "gemini" {
			call.Expected, call.Shows = expectations(tree), earlyVersions(tree)
			_, err := recorder.Begin(ctx, tree.Workspace, call)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (h *handler) describeCall(tree *guard.Tree, kind toolKind) (journal.Call, error) {
	slices.Sort(tree.Named)
	call := journal.Call{
		ID: h.callID(), Kind: journal.Edit, Note: h.Tool, Named: slices.Compact(tree.Named), Moves: tree.Moves, Anywhere: tree.Anywhere,
		Creates: tree.Creates, RunsVCS: tree.RunsVCS, Background: h.input.RunInBackground || h.input.IsBackground || h.session.Background,
	}
	if kind == runsShell {
		// Only the program is kept, as its arguments may hold secrets.
		call.Kind, call.Note = journal.Shell, "a shell command"
		for _, command := range shell.Parse(h.input.Command, h.dir) {
			if program := command.Program(); program != "" && shell.Known(program) {
				call.Note = text.Clip(program, 40)
			}
		}
	}
	if kind != writesFile && kind != editsFile || len(call.Named) == 0 {
		return call, nil
	}
	path := call.Named[0]
	now, err := snapshot.Read(tree.Workspace.Repo.Abs(path))
	if err != nil {
		return call, err
	}
	edit := guard.Edit{Path: path, Whole: kind == writesFile && h.input.Content != nil}
	if edit.Result, edit.Foreseen = h.input.foresee(now.Content); edit.Foreseen && !now.Oversized() {
		tree.Foreseen[path] = string(edit.Result)
	}
	call.Replaces = edit.Whole
	return call, tree.JudgeEdit(edit)
}

// expectations stores the contents that a call should leave, and returns their ids.
func expectations(tree *guard.Tree) map[string]string {
	ids := map[string]string{}
	for path, content := range tree.Foreseen {
		file := snapshot.NewFile([]byte(content), "100644")
		tree.Workspace.Console.WarnIfUnjournalled(tree.Workspace.Store.Put(file))
		ids[path] = file.ID
	}
	return ids
}

// earlyVersions stores the files that a command prints before it goes on to other work.
func earlyVersions(tree *guard.Tree) map[string]snapshot.Version {
	versions := map[string]snapshot.Version{}
	for _, path := range tree.EarlyReads {
		if file, err := snapshot.Read(tree.Workspace.Repo.Abs(path)); err == nil && file.Exists() && !slices.Contains(tree.Named, path) {
			tree.Workspace.Console.WarnIfUnjournalled(tree.Workspace.Store.Put(file))
			versions[path] = file.Version
		}
	}
	return versions
}

func noteReads(tree *guard.Tree, paths []string) {
	for _, path := range paths {
		if file, err := snapshot.Read(tree.Workspace.Repo.Abs(path)); err == nil && file.Exists() {
			recorder.NoteReading(tree.Workspace, path, file)
		}
	}
}

func (h *handler) after(ctx context.Context, succeeded bool) error {
	kind := h.tools[h.Tool]
	if kind == 0 {
		return nil
	}
	h.session.TraceOnly()
	errs := []error{h.analyse(ctx, kind)}
	for _, tree := range h.session.Trees {
		call, open := tree.Workspace.Journal.Call(tree.Workspace.Writer, h.callID())
		if open {
			finish := recorder.Finish
			if call.Background { // it stays open until the turn ends
				finish = recorder.Settle
			}
			// A command that failed may still have written; an edit that failed did not.
			_, err := finish(ctx, tree.Workspace, call, succeeded || kind == runsShell)
			errs = append(errs, err)
			copies.PruneLater(tree.Workspace)
		}
		for path, version := range call.Shows {
			if succeeded || slices.Contains(tree.FirstReads, path) {
				tree.Workspace.Console.WarnIfUnjournalled(tree.Workspace.Journal.SetReading(tree.Workspace.Writer, journal.Reading{Path: path, Version: version, Time: call.Started}))
			}
		}
		if succeeded {
			noteReads(tree, append(slices.DeleteFunc(tree.EarlyReads, func(path string) bool { return call.Shows[path].Exists() }), tree.Reads...))
		}
		if tree.Switches {
			branch, _ := tree.Workspace.Repo.Branch(ctx)
			tree.Workspace.SawBranch(branch)
		}
		if tree.Stashes && succeeded {
			noteCommit(ctx, tree.Workspace, "refs/stash", "")
		}
		if tree.Picks && succeeded && open && tree.Workspace.Repo.MovedByPick(ctx) {
			noteCommit(ctx, tree.Workspace, "HEAD", call.Head)
		}
	}
	return errors.Join(errs...)
}

// noteCommit records whose a ref's new commit is, where no git hook has. old is where the ref stood, if known.
func noteCommit(ctx context.Context, w *workspace.Workspace, ref, old string) {
	tips, _ := w.Repo.Log(ctx, "-1", "--ignore-missing", ref, "--")
	if len(tips) > 0 && tips[0].ID != old && w.Journal.LandingOf(tips[0].ID).Writer == "" && time.Since(tips[0].Committed) < time.Minute {
		w.Console.WarnIfUnjournalled(w.Journal.AddLanding(journal.Landing{Commit: tips[0].ID, Writer: w.Writer, Time: time.Now()}))
	}
}
