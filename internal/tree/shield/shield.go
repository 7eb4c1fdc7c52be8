// Package shield keeps hook managers from taking other writers' changes off the disk.
//
// Hooks get a copy of the index in which those files are marked skip-worktree,
// so git tells the manager that they have no changes to stash, revert or blame on a hook.
package shield

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// A Shield is a marked copy of an index.
type Shield struct {
	// Env holds the variables that put hooks behind the shield.
	Env []string

	repo      *git.Repo // works on the copy
	hides     bool      // the copy has marks
	workspace *workspace.Workspace
	original  *git.Repo
	raised    fs.FileInfo
	before    map[string]git.Blob
	watched   map[string]workspace.Stamp
}

// Raise copies an index and marks the copy, for hooks that the caller starts itself.
// committing lists the paths that hooks are meant to see and fix.
func Raise(ctx context.Context, w *workspace.Workspace, index *git.Repo, event string, committing []string, framework bool) (*Shield, error) {
	settings, err := w.Repo.Settings(ctx)
	if err != nil {
		return nil, err
	}
	hooks := Hooks{w, settings}
	var expected hookBehaviour
	if len(committing) > 0 {
		expected = hooks.behaviour("pre-commit")
	}
	expected.framework = framework
	return hooks.raise(ctx, index, event, committing, expected, wrapper.forChild)
}

func (h Hooks) raise(ctx context.Context, index *git.Repo, event string, committing []string, expected hookBehaviour, onPath func(wrapper) []string) (*Shield, error) {
	w := h.Workspace
	dir := filepath.Join(w.StateDir, "shields")
	removeAbandoned(dir)
	copied, err := index.CopyIndex(filepath.Join(dir, fmt.Sprintf("%d-%s", time.Now().Unix(), rand.Text())))
	if err != nil {
		return nil, err
	}
	shield := &Shield{repo: copied, workspace: w, original: index, watched: map[string]workspace.Stamp{}}
	err = shield.mark(ctx, git.NewPathSet(committing), expected, h.Settings)
	if err == nil {
		shield.Env, err = shield.environment(ctx, event, expected, onPath)
	}
	if err != nil {
		shield.discard()
		return nil, err
	}
	shield.raised, _ = os.Stat(copied.Index)
	return shield, nil
}

// removeAbandoned goes by the time that starts each name, as a copy has its original's mtime.
func removeAbandoned(dir string) {
	for _, file := range record.Files(dir, "") {
		stamp, _, _ := strings.Cut(filepath.Base(file), "-")
		if made, _ := strconv.ParseInt(stamp, 10, 64); time.Since(time.Unix(made, 0)) > 24*time.Hour {
			_ = os.Remove(file)
		}
	}
}

func (s *Shield) mark(ctx context.Context, committing git.PathSet, expected hookBehaviour, settings git.Settings) error {
	w := s.workspace
	// Whatever the hooks do, everybody's work can be brought back. Status also tells real changes from stale stat data.
	dirty, err := recorder.Scan(ctx, w.WithRepo(s.repo), nil, "before hooks")
	if err != nil {
		return err
	}
	tracked, err := s.repo.IndexBlobs(ctx)
	if err != nil {
		return err
	}
	s.before = tracked
	var hidden, frozen, exposed []string
	var intended []git.Change
	for path, blob := range tracked {
		entry, _ := dirty.Status.Find(path)
		if entry.Unstaged == 'A' { // no mark hides a git add -N, so hooks see the file as untracked
			intended = append(intended, git.Change{Path: path, Old: blob})
			delete(s.before, path)
			continue
		}
		unstaged := entry.Unstaged != '.' && !entry.Submodule
		protected := unstaged || w.Config.Files.Ledgers.Match(path)
		if protected {
			s.watched[path] = w.Stamp(path)
		}
		switch {
		case protected && committing[path] && expected.restages && !expected.framework:
			frozen = append(frozen, path)
		case protected:
			hidden = append(hidden, path)
			if unstaged {
				exposed = append(exposed, path)
			}
		case committing[path]:
		case expected.framework, expected.resets && !w.Config.Files.Generated.Match(path):
			hidden = append(hidden, path) // a neighbour may start on it while the hooks run
		}
	}
	if err := s.refuseIfSparse(exposed, expected, settings); err != nil {
		return err
	}
	if err := s.repo.SetEntries(ctx, intended); err != nil {
		return err
	}
	if err := s.freeze(ctx, frozen); err != nil {
		return err
	}
	s.hides = len(hidden)+len(frozen)+len(intended) > 0
	return s.repo.Hide(ctx, hidden)
}

