package provenance

import (
	"context"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// This file finds the uncommitted work that is not in the working tree.

// A Loss is a file whose uncommitted work left the disk unasked, and can be restored.
type Loss struct {
	Path    string    `json:"path"`
	Writers []string  `json:"writers"` // none if unknown
	Time    time.Time `json:"time"`    // when the work was last seen
}

// A Resolution is a conflict that pull --resolve has begun to settle.
type Resolution struct {
	Branch string `json:"branch"`
	Writer string `json:"writer"`
	Dir    string `json:"dir"` // the scratch worktree

	finisher string // the only writer who can finish it, or "" if anybody can
}

// A Worktree is another working tree of the same repository.
type Worktree struct {
	Root    string   `json:"root"`
	Branch  string   `json:"branch"`
	Changes int      `json:"changes"` // how many paths are uncommitted
	Active  []string `json:"active"`  // the writers at work there
}

// recentLosses lists the work that has lately vanished. A loss that may be the person's deliberate edit is listed for
// a shorter time.
func recentLosses(ctx context.Context, w *workspace.Workspace, uncommitted []*attribution.File) []Loss {
	safety.CheckIfDue(ctx, w)
	found, err := vanished.Find(ctx, w, uncommitted, vanished.Few)
	if err != nil {
		w.Console.Warn("cannot tell whether work has vanished: %v", err)
	}
	losses := []Loss{}
	for _, loss := range found {
		known, shownFor := lists.Filter(loss.Writers, func(name string) bool { return name != "" }), time.Hour
		if slices.ContainsFunc(known, func(name string) bool { return name != writer.Person }) {
			shownFor = 24 * time.Hour
		}
		if w.Now.Sub(loss.Noticed) >= shownFor || loss.MayBeMeant() {
			continue
		}
		if last := len(losses) - 1; last >= 0 && losses[last].Path == loss.Path {
			known, losses = append(known, losses[last].Writers...), losses[:last]
		}
		losses = append(losses, Loss{loss.Path, append([]string{}, lists.Distinct(known)...), loss.Seen})
	}
	return losses
}

func openResolution(w *workspace.Workspace) *Resolution {
	begun, open, _ := w.Journal.OpenResolution() // a pull reports a damaged record
	if !open {
		return nil
	}
	resolution := &Resolution{Branch: begun.Branch, Writer: begun.Writer, Dir: w.Journal.ResolutionDir()}
	if begun.Aside {
		resolution.finisher = begun.Writer
		if branch, has := w.Journal.Branches().Named(begun.Branch); has && branch.Place == journal.Held {
			resolution.finisher = branch.Writer // it may have been taken over since
		}
	}
	return resolution
}

func otherWorktrees(ctx context.Context, w *workspace.Workspace) []Worktree {
	roots := lists.Filter(w.Repo.OtherWorktrees(ctx), func(root string) bool {
		return journal.SharedRootOf(root) == ""
	})
	worktrees := make([]Worktree, len(roots))
	lists.InParallel(len(roots), func(i int) {
		// A worktree that has been deleted, or whose disk is gone, has no work to show.
		repo, err := git.Find(ctx, roots[i])
		if err != nil || repo.CommonDir != w.Repo.CommonDir || repo.Root == w.Repo.Root {
			return
		}
		if status, err := repo.Status(ctx, git.StatusOptions{}); err == nil {
			person := workspace.NewCaller(writer.Identity{Name: writer.Person}, repo.Root, w.Console)
			other := workspace.New(person, repo, w.Config)
			changes := len(attribution.WithoutLitter(ctx, other, status.Entries))
			worktrees[i] = Worktree{repo.Root, status.Branch, changes, append([]string{}, other.ActiveOthers()...)}
		}
	})
	return slices.DeleteFunc(worktrees, func(worktree Worktree) bool { return worktree.Changes == 0 })
}
