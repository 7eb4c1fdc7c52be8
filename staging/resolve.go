package staging

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
	"github.com/cotenant/cotenant/lockfile"
)

// A resolution is a conflict being settled in a scratch worktree.
type resolution struct {
	Branch   string `json:"branch"`
	Head     string `json:"head"` // the branch's tip when it began
	Upstream string `json:"upstream"`
	Writer   string `json:"writer"`
	// Left is each conflicted file as git left it when it stopped at the commit Stop.
	Left map[string]snapshot.Version `json:"left,omitempty"`
	Stop string                      `json:"stop,omitempty"`
}

func scratchDir(w *workspace.Workspace) string     { return filepath.Join(w.StateDir, "resolve") }
func resolutionFile(w *workspace.Workspace) string { return scratchDir(w) + ".json" }

// Resolve starts a rebase of the local commits in a scratch worktree, and
// returns its path. Settle the conflicts there, then call Continue or Abort.
func Resolve(ctx context.Context, caller Caller) (string, error) {
	s, lock, err := openResolver(ctx, caller)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	dir := scratchDir(s.Workspace)
	if begun, _, err := s.openScratch(ctx); err == nil {
		s.Note("%s has already begun settling this", writer.Label(begun.Writer))
		return dir, nil
	}
	upstream, err := s.fetch(ctx)
	if err != nil {
		return "", err
	}
	head, err := s.Repo.Head(ctx)
	if err != nil {
		return "", err
	}
	if head == "" {
		return "", failure.New(failure.General, "the branch %s has no commits that could conflict", s.branch).Fix("run: cotenant pull")
	}
	start, command, err := s.planResolution(ctx, head, upstream)
	if err != nil {
		return "", err
	}
	s.removeScratch(ctx)
	if err := s.Repo.Git("worktree", "add", "--force", "--detach", dir, start).Run(ctx); err != nil {
		return "", err
	}
	scratch, err := git.Find(ctx, dir)
	if err != nil {
		return "", err
	}
	if err := inScratch(scratch, command...).Run(ctx); err != nil && scratch.Operation(ctx) == "" {
		s.removeScratch(ctx)
		return "", err
	}
	begun := resolution{Branch: s.branch, Head: head, Upstream: upstream, Writer: s.Writer}
	if err := record.SaveDurably(resolutionFile(s.Workspace), begun); err != nil {
		return "", err
	}
	conflicts, err := s.driveScratch(ctx, scratch, begun)
	if len(conflicts) > 0 {
		s.Note("edit %s in the scratch worktree, then run: cotenant pull --continue", text.Some(conflicts, 10))
	} else if err == nil {
		s.Note("nothing conflicts; finish with: cotenant pull --continue")
	}
	return dir, err
}

// planResolution returns the commit to check out in the scratch worktree, and the git command to run there.
func (s *syncer) planResolution(ctx context.Context, head, upstream string) (start string, command []string, err error) {
	fork, err := s.forkPoint(ctx, head, upstream)
	if err != nil {
		return "", nil, err
	}
	if fork, head, err = s.graftAmended(ctx, fork, head, upstream); err != nil {
		return "", nil, err
	}
	merges, err := s.Repo.Log(ctx, "-1", "--merges", fork+".."+head, "--")
	if err != nil {
		return "", nil, err
	}
	if len(merges) > 0 { // a rebase would lose what was done in the merge itself
		if kept, err := s.Repo.IsAncestor(ctx, fork, upstream); kept || err != nil {
			return head, []string{"merge", "--no-autostash", "--ff", "-m", "Merge " + s.upstream() + " into " + s.branch, upstream}, err
		}
		// And a merge would bring back what a forced push removed.
		s.Note("the local commits include a merge, so they become one commit")
		squashed := git.RawCommit{Tree: head + "^{tree}", Parents: []string{fork}, Message: "Combine the local commits up to " + text.Short(head) + "\n"}
		if head, err = s.Repo.WriteCommit(ctx, squashed, false); err != nil {
			return "", nil, err
		}
	}
	fork, start, err = s.premergeLedgers(ctx, fork, head, upstream)
	return start, []string{"rebase", "--no-autostash", "--no-autosquash", "--no-update-refs", "--merge", "--onto", upstream, fork}, err
}

