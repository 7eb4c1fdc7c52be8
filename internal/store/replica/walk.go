package replica

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// A place is a name in an open directory. Nothing done through it can leave that directory by a link.
type place struct {
	dir  *os.Root
	name string
}

func (p place) lstat() (fs.FileInfo, error) { return p.dir.Lstat(p.name) }
func (p place) abs() string                 { return filepath.Join(p.dir.Name(), p.name) }
func (p place) beside(suffix string) place  { return place{p.dir, p.name + suffix} }

func (p place) remove() error {
	if err := p.dir.Remove(p.name); err == nil || disk.Absent(err) {
		return nil
	}
	return disk.RemoveAll(p.abs())
}

// An entry is one original with its copy.
type entry struct {
	*node
	path     string
	from, to place
	fresh    bool // the copy's directory was just made, so nothing is in the way
}

func (e entry) clear() error {
	if e.fresh {
		return nil
	}
	return e.to.remove()
}

func (w *walk) syncRoot(ctx context.Context) error {
	to, err := os.OpenRoot(filepath.Dir(w.root.To))
	if err != nil {
		return err
	}
	defer to.Close()
	e := entry{node: w.top, path: w.root.Name, to: place{to, filepath.Base(w.root.To)}}
	from, err := os.OpenRoot(filepath.Dir(w.root.From))
	if err != nil {
		return w.unreadable(e, err)
	}
	defer from.Close()
	e.from = place{from, filepath.Base(w.root.From)}
	return w.sync(ctx, e)
}

func (w *walk) sync(ctx context.Context, e entry) error {
	info, err := e.from.lstat()
	if err != nil {
		return w.unreadable(e, err)
	}
	choice := Copy
	if e.node != w.top {
		choice = w.Choose(e.path, info.IsDir())
	}
	switch {
	case choice == Leave && e.kind == nothing:
		return nil
	case choice == Leave, choice == Omit:
		return w.drop(e)
	case choice == Link:
		return w.link(e, e.from.abs(), 0)
	case info.Mode().IsRegular():
		return w.syncFile(ctx, e, info)
	case info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0: // a junction on Windows is irregular
		if target, err := e.from.dir.Readlink(e.from.name); err == nil {
			return w.link(e, w.Target(w.root, e.from.abs(), target), stampOf(info))
		} else if disk.Absent(err) {
			return w.unreadable(e, err)
		} else if !info.IsDir() {
			w.noteLeftOut(e.path, err)
			return w.drop(e)
		}
	case !info.IsDir(): // a socket or a FIFO has no content
		return w.drop(e)
	}
	return w.syncDir(ctx, e, info)
}

// drop removes an entry's copy.
func (w *walk) drop(e entry) error {
	if e.kind == database {
		if err := removeCompanions(e.to); err != nil {
			return err
		}
	}
	w.record(e.node, nothing, 0, 0)
	return e.to.remove()
}

// unreadable deals with an original that has gone, or that the caller may not read.
func (w *walk) unreadable(e entry, cause error) error {
	switch {
	case errors.Is(cause, fs.ErrPermission):
		w.noteLeftOut(e.path, cause)
	case !disk.Absent(cause):
		return cause
	case e.node != w.top || e.kind != nothing:
		w.noteChange(e.path)
	}
	return w.drop(e)
}

// link makes an entry's copy a link. original is the stamp of the link that it stands for, if any.
func (w *walk) link(e entry, target string, original stamp) error {
	if e.node.from != original {
		w.noteChange(e.path)
	}
	if now, _ := e.to.dir.Readlink(e.to.name); now != target {
		if err := e.clear(); err != nil {
			return err
		}
		if err := disk.Symlink(target, e.to.abs(), e.from.abs()); disk.LinksForbidden(err) {
			w.noteLeftOut(e.path, err)
		} else if err != nil {
			return err
		}
	}
	w.record(e.node, symlink, original, 0)
	return nil
}

