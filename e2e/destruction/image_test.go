package destruction

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// An image is all that lies below a directory, by path from there.
// It reads and writes only what has changed, which spares each command a copy of the whole tree.
type image struct {
	root  string
	nodes map[string]node
}

type node struct {
	mode    fs.FileMode
	content []byte // or a symlink's target
	seen    disk.Fingerprint
}

func (n node) equals(other node) bool {
	return n.mode == other.mode && bytes.Equal(n.content, other.content)
}

// reread returns the image as it now is on disk.
func (m image) reread(t testing.TB) image {
	now := image{m.root, make(map[string]node, len(m.nodes))}
	err := filepath.Walk(m.root, func(name string, info fs.FileInfo, err error) error {
		if disk.Absent(err) { // a prune may be running
			return nil
		} else if err != nil {
			return err
		}
		path := strings.TrimPrefix(name[len(m.root):], "/")
		found := node{mode: info.Mode(), seen: disk.FingerprintOf(info)}
		if known := m.nodes[path]; known.seen == found.seen {
			found.content = known.content
		} else if info.Mode().IsRegular() {
			found.content, err = os.ReadFile(name)
		} else if !info.IsDir() {
			var target string
			target, err = os.Readlink(name)
			found.content = []byte(target)
		}
		if disk.Absent(err) {
			return nil
		}
		now.nodes[path] = found
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return now
}

// putBack makes the disk hold the image again, given how it stands now.
func (m image) putBack(t testing.TB, now image) {
	var errs []error
	for path, found := range now.nodes {
		if wanted, known := m.nodes[path]; !known || !wanted.equals(found) {
			if err := os.RemoveAll(filepath.Join(m.root, path)); !disk.Absent(err) {
				errs = append(errs, err)
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(m.nodes)) { // a directory comes before what it holds
		wanted, name := m.nodes[path], filepath.Join(m.root, path)
		if found, there := now.nodes[path]; there && wanted.equals(found) && disk.Exists(name) {
			wanted.seen = found.seen
		} else {
			errs = append(errs, wanted.write(name))
		}
		m.nodes[path] = wanted
	}
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// write gives a file its old time, so that even a write in the same clock tick will change its fingerprint.
func (n *node) write(name string) error {
	var err error
	switch written := time.Unix(0, n.seen.Modified); {
	case n.mode.IsDir():
		err = errors.Join(os.Mkdir(name, 0o700), os.Chmod(name, n.mode))
	case n.mode.IsRegular():
		err = errors.Join(os.WriteFile(name, n.content, 0o600), os.Chmod(name, n.mode), os.Chtimes(name, written, written))
	default:
		err = os.Symlink(string(n.content), name)
	}
	if info, statErr := os.Lstat(name); statErr == nil {
		n.seen = disk.FingerprintOf(info)
	}
	return err
}

// workFiles returns the contents of the working tree's regular files, outside git's directories.
func (m image) workFiles() map[string][]byte {
	files := map[string][]byte{}
	for path, found := range m.nodes {
		if file, inTree := strings.CutPrefix(path, "work/"); inTree && found.mode.IsRegular() && !strings.Contains(path+"/", "/.git/") {
			files[file] = found.content
		}
	}
	return files
}

// keptAll reports whether a later image still has, unchanged, every file by which a repository holds its commits.
func (m image) keptAll(later image, repository string) bool {
	gitDir := filepath.Join("work", repository, ".git") + "/"
	for path, old := range m.nodes {
		inner, isGits := strings.CutPrefix(path, gitDir)
		if isGits && inner != "index" && !strings.HasPrefix(inner, "cotenant") && !old.equals(later.nodes[path]) {
			return false
		}
	}
	return true
}
