package provenance

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Doing is what a writer is doing now.
type Doing string

// What a writer may be doing.
const (
	Working  Doing = "working"  // it is in a turn, or runs a command or a subagent
	Waiting  Doing = "waiting"  // for a prompt, or it is quiet
	Finished Doing = "finished" // its session has ended
)

// A Stage is how far the least advanced of a writer's work has got. It is "" if none is known.
type Stage string

// The stages of work.
const (
	Uncommitted Stage = "uncommitted"
	Committed   Stage = "committed"
	Parked      Stage = "parked"
	Pushed      Stage = "pushed"
	Merged      Stage = "merged"
)

// progress knows how far every writer's work has got, from a fixed number of git processes.
type progress struct {
	w        *workspace.Workspace
	recorded journal.BranchList
	survey   branches.Survey
	unpushed []string // the writers of the checked-out branch's commits that its upstream lacks
	landed   []string // those of its recent commits
	busy     []string // those with a command or a subagent at work
}

func readProgress(ctx context.Context, w *workspace.Workspace, tree *Tree) (p progress, err error) {
	p = progress{w: w, recorded: w.Journal.AllBranches()}
	for _, call := range w.Journal.Calls() {
		if !call.Background && attribution.MayBeRunning(w, call) {
			p.busy = append(p.busy, call.Writer, w.Journal.ParentOf(call.Writer))
		}
	}
	for _, active := range w.ActiveWriters() {
		if active.Parent != "" && (active.Announced || w.Journal.Writer(active.Parent).InTurn) {
			p.busy = append(p.busy, active.Name, active.Parent)
		}
	}
	for _, landing := range w.Journal.Landings() {
		if !landing.Aside {
			p.landed = append(p.landed, landing.Writer)
		}
	}
	upstream := ""
	if tree.Upstream != "" && !tree.Gone {
		upstream = "@{upstream}"
	}
	if tree.Ahead > 0 {
		commits, err := w.Repo.Log(ctx, "-n", "500", "@{upstream}..HEAD", "--")
		if err != nil {
			return p, err
		}
		p.unpushed = w.Journal.WritersOf(commits)
	}
	p.survey, err = branches.NewSurvey(ctx, w, p.recorded.OnDisk(), upstream)
	return p, err
}

func (p progress) doing(name string) Doing {
	switch {
	case p.w.HasEnded(name):
		return Finished
	case slices.Contains(p.busy, name), p.w.IsActive(name) && p.w.Journal.Writer(name).InTurn:
		return Working
	}
	return Waiting
}

func (p progress) stage(name string, tree *Tree) Stage {
	holdsOwn := func(path Verdict) bool { return slices.Contains(path.uncommittedBy, name) }
	wasOwn := func(loss Loss) bool { return slices.Contains(loss.Writers, name) }
	isParked := func(b journal.Branch) bool { return b.Writer == name && b.Parked }
	branch, has := p.w.Journal.BranchOf(name)
	lost, _ := p.w.Journal.LostBranchOf(name)
	switch hasCommits := has && branch.Tip != branch.Fork; {
	case slices.ContainsFunc(tree.Paths, holdsOwn), slices.ContainsFunc(tree.Vanished, wasOwn):
		return Uncommitted
	case slices.Contains(p.unpushed, name):
		return Committed
	case hasCommits && p.survey.IsPlainlyMerged(branch), lost.Merged:
		return Merged
	case hasCommits && p.survey.IsPushed(branch):
		return Pushed
	case hasCommits:
		return Committed
	case !has && slices.ContainsFunc(p.recorded, isParked):
		return Parked
	case has || !slices.Contains(p.landed, name):
		return ""
	case tree.Upstream == "" || tree.Gone:
		return Committed
	}
	return Pushed
}
