package disk

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

// On Windows every file has an ACL, which is held here as SDDL text. A file keeps it when it is moved, so a successor
// that was made in the git directory does not inherit from the directory where it ends up.

const aclAttribute = "acl"

func attributesOf(path string) (attributes, error) {
	descriptor, err := descriptorOf(path)
	if descriptor == nil {
		return attributes{}, err
	}
	return attributes{aclAttribute: descriptor.String()}, nil
}

func setAttributes(path string, _, wanted attributes) error {
	return writeACL(path, wanted[aclAttribute])
}

// descriptorOf returns nil on a volume that has no ACLs.
func descriptorOf(path string) (*windows.SECURITY_DESCRIPTOR, error) {
	file, err := openEntry(path, windows.READ_CONTROL, shareAll)
	if err != nil {
		return nil, err
	}
	defer closeHandle(file)
	descriptor, err := windows.GetSecurityInfo(file, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, windows.ERROR_INVALID_FUNCTION) {
		return nil, nil
	}
	return descriptor, err
}

// readACL returns "" for a file that only has what it inherits.
func readACL(path string) (string, error) {
	descriptor, err := descriptorOf(path)
	if descriptor == nil || !isOwn(descriptor) {
		return "", err
	}
	return descriptor.String(), nil
}

// isOwn reports whether an ACL shuts inheritance out, or adds to it.
func isOwn(descriptor *windows.SECURITY_DESCRIPTOR) bool {
	control, _, _ := descriptor.Control()
	acl, _, err := descriptor.DACL()
	if control&windows.SE_DACL_PROTECTED != 0 {
		return true
	}
	// Only under automatic inheritance does an entry say where it is from. A file's own entries come first.
	var first *windows.ACCESS_ALLOWED_ACE
	return control&windows.SE_DACL_AUTO_INHERITED != 0 && err == nil && acl != nil &&
		windows.GetAce(acl, 0, &first) == nil && first.Header.AceFlags&windows.INHERITED_ACE == 0
}

// writeACL sets an ACL just as it is given. No file can be without one, so "" changes nothing.
func writeACL(path, acl string) error {
	if acl == "" {
		return nil
	}
	descriptor, err := windows.SecurityDescriptorFromString(acl)
	if err != nil {
		return err
	}
	if control, _, _ := descriptor.Control(); control&windows.SE_DACL_AUTO_INHERITED != 0 {
		// Windows drops that mark unless this one comes with it.
		err := descriptor.SetControl(windows.SE_DACL_AUTO_INHERIT_REQ, windows.SE_DACL_AUTO_INHERIT_REQ)
		if err != nil {
			return err
		}
	}
	file, err := openEntry(path, windows.WRITE_DAC|windows.READ_CONTROL, shareAll)
	if err != nil {
		return err
	}
	defer closeHandle(file)
	return windows.SetKernelObjectSecurity(file, windows.DACL_SECURITY_INFORMATION, descriptor)
}

// withheldFromGroup takes any ACL of a file's own to keep others out, so that the file's copies are made private.
func withheldFromGroup(string) fs.FileMode { return groupBits }

// closeToOthers does for a new file what the mode 0600 does elsewhere.
func closeToOthers(path string) {
	if user, err := windows.GetCurrentProcessToken().GetTokenUser(); err == nil {
		_ = writeACL(path, "D:P(A;;FA;;;SY)(A;;FA;;;"+user.User.Sid.String()+")") // the volume may have no ACLs
	}
}
