package git

import "strconv"

// StoredMode returns the mode that git add gives a file whose mode on disk is onDisk.
// known is the mode that git has for the file so far, or "".
func (s Settings) StoredMode(onDisk, known string) string {
	switch {
	case onDisk == ModeSymlink:
		return onDisk
	case known == ModeSymlink && s.IsOff("core.symlinks"): // the link is checked out as a file that holds its target
		return known
	case !s.IsOff("core.filemode"):
		return onDisk
	case known == ModeExecutable:
		return known
	}
	return ModeFile
}

// SharesWithGroup reports whether core.sharedRepository opens the repository to the group.
func (s Settings) SharesWithGroup() bool {
	const key = "core.sharedrepository"
	if mode, err := strconv.ParseUint(s.Get(key), 8, 32); err == nil && mode > 2 { // 1 and 2 stand for group and all
		return mode&0o060 != 0
	}
	return s.Bool(key) && s.Get(key) != "umask"
}
