package staging

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/proc"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/text"
)

// PreflightOptions says what must be safe to deploy.
type PreflightOptions struct {
	Paths []string // the whole tree if there are none
	// Export runs Command in a temporary checkout of the upstream, whatever state this tree is in.
	Export  bool
	Command *exec.Cmd // may be nil without Export
}

// Preflight fetches, refuses unless the tree equals its upstream and nobody is
// writing there, and then runs the command. It returns the upstream's commit.
func Preflight(ctx context.Context, caller Caller, options PreflightOptions) (string, error) {
	if options.Export && options.Command == nil {
		return "", failure.New(failure.Usage, "--export needs a command to run, after --")
	}
	s, err := openSyncer(ctx, caller)
	if err == nil {
		err = s.needUpstream()
	}
	if err != nil {
		return "", err
	}
	paths, err := s.Relatives(options.Paths)
	if err != nil {
		return "", err
	}
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return "", err
	}
	upstream, err := s.fetch(ctx)
	lock.Release()
	switch {
	case err != nil:
		return "", err
	case options.Export:
		return upstream, s.runExported(ctx, upstream, options.Command)
	}
	if err := s.checkDeployable(ctx, upstream, paths); err != nil || options.Command == nil {
		return upstream, err
	}
	options.Command.Dir = s.Dir
	return upstream, proc.Wrap(options.Command)
}

func (s *syncer) checkDeployable(ctx context.Context, upstream string, paths []string) error {
	status, files, err := s.InspectPaths(ctx, paths)
	if err != nil {
		return err
	}
	export := "or deploy the upstream itself: cotenant preflight --export -- COMMAND"
	if len(files) > 0 {
		return failure.New(failure.Refused, "the tree has uncommitted changes that %s lacks", s.upstream()).
			Show(rules.ListOwners(s.Workspace, files)).Fix("have them committed and pushed").Fix("%s", export)
	}
	changes, err := s.Repo.Diff(ctx, status.Head, upstream)
	if err != nil {
		return err
	}
	wanted := git.NewPathSet(paths)
	if differing := slices.DeleteFunc(git.ChangedPaths(changes), func(path string) bool { return len(paths) > 0 && !wanted.Covers(path) }); len(differing) > 0 {
		return failure.New(failure.Refused, "the commits here and on %s differ", s.upstream()).
			Show(text.List(s.AllTyped(differing))).Fix("bring them together: cotenant push").Fix("%s", export)
	}
	tracked, err := s.Repo.IndexBlobs(ctx, paths...)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if !disk.Exists(s.Repo.Abs(path)) && !tracked[path].Exists() {
			return failure.New(failure.General, "%s does not exist", s.Shown(path))
		}
	}
	masked, err := s.maskedChanges(ctx, tracked)
	if err != nil {
		return err
	}
	if len(masked) > 0 {
		return failure.New(failure.Refused, "the tree has uncommitted changes that git status is told to overlook").
			Show(text.List(s.AllTyped(masked))).Fix("see the marks: git ls-files -v -- %s", s.Arguments(masked...)).Fix("%s", export)
	}
	live := s.Liveness(true)
	for path := range tracked {
		if _, reason := live.Why(path, s.Journal.Latest(path)); reason != "" {
			return failure.New(failure.Refused, "%s is being written (%s)", s.Shown(path), reason).
				Fix("try again once it is quiet: cotenant wait %s", s.Arguments(path)).Fix("%s", export)
		}
	}
	return nil
}

// maskedChanges lists the changed files that are marked assume-unchanged or skip-worktree.
func (s *syncer) maskedChanges(ctx context.Context, tracked map[string]git.Blob) (changed []string, err error) {
	records, err := s.Repo.Git("ls-files", "-v", "-z").Fields(ctx)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		mark, path, _ := strings.Cut(record, " ")
		if blob := tracked[path]; mark != "H" && blob.Exists() && isRegularOrAbsent(blob) && disk.Exists(s.Repo.Abs(path)) {
			id, err := s.Repo.Git("hash-object", "--", path).Line(ctx)
			if err != nil {
				return nil, err
			}
			if id != blob.ID {
				changed = append(changed, path)
			}
		}
	}
	return changed, nil
}

func (s *syncer) runExported(ctx context.Context, commit string, cmd *exec.Cmd) error {
	dir, err := os.MkdirTemp("", "cotenant-export-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := s.Repo.Git("-c", "core.sparseCheckout=false", "worktree", "add", "--detach", dir, commit).Run(ctx); err != nil {
		return err
	}
	below, _ := disk.Within(s.Repo.Root, s.Dir)
	cmd.Dir, cmd.Env = filepath.Join(dir, below), git.Environment(append(git.RepositoryVariables, "PWD")...)
	if disk.Exists(cmd.Dir) {
		err = proc.Wrap(cmd)
	} else {
		err = failure.New(failure.General, "%s has no directory %s; nothing was run", s.upstream(), text.Name(below)).Fix("push it first, or run this from the root")
	}
	return errors.Join(err, s.Repo.Git("worktree", "remove", "--force", "--force", dir).Run(context.WithoutCancel(ctx)))
}
