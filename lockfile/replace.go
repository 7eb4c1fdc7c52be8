package lockfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failpoint"
)

// Replace puts content in place atomically and durably, and keeps the lock.
// Mode, owner and symlinks to the file stay, and so do its ACL and, on Linux and
// macOS, its extended attributes. Other hard links keep the old content.
func (f *File) Replace(content []byte) error {
	info, err := statRegular(f.path)
	if err != nil {
		return err
	}
	beside := filepath.Dir(f.path)
	if f.TempDir != "" && writable(f.TempDir) {
		err := f.replaceFrom(f.TempDir, content, info)
		if onOtherFileSystem := disk.CrossesVolumes(err) || errors.Is(err, errors.ErrUnsupported); !onOtherFileSystem {
			return err
		}
	}
	return f.replaceFrom(beside, content, info)
}

func (f *File) replaceFrom(dir string, content []byte, old fs.FileInfo) error {
	// One name per target lets the next holder of the lock sweep up after a kill.
	sum := sha256.Sum256([]byte(f.path))
	temp := filepath.Join(dir, fmt.Sprintf(".cotenant-%x.tmp", sum[:8]))
	if err := disk.Remove(temp); err != nil {
		return err
	}
	successor, err := f.prepare(temp, content, old)
	if err == nil {
		err = step("replace.rename", func() error { return f.putInPlace(temp) })
	}
	if err != nil {
		release(successor)
		_ = os.Remove(temp)
		return fmt.Errorf("replace %q: %w", f.path, withoutPaths(err))
	}
	if successor != nil {
		f.handOver(successor)
	}
	f.existed, f.content = true, content
	if err := step("replace.syncdir", func() error { return disk.SyncDir(filepath.Dir(f.path)) }); err != nil {
		return fmt.Errorf("replace %q: %w: %w", f.path, ErrNotDurable, err)
	}
	return nil
}

// handOver moves the lock to the file that now has the name.
func (f *File) handOver(successor *os.File) {
	if info, err := f.locked.Stat(); err == nil && info.Mode().IsRegular() {
		unlock(f.locked)
		f.replaced = append(f.replaced, f.locked)
	} else {
		release(f.locked)
	}
	f.locked = successor
}

// putInPlace creates a file by linking, which unlike renaming cannot overwrite one that has just appeared.
func (f *File) putInPlace(temp string) error {
	if f.wasRead && !f.existed {
		if err := os.Link(temp, f.path); errors.Is(err, fs.ErrExist) {
			return ErrChanged
		} else if err == nil {
			_ = os.Remove(temp) // or else the next replace sweeps it up
			return nil
		}
	}
	return disk.Rename(temp, f.path)
}

// withoutPaths keeps a temporary file's name out of a message.
func withoutPaths(err error) error {
	if errors.Is(err, disk.ErrHeldOpen) {
		return disk.ErrHeldOpen
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

// prepare writes the successor and locks it, so that the lock has no gap at the rename.
func (f *File) prepare(temp string, content []byte, old fs.FileInfo) (*os.File, error) {
	if err := f.writeSynced(temp, content, old); err != nil {
		return nil, err
	}
	successor, err := lockSuccessor(temp)
	if err != nil {
		return nil, err
	}
	// The check comes after the slow sync, to leave an editor the least time to write before the rename.
	return successor, step("replace.check", f.checkUnchanged)
}

func (f *File) checkUnchanged() error {
	if !f.wasRead {
		return nil
	}
	now, err := os.ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if (err == nil) != f.existed || !bytes.Equal(now, f.content) {
		return ErrChanged
	}
	return nil
}

func (f *File) writeSynced(path string, content []byte, like fs.FileInfo) error {
	mode := fs.FileMode(0o666)
	if like != nil {
		mode = 0o600
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = step("replace.write", func() error { _, err := file.Write(content); return err })
	if err == nil && like != nil {
		copyOwner(file, like) // before the mode, because chown clears setuid
		err = file.Chmod(like.Mode())
	}
	if err == nil {
		err = disk.KeepAttributes(f.path, path)
	}
	if err == nil {
		err = step("replace.sync", file.Sync)
	}
	return errors.Join(err, file.Close())
}

func step(name string, do func() error) error {
	if err := failpoint.Reach(name); err != nil {
		return err
	}
	return do()
}
