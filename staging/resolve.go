package staging

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
	"github.com/cotenant/cotenant/lockfile"
)

// A resolution is a conflict being settled in a scratch worktree.
type resolution struct {
	Branch string `json:"branch"`
	Head   string `json:"head"` // the branch's tip when it began
	Writer string `json:"writer"`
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
	if begun, found, _ := record.Load[resolution](resolutionFile(s.Workspace)); found {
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
	fork, err := s.forkPoint(ctx, head, upstream)
	if err != nil {
		return "", err
	}
	merges, err := s.Repo.Log(ctx, "-1", "--merges", fork+".."+head, "--")
	if err != nil {
		return "", err
	}
	command := []string{"rebase", "--no-autostash", "--no-autosquash", "--no-update-refs", "--merge", "--onto", upstream, fork}
	if len(merges) > 0 { // a rebase would lose what was done in the merge itself
		command = []string{"merge", "--no-autostash", "--ff", "-m", "Merge " + s.upstream() + " into " + s.branch, upstream}
	}
	s.removeScratch(ctx)
	if err := s.Repo.Git("worktree", "add", "--force", "--detach", dir, head).Run(ctx); err != nil {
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
	if err := record.SaveDurably(resolutionFile(s.Workspace), resolution{s.branch, head, s.Writer}); err != nil {
		return "", err
	}
	conflicts, err := s.driveScratch(ctx, scratch, false)
	if len(conflicts) > 0 {
		s.Note("edit %s in the scratch worktree, then run: cotenant pull --continue", text.Some(conflicts, 10))
	} else {
		s.Note("nothing conflicts; finish with: cotenant pull --continue")
	}
	return dir, err
}

// openResolver also works from inside the scratch worktree.
func openResolver(ctx context.Context, caller Caller) (*syncer, *lockfile.Lock, error) {
	if w, err := workspace.OpenLenient(ctx, caller); err == nil && strings.HasSuffix(filepath.ToSlash(w.Repo.Root), "/cotenant/resolve") {
		origin, _ := os.ReadFile(w.Repo.Root + ".root")
		caller.Dir = cmp.Or(string(origin), caller.Dir)
	}
	s, err := openSyncer(ctx, caller)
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

func inScratch(scratch *git.Repo, args ...string) *git.Call {
	return scratch.Git(args...).Globs().Env("GIT_EDITOR=true")
}

// driveScratch merges ledgers and carries the rebase on until it ends or needs a person.
// With edited, files that no longer hold conflict markers count as settled.
func (s *syncer) driveScratch(ctx context.Context, scratch *git.Repo, edited bool) ([]string, error) {
	for ; scratch.Operation(ctx) != ""; edited = false {
		status, err := scratch.Status(ctx, git.StatusOptions{})
		if err != nil {
			return nil, err
		}
		var settled, open []string
		for _, entry := range status.Entries {
			content, _ := os.ReadFile(scratch.Abs(entry.Path))
			marked := bytes.Contains(append([]byte("\n"), content...), []byte("\n<<<<<<< ")) && bytes.Contains(content, []byte("\n>>>>>>> "))
			switch {
			case entry.Untracked || !entry.Conflicted && entry.Unstaged == '.' && (!marked || !edited):
			case entry.Conflicted && marked && s.settleLedger(ctx, scratch, entry.Path), edited && !marked:
				settled = append(settled, entry.Path)
			default:
				open = append(open, entry.Path)
			}
		}
		if err := scratch.AddFiles(ctx, settled); err != nil || len(open) > 0 {
			return open, err
		}
		err = inScratch(scratch, scratch.Operation(ctx), "--continue").Run(ctx)
		if unmerged, _ := scratch.Git("ls-files", "--unmerged").Line(ctx); err != nil && unmerged == "" {
			return nil, err
		}
	}
	return nil, nil
}

func (s *syncer) settleLedger(ctx context.Context, scratch *git.Repo, path string) bool {
	if !s.Config.Files.Ledgers.Match(path) {
		return false
	}
	var stages [4][]byte
	for stage := 1; stage <= 3; stage++ { // a missing stage is an empty side
		stages[stage], _ = scratch.Git("cat-file", "--filters", fmt.Sprintf(":%d:%s", stage, path)).Output(ctx)
	}
	theirs, ours := stages[2], stages[3]
	if scratch.Operation(ctx) == "merge" {
		theirs, ours = ours, theirs
	}
	merged, clean, _ := lines.MergeLedger(ctx, stages[1], theirs, ours)
	return clean && os.WriteFile(scratch.Abs(path), merged, 0o666) == nil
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
	conflicts, err := s.driveScratch(ctx, scratch, true)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		return nil, failure.New(failure.Conflict, "conflicts are still open in %s; the shared tree was not changed", text.Name(scratch.Root)).
			Show(text.List(conflicts)).Fix("edit them there, then run: cotenant pull --continue").Fix("or give up: cotenant pull --abort")
	}
	settled, err := scratch.Head(ctx)
	if err != nil {
		return nil, err
	}
	pulled, err := s.advance(ctx, options.Carry, func(head string) (string, int, error) {
		if landed, _ := s.Repo.IsAncestor(ctx, settled, head); landed { // an interrupted --continue got this far
			return head, 0, nil
		}
		if grew, _ := s.Repo.IsAncestor(ctx, begun.Head, head); !grew || begun.Branch != s.branch {
			return "", 0, failure.New(failure.Conflict, "the branch was switched or rewritten since --resolve; nothing was changed").
				Fix("start again: cotenant pull --abort, then cotenant pull")
		}
		return s.replay(ctx, begun.Head, head, settled)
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
	s, lock, err := openResolver(ctx, caller)
	if err != nil {
		return err
	}
	defer lock.Release()
	_, scratch, err := s.openScratch(ctx)
	if errors.Is(err, errNoResolution) {
		s.Note("no conflict is being settled")
		return nil
	} else if err != nil {
		return err
	}
	return s.closeScratch(ctx, scratch)
}

func (s *syncer) closeScratch(ctx context.Context, scratch *git.Repo) error {
	status, err := scratch.Status(ctx, git.StatusOptions{})
	if err != nil {
		return err
	}
	for _, entry := range status.Entries {
		file, err := snapshot.Read(scratch.Abs(entry.Path))
		if err == nil && !file.Oversized() {
			_, err = s.Preserve(entry.Path, file, "left in the scratch worktree")
		}
		if err != nil {
			return err
		}
	}
	s.removeScratch(ctx)
	return nil
}

func (s *syncer) removeScratch(ctx context.Context) {
	_ = os.Remove(resolutionFile(s.Workspace))
	_ = s.Repo.Git("worktree", "remove", "--force", "--force", scratchDir(s.Workspace)).Run(ctx) // there may be none
	_ = os.RemoveAll(scratchDir(s.Workspace))
}
