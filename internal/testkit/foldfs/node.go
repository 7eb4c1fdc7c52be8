//go:build linux

package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A node is one spelling of a file. Were two spellings one node, the kernel would drop a rename between them.
// They therefore do not share a flock either, which makes this volume stricter than a real one.
type node struct {
	fs.Inode
	top string

	mu   sync.Mutex
	open map[*handle]bool // by which a file that has lost its name is still reached
}

type handle struct{ *fs.LoopbackFile }

var (
	generation atomic.Uint64
	naming     sync.Mutex // makes finding a name and changing it one step
)

// fold is written apart from the product's, so that the two cannot share a mistake.
func fold(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r > 127 }) {
		return strings.ToLower(name)
	}
	return norm.NFD.String(cases.Fold().String(norm.NFD.String(name)))
}

// stored returns the path of the entry that a name finds in dir, or else the one that it would make.
func stored(dir, name string) string {
	exact := filepath.Join(dir, name)
	if syscall.Lstat(exact, new(syscall.Stat_t)) == nil {
		return exact
	}
	file, err := os.Open(dir)
	if err != nil {
		return exact
	}
	defer file.Close()
	entries, _ := file.Readdirnames(-1) // the caller's own system call reports what is wrong
	wanted := fold(name)
	for _, entry := range entries {
		if fold(entry) == wanted {
			return filepath.Join(dir, entry)
		}
	}
	return exact
}

func (n *node) path() string {
	spelled := n.Path(n.Root())
	if exact := filepath.Join(n.top, spelled); syscall.Lstat(exact, new(syscall.Stat_t)) == nil {
		return exact
	}
	path := n.top
	for name := range strings.SplitSeq(spelled, "/") {
		path = stored(path, name)
	}
	return path
}

// child runs change, which may be nil, on the entry that a name finds, and returns the entry's node.
func (n *node) child(
	ctx context.Context, name string, out *fuse.EntryOut, change func(path string) error,
) (*fs.Inode, syscall.Errno) {
	naming.Lock()
	defer naming.Unlock()
	dir, errno := n.currentPath()
	if errno != 0 {
		return nil, errno
	}
	path := stored(dir, name)
	if change != nil {
		if err := change(path); err != nil {
			return nil, fs.ToErrno(err)
		}
	}
	var stat syscall.Stat_t
	if err := syscall.Lstat(path, &stat); err != nil {
		return nil, fs.ToErrno(err)
	}
	out.FromStat(&stat)
	if stat.Mode&syscall.S_IFMT == syscall.S_IFDIR && filepath.Base(path) == name {
		out.SetEntryTimeout(time.Minute) // if it goes by another spelling, ESTALE has the kernel look again
	}
	id := fs.StableAttr{Mode: stat.Mode & syscall.S_IFMT, Ino: stat.Ino, Gen: generation.Add(1)}
	if known := n.GetChild(name); known != nil && known.StableAttr().Ino == id.Ino && known.Mode() == id.Mode {
		return known, 0
	}
	return n.NewInode(ctx, &node{top: n.top}, id), 0
}

func (n *node) Lookup(ctx context.Context, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.child(ctx, name, out, nil)
}

func (n *node) Mkdir(ctx context.Context, name string, mode uint32, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.child(ctx, name, out, func(path string) error { return syscall.Mkdir(path, mode) })
}

func (n *node) Mknod(ctx context.Context, name string, mode, dev uint32, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.child(ctx, name, out, func(path string) error { return syscall.Mknod(path, mode, int(dev)) })
}

func (n *node) Symlink(ctx context.Context, target, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.child(ctx, name, out, func(path string) error { return syscall.Symlink(target, path) })
}

func (n *node) Link(ctx context.Context, to fs.InodeEmbedder, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.child(ctx, name, out, func(path string) error { return syscall.Link(to.(*node).path(), path) })
}

func (n *node) Create(
	ctx context.Context, name string, flags, mode uint32, out *fuse.EntryOut,
) (*fs.Inode, fs.FileHandle, uint32, syscall.Errno) {
	var fd int
	child, errno := n.child(ctx, name, out, func(path string) (err error) {
		fd, err = syscall.Open(path, int(flags)|syscall.O_CREAT|syscall.O_CLOEXEC, mode)
		return err
	})
	if errno != 0 {
		return nil, nil, 0, errno
	}
	return child, child.Operations().(*node).opened(fd), 0, 0
}

func (n *node) Open(_ context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	var fd int
	errno := n.at(func(path string) (err error) {
		fd, err = syscall.Open(path, int(flags)&^fuse.FMODE_EXEC|syscall.O_CLOEXEC, 0)
		return err
	})
	if errno != 0 {
		return nil, 0, errno
	}
	return n.opened(fd), 0, 0
}

