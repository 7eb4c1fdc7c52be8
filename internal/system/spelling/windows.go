package spelling

import (
	"fmt"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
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
func (w windows) path(typed string) string {
	if w.gitBash {
		typed = w.fromGitBash(typed)
	}
	if strings.HasPrefix(typed, "/") && hasDrive(typed[1:]) { // as in a file: URL, and in editors' payloads
		typed = typed[1:]
	}
	typed = withoutPrefix(strings.ReplaceAll(typed, "/", `\`))
	if strings.EqualFold(typed, "NUL") && !w.gitBash { // Git Bash makes a file of that name
		return devices + "NUL"
	}
	if strings.HasPrefix(typed, devices) {
		return typed
	}
	volume, rest := cutVolume(typed)
	here, below := cutVolume(w.dir)
	isRooted := strings.HasPrefix(rest, `\`)
	switch {
	case volume == "" && here == "":
		return typed
	case !isRooted && (volume == "" || volume == here):
		rest = below + `\` + rest
	}
	if volume == "" {
		volume = here
	}
	return volume + `\` + strings.Join(namesIn(rest), `\`)
}

// fromGitBash undoes the mounts of Git Bash and Cygwin.
func (w windows) fromGitBash(typed string) string {
	if !strings.HasPrefix(typed, "/") {
		return typed
	}
	for _, drives := range []string{"/proc/cygdrive/", "/cygdrive/", "/"} {
		rest, found := strings.CutPrefix(typed, drives)
		if letter, below, _ := strings.Cut(rest, "/"); found && len(letter) == 1 && isLetter(letter[0]) {
			return letter + ":/" + below
		}
	}
	switch top, below, _ := strings.Cut(typed[1:], "/"); {
	case top == "tmp":
		return w.temp + "/" + below
	case top == "dev" && below == "null":
		return devices + "NUL"
	case top == "dev" || top == "proc":
		return devices + typed[1:]
	}
	return typed
}

// withoutPrefix drops what only tells Windows how to read a path, as \\?\ does.
func withoutPrefix(typed string) string {
	for _, prefix := range []string{`\\?\`, `\??\`, devices} {
		rest, found := strings.CutPrefix(typed, prefix)
		if top, share, _ := strings.Cut(rest, `\`); found && strings.EqualFold(top, "UNC") {
			return `\\` + share
		}
		if found && hasDrive(rest) {
			return rest
		}
	}
	return typed
}

// cutVolume splits a path after its drive or its network share.
func cutVolume(typed string) (volume, rest string) {
	if hasDrive(typed) {
		return strings.ToUpper(typed[:2]), typed[2:]
	}
	if remote, isRemote := strings.CutPrefix(typed, `\\`); isRemote {
		server, below, _ := strings.Cut(remote, `\`)
		share, below, _ := strings.Cut(below, `\`)
		return `\\` + server + `\` + share, `\` + below
	}
	return "", typed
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

// reserved matches the names of devices, which keep their meaning with any extension.
var reserved = text.Pattern(`^(?i:CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[1-9¹²³]) *(\.|$)`)

func checkNotReservedOnWindows(file string) error {
	_, rest := cutVolume(file)
	for name := range strings.SplitSeq(rest, `\`) {
		if reserved().MatchString(name) {
			return fmt.Errorf("Windows reserves the name %q for a device", name) //nolint:staticcheck // a proper name
		}
	}
	return nil
}

func checkAllowedOnWindows(file string) error {
	_, rest := cutVolume(file)
	for name := range strings.SplitSeq(rest, `\`) {
		if at := strings.IndexAny(name, `:<>"|?*`); at >= 0 {
			return fmt.Errorf("Windows allows no %q in a file's name, as in %q", name[at], name) //nolint:staticcheck // a proper name
		}
	}
	return nil
}

func hasDrive(typed string) bool { return len(typed) >= 2 && isLetter(typed[0]) && typed[1] == ':' }

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
