package spelling

import (
	"strings"
)

// devices starts the path of each of Windows' devices.
const devices = `\\.\`

// windows holds what a path's meaning depends on there. Its methods touch no disk, and run on every system.
type windows struct {
	dir     string // the current directory, or "" if it is not known
	temp    string // what Git Bash calls /tmp
	gitBash bool
}

// path returns a path as D:\x or \\server\share\x. It stays relative only if it depends on an unknown directory.
func (w windows) path(text string) string {
	if w.gitBash {
		text = w.fromGitBash(text)
	}
	text = withoutPrefix(strings.ReplaceAll(text, "/", `\`))
	if strings.EqualFold(text, "NUL") && !w.gitBash { // Git Bash makes a file of that name
		return devices + "NUL"
	}
	if strings.HasPrefix(text, devices) {
		return text
	}
	volume, rest := cutVolume(text)
	here, below := cutVolume(w.dir)
	isRooted := strings.HasPrefix(rest, `\`)
	switch {
	case volume == "" && here == "":
		return text
	case !isRooted && (volume == "" || volume == here):
		rest = below + `\` + rest
	}
	if volume == "" {
		volume = here
	}
	return volume + `\` + strings.Join(namesIn(rest), `\`)
}

// fromGitBash undoes the mounts of Git Bash and Cygwin.
func (w windows) fromGitBash(text string) string {
	if !strings.HasPrefix(text, "/") {
		return text
	}
	for _, drives := range []string{"/proc/cygdrive/", "/cygdrive/", "/"} {
		rest, found := strings.CutPrefix(text, drives)
		if letter, below, _ := strings.Cut(rest, "/"); found && len(letter) == 1 && isLetter(letter[0]) {
			return letter + ":/" + below
		}
	}
	switch top, below, _ := strings.Cut(text[1:], "/"); {
	case top == "tmp":
		return w.temp + "/" + below
	case top == "dev" && below == "null":
		return devices + "NUL"
	case top == "dev" || top == "proc":
		return devices + text[1:]
	}
	return text
}

// withoutPrefix drops what only tells Windows how to read a path, as \\?\ does.
func withoutPrefix(text string) string {
	for _, prefix := range []string{`\\?\`, `\??\`, devices} {
		rest, found := strings.CutPrefix(text, prefix)
		if top, share, _ := strings.Cut(rest, `\`); found && strings.EqualFold(top, "UNC") {
			return `\\` + share
		}
		if found && hasDrive(rest) {
			return rest
		}
	}
	return text
}

// cutVolume splits a path after its drive or its network share.
func cutVolume(text string) (volume, rest string) {
	if hasDrive(text) {
		return strings.ToUpper(text[:2]), text[2:]
	}
	if remote, isRemote := strings.CutPrefix(text, `\\`); isRemote {
		server, below, _ := strings.Cut(remote, `\`)
		share, below, _ := strings.Cut(below, `\`)
		return `\\` + server + `\` + share, `\` + below
	}
	return "", text
}

// namesIn returns the names that a path below a volume leads through.
// Windows drops the dots and spaces that end a name, and "::$DATA" is a file's own content.
func namesIn(path string) (names []string) {
	for name := range strings.SplitSeq(path, `\`) {
		if file, stream, _ := strings.Cut(name, "::"); strings.EqualFold(stream, "$DATA") {
			name = file
		}
		if name == ".." {
			names = names[:max(0, len(names)-1)]
		} else if name = strings.TrimRight(name, ". "); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func hasDrive(text string) bool { return len(text) >= 2 && isLetter(text[0]) && text[1] == ':' }

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