// sharedTree lets a command be typed inside the scratch worktree.
func sharedTree(ctx context.Context, caller Caller) Caller {
	if w, err := workspace.OpenLenient(ctx, workspace.Caller(caller)); err == nil && strings.HasSuffix(filepath.ToSlash(w.Repo.Root), "/cotenant/resolve") {
		origin, _ := os.ReadFile(w.Repo.Root + ".root")
		caller.Dir = cmp.Or(string(origin), caller.Dir)
	}
	return caller
}

func openResolver(ctx context.Context, caller Caller) (*syncer, *lockfile.Lock, error) {
	s, err := openSyncer(ctx, sharedTree(ctx, caller))
	if err == nil {
		err = s.needUpstream()
	}
	if err != nil {
		return nil, nil, err
	}
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return nil, nil, err
	}
	s.Unrecorded(disk.Publish(scratchDir(s.Workspace)+".root", []byte(s.Repo.Root)))
	return s, lock, nil
}

func (s *syncer) openScratch(ctx context.Context) (resolution, *git.Repo, error) {
	begun, found, err := record.Load[resolution](resolutionFile(s.Workspace))
	if err != nil {
		return begun, nil, err
	}
	if !found || !disk.Exists(filepath.Join(scratchDir(s.Workspace), ".git")) {
		s.removeScratch(ctx)
		return begun, nil, errNoResolution
	}
	scratch, err := git.Find(ctx, scratchDir(s.Workspace))
	return begun, scratch, err
}

var errNoResolution = failure.New(failure.General, "no conflict is being settled").Fix("begin with: cotenant pull --resolve")

// Continue finishes what Resolve began, and moves the shared tree to the result as Pull would.
// Commits made in the shared tree meanwhile go on top.
func Continue(ctx context.Context, caller Caller, options PullOptions) (*Pulled, error) {
	s, lock, err := openResolver(ctx, caller)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	begun, scratch, err := s.openScratch(ctx)
	if err != nil {
		return nil, err
	}
	conflicts, err := s.driveScratch(ctx, scratch, begun)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		return nil, failure.New(failure.Conflict, "conflicts are still open in %s; the shared tree was not changed", text.Name(scratch.Root)).
			Show(text.List(conflicts)).Fix("edit them there (git add one that is right as it stands), then run: cotenant pull --continue").
			Fix("or give up: cotenant pull --abort")
	}
	settled, err := scratch.Head(ctx)
	if err != nil {
		return nil, err
	}
	if joined, _ := s.Repo.IsAncestor(ctx, begun.Upstream, settled); !joined {
		return nil, failure.New(failure.Conflict, "the scratch worktree no longer holds %s; nothing was changed", s.upstream()).
			Fix("start again: cotenant pull --abort && cotenant pull --resolve")
	}
	pulled, err := s.advance(ctx, options.Carry, func(head string) (string, int, error) {
		if landed, _ := s.Repo.IsAncestor(ctx, settled, head); landed { // an interrupted --continue got this far
			return head, 0, nil
		}
		if grew, _ := s.Repo.IsAncestor(ctx, begun.Head, head); !grew || begun.Branch != s.branch {
			return "", 0, failure.New(failure.Conflict, "the branch was switched or rewritten since --resolve; nothing was changed").
				Fix("start again: cotenant pull --abort, then cotenant pull")
		}
		resolved, logErr := s.Repo.Log(ctx, settled, "^"+begun.Upstream, "--")
		tip, count, err := s.replay(ctx, begun.Head, head, settled)
		return tip, len(resolved) + count, cmp.Or(err, logErr)
	})
	if err != nil {
		problem := failure.From(err)
		for i, fix := range problem.Fixes {
			problem.Fixes[i] = strings.NewReplacer("pull --carry", "pull --continue --carry", "cotenant pull --resolve", "cotenant pull --abort && cotenant pull --resolve").Replace(fix)
		}
		return nil, problem
	}
	return pulled, s.closeScratch(ctx, scratch)
}

// Abort gives up what Resolve began. Edits made in the scratch worktree are kept as backups.
func Abort(ctx context.Context, caller Caller) error {
	w, err := landing.Open(ctx, workspace.Caller(sharedTree(ctx, caller)))
	if err != nil {
		return err
	}
	s := &syncer{Workspace: w} // giving up needs no branch or upstream
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	begun, scratch, err := s.openScratch(ctx)
	if errors.Is(err, errNoResolution) {
		s.Note("no conflict is being settled")
		return nil
	} else if err != nil {
		return err
	}
	if err := s.preserveCommitted(ctx, scratch, begun); err != nil {
		return err
	}
	return s.closeScratch(ctx, scratch)
}
