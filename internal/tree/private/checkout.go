package private

import (
	"context"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A checkout is the private counterpart of one repository: the shared tree's, or a submodule's.
type checkout struct {
	tree     *Tree
	path     string // in the tree: "." or a submodule's
	shared   *git.Repo
	settings git.Settings // the shared repository's
	repo     *git.Repo
	state    *checkoutState
	dirty    bool // its tracked files are not all as the index has them
	lostFile bool // a file of its last use has gone. A build notices a changed source, but leaves a lost one's output.
	dirs     dirTimes

	copiesLargeFiles bool                     // its git-lfs store cannot link to the shared one
	installs         []journal.Install        // those in the shared repository, if it has packages
	unedited         map[string]snapshot.File // installed files, as they were before a neighbour's edit

	submodules []*checkout
	// redirected has the pointers that were changed to lead into the tree, each as that left it.
	redirected map[string]snapshot.Version
}

type checkoutState struct {
	Commit     string   `json:"commit"`     // what its files were last made from
	Sparse     string   `json:"sparse"`     // a hash of the sparse checkout's patterns, or ""
	Placed     []string `json:"placed"`     // the links and copies that git does not track
	Submodules []string `json:"submodules"` // those that were checked out
	Pointers   []string `json:"pointers"`   // see findPointers
	// SoughtRoots are the paths to the shared tree that Pointers were looked for by.
	SoughtRoots []string `json:"sought_roots"`
	// Censuses has one for each directory of packages. They are dropped when a manifest of the tree changes.
	Censuses map[string]census `json:"censuses,omitempty"`
}

// workspace is that of the checkout's shared repository. A submodule has a journal of its own.
func (c *checkout) workspace() *workspace.Workspace {
	if c.path == "." {
		return c.tree.w
	}
	return c.tree.w.In(c.shared)
}

// savedIndex is the index as the last fill left it.
// git replaces an index by renaming, so no command there alters this link to it.
func (c *checkout) savedIndex() string { return c.tree.slot.file("index-" + record.Name(c.path)) }

// open gives a checkout a fresh git directory, and finds whether its files were changed.
func (t *Tree) open(ctx context.Context, path string, shared *git.Repo, settings git.Settings) (*checkout, error) {
	c := &checkout{
		tree: t, path: path, shared: shared, settings: settings, state: t.state.Checkouts[path], dirs: dirTimes{},
	}
	root := filepath.Join(t.paths.private, filepath.FromSlash(path))
	if c.state == nil || c.state.Sparse != c.sparseness() || !disk.Exists(c.savedIndex()) || !disk.IsDir(root) {
		c.state = &checkoutState{Sparse: c.sparseness()}
		t.state.Checkouts[path] = c.state
		if err := disk.Remove(c.savedIndex()); err != nil {
			return nil, err
		}
		if err := disk.RemoveAll(root); err != nil {
			return nil, err
		}
	}
	if err := c.makeGitDir(ctx, root); err != nil {
		return nil, err
	}
	repo, err := git.Find(ctx, root)
	if err != nil {
		return nil, err
	}
	// A git process that outlives a kill keeps the tree locked until it has stopped writing.
	c.repo = repo.Preparing(t.lock.Share)
	if c.state.Commit == "" {
		return c, nil
	}
	if err := os.Link(c.savedIndex(), c.repo.Index); err != nil {
		return nil, err
	}
	touched, err := c.repo.Touched(ctx) // an index that cannot be read is replaced
	c.dirty = err != nil || len(touched) > 0 || !t.trusted
	if stored, _, _ := record.Load[storedDirTimes](c.dirTimesFile()); stored.Dirs != nil && t.trusted {
		c.dirs = stored.Dirs
	}
	return c, c.removeLinksAbove(touched)
}

// removeLinksAbove removes the links that a command put in place of the directories of some tracked files.
// Through one, read-tree may find the moved file unchanged, and not write it.
func (c *checkout) removeLinksAbove(files []string) error {
	for _, file := range files {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if isLink(c.repo.Abs(dir)) && c.isReachable(dir) {
				if err := os.Remove(c.repo.Abs(dir)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (c *checkout) fill(ctx context.Context, content Content) error {
	if err := c.setHead(ctx, content); err != nil {
		return err
	}
	if err := c.borrowLargeFiles(); err != nil {
		return err
	}
	commit, err := c.repo.Apply(ctx, content.Parent, content.Changes)
	if err != nil {
		return err
	}
	wanted := c.candidates(content.Shared)
	if err := c.addHookFiles(ctx, wanted, content.Shared); err != nil {
		return err
	}
	if err := c.makeWay(ctx, commit, wanted); err != nil {
		return err
	}
	if err := c.checkOut(ctx, commit); err != nil {
		return err
	}
	if err := c.omitOthersPackages(ctx, wanted, content.Shared); err != nil {
		return err
	}
	if c.path == "." {
		if err := c.tree.checkSetup(ctx); err != nil {
			return err
		}
	}
	othersBegan := c.othersBegan(ctx, content.Shared)
	if err := c.narrow(wanted, othersBegan); err != nil {
		return err
	}
	staying := c.staying(wanted)
	if err := c.unplace(func(file string) bool { return !staying[file] }); err != nil {
		return err
	}
	if err := c.fillSubmodules(ctx); err != nil {
		return err
	}
	if err := c.clean(ctx, staying); err != nil {
		return err
	}
	return c.place(ctx, wanted, othersBegan)
}

// staying lists the paths that git does not track and that are no leftovers.
func (c *checkout) staying(wanted placements) git.PathSet {
	staying, placed := git.PathSet{}, git.NewPathSet(c.state.Placed)
	for file := range wanted {
		staying[file] = true
		for _, companion := range companionsOf(file) {
			staying[companion] = staying[companion] || placed[companion]
		}
	}
	for file := range c.tree.state.Setup.Made {
		staying[file] = staying[file] || c.isPrepared(file)
	}
	maps.DeleteFunc(staying, func(_ string, stays bool) bool { return !stays })
	return staying
}

func (c *checkout) checkOut(ctx context.Context, commit string) error {
	pointersKnown := c.tree.trusted && slices.Equal(c.state.SoughtRoots, c.tree.paths.roots)
	if c.dirty || commit != c.state.Commit {
		changes, known := c.differences(ctx, commit)
		// Only read-tree knows what a sparse checkout leaves out.
		if restored := known && !c.dirty && c.state.Sparse == "" && c.repo.RestoreFew(ctx, commit, changes); !restored {
			if err := c.readTree(ctx, commit); err != nil {
				return err
			}
		}
		if pointersKnown = pointersKnown && known; pointersKnown {
			c.updatePointers(git.ChangedPaths(changes))
		}
	}
	if !pointersKnown {
		if err := c.findPointers(ctx); err != nil {
			return err
		}
	}
	c.state.Commit = commit
	if err := disk.Remove(c.savedIndex()); err != nil {
		return err
	}
	if err := os.Link(c.repo.Index, c.savedIndex()); err != nil {
		return err
	}
	return c.redirectPointers(ctx)
}

// differences lists, with commit as the old side, how the last use's files differ.
// It notes what that means for the leftovers.
// The last use's commit went with its git directory, so the index stands for it.
func (c *checkout) differences(ctx context.Context, commit string) (changes []git.Change, known bool) {
	if c.state.Commit != "" {
		var err error
		changes, err = c.repo.Staged(ctx, commit)
		known = err == nil
	}
	if !known {
		c.lostFile, c.dirs = true, dirTimes{}
	}
	isManifest := func(change git.Change) bool { return packagers.LanguageOf(change.Path) != "" }
	if !known || !c.tree.trusted || slices.ContainsFunc(changes, isManifest) {
		c.state.Censuses = nil
	}
	for _, change := range changes {
		c.lostFile = c.lostFile || !change.Old.Exists()
		c.dirs.forget(change.Path)
	}
	return changes, known
}

func (c *checkout) readTree(ctx context.Context, commit string) error {
	w, args := c.tree.w, []string{"read-tree", "--reset", "-u", "--no-recurse-submodules", commit}
	var progress io.Writer
	if c.state.Commit == "" && c.path == "." {
		w.Console.Note("making a private tree in %s; later commands reuse it", text.Name(c.repo.Root))
	}
	if w.Console.IsTerminal() {
		args, progress = append(args, "-v"), w.Console.Messages
	}
	return c.repo.Git(args...).Progress(progress).Run(ctx)
}

// sparseness changes whenever a sparse checkout's patterns do.
func (c *checkout) sparseness() string {
	if c.tree.exported || !c.settings.Bool("core.sparsecheckout") {
		return ""
	}
	patterns, _ := os.ReadFile(filepath.Join(c.shared.Dir, "info", "sparse-checkout"))
	return record.Name(string(patterns))
}

// isReachable reports whether a path's directory is a real one in the checkout.
// Through a link it could be the shared tree's.
func (c *checkout) isReachable(file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if !disk.IsDir(c.repo.Abs(dir)) {
			return false
		}
	}
	return true
}
