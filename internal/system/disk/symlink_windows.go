package disk

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// Symlink makes name a link to target. like is a path that leads to the same sort of file, as target may not exist yet.
// A link to a directory is a junction, which needs no privilege.
func Symlink(target, name, like string) error {
	if info, err := os.Stat(like); err != nil || !info.IsDir() {
		return os.Symlink(target, name)
	}
	if err := os.Mkdir(name, 0o777); err != nil {
		return err
	}
	if err := makeJunction(From(filepath.Dir(name), target), name); err != nil {
		return errors.Join(&os.LinkError{Op: "link", Old: target, New: name, Err: err}, os.Remove(name))
	}
	return nil
}

// makeJunction makes an empty directory lead to an absolute path.
func makeJunction(target, dir string) error {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_OPEN_REPARSE_POINT|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return err
	}
	// This is a REPARSE_DATA_BUFFER: the tag, the lengths and offsets, and then two names that each end in NUL.
	used, shown := utf16.Encode([]rune(`\??\`+target+"\x00")), utf16.Encode([]rune(target+"\x00"))
	usedSize, shownSize := uint16(2*len(used)), uint16(2*len(shown))
	words := []uint16{8 + usedSize + shownSize, 0, 0, usedSize - 2, usedSize, shownSize - 2}
	data := binary.LittleEndian.AppendUint32(nil, windows.IO_REPARSE_TAG_MOUNT_POINT)
	for _, word := range append(append(words, used...), shown...) {
		data = binary.LittleEndian.AppendUint16(data, word)
	}
	var returned uint32
	err = windows.DeviceIoControl(
		handle, windows.FSCTL_SET_REPARSE_POINT, &data[0], uint32(len(data)), nil, 0, &returned, nil)
	return errors.Join(err, windows.CloseHandle(handle))
}

// LinksForbidden reports whether Symlink failed because the user or the file system may not have links.
func LinksForbidden(err error) bool {
	return errors.Is(err, windows.ERROR_PRIVILEGE_NOT_HELD) || errors.Is(err, windows.ERROR_INVALID_FUNCTION) ||
		errors.Is(err, errors.ErrUnsupported)
}
