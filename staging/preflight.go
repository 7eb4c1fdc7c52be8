package staging

import (
	"context"
	"os/exec"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/private"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// PreflightOptions says what must be safe to deploy.
type PreflightOptions struct {
	Paths []string // the whole tree if there are none
	// Export runs Command in a private tree of exactly the upstream, whatever state this tree is in.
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
	paths, err := s.w.Paths.Relatives(options.Paths)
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
		return upstream, private.Export(ctx, s.w, s.hooks.Settings, upstream, options.Command)
	}
	if err := s.checkDeployable(ctx, upstream, paths); err != nil || options.Command == nil {
		return upstream, err
	}
	options.Command.Dir = s.w.Paths.Dir
	return upstream, proc.Wrap(ctx, options.Command)
}

func (s *syncer) checkDeployable(ctx context.Context, upstream string, paths []string) error {
	status, files, err := attribution.InspectPaths(ctx, s.w, paths)
	if err != nil {
		return err
	}
	if len(files) == 0 && disk.Exists(s.w.Repo.Abs(".gitmodules")) {
		if status, err = s.w.Repo.Status(ctx, git.StatusOptions{Paths: paths, Submodules: true}); err == nil {
			files, err = attribution.Inspect(ctx, s.w, status.Entries)
		}
		if err != nil {
			return err
		}
	}
	export := "or deploy the upstream itself: cotenant preflight --export -- COMMAND"
	if len(files) > 0 {
		return failure.New(failure.Refused, "the tree has uncommitted changes that %s lacks", s.upstream()).
			About(git.Paths(status.Entries)...).Show(rules.ListOwners(s.w, files)).
			Fix("have them committed and pushed").Fix("%s", export)
	}
	changes, err := s.w.Repo.Diff(ctx, status.Head, upstream)
	if err != nil {
		return err
	}
	wanted := git.NewPathSet(paths)
	isElsewhere := func(path string) bool { return len(paths) > 0 && !wanted.Covers(path) }
	if differing := slices.DeleteFunc(git.ChangedPaths(changes), isElsewhere); len(differing) > 0 {
		return failure.New(failure.Refused, "the commits here and on %s differ", s.upstream()).
			About(differing...).Show(text.List(s.w.Paths.AllTyped(differing))).
			Fix("bring them together: cotenant push").Fix("%s", export)
	}
	tracked, err := s.w.Repo.IndexBlobs(ctx, paths...)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if !disk.Exists(s.w.Repo.Abs(path)) && !tracked[path].Exists() {
			return failure.New(failure.General, "%s does not exist", s.w.Paths.Shown(path))
		}
	}
	masked, err := s.maskedChanges(ctx, tracked)
	if err != nil {
		return err
	}
	if len(masked) > 0 {
		return failure.New(failure.Refused, "the tree has uncommitted changes that git status is told to overlook").
			About(masked...).Show(text.List(s.w.Paths.AllTyped(masked))).
			Fix("see the marks: git ls-files -v -- %s", s.w.Paths.Arguments(masked...)).Fix("%s", export)
	}
	live := attribution.NewLiveness(s.w, true)
	for path := range tracked {
		if _, reason := live.Why(path, s.w.Journal.Latest(path)); reason != "" {
			return failure.New(failure.Refused, "%s is being written (%s)", s.w.Paths.Shown(path), reason).About(path).
				Fix("try again once it is quiet: cotenant wait %s", s.w.Paths.Arguments(path)).Fix("%s", export)
		}
	}
	return nil
}

// maskedChanges lists the changed files that are marked assume-unchanged or skip-worktree.
func (s *syncer) maskedChanges(ctx context.Context, tracked map[string]git.Blob) (changed []string, err error) {
	masked, err := s.w.Repo.Masked(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range masked {
		if blob := tracked[path]; blob.IsFile() && disk.Exists(s.w.Repo.Abs(path)) {
			id, err := s.w.Repo.HashFile(ctx, path)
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