// freeze marks files of the commit assume-unchanged, so that git add passes over them where skip-worktree
// would make it fail. They lose their stat data first: git reset --hard then refuses to overwrite them.
func (s *Shield) freeze(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	entries := make([]git.Change, len(paths))
	for i, path := range paths {
		entries[i] = git.Change{Path: path, New: s.before[path]}
	}
	if err := s.repo.SetEntries(ctx, entries); err != nil {
		return err
	}
	return s.repo.Freeze(ctx, paths)
}

// refuseIfSparse stops where a sparse checkout would cancel the marks.
func (s *Shield) refuseIfSparse(exposed []string, expected hookBehaviour, settings git.Settings) error {
	if len(exposed) == 0 || !settings.Bool("core.sparsecheckout") {
		return nil
	}
	slices.Sort(exposed)
	refusal := failure.New(failure.Refused, "in a sparse checkout the hooks could take these unstaged changes off the disk; nothing was done").
		Show(text.List(s.workspace.Paths.AllTyped(exposed)))
	switch {
	case expected.resets:
		return refusal.Fix("keep the hook from running git reset --hard; for lint-staged, run it as: lint-staged --no-stash")
	case expected.framework && !settings.Bool("sparse.expectfilesoutsideofpatterns"):
		return refusal.Fix("let cotenant hide them: git config sparse.expectFilesOutsideOfPatterns true")
	}
	return nil
}

// Lower carries what the hooks staged back to the original index, and returns it.
func (s *Shield) Lower(ctx context.Context) ([]git.Change, error) {
	defer s.discard()
	if changed := s.changed(); changed != "" {
		s.workspace.Console.Note("changed while the hooks ran, and left as they are on disk: %s", changed)
	}
	if disk.Unchanged(s.repo.Index, s.raised) || !disk.Exists(s.repo.Index) { // no index was written
		return nil, nil
	}
	after, err := s.repo.IndexBlobs(ctx)
	if err != nil {
		return nil, err
	}
	var staged []git.Change
	for path, blob := range after {
		if s.before[path] != blob {
			staged = append(staged, git.Change{Path: path, Old: s.before[path], New: blob})
		}
	}
	for path, blob := range s.before {
		if !after[path].Exists() {
			staged = append(staged, git.Change{Path: path, Old: blob})
		}
	}
	if err := s.refuseForeign(ctx, staged); err != nil {
		return nil, err
	}
	return staged, Restage(ctx, s.original, staged)
}

// refuseForeign spots an index that git wrote for another repository, having been run past the wrapper by its full path.
func (s *Shield) refuseForeign(ctx context.Context, staged []git.Change) error {
	var blobs []git.Blob
	for _, change := range staged {
		blobs = append(blobs, change.New)
	}
	if present, err := s.repo.HasAll(ctx, blobs); present || err != nil {
		return err
	}
	return failure.New(failure.Refused, "a hook ran git in another repository with this one's index; what it staged was dropped").
		Fix("in the hook, before it goes to the other repository: unset $(git rev-parse --local-env-vars)")
}

// Restage puts what hooks staged into an index. It retries, as under a plain git commit that is the shared one, which anybody may have locked.
func Restage(ctx context.Context, index *git.Repo, staged []git.Change) error {
	for attempt := 1; ; attempt++ {
		err := index.SetEntries(ctx, staged)
		if err == nil || attempt == 200 || !strings.Contains(err.Error(), ".lock") || console.Pause(ctx, 25*time.Millisecond) != nil {
			return err
		}
	}
}

// changed names the marked files that were written behind the shield, or is "".
func (s *Shield) changed() string {
	var paths []string
	for path, before := range s.watched {
		if s.workspace.Stamp(path) != before {
			paths = append(paths, s.workspace.Paths.Typed(path))
		}
	}
	if len(paths) == 0 {
		return ""
	}
	slices.Sort(paths)
	return text.Some(paths, 5)
}

// Drop gives the copy up after the hooks failed.
func (s *Shield) Drop() {
	if changed := s.changed(); changed != "" {
		s.workspace.Console.Note("hooks cannot stage a file with other uncommitted changes unless the commit includes it whole; changed while they ran: %s", changed)
	}
	s.discard()
}

func (s *Shield) discard() { _ = os.Remove(s.repo.Index) }
