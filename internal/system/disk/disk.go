// Package disk holds the small file operations that every layer needs.
package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// Absent reports whether err means that nothing is at a path.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Unwritable reports whether err comes from a file's permissions or a read-only file system.
func Unwritable(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// Full reports whether err comes from a full disk or quota.
func Full(err error) bool {
	return slices.ContainsFunc(errsFull, func(full error) bool { return errors.Is(err, full) })
}

// ErrNotRegular is wrapped by NotRegular's errors.
var ErrNotRegular = errors.New("not a regular file")

// NotRegular says what stands where a file was expected.
func NotRegular(name string, info fs.FileInfo) error {
	if info.IsDir() {
		return fmt.Errorf("%q is a directory, %w", name, ErrNotRegular)
	}
	return fmt.Errorf("%q is a FIFO, socket or device, %w", name, ErrNotRegular)
}

// Exists reports whether anything, even a dangling symlink, is at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path is a directory and not a symlink to one.
func IsDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// Remove deletes a file that may already be gone.
func Remove(path string) error {
	if err := Delete(path); err != nil && !Absent(err) {
		return err
	}
	return nil
}

// From makes path absolute, starting at dir.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Within returns path relative to dir, with forward slashes, if it lies in dir.
func Within(dir, path string) (string, bool) {
	relative, err := filepath.Rel(usual(dir), usual(path))
	relative = filepath.ToSlash(relative)
	return relative, err == nil && relative != ".." && !strings.HasPrefix(relative, "../")
}

// Resolve makes path absolute and follows every symlink in it, even when its end does not exist yet.
// Like ResolveParent, it spells the result as Stored does.
func Resolve(path string) (string, error) {
	if path = usual(path); filepath.IsAbs(path) && IsMisread(filepath.Clean(path)) {
		return ResolveParent(filepath.Clean(path))
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	for range 40 {
		resolved, err := filepath.EvalSymlinks(path)
		if !Absent(err) || filepath.Dir(path) == path {
			return Stored(resolved), err
		}
		if path, err = ResolveParent(path); err != nil {
			return "", err
		}
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		path = From(filepath.Dir(path), target)
	}
	return "", fmt.Errorf("%q: too many levels of symbolic links", path)
}

// ResolveParent follows the symlinks in all but the last element of an absolute path.
func ResolveParent(path string) (string, error) {
	parent, err := Resolve(filepath.Dir(path))
	return filepath.Join(parent, storedName(parent, filepath.Base(path))), err
}

// SyncDir makes a directory's entries durable, where the system can.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	if err := Sync(path); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// Sync makes an existing file's content durable.
func Sync(path string) error {
	flag := os.O_RDONLY
	if runtime.GOOS == "windows" {
		flag = os.O_RDWR
		defer allowWriting(path)()
	}
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// SyncAll makes files on one file system durable, with their directories' entries.
func SyncAll(files []string) error {
	const many = 50 // from about here on, one flush of everything costs less
	if len(files) > many && syncFileSystem(files[0]) == nil {
		return nil
	}
	dirs := map[string]bool{}
	for _, file := range files {
		if err := Sync(file); err != nil {
			return err
		}
		dirs[filepath.Dir(file)] = true
	}
	for dir := range dirs {
		if err := SyncDir(dir); err != nil {
			return err
		}
	}
	return nil
}

// MakeDirs is os.MkdirAll that also makes each new directory durable.
func MakeDirs(path string, mode fs.FileMode) error {
	info, err := os.Stat(path)
	if exists := err == nil && info.IsDir(); exists || filepath.Dir(path) == path {
		return nil
	}
	if err := MakeDirs(filepath.Dir(path), mode); err != nil {
		return err
	}
	if err := os.MkdirAll(path, mode); err != nil {
		return err
	}
	if mode == 0o700 { // the directory is cotenant's own
		Inherit(path, false)
	}
	return SyncDir(filepath.Dir(path))
}

// Copy copies a regular file with its mode and mtime. The mtime matters for an
// index, where git compares it with each entry's to catch same-second edits.
func Copy(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err := errors.Join(err, target.Close()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// Publish atomically writes one of cotenant's own files, without a sync. Use it for records that a power cut may lose.
func Publish(path string, data []byte) error {
	temp, err := CreateTemp(filepath.Dir(path), false)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// TempPrefix starts the name of each temporary file in the state directory.
const TempPrefix = ".tmp-"

// CreateTemp creates a temporary file in a directory of cotenant's own, and that directory if need be.
// See Inherit for private.
func CreateTemp(dir string, private bool) (*os.File, error) {
	temp, err := os.CreateTemp(dir, TempPrefix)
	if Absent(err) {
		if err = MakeStateDir(dir); err == nil {
			temp, err = os.CreateTemp(dir, TempPrefix)
		}
	}
	if err == nil {
		Inherit(temp.Name(), private)
	}
	return temp, err
}

// Tail reads the whole lines in the last limit bytes of a file.
func Tail(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	content := make([]byte, min(size, limit))
	if _, err := file.ReadAt(content, size-int64(len(content))); err != nil {
		return nil, err
	}
	if size > limit {
		_, content, _ = bytes.Cut(content, []byte("\n"))
	}
	return content, nil
}

// LastLines returns the last count lines of a file, however long they are.
func LastLines(path string, count int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	const usualLine = 512
	for length := int64(count) * usualLine; ; length *= 8 {
		tail := make([]byte, min(length, size))
		if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
			return nil, err
		}
		surplus := bytes.Count(tail, []byte("\n")) - count
		if surplus > 0 || length >= size {
			for range surplus {
				_, tail, _ = bytes.Cut(tail, []byte("\n"))
			}
			return tail, nil
		}
	}
}

// Unchanged reports whether path is still the file that before describes, with the same mtime. before may be nil.
func Unchanged(path string, before fs.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && before != nil && os.SameFile(now, before) && now.ModTime().Equal(before.ModTime())
}
