package private

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failpoint"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/lockfile"
)

// A Tree is a private tree that is locked for the caller.
type Tree struct {
	w        *workspace.Workspace
	settings git.Settings
	slot     slot
	lock     *lockfile.Lock
	state    state
	paths    *rewriter
	top      *checkout
	taken    time.Time

	exported     bool // it is to hold a commit and nothing else; see Export
	isNew        bool // nothing of an earlier use is in it
	trusted      bool // its last Fill ended, so its state describes it
	changedHands bool // its last use held work that is not this one's to see
	justUsed     bool // within the last two seconds
	grown        bool // files were copied into it
	justSetUp    bool // try.setup has run in this use
	filling
}

// filling is what one Fill has found.
type filling struct {
	unshared   []string    // the shared tree's ignored paths that the tree lacks
	tooLarge   []string    // the data among them
	omitted    git.PathSet // among the dependencies, the files that may hold a neighbour's work
	misfits    []misfit
	withheld   []withholding
	doubts     []doubt
	unreadable []replica.LeftOut
	pnpmStores []string // one for each of pnpm's installations
	dataSize   int64    // of the data and generated code that it takes
	copiedSize int64    // of all that it takes

	hookFilesTaken, hookFilesLeft []string // uncommitted ones, by whether they are a neighbour's
	hookFilesEdited               []string // committed ones that the caller has changed
}

// Content is what a tree should hold.
type Content struct {
	Branch  string // the one that HEAD names there, or "" for none
	Parent  string // HEAD's commit there, or ""
	Changes []git.Change
	// Shared is the status of the whole shared tree, with its ignored paths.
	Shared *git.Status
	// Committing says that git there should see the merge or rebase that is in progress.
	Committing bool
	// Owner is the writer whose share Changes is, unless that is the caller.
	Owner string
	// Tentative says that Parent stands in for commits which may never land.
	Tentative bool
}

// Take locks a tree and finds what its last use left. Fill must follow.
func Take(ctx context.Context, w *workspace.Workspace, settings git.Settings) (*Tree, error) {
	return take(ctx, w, settings, false)
}

func take(ctx context.Context, w *workspace.Workspace, settings git.Settings, exported bool) (*Tree, error) {
	t := &Tree{w: w, settings: settings, exported: exported}
	var err error
	if t.slot, t.lock, err = lockSlot(ctx, w, exported); err != nil {
		return nil, t.cannotMake(err)
	}
	t.state, t.taken = t.slot.load(), time.Now()
	t.justUsed = time.Since(t.slot.lastUsed()) < 2*time.Second
	t.trusted, t.changedHands = t.state.Ready, t.state.Writer != w.Writer
	t.paths = newRewriter(w.Repo.Root, rootIn(t.slot, w.Repo.Root))
	for _, alias := range t.state.Roots {
		t.paths.learn(alias)
	}
	t.paths.learn(os.Getenv("PWD"))
	err = checkLength(t.paths.private)
	if err == nil && (t.state.Layout != layout || t.state.Repository != w.Mark()) {
		err = t.empty()
	}
	if err == nil {
		err = t.mending(ctx, func() error { return t.openTop(ctx) })
	}
	if err != nil {
		t.Release()
		return nil, t.cannotMake(err)
	}
	return t, nil
}

func (t *Tree) openTop(ctx context.Context) (err error) {
	if err := t.makeAncestors(filepath.Dir(t.paths.private)); err != nil {
		return err
	}
	if t.state.Checkouts == nil {
		t.state.Checkouts = map[string]*checkoutState{}
	}
	t.top, err = t.open(ctx, ".", t.w.Repo, t.settings)
	return err
}

// Fill makes the tree hold a content, and writes only the files that differ.
func (t *Tree) Fill(ctx context.Context, content Content) error {
	if err := t.mending(ctx, func() error { return t.fill(ctx, content) }); err != nil {
		return t.cannotMake(err)
	}
	t.noteLeftOut()
	if err := t.noteDoubts(content); err != nil {
		return t.cannotMake(err)
	}
	if t.grown {
		t.makeRoom()
	}
	return t.cannotMake(t.setUp(ctx, content))
}

