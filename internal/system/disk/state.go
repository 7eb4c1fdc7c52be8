package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// cotenant's own files are private to one user, unless they lie in a directory that is marked as a group's:
// one with the setgid bit, which the group may write. Whatever root makes goes to the directory's owner.

const groupMark = fs.ModeSetgid | 0o020

// IsGroups reports whether a directory is marked as a group's.
func IsGroups(dir fs.FileInfo) bool { return dir.Mode()&groupMark == groupMark }

// Inherit gives a new file or directory to the owners of its parent. A private file is not opened to the group.
// A failure is ignored: it affects only another user, who gets an error on opening the file.
func Inherit(path string, private bool) {
	if private {
		closeToOthers(path)
	}
	parent, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return
	}
	if owner := AccessOf(parent); os.Geteuid() == 0 && owner.UID != 0 {
		_ = os.Lchown(path, owner.UID, owner.GID)
	}
	if IsGroups(parent) && !private {
		OpenToGroup(path)
	}
}

// OpenToGroup lets a file's group do what its owner may, and marks a directory as the group's.
func OpenToGroup(path string) {
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return
	}
	mode := info.Mode().Perm() | info.Mode()&0o700>>3
	if info.IsDir() {
		mode |= fs.ModeSetgid
	}
	_ = os.Chmod(path, mode) // fails for anybody but the file's owner
}

// CacheDir returns the user's cache directory. XDG_CACHE_HOME moves it on every system.
func CacheDir() (string, error) {
	if dir := os.Getenv("XDG_CACHE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	return os.UserCacheDir()
}

// MakeStateDir makes a directory for cotenant's own files, and those above it.
func MakeStateDir(dir string) error {
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		if err = MakeStateDir(filepath.Dir(dir)); err == nil {
			err = os.Mkdir(dir, 0o700)
		}
	}
	if err == nil {
		Inherit(dir, false)
	} else if info, statErr := os.Stat(dir); statErr == nil && info.IsDir() {
		return nil
	}
	return err
}

// CreateState creates one of cotenant's own files, empty, and its directory.
// It fails with fs.ErrExist if the file is there.
func CreateState(path string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := os.OpenFile(path, flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = MakeStateDir(filepath.Dir(path)); err == nil {
			file, err = os.OpenFile(path, flags, 0o600)
		}
	}
	if err == nil {
		Inherit(path, false)
	}
	return file, err
}

// EnsureState is CreateState for a file that may be there already.
func EnsureState(path string) error {
	if Exists(path) {
		return nil
	}
	file, err := CreateState(path)
	if errors.Is(err, fs.ErrExist) && Exists(path) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// WriteState is os.WriteFile for one of cotenant's own files.
func WriteState(path string, data []byte) error {
	file, err := CreateState(path)
	if errors.Is(err, fs.ErrExist) {
		return os.WriteFile(path, data, 0o600)
	} else if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Touch sets a file's mtime to now, even if the file is another user's.
func Touch(path string, now time.Time) error {
	err := os.Chtimes(path, now, now)
	if errors.Is(err, fs.ErrPermission) {
		return touchAsWriter(path)
	}
	return err
}

// HandBack gives what root has made below a directory since a time to that directory's owner.
func HandBack(dir string, since time.Time) {
	top, err := os.Stat(dir)
	if os.Geteuid() != 0 || err != nil || AccessOf(top).UID == 0 {
		return
	}
	const clockTick = 2 * time.Second
	owner, changed := AccessOf(top), map[string]bool{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // git may be removing files meanwhile
		}
		if !entry.IsDir() && !changed[filepath.Dir(path)] {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			changed[path] = info.ModTime().Add(clockTick).After(since)
			if AccessOf(info).UID == 0 {
				_ = os.Lchown(path, owner.UID, owner.GID)
			}
		}
		return nil
	})
}
