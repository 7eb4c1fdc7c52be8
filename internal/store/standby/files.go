package standby

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// These limits hold where files cannot be linked, as when the standby is on another file system.
const (
	alwaysCopied = 1 << 20 // such as a commit, which is worth more than a data set
	largestCopy  = 256 << 20
	mostCopied   = 2 << 30
	spareBytes   = 512 << 20
)

// linked is the size that put returns for a link.
const linked = 0

var errNoRoom = errors.New("no room for a copy")

// mayLink reports whether a file of a git directory may get a second link. Programs can see those, and one agent makes
// no worktree where a reflog has one. So only objects, the index and cotenant's own files do.
func mayLink(name string) bool {
	folders := strings.Split(path.Dir(name), "/")
	isObject := slices.Contains(folders, "objects") && !slices.Contains(folders, "info")
	isRef := slices.Contains(folders, "refs") // which may have any name
	return !isRef && (isObject || slices.Contains(folders, "cotenant") || path.Base(name) == "index")
}

// put links a file from one git directory into another, or else copies it if there is room.
// It returns the size of a copy, which is at least 1.
func put(ctx context.Context, fromDir, toDir, name string, room int64) (copied int64, err error) {
	from, to := filepath.Join(fromDir, name), filepath.Join(toDir, name)
	info, err := os.Lstat(from)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return 0, err
	}
	held, _ := os.Lstat(to) // there may be none
	if held != nil && os.SameFile(info, held) {
		return linked, nil
	}
	temp := filepath.Join(filepath.Dir(to), disk.TempPrefix+rand.Text())
	isLinkable := info.Mode()&fs.ModeSymlink != 0 || mayLink(filepath.ToSlash(name))
	if !isLinkable || link(from, temp, info) != nil {
		copied = max(info.Size(), 1)
		if held != nil && held.Size() == info.Size() && held.ModTime().Equal(info.ModTime()) {
			return copied, nil
		}
		if !fits(info.Size(), room, filepath.Dir(to)) {
			return 0, errNoRoom
		}
		if err := copyFile(from, temp, info); err != nil {
			return 0, errors.Join(err, disk.Remove(temp))
		}
	}
	if err := disk.Rename(temp, to); err != nil {
		return 0, errors.Join(err, disk.Remove(temp))
	}
	return copied, nil
}

// hardLink is replaced by tests of a standby on another file system.
var hardLink = os.Link

func link(from, to string, info fs.FileInfo) error {
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	return hardLink(from, to)
}

// unlimited is the room for putting a standby back, which must leave nothing out.
const unlimited = math.MaxInt64

func fits(size, room int64, dir string) bool {
	if size <= alwaysCopied || room == unlimited {
		return true
	}
	free, err := disk.FreeSpace(dir)
	return size <= min(room, largestCopy) && (err != nil || size <= free-spareBytes)
}

func copyFile(from, to string, info fs.FileInfo) error {
	written := disk.FingerprintOf(info)
	isSettled := time.Since(written.Written()) > written.Tick()
	if err := disk.Copy(from, to); err != nil || isSettled {
		return err
	}
	// Another write in the same tick would leave the same time, so this copy must not pass for current.
	return os.Chtimes(to, time.Time{}, info.ModTime().Add(-written.Tick()))
}

// PutBack makes a git directory from the standby, at a path where there is nothing.
func (s Standby) PutBack(ctx context.Context, gitDir string) error {
	known, _, _ := record.Load[state](s.stateFile()) // without it, the folders are only the user's
	return filepath.WalkDir(s.Dir(), func(from string, entry fs.DirEntry, err error) error {
		name, _ := disk.Within(s.Dir(), from)
		switch to := filepath.Join(gitDir, name); {
		case err != nil:
			return err
		case s.isOutdated(known, filepath.ToSlash(name)):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case !entry.IsDir():
			_, err = put(ctx, s.Dir(), gitDir, name, unlimited)
			return err
		default:
			mode := cmp.Or(known.Folders[name].Mode, known.Folders[filepath.ToSlash(filepath.Dir(name))].Mode)
			return errors.Join(os.Mkdir(to, 0o700), os.Chmod(to, mode|0o700))
		}
	})
}

// operationState is what git keeps only during a merge, a rebase or the like.
var operationState = []string{
	"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "AUTO_MERGE",
	"rebase-merge", "rebase-apply", "sequencer",
}

// isOutdated reports whether an entry is only still held because its removal waits, and would mislead git.
// A loose ref would hide the newer value that has been packed.
func (s Standby) isOutdated(known state, name string) bool {
	if _, isGone := known.Folders[path.Dir(name)].Gone[path.Base(name)]; !isGone {
		return false
	} else if !strings.HasPrefix(name, "refs/") {
		return slices.Contains(operationState, path.Base(name))
	}
	packedFile := filepath.Join(s.Dir(), "packed-refs")
	loose, looseErr := os.Stat(filepath.Join(s.Dir(), name))
	packed, packedErr := os.Stat(packedFile)
	if looseErr != nil || packedErr != nil || packed.ModTime().Before(loose.ModTime()) {
		return false
	}
	refs, _ := os.ReadFile(packedFile) // then the loose one is all there is
	return bytes.Contains(refs, []byte(" "+name+"\n")) || loose.IsDir() && bytes.Contains(refs, []byte(" "+name+"/"))
}
