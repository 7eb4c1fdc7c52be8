package disk

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"
)

// aclAttribute is the extended attribute in which Linux shows a file's ACL.
const aclAttribute = "system.posix_acl_access"

// contentAttributes vouch for one content, and a write in place would end them too.
var contentAttributes = []string{"security.capability", "security.ima", "security.evm"}

func attributesOf(path string) (attributes, error) {
	return extendedAttributes(path, func(name string) bool { return !slices.Contains(contentAttributes, name) })
}

func setAttributes(path string, present, wanted attributes) error {
	for name, value := range wanted {
		if held, has := present[name]; name != aclAttribute && (!has || held != value) {
			if err := setExtendedAttribute(path, name, value); err != nil {
				return err
			}
		}
	}
	// The ACL comes last, as it sets the mode, which may forbid writing the others.
	if wanted[aclAttribute] != "" || present[aclAttribute] != "" {
		return writeACL(path, wanted[aclAttribute])
	}
	return nil
}

// readACL returns "" for a file without one.
func readACL(path string) (string, error) {
	acl, err := readSized(func(buffer []byte) (int, error) { return unix.Lgetxattr(path, aclAttribute, buffer) })
	if errors.Is(err, unix.ENODATA) || errors.Is(err, errors.ErrUnsupported) {
		return "", nil
	}
	return acl, err
}

// writeACL removes a file's ACL if acl is "".
func writeACL(path, acl string) error {
	if acl == "" {
		return unix.Lremovexattr(path, aclAttribute)
	}
	return setExtendedAttribute(path, aclAttribute, acl)
}

// withheldFromGroup returns the group's bits that an ACL does not give to the file's group.
func withheldFromGroup(acl string) fs.FileMode {
	// After a header, each entry has a tag, permissions and an id.
	const headerSize, entrySize, groupTag = 4, 8, 4
	for entry := range slices.Chunk([]byte(acl[min(len(acl), headerSize):]), entrySize) {
		if len(entry) == entrySize && binary.LittleEndian.Uint16(entry) == groupTag {
			return groupBits &^ (fs.FileMode(binary.LittleEndian.Uint16(entry[2:])) << 3)
		}
	}
	return 0
}
