package vanished

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// commits knows what git has of some paths. It asks git once for all of them, and only when it must.
type commits struct {
	w       *workspace.Workspace
	paths   []string
	head    func() (string, error)
	moves   func() git.HeadMoves
	recent  func() (map[string][]git.DatedChange, error)
	earlier func() (map[string][]git.Change, error)
	stashes func() formerStashes
	dropped func() (map[string]time.Time, error)
	landed  func() []journal.Landing

	mutex sync.Mutex
	trees map[string]map[string]git.Blob // by commit
}

// newCommits prepares to ask about work that began no earlier than since.
func newCommits(ctx context.Context, w *workspace.Workspace, paths []string, since time.Time) *commits {
	const mostEarlier = 20
	c := &commits{w: w, paths: paths, trees: map[string]map[string]git.Blob{}}
	c.head = sync.OnceValues(func() (string, error) { return w.Repo.Head(ctx) })
	c.moves = sync.OnceValue(func() git.HeadMoves { return w.Repo.HeadMoves(ctx) })
	c.recent = sync.OnceValues(func() (map[string][]git.DatedChange, error) {
		return c.changesSince(ctx, since)
	})
	c.earlier = sync.OnceValues(func() (map[string][]git.Change, error) {
		return w.Repo.ChangesAnywhere(ctx, paths, mostEarlier)
	})
	c.stashes = sync.OnceValue(func() formerStashes { return findFormerStashes(ctx, w) })
	c.landed = sync.OnceValue(w.Journal.Landings)
	c.dropped = sync.OnceValues(func() (map[string]time.Time, error) { return c.findDropped(ctx, since) })
	return c
}

// changesSince leaves out the commits of the branches that writers have taken, as their lines belong on disk.
func (c *commits) changesSince(ctx context.Context, since time.Time) (map[string][]git.DatedChange, error) {
	recent, err := c.w.Repo.ChangesSince(ctx, c.paths, since)
	var tips []string
	for _, branch := range c.w.Journal.Branches() {
		tips = append(tips, branch.Tip, "^"+branch.Fork)
	}
	if err != nil || len(tips) == 0 || len(recent) == 0 {
		return recent, err
	}
	listed, err := c.w.Repo.Git(slices.Concat([]string{"rev-list", "--ignore-missing"}, tips, []string{"--"})...).Line(ctx)
	taken := map[string]bool{}
	for id := range strings.FieldsSeq(listed) {
		taken[id] = true
	}
	for path, changes := range recent {
		recent[path] = slices.DeleteFunc(changes, func(change git.DatedChange) bool { return taken[change.Commit] })
	}
	return recent, err
}

func (c *commits) blobAt(ctx context.Context, commit, path string) (blob git.Blob, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.trees[commit] == nil {
		c.trees[commit], err = c.w.Repo.BlobsAt(ctx, commit, c.paths)
	}
	return c.trees[commit][path], err
}

// inHead returns a file as HEAD has it, checked out.
func (c *commits) inHead(ctx context.Context, path string) (snapshot.File, error) {
	head, err := c.head()
	if err != nil {
		return snapshot.File{}, err
	}
	blob, err := c.blobAt(ctx, head, path)
	if err != nil {
		return snapshot.File{}, err
	}
	return c.w.CheckedOut(ctx, path, blob)
}

// under lists what HEAD may have had while a file held a state. There can be several, as the reflog counts in seconds.
func (c *commits) under(ctx context.Context, path string, held state) (files []snapshot.File, err error) {
	var blobs []git.Blob
	for _, commit := range slices.Concat(c.headsAt(held.last.time), c.headsAt(held.first.time)) {
		// git may have collected a commit that only the reflog named.
		if blob, err := c.blobAt(ctx, commit, path); err == nil && !slices.Contains(blobs, blob) {
			blobs = append(blobs, blob)
		}
	}
	if held.copied && len(blobs) > 1 { // a scan found it uncommitted, so under another content than itself
		blobs = slices.DeleteFunc(blobs, func(blob git.Blob) bool {
			return blob.Exists() && snapshot.OfBlob(blob) == held.version
		})
	}
	if len(blobs) == 0 {
		file, err := c.inHead(ctx, path)
		return []snapshot.File{file}, err
	}
	for _, blob := range blobs {
		file, err := c.w.CheckedOut(ctx, path, blob)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// closest picks the committed content from which another differs least. A missing file is the last choice.
func closest(committed []snapshot.File, content snapshot.File) snapshot.File {
	existing := lists.Filter(committed, snapshot.File.Exists)
	if len(existing) == 0 {
		return snapshot.File{}
	}
	return slices.MinFunc(existing, func(a, b snapshot.File) int {
		return newChange(a, content).size() - newChange(b, content).size()
	})
}

// since lists what the commits and stashes from a time on have made of a file.
// It leaves out the stashes that had given their work back by the time seen.
func (c *commits) since(path string, began, seen time.Time) ([]git.Blob, error) {
	return c.sinceExcept(path, began, func(change git.DatedChange) bool { return c.stashes().gaveBack(change, seen) })
}

// homesSince is since without the commits that had been taken back by the time that the work was last on disk.
func (c *commits) homesSince(path string, began, seen, lastOnDisk time.Time) ([]git.Blob, error) {
	return c.sinceExcept(path, began, func(change git.DatedChange) bool {
		return c.stashes().gaveBack(change, seen) || c.wasUndone(change, lastOnDisk)
	})
}

func (c *commits) sinceExcept(
	path string, began time.Time, leaveOut func(git.DatedChange) bool,
) (blobs []git.Blob, err error) {
	recent, err := c.recent()
	for _, change := range recent[path] {
		if change.Time.Unix() >= began.Unix() && !slices.Contains(blobs, change.New) && !leaveOut(change) {
			blobs = append(blobs, change.New)
		}
	}
	return blobs, err
}

// notIn returns the part of a change that is neither in HEAD nor in a commit or stash since it began.
func (c *commits) notIn(ctx context.Context, path string, work change, left journal.Departure) (change, error) {
	if work.isEmpty() {
		return work, nil
	}
	file, err := c.inHead(ctx, path)
	if work = work.without(file, exact); err != nil || work.isEmpty() {
		return work, err
	}
	blobs, err := c.homesSince(path, left.Began, left.Seen, left.Seen)
	if slices.ContainsFunc(blobs, func(blob git.Blob) bool { return snapshot.OfBlob(blob) == work.version.Version }) {
		return newChange(work.version, work.version), err // without reading each commit's content
	}
	for _, blob := range blobs {
		if err == nil && !work.isEmpty() {
			file, err = c.w.CheckedOut(ctx, path, blob)
			work = work.without(file, exact)
		}
	}
	return work, err
}

// everHad reports whether one of the latest commits to a file has a content, or started from it.
func (c *commits) everHad(ctx context.Context, path string, version snapshot.Version) bool {
	earlier, _ := c.earlier() // an unborn branch has none
	var blobs []git.Blob
	for _, change := range earlier[path] {
		blobs = append(blobs, change.New, change.Old)
	}
	return slices.ContainsFunc(lists.Filter(blobs, git.Blob.Exists), func(blob git.Blob) bool {
		file, err := c.w.CheckedOut(ctx, path, blob)
		return err == nil && file.ID == version.ID
	})
}