// currentPath tells the kernel to look again if the node's name has gone, or gone to another file.
func (n *node) currentPath() (string, syscall.Errno) {
	var stat syscall.Stat_t
	path := n.path()
	if syscall.Lstat(path, &stat) != nil || !n.IsRoot() && stat.Ino != n.StableAttr().Ino {
		return "", syscall.ESTALE
	}
	return path, 0
}

// at runs a system call on the node's file.
func (n *node) at(call func(path string) error) syscall.Errno {
	naming.Lock()
	defer naming.Unlock()
	path, errno := n.currentPath()
	if errno != 0 {
		return errno
	}
	return fs.ToErrno(call(path))
}

// Flush asks the kernel not to call it again.
func (n *node) Flush(context.Context, fs.FileHandle) syscall.Errno { return syscall.ENOSYS }

func (n *node) opened(fd int) *handle {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.open == nil {
		n.open = map[*handle]bool{}
	}
	file := &handle{fs.NewLoopbackFile(fd).(*fs.LoopbackFile)}
	n.open[file] = true
	return file
}

// PassthroughFd keeps the kernel from using the descriptor itself, which only root may ask for.
func (*handle) PassthroughFd() (int, bool) { return 0, false }

func (n *node) Release(ctx context.Context, file fs.FileHandle) syscall.Errno {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.open, file.(*handle))
	return file.(*handle).Release(ctx)
}

func (n *node) Getattr(ctx context.Context, _ fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	n.mu.Lock()
	defer n.mu.Unlock()
	for file := range n.open {
		return file.Getattr(ctx, out)
	}
	return n.at(func(path string) error {
		var stat syscall.Stat_t
		defer out.FromStat(&stat)
		return syscall.Lstat(path, &stat)
	})
}

func (n *node) Setattr(ctx context.Context, file fs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut) syscall.Errno {
	if file, isOpen := file.(*handle); isOpen {
		return file.Setattr(ctx, in, out)
	}
	if errno := n.at(func(path string) error { return setAttributes(path, in) }); errno != 0 {
		return errno
	}
	return n.Getattr(ctx, nil, out)
}

func setAttributes(path string, in *fuse.SetAttrIn) (err error) {
	if mode, set := in.GetMode(); set {
		err = syscall.Chmod(path, mode)
	}
	uid, setsUser := in.GetUID()
	if gid, setsGroup := in.GetGID(); err == nil && (setsUser || setsGroup) {
		err = syscall.Lchown(path, int(int32(uid)), int(int32(gid)))
	}
	if size, set := in.GetSize(); err == nil && set {
		err = syscall.Truncate(path, int64(size))
	}
	if mtime, set := in.GetMTime(); err == nil && set {
		times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, unix.NsecToTimespec(mtime.UnixNano())}
		err = unix.UtimesNanoAt(unix.AT_FDCWD, path, times, unix.AT_SYMLINK_NOFOLLOW)
	}
	return err
}

func (n *node) Readlink(context.Context) ([]byte, syscall.Errno) {
	target, err := os.Readlink(n.path())
	return []byte(target), fs.ToErrno(err)
}

func (n *node) Readdir(context.Context) (fs.DirStream, syscall.Errno) {
	return fs.NewLoopbackDirStream(n.path())
}

func (n *node) Fsync(context.Context, fs.FileHandle, uint32) syscall.Errno { return 0 } // no test outlives the power

func (n *node) Statfs(_ context.Context, out *fuse.StatfsOut) syscall.Errno {
	var stat syscall.Statfs_t
	defer out.FromStatfsT(&stat)
	return fs.ToErrno(syscall.Statfs(n.top, &stat))
}

func (n *node) Unlink(_ context.Context, name string) syscall.Errno {
	return n.at(func(dir string) error { return syscall.Unlink(stored(dir, name)) })
}

func (n *node) Rmdir(_ context.Context, name string) syscall.Errno {
	return n.at(func(dir string) error { return syscall.Rmdir(stored(dir, name)) })
}

// Rename gives the file the new name as it is spelled, even where it replaces one that was spelled otherwise.
func (n *node) Rename(_ context.Context, name string, to fs.InodeEmbedder, newName string, flags uint32) syscall.Errno {
	return n.at(func(dir string) error {
		newDir := to.(*node).path()
		replaced := stored(newDir, newName)
		if err := unix.Renameat2(unix.AT_FDCWD, stored(dir, name), unix.AT_FDCWD, replaced, uint(flags)); err != nil {
			return err
		}
		return syscall.Rename(replaced, filepath.Join(newDir, newName))
	})
}
