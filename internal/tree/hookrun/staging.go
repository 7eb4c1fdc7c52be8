package hookrun

import (
	"context"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// This file holds what a mask needs beyond hiding, for hooks that stage files in the shared tree: freezing the
// files of the commit that hold other work, and carrying what the hooks staged back to the real index.

// freeze marks files of the commit assume-unchanged, so that git add passes over them where skip-worktree
// would make it fail. They lose their stat data first: git reset --hard then refuses to overwrite them.
func (m *mask) freeze(ctx context.Context, paths []string) error {
	entries := make([]git.Change, len(paths))
	for i, path := range paths {
		entries[i] = git.Change{Path: path, New: m.before[path]}
	}
	if err := m.copy.SetEntries(ctx, entries); err != nil {
		return err
	}
	return m.copy.Freeze(ctx, paths)
}

// carryBack puts what the hooks staged into the original index, and returns it.
func (m *mask) carryBack(ctx context.Context) ([]git.Change, error) {
	if m.copy == nil { // the hooks had the original
		return m.stagedIn(ctx, m.original)
	}
	if disk.Unchanged(m.copy.Index, m.written) || !disk.Exists(m.copy.Index) {
		return nil, nil
	}
	staged, err := m.stagedIn(ctx, m.copy)
	if err != nil {
		return nil, err
	}
	if err := m.refuseForeign(ctx, staged); err != nil {
		return nil, err
	}
	return staged, restage(ctx, m.original, staged)
}

// stagedIn lists how an index differs from the one that the hooks were given.
func (m *mask) stagedIn(ctx context.Context, index *git.Repo) (staged []git.Change, err error) {
	after, err := index.IndexBlobs(ctx)
	if err != nil {
		return nil, err
	}
	for path, blob := range after {
		if m.before[path] != blob {
			staged = append(staged, git.Change{Path: path, Old: m.before[path], New: blob})
		}
	}
	for path, blob := range m.before {
		if !after[path].Exists() {
			staged = append(staged, git.Change{Path: path, Old: blob})
		}
	}
	return staged, nil
}

// refuseForeign spots an index that git wrote for another repository, when a hook ran git by its full path.
func (m *mask) refuseForeign(ctx context.Context, staged []git.Change) error {
	var blobs []git.Blob
	for _, change := range staged {
		blobs = append(blobs, change.New)
	}
	if present, err := m.copy.HasAll(ctx, blobs); present || err != nil {
		return err
	}
	return failure.New(failure.Refused,
		"a hook ran git in another repository with this one's index; what it staged was dropped").
		Fix("in the hook, before it goes to the other repository: unset $(git rev-parse --local-env-vars)")
}

// restage puts what hooks staged into an index. Under a plain git commit that is the shared index,
// which anybody may have locked, so it tries again for five seconds.
func restage(ctx context.Context, index *git.Repo, staged []git.Change) error {
	const attempts, pause = 200, 25 * time.Millisecond
	for attempt := 1; ; attempt++ {
		err := index.SetEntries(ctx, staged)
		locked := err != nil && strings.Contains(err.Error(), ".lock")
		if !locked || attempt == attempts || console.Pause(ctx, pause) != nil {
			return err
		}
	}
}
