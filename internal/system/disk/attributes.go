package disk

import (
	"encoding/hex"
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

// WholeAccessOf is AccessOf with the ACL, for a file or a directory that may have to be made again.
// The mode of one with an ACL shows the most that any group or named user may do. In case the ACL cannot be set again,
// the group's bits are cut down to the group's own.
func WholeAccessOf(path string, info fs.FileInfo) Access {
	access := AccessOf(info)
	if acl, err := readACL(path); err == nil && acl != "" { // else it has none, or has just gone
		access.ACL = hex.EncodeToString([]byte(acl))
		access.Mode &^= withheldFromGroup(acl)
	}
	return access
}

// GiveWholeTo is GiveTo with the ACL, in place of one that a new file or directory has inherited.
func (a Access) GiveWholeTo(path string) error {
	acl, err := hex.DecodeString(a.ACL)
	if err != nil {
		return err
	}
	if inherited, _ := readACL(path); inherited != "" { // first, as the mode could put it in force
		if err := writeACL(path, ""); err != nil {
			return err
		}
	}
	if err := a.GiveTo(path); err != nil || len(acl) == 0 {
		return err
	}
	if err := writeACL(path, string(acl)); errors.Is(err, errors.ErrUnsupported) {
		return nil // the mode alone lets nobody more in
	} else if err != nil {
		return fmt.Errorf("cannot set the ACL of %s: %w", path, err)
	}
	// An ACL brings its own mode, but the caller may have changed the owner's bits.
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	return os.Chmod(path, AccessOf(info).WithExecutable(a.Mode&0o100 != 0).Mode|a.Mode&0o700)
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
