// Package snapshot keeps file contents as git objects in a private store.
package snapshot

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"syscall"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// MaxSize is the largest file that is read whole, and of which each version is stored.
const MaxSize = 32 << 20

// A Version is a file's content and mode at one moment. The zero Version is "no file".
type Version struct {
	ID   string `json:"id,omitempty"` // the SHA-1 blob id of the bytes on disk
	Mode string `json:"mode,omitempty"`
}

// OfBlob is the version that a blob has on disk where no filter converts it.
func OfBlob(blob git.Blob) Version { return Version{blob.ID, blob.Mode} }

// Exists reports whether there was a file.
func (v Version) Exists() bool { return v.ID != "" }

// Oversized reports whether the file was not read, so that ID stands for its size and mtime.
func (v Version) Oversized() bool { return strings.HasPrefix(v.ID, unreadPrefix) }

// A File is a Version with its bytes. A symlink's bytes are its target.
type File struct {
	Version
	Content []byte
	Private bool // its copy must not be readable to other users
}

func blobHeader(size int64) []byte { return fmt.Appendf(nil, "blob %d\x00", size) }

func blobHash(size int64) hash.Hash {
	sum := sha1.New()
	sum.Write(blobHeader(size))
	return sum
}

// NewFile names content.
func NewFile(content []byte, mode string) File {
	sum := blobHash(int64(len(content)))
	sum.Write(content)
	return File{Version: Version{hex.EncodeToString(sum.Sum(nil)), mode}, Content: content}
}

// ModeOf returns git's mode for a file, or "" for what git cannot hold.
func ModeOf(info fs.FileInfo) string {
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		return git.ModeSymlink
	case !info.Mode().IsRegular():
		return ""
	case info.Mode()&0o100 != 0 && runtime.GOOS != "windows":
		return git.ModeExecutable
	}
	return git.ModeFile
}

// Unread returns a Version that stands for a file by its size and mtime.
func Unread(info fs.FileInfo) Version {
	return Version{fmt.Sprintf("%s%d:%d", unreadPrefix, info.Size(), info.ModTime().UnixNano()), ModeOf(info)}
}

const unreadPrefix = "unread:"

// TooLarge reports whether it was the file's size that kept it from being read.
func (v Version) TooLarge() bool {
	var size int64
	_, err := fmt.Sscanf(v.ID, unreadPrefix+"%d:", &size)
	return err == nil && size > MaxSize
}

// Describes reports whether an Oversized version stands for what is at path now.
func (v Version) Describes(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && Unread(info) == v
}

// Read reads what is at path without following a symlink there. A directory or device counts as no file.
func Read(path string) (File, error) {
	info, err := os.Lstat(path)
	if isNoFile := err == nil && ModeOf(info) == ""; disk.Absent(err) || isNoFile {
		return File{}, nil
	} else if err != nil {
		return File{}, err
	}
	if ModeOf(info) == git.ModeSymlink {
		target, err := os.Readlink(path)
		return NewFile([]byte(target), git.ModeSymlink), err
	}
	if info.Size() > MaxSize {
		return File{Version: Unread(info)}, nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if disk.Absent(err) {
		return File{}, nil
	} else if err != nil {
		return File{}, err
	}
	defer file.Close()
	return readOpened(file)
}

// readOpened asks the descriptor for the size and mode, as a rename may have replaced the file since its path was
// looked at.
func readOpened(file *os.File) (File, error) {
	info, err := file.Stat()
	if err != nil || ModeOf(info) == "" {
		return File{}, err
	}
	if info.Size() > MaxSize {
		return File{Version: Unread(info)}, nil
	}
	content := make([]byte, info.Size())
	n, err := io.ReadFull(file, content)
	if err != nil && err != io.ErrUnexpectedEOF && err != io.EOF { //nolint:errorlint // ReadFull returns these bare
		return File{}, err
	}
	return NewFile(content[:n], ModeOf(info)), nil
}
