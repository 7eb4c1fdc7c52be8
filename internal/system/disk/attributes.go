package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
)

// attributes holds a file's ACL and extended attributes, by name.
type attributes map[string]string

// KeepAttributes gives the file that is to replace old the ACL and extended attributes of old, and takes away an ACL
// that it inherited where it was made. An ACL means nothing without the owner and mode, so those go with it, apart from
// whether the file is executable. Nothing happens unless both are regular files.
//
// The error matches errors.ErrUnsupported if successor is on a file system that cannot hold them.
func KeepAttributes(old, successor string) error {
	oldInfo, err := os.Lstat(old)
	if err != nil || !oldInfo.Mode().IsRegular() {
		return nil //nolint:nilerr // there is nothing to keep
	}
	info, err := os.Lstat(successor)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	access := AccessOf(oldInfo).WithExecutable(info.Mode()&0o100 != 0)
	if err := copyAttributes(old, successor, access); err != nil {
		return fmt.Errorf("cannot keep its ACL or extended attributes: %w", err)
	}
	return nil
}

func copyAttributes(from, to string, access Access) error {
	wanted, err := attributesOf(from)
	if err != nil {
		return err
	}
	present, err := attributesOf(to)
	if err != nil || maps.Equal(wanted, present) {
		return err
	}
	// Attributes can be set only on a file that may be written.
	if err := os.Chmod(to, 0o600); err != nil {
		return err
	}
	return errors.Join(setAttributes(to, present, wanted), access.GiveTo(to))
}

// AccessWithoutACL is AccessOf for a file or a directory that may be made again without its ACL. The mode of one with an
// ACL shows the most that any group or named user may do, so the group's bits are cut down to the group's own.
func AccessWithoutACL(path string, info fs.FileInfo) Access {
	access := AccessOf(info)
	if access.Mode&groupBits != 0 {
		access.Mode &^= withheldFromGroup(path)
	}
	return access
}

const groupBits fs.FileMode = 0o070

// WithExecutable returns the same access, with the one bit that git tracks set or cleared.
func (a Access) WithExecutable(executable bool) Access {
	const execute, read fs.FileMode = 0o111, 0o444
	if executable != (a.Mode&0o100 != 0) {
		a.Mode &^= execute
		if executable {
			a.Mode |= a.Mode & read >> 2
		}
	}
	return a
}
