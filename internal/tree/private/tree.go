package private

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failpoint"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/lockfile"
)

// A Tree is a private tree that is locked for the caller.
type Tree struct {
	w     *workspace.Workspace
	slot  slot
	lock  *lockfile.Lock
	state state
	paths rewriter
	top   *checkout

	exported     bool     // it is to hold a commit and nothing else; see Export
	trusted      bool     // its last Fill ended, so its state describes it
	changedHands bool     // another writer used it last
	justUsed     bool     // within the last two seconds
	unshared     []string // the shared tree's ignored paths that it lacks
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
}

// Take locks a tree and finds what its last use left. Fill must follow.
func Take(ctx context.Context, w *workspace.Workspace, settings git.Settings) (*Tree, error) {
	return take(ctx, w, settings, false)
}

func take(ctx context.Context, w *workspace.Workspace, settings git.Settings, exported bool) (*Tree, error) {
	chosen, lock, err := lockSlot(ctx, w)
	if err != nil {
		return nil, cannotMake(err)
	}
	t := &Tree{w: w, slot: chosen, lock: lock, state: chosen.load(), exported: exported}
	t.justUsed = time.Since(chosen.lastUsed()) < 2*time.Second
	t.trusted, t.changedHands = t.state.Ready, t.state.Writer != w.Writer
	// The tree has the shared tree's name and neighbours, as tools and relative paths may go by either.
	name := cmp.Or(strings.Trim(filepath.Base(w.Repo.Root), `/\`), "root")
	t.paths = newRewriter(w, filepath.Join(chosen.file("up"), name))
	if t.state.Checkouts == nil {
		t.state.Checkouts = map[string]*checkoutState{}
	}
	if t.top, err = t.open(ctx, ".", w.Repo, settings); err != nil {
		t.Release()
		return nil, cannotMake(err)
	}
	return t, nil
}

// Fill makes the tree hold a content, and writes only the files that differ.
func (t *Tree) Fill(ctx context.Context, content Content) error {
	t.state.Writer, t.state.Ready = t.w.Writer, false
	if err := t.save(); err != nil {
		return cannotMake(err)
	}
	if err := failpoint.Reach("private.fill"); err != nil {
		return cannotMake(err)
	}
	if err := t.top.fill(ctx, content); err != nil {
		return cannotMake(err)
	}
	if err := t.linkSiblings(); err != nil {
		return cannotMake(err)
	}
	t.state.Ready = true
	return cannotMake(t.save())
}

func (t *Tree) save() error { return record.Save(t.slot.file("state.json"), t.state) }

// Repo is the tree's own repository. It reads the shared one's objects, and has its own index and refs.
func (t *Tree) Repo() *git.Repo { return t.top.repo }

// Release gives the tree up. t may be nil.
func (t *Tree) Release() {
	if t != nil {
		now := time.Now()
		_ = os.Chtimes(t.slot.file("lock"), now, now) // else it only expires sooner
		t.lock.Release()
		_, err := RemoveExpired()
		if err != nil {
			t.w.Console.Warn("cannot remove an old private tree: %v", err)
		}
	}
}

// DescribeUnshared names the ignored paths that the tree lacks, as a command may have failed for want of one.
// It may be "".
func (t *Tree) DescribeUnshared() string {
	missing := lists.Filter(t.unshared, func(path string) bool {
		return !isCache(t.w.Repo.Abs(path)) && !disk.Exists(t.Repo().Abs(path))
	})
	if len(missing) == 0 {
		return ""
	}
	return "  it has no copy of the ignored " + text.Some(t.w.Paths.AllTyped(missing), 5) +
		"; try.share in " + config.FileName + " links one in\n"
}

func cannotMake(err error) error {
	if known := (*failure.Error)(nil); err == nil || errors.As(err, &known) {
		return err
	}
	return failure.New(failure.General, "cannot make a private tree: %w", err).WithOutcome("nothing was run").
		Fix("free some space, or name a directory outside the checkout that you can write in XDG_CACHE_HOME")
}

// mostSiblings bounds the links to what lies beside the checkout. With more, as in /tmp, none is made.
const mostSiblings = 1000

// linkSiblings lets a path such as ../library lead where it does from the shared tree.
func (t *Tree) linkSiblings() error {
	from, to, own := filepath.Dir(t.w.Repo.Root), filepath.Dir(t.paths.private), filepath.Base(t.paths.private)
	entries, _ := os.ReadDir(from) // what cannot be listed is not linked
	if len(entries) > mostSiblings {
		entries = nil
	}
	names := []string{own}
	for _, entry := range entries {
		// A repository around the checkout is not the private tree's to change.
		if name := entry.Name(); name != own && name != ".git" {
			target := filepath.Join(from, name)
			if isLink(target) { // it may be another name for the checkout
				resolved, _ := filepath.EvalSymlinks(target)
				target = t.paths.rewrite(cmp.Or(resolved, target))
			}
			if err := link(target, filepath.Join(to, name)); err != nil {
				return err
			}
			names = append(names, name)
		}
	}
	return removeExcept(to, names...)
}
