package disk

import (
	"encoding/binary"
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
	if acl, has := wanted[aclAttribute]; has {
		return setExtendedAttribute(path, aclAttribute, acl)
	} else if _, inherited := present[aclAttribute]; inherited {
		return unix.Lremovexattr(path, aclAttribute)
	}
	return nil
}

// withheldFromGroup returns the group's bits that a file's ACL does not give to the file's group.
func withheldFromGroup(path string) fs.FileMode {
	// After a header, each entry has a tag, permissions and an id.
	const headerSize, entrySize, groupTag = 4, 8, 4
	acl, err := readSized(func(buffer []byte) (int, error) { return unix.Lgetxattr(path, aclAttribute, buffer) })
	if err != nil || len(acl) < headerSize { // it has none
		return 0
	}
	for entry := range slices.Chunk([]byte(acl[headerSize:]), entrySize) {
		if len(entry) == entrySize && binary.LittleEndian.Uint16(entry) == groupTag {
			return groupBits &^ (fs.FileMode(binary.LittleEndian.Uint16(entry[2:])) << 3)
		}
	}
	return 0
}
