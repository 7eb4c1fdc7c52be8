package disk

import (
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
		if name != aclAttribute {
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
