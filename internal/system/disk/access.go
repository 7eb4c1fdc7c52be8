package disk

import (
	"io/fs"
	"os"
	"time"
)

// Access says who may use a file or a directory.
type Access struct {
	Mode fs.FileMode `json:"mode"`
	UID  int         `json:"uid"`
	GID  int         `json:"gid"`
	// ACL is the system's own form of it, in hex. Only WholeAccessOf sets it.
	ACL string `json:"acl,omitempty"`
}

// AccessOf returns the Access of the file that info describes.
func AccessOf(info fs.FileInfo) Access {
	uid, gid := owner(info)
	return Access{Mode: info.Mode() &^ (fs.ModeType &^ fs.ModeDir), UID: uid, GID: gid}
}

// GiveTo gives a file this access, as far as the caller may: only root can give a file away.
func (a Access) GiveTo(path string) error {
	mode := a.Mode
	if os.Lchown(path, a.UID, a.GID) != nil { // before the mode, because chown clears setuid
		mode &^= fs.ModeSetuid
		_ = os.Lchown(path, -1, a.GID)
	}
	return os.Chmod(path, mode)
}

// A Fingerprint changes whenever a file is written, even by a program that keeps its size and mtime.
type Fingerprint struct {
	Size     int64  `json:"size"`
	Modified int64  `json:"mtime"`
	Changed  int64  `json:"ctime,omitempty"`
	Inode    uint64 `json:"inode,omitempty"`
}

// FingerprintOf returns the Fingerprint of the file that info describes.
func FingerprintOf(info fs.FileInfo) Fingerprint {
	changed, inode := changeTimeAndInode(info)
	return Fingerprint{info.Size(), info.ModTime().UnixNano(), changed, inode}
}

// LastChange returns when a file was last written or replaced, whatever mtime it was given.
// It is zero for a missing file.
func LastChange(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	stamp := FingerprintOf(info)
	return time.Unix(0, max(stamp.Changed, stamp.Modified))
}