func (t *Tree) fill(ctx context.Context, content Content) error {
	if t.top == nil {
		if err := t.openTop(ctx); err != nil {
			return err
		}
	}
	t.filling = filling{}
	if err := t.noteWhoseWork(ctx, content); err != nil {
		return err
	}
	t.state.Writer, t.state.Exported, t.state.Ready = t.w.Writer, t.exported, false
	if err := t.save(); err != nil {
		return err
	}
	if err := failpoint.Reach("private.fill"); err != nil {
		return err
	}
	t.learnRoots(content.Shared)
	if err := t.top.fill(ctx, content); err != nil {
		return err
	}
	if err := t.linkSurroundings(); err != nil {
		return err
	}
	t.state.Ready = true
	return t.save()
}

// learnRoots looks for other paths to the shared tree in the caller's variables and in small ignored settings files.
// They are remembered, as each new one has every file copied again.
func (t *Tree) learnRoots(shared *git.Status) {
	const mostFiles = 50
	t.paths.learn(strings.Join(os.Environ(), "\n"))
	settings := lists.Filter(shared.Entries, func(entry git.Entry) bool {
		extension := filepath.Ext(entry.Path)
		return entry.Ignored && !entry.Directory && !codeExtensions()[extension] && !ownExtensions()[extension]
	})
	for _, entry := range settings[:min(len(settings), mostFiles)] {
		name := t.w.Repo.Abs(entry.Path)
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() <= largestSettings {
			content, _ := os.ReadFile(name) // what cannot be read is not copied either
			t.paths.learn(string(content))
		}
	}
	t.state.Roots = t.paths.roots[1:]
}

// isNeighbour reports whether a name is that of an agent or a script whose work the tree is not for.
func (t *Tree) isNeighbour(name string) bool {
	owner := t.w
	if t.state.Owner != "" {
		owner = t.w.As(t.state.Owner)
	}
	return name != "" && name != writer.Person && !owner.ActsFor(name)
}

func (t *Tree) save() error { return record.Save(t.slot.file("state.json"), t.state) }

// Repo is the tree's own repository. It reads the shared one's objects, and has its own index and refs.
func (t *Tree) Repo() *git.Repo { return t.top.repo }

// Release gives the tree up. t may be nil.
func (t *Tree) Release() {
	if t == nil {
		return
	}
	t.measure()
	now := time.Now()
	_ = os.Chtimes(t.slot.file("lock"), now, now) // else it only expires sooner
	t.lock.Release()
	if _, err := RemoveExpired(); err != nil {
		t.w.Console.Warn("cannot remove an old private tree: %v", err)
	}
	t.trim()
}

// DescribeUnshared names the ignored paths that the tree lacks, as a command may have failed for want of one.
// It may be "".
func (t *Tree) DescribeUnshared() string {
	missing := lists.Filter(lists.Distinct(t.unshared), func(path string) bool {
		return !isCache(t.w.Repo.Abs(path)) && !disk.Exists(t.Repo().Abs(path))
	})
	isPrivate := func(path string) bool { return t.w.Config.Try.Private.MatchEntry(path, disk.IsDir(t.w.Repo.Abs(path))) }
	describe := func(paths []string, remedy string) string {
		if len(paths) == 0 {
			return ""
		}
		return "  it has no copy of the ignored " + text.Some(t.w.Paths.AllTyped(paths), 5) + "; " + remedy + "\n"
	}
	keptOut := lists.Filter(missing, isPrivate) // try.share would not bring these in
	return describe(keptOut, "try.private in "+config.FileName+" keeps that out") +
		describe(slices.DeleteFunc(missing, isPrivate),
			"try.share in "+config.FileName+" links one in, and try.setup can make one")
}
