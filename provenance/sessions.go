package provenance

import (
	"cmp"
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Session says who a named writer is, and what it is doing. What is not known is "".
type Session struct {
	Name    string `json:"name"`
	Agent   string `json:"agent"`   // the agent program
	Session string `json:"session"` // that program's whole id for the session
	Parent  string `json:"parent"`  // the writer whose subagent it is
	Task    string `json:"task"`    // the start of its latest prompt that was no mere follow-up; for another agent, its latest label
	Branch  string `json:"branch"`  // the branch that the writer has taken
	Active  bool   `json:"active"`
	Doing   Doing  `json:"doing"`
	Work    Stage  `json:"work"`
	Resume  string `json:"resume"` // the command that resumes the session
}

func describeWriters(ctx context.Context, w *workspace.Workspace, tree *Tree, more []string) ([]Session, error) {
	progress, err := readProgress(ctx, w, tree)
	if err != nil {
		return nil, err
	}
	names := slices.Clone(progress.unpushed)
	for _, active := range tree.Active {
		names = append(names, active.Name)
	}
	for _, path := range tree.Paths {
		names = append(names, path.Writers...)
	}
	for _, loss := range tree.Vanished {
		names = append(names, loss.Writers...)
	}
	for _, branch := range progress.recorded {
		if branch.OnDisk() || branch.Parked {
			names = append(names, branch.Writer)
		}
	}
	for _, name := range more {
		mayHaveSaved := func(path Verdict) bool { return slices.Contains(path.Maybe, name) }
		if !slices.Contains(names, name) && (progress.stage(name, tree) != "" || slices.ContainsFunc(tree.Paths, mayHaveSaved)) {
			names = append(names, name)
		}
	}
	sessions := []Session{}
	for _, name := range lists.Distinct(names) {
		if name == writer.Person || name == "" {
			continue
		}
		known := w.Journal.Writer(name)
		branch, _ := w.Journal.BranchOf(name)
		session := Session{
			Name: name, Agent: cmp.Or(known.Hooked, known.Agent), Session: known.Session, Parent: known.Parent,
			Task: w.Journal.Task(name).For(w.Reader()), Branch: branch.Name, Active: w.IsActive(name),
			Doing: progress.doing(name), Work: progress.stage(name, tree),
		}
		if agent, err := agents.Find(session.Agent); err == nil {
			session.Resume = agent.ResumeCommand(known.Session)
		}
		sessions = append(sessions, session)
	}
	return sessions, nil
}
