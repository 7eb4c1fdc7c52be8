package disk

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// macOS keeps a file's ACL apart from its extended attributes, as a struct kauth_filesec: a magic number, two UUIDs,
// the number of entries, flags, and the entries.
const (
	aclAttribute  = "" // its key in attributes, which no extended attribute has
	aclMagic      = 0x012cc16d
	aclCountAt    = 4 + 16 + 16
	aclHeaderSize = aclCountAt + 4 + 4
	largestACL    = aclHeaderSize + 128*24
	referenceSize = 8 // of an attrreference_t: the offset from itself to the data, and the data's length
)

var aclRequest = unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT, Commonattr: unix.ATTR_CMN_EXTENDED_SECURITY}

func attributesOf(path string) (attributes, error) {
	found, err := extendedAttributes(path, func(name string) bool { return name != "com.apple.decmpfs" })
	if err != nil {
		return nil, err
	}
	acl, err := readACL(path)
	if acl != "" {
		found[aclAttribute] = acl
	}
	return found, err
}

// readACL returns "" for a file without one.
func readACL(path string) (string, error) {
	const lengthSize = 4 // the answer begins with its length
	name, err := syscall.BytePtrFromString(path)
	if err != nil {
		return "", err
	}
	answer := make([]byte, lengthSize+referenceSize+largestACL)
	_, _, errno := syscall.Syscall6(syscall.SYS_GETATTRLIST,
		uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&aclRequest)),
		uintptr(unsafe.Pointer(&answer[0])), uintptr(len(answer)), unix.FSOPT_NOFOLLOW, 0)
	if errors.Is(errno, errors.ErrUnsupported) || errno == syscall.EINVAL { // the volume has no ACLs
		return "", nil
	} else if errno != 0 {
		return "", errno
	}
	reference := answer[lengthSize:]
	offset, length := int(binary.NativeEndian.Uint32(reference)), int(binary.NativeEndian.Uint32(reference[4:]))
	if offset+length > len(reference) {
		return "", syscall.ERANGE
	}
	return string(reference[offset : offset+length]), nil
}

// writeACL removes a file's ACL if acl is "".
func writeACL(path, acl string) error {
	data := []byte(acl)
	if acl == "" {
		data = make([]byte, aclHeaderSize)
		binary.NativeEndian.PutUint32(data, aclMagic)
		binary.NativeEndian.PutUint32(data[aclCountAt:], math.MaxUint32) // KAUTH_FILESEC_NOACL
	}
	request := binary.NativeEndian.AppendUint32(nil, referenceSize)
	request = binary.NativeEndian.AppendUint32(request, uint32(len(data)))
	return unix.Setattrlist(path, &aclRequest, append(request, data...), unix.FSOPT_NOFOLLOW)
}

func setAttributes(path string, present, wanted attributes) error {
	for name, value := range wanted {
		if held, has := present[name]; name != aclAttribute && (!has || held != value) {
			if err := setExtendedAttribute(path, name, value); err != nil {
				return err
			}
		}
	}
	// The ACL comes last, as it may forbid writing the others.
	if wanted[aclAttribute] != present[aclAttribute] {
		return writeACL(path, wanted[aclAttribute])
	}
	return nil
}

// withheldFromGroup is nothing, as an ACL leaves the mode alone on macOS.
func withheldFromGroup(string) fs.FileMode { return 0 }
