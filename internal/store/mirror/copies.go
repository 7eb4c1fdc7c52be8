package mirror

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failpoint"
)

func (m Mirror) copiesDir() string { return filepath.Join(m.Dir, "files") }

// CopyOf returns where a path's copy is kept. The name tells nothing, so that no "find -name ... -delete" takes it.
func (m Mirror) CopyOf(path string) string { return filepath.Join(m.copiesDir(), record.Name(path)) }

// ErrOnlyClone is returned by Copy for a file that may only be cloned, where the file system cannot do that.
var ErrOnlyClone = errors.New("too large to copy")

// A Source is a file to be copied.
type Source struct {
	Path      string // in the index
	File      string // on disk
	Private   bool   // its copy must not be readable to other users
	OnlyClone bool
}

// Copy clones or copies a file or a symlink, in place of its earlier copy.
// Of a file that grows meanwhile it takes the length that the entry states.
func (m Mirror) Copy(ctx context.Context, source Source) (Entry, error) {
	if err := failpoint.Reach("mirror.copy"); err != nil {
		return Entry{}, err
	}
	temp, err := disk.CreateTemp(m.copiesDir(), source.Private)
	if err != nil {
		return Entry{}, err
	}
	entry, err := fill(ctx, temp, source)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = disk.Rename(temp.Name(), m.CopyOf(source.Path))
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // else a prune does
	}
	return entry, err
}

func fill(ctx context.Context, temp *os.File, source Source) (Entry, error) {
	content, info, err := open(source.File)
	if err != nil {
		return Entry{}, err
	}
	defer content.Close()
	entry := EntryOf(source.File, info, Copied)
	file, regular := content.(*os.File)
	if !regular {
		_, err := io.Copy(temp, content)
		return entry, err
	}
	if entry.Size >= disk.LeastCloned && disk.Clone(file, temp) == nil {
		entry.Method = Cloned
		return entry, nil
	}
	if source.OnlyClone {
		return entry, ErrOnlyClone
	}
	return entry, disk.CopyBytes(ctx, file, temp, entry.Size)
}

// open returns a file's content, or a symlink's target. It never waits, as it would for a FIFO.
func open(name string) (io.ReadCloser, fs.FileInfo, error) {
	info, err := os.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(name)
		return io.NopCloser(strings.NewReader(target)), info, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, disk.NotRegular(name, info)
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	// A rename may have put something else there meanwhile.
	if info, err = file.Stat(); err == nil && !info.Mode().IsRegular() {
		err = disk.NotRegular(name, info)
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

// EntryOf describes a file that is about to be read.
func EntryOf(file string, info fs.FileInfo, method Method) Entry {
	entry := Entry{Fingerprint: disk.FingerprintOf(info), Access: disk.WholeAccessOf(file, info), Method: method}
	entry.Symlink = info.Mode()&fs.ModeSymlink != 0
	entry.Settled = time.Since(entry.Written()) > entry.Tick()
	return entry
}

// Link gives a regular file a second name, in place of its earlier copy.
func (m Mirror) Link(source Source, method Method) (Entry, error) {
	if err := disk.MakeStateDir(m.copiesDir()); err != nil {
		return Entry{}, err
	}
	// A link has the file's own permissions, without the protection of the directories above the file.
	if dir, err := os.Stat(m.copiesDir()); err == nil && source.Private && disk.IsGroups(dir) {
		return Entry{}, fs.ErrPermission
	}
	temp := filepath.Join(m.copiesDir(), disk.TempPrefix+rand.Text())
	if err := os.Link(source.File, temp); err != nil {
		return Entry{}, err
	}
	defer os.Remove(temp) // a rename onto another name of the same file leaves both
	info, err := os.Lstat(temp)
	if err != nil {
		return Entry{}, err
	}
	if !info.Mode().IsRegular() {
		return Entry{}, disk.NotRegular(source.File, info)
	}
	return EntryOf(source.File, info, method), disk.Rename(temp, m.CopyOf(source.Path))
}

// Holds reports whether a file still begins with all of its copy, so that nothing of that has left the disk.
func (m Mirror) Holds(ctx context.Context, path, file string) bool {
	kept, _, err := open(m.CopyOf(path))
	if err != nil {
		return false
	}
	defer kept.Close()
	now, info, err := open(file)
	if err != nil {
		return false
	}
	defer now.Close()
	size := min(info.Size()+1, 256<<10)
	old, current := make([]byte, size), make([]byte, size)
	for ctx.Err() == nil {
		n, err := io.ReadFull(kept, old)
		if _, err := io.ReadFull(now, current[:n]); err != nil || !bytes.Equal(old[:n], current[:n]) {
			return false
		}
		if err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
	return false
}

// Sweep removes the copies that the index does not list, which a kill leaves behind.
func (m Mirror) Sweep(index *Index) error {
	listed := make(map[string]bool, len(index.Files))
	for path := range index.Files {
		listed[record.Name(path)] = true
	}
	entries, _ := os.ReadDir(m.copiesDir()) // there may be none
	for _, entry := range entries {
		if !listed[entry.Name()] {
			if err := disk.Remove(filepath.Join(m.copiesDir(), entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}
