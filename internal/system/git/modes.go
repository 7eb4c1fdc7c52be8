package git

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
