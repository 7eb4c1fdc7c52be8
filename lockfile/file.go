package lockfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/disk"
)

var (
	// ErrNotRegular reports a directory, FIFO or device in place of a file.
	ErrNotRegular = disk.ErrNotRegular
	// ErrChanged reports that a program that takes no lock wrote the file after it was read. Nothing was replaced.
	ErrChanged = errors.New("changed by a program that does not take the lock")
	// ErrNotDurable reports that the new content is in place but might not survive
	// a power cut. Do not repeat the edit.
	ErrNotDurable = errors.New("the new content is in place, but its directory could not be synced")
)

// A File is a data file whose lock is held. The file need not exist.
type File struct {
	// TempDir, if set, is where a replacement is prepared, so that nothing appears
	// beside the file. TempDir is not used if a rename from there fails.
	TempDir string

	path     string
	locked   *os.File
	replaced []*os.File // earlier files of this name, for which others may still be queued
	wasRead  bool
	existed  bool
	content  []byte
}

// Open waits for the lock on the file at path, following symlinks and making
// missing directories. It is the lock that flock(1) takes on the same file.
func Open(ctx context.Context, path string) (*File, error) {
	path, err := disk.Resolve(path)
	path = disk.Exact(path)
	if err != nil {
		return nil, err
	}
	info, err := statRegular(path)
	if err == nil && info == nil {
		err = disk.MakeDirs(filepath.Dir(path), 0o777)
	}
	if err != nil {
		return nil, err
	}
	locked, err := lockData(ctx, path)
	if err != nil {
		return nil, err
	}
	return &File{path: path, locked: locked}, nil
}

// Close releases the lock. Calling it again does nothing. If flock(1) began to wait
// before a Replace, Close first gives its command up to ten seconds to run alone.
func (f *File) Close() {
	for _, replaced := range f.replaced {
		drain(replaced)
	}
	release(f.locked)
	f.locked, f.replaced = nil, nil
}

// Read returns the content, or an error matching fs.ErrNotExist.
// A later Replace fails with ErrChanged unless the file is still as Read found it.
func (f *File) Read() ([]byte, error) {
	content, err := os.ReadFile(f.path)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		f.wasRead, f.existed, f.content = true, err == nil, content
	}
	return content, err
}

// Update replaces the content of path with edit's result, holding the lock from
// the read to the rename. A missing file reads as nil. edit must not modify its
// argument, and runs again if a program that takes no lock writes meanwhile.
func Update(ctx context.Context, path string, edit func(old []byte) ([]byte, error)) error {
	file, err := Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	for attempt := 1; ; attempt++ {
		old, err := file.Read()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		content, err := edit(old)
		if err != nil {
			return err
		}
		if err := file.Replace(content); !errors.Is(err, ErrChanged) || attempt == 3 {
			return err
		}
		if err := file.relock(ctx); err != nil {
			return err
		}
	}
}

// relock follows an ErrChanged, as the other program may have put a new file in place of the locked one.
func (f *File) relock(ctx context.Context) (err error) {
	f.Close()
	f.locked, err = lockData(ctx, f.path)
	return err
}

// statRegular returns nil for a missing file.
func statRegular(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, disk.NotRegular(path, info)
	}
	return info, nil
}