func (w *walk) syncDir(ctx context.Context, e entry, info fs.FileInfo) error {
	from, err := e.from.dir.OpenRoot(e.from.name)
	if err != nil {
		return w.unreadable(e, err)
	}
	to, copied, err := openCopy(e, info.Mode().Perm()|0o700)
	if err != nil {
		return errors.Join(err, from.Close())
	}
	work := func() error {
		defer from.Close()
		defer to.Close()
		return w.syncInside(ctx, e, from, to, settledStamp(info), copied)
	}
	if w.workers.TryGo(work) {
		return nil
	}
	return work()
}

// openCopy opens a directory's copy, and makes it if need be. copied is nil if it is new.
func openCopy(e entry, mode fs.FileMode) (dir *os.Root, copied fs.FileInfo, err error) {
	if !e.fresh {
		copied, _ = e.to.lstat()
	}
	if copied == nil || copied.Mode().Type() != fs.ModeDir {
		if copied, err = nil, e.clear(); err == nil {
			err = e.to.dir.Mkdir(e.to.name, mode)
		}
	}
	if err == nil && (copied == nil || copied.Mode().Perm() != mode) {
		err = e.to.dir.Chmod(e.to.name, mode)
	}
	if err == nil {
		dir, err = e.to.dir.OpenRoot(e.to.name)
	}
	return dir, copied, err
}

// syncInside brings a directory's entries in step. It lists a side only if that side's stamp has changed.
func (w *walk) syncInside(
	ctx context.Context, e entry, from, to *os.Root, original stamp, copied fs.FileInfo,
) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var ofCopy stamp
	if copied != nil {
		ofCopy = settledStamp(copied)
	}
	relisted := e.kind != directory || original == 0 || original != e.node.from
	if relisted {
		if err := w.relist(e, from, to); err != nil {
			return err
		}
	}
	if copied != nil && (relisted || ofCopy == 0 || ofCopy != e.node.to) {
		if err := w.removeStrays(e, to); err != nil {
			return err
		}
	}
	w.record(e.node, directory, original, ofCopy)
	for i := range e.children {
		child := &e.children[i]
		inner := entry{child, e.path + "/" + child.name, place{from, child.name}, place{to, child.name}, copied == nil}
		if err := w.sync(ctx, inner); err != nil {
			return err
		}
	}
	return nil
}

func list(dir *os.Root) ([]string, error) {
	opened, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return opened.Readdirnames(-1)
}

func (n *node) child(name string) *node {
	at, found := slices.BinarySearchFunc(n.children, name, func(child node, name string) int {
		return strings.Compare(child.name, name)
	})
	if !found {
		return nil
	}
	return &n.children[at]
}

// relist gives a directory's node the names that its original now has.
func (w *walk) relist(e entry, from, to *os.Root) error {
	names, err := list(from)
	if disk.Absent(err) {
		w.noteChange(e.path)
	} else if err != nil {
		return err
	}
	slices.Sort(names)
	before := *e.node
	e.children = make([]node, 0, len(names))
	for _, name := range names {
		if known := before.child(name); isCompanion(place{from, name}) {
			continue
		} else if known != nil {
			e.children = append(e.children, *known)
		} else {
			e.children = append(e.children, node{name: name})
		}
	}
	for _, old := range before.children {
		if old.kind != nothing && e.child(old.name) == nil {
			w.noteChange(e.path + "/" + old.name)
			if err := w.drop(entry{node: &old, to: place{to, old.name}}); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeStrays removes what a directory's copy has and its original lacks.
func (w *walk) removeStrays(e entry, to *os.Root) error {
	names, err := list(to)
	for _, name := range names {
		if e.child(name) != nil {
			continue
		}
		if main := e.child(databaseOf(name)); main != nil && main.kind == database {
			continue
		}
		stray := place{to, name}
		if info, _ := stray.lstat(); info != nil && w.Choose(e.path+"/"+name, info.IsDir()) != Leave {
			err = errors.Join(err, stray.remove())
		}
	}
	return err
}
