//go:build linux || darwin

package disk

import (
	"errors"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"
)

// extendedAttributes reads those that keeps picks. A file system without extended attributes has none.
func extendedAttributes(path string, keeps func(name string) bool) (attributes, error) {
	found := attributes{}
	names, err := readSized(func(buffer []byte) (int, error) { return unix.Llistxattr(path, buffer) })
	if errors.Is(err, errors.ErrUnsupported) {
		return found, nil
	} else if err != nil {
		return nil, err
	}
	for name := range strings.SplitSeq(names, "\x00") {
		if name == "" || !keeps(name) {
			continue
		}
		value, err := readSized(func(buffer []byte) (int, error) { return unix.Lgetxattr(path, name, buffer) })
		if err == nil {
			found[name] = value
		} else if !isWithheld(name, err) {
			return nil, err
		}
	}
	return found, nil
}

// readSized asks for the size of a value, and then for the value, which may have grown in between.
func readSized(read func(buffer []byte) (int, error)) (string, error) {
	for {
		size, err := read(nil)
		if err != nil || size == 0 {
			return "", err
		}
		buffer := make([]byte, size)
		if size, err = read(buffer); err == nil {
			return string(buffer[:size]), nil
		} else if !errors.Is(err, unix.ERANGE) {
			return "", err
		}
	}
}

func setExtendedAttribute(path, name, value string) error {
	if err := unix.Lsetxattr(path, name, []byte(value), 0); !isWithheld(name, err) {
		return err
	}
	return nil
}

// isWithheld reports whether an error only says that an attribute is the system's to manage, as a security label is.
func isWithheld(name string, err error) bool {
	isSystems := strings.HasPrefix(name, "security.") || strings.HasPrefix(name, "com.apple.")
	return isSystems && (errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported))
}
