package effects

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
)

const rsyncOptions options.Spec = "dry-run,n list-only delete del delete-before delete-during delete-delay " +
	"delete-after delete-excluded exclude= include= filter,f= exclude-from= include-from= files-from= relative,R " +
	"backup,b ignore-existing rsh,e= port= chmod= chown= timeout= bwlimit= link-dest="

// mirrored returns the files that rsync deletes, or overwrites with other content.
func mirrored(command shell.Command) (files []string) {
	parsed := rsyncOptions.Parse(command.Args[1:])
	last := len(parsed.Operands) - 1
	losesNothing := parsed.Has("dry-run", "list-only", "backup")
	tooIntricate := parsed.Has("include", "filter", "exclude-from", "include-from", "files-from", "relative")
	if last < 1 || losesNothing || tooIntricate {
		return nil
	}
	if destination := parsed.Operands[last]; isRemote(destination) || !shell.Known(command.Path(destination)) {
		return nil
	}
	var patterns []gitignore.Pattern // rsync's are close enough to git's
	for _, excluded := range parsed.Values("exclude") {
		patterns = append(patterns, gitignore.ParsePattern(excluded, nil))
	}
	excluded := gitignore.NewMatcher(patterns)
	deletes := last == 1 &&
		parsed.Has("delete", "del", "delete-before", "delete-during", "delete-delay", "delete-after", "delete-excluded")
	walked := 0
	for _, source := range parsed.Operands[:last] {
		from, to := command.Path(source), command.Path(parsed.Operands[last])
		if !strings.HasSuffix(source, "/") && filepath.Base(source) != "." && disk.IsDir(to) {
			to = filepath.Join(to, filepath.Base(source[strings.LastIndex(source, ":")+1:]))
		}
		// A source that is remote, or not there yet, seems to hold nothing. So with --delete every file is at risk.
		_ = filepath.WalkDir(to, func(file string, entry fs.DirEntry, err error) error {
			below, _ := disk.Within(to, file)
			twin := filepath.Join(from, below)
			if walked++; walked > mostWalked {
				return fs.SkipAll
			} else if err != nil {
				return nil //nolint:nilerr // what cannot be read here is closed to rsync too
			}
			isExcluded := below != "." && excluded.Match(strings.Split(below, "/"), entry.IsDir())
			spared := isExcluded && !parsed.Has("delete-excluded")
			inSource := disk.Exists(twin)
			leftAlone := !deletes && !inSource
			switch {
			case spared || leftAlone:
				if entry.IsDir() {
					return fs.SkipDir
				}
			case entry.IsDir():
				if entry.Name() == ".git" && !inSource {
					files = append(files, file)
					return fs.SkipDir
				}
			case !inSource, !parsed.Has("ignore-existing") && differ(twin, file):
				files = append(files, file)
			}
			return nil
		})
	}
	return files
}

func isRemote(operand string) bool {
	host, _, found := strings.Cut(operand, ":")
	return found && !strings.Contains(host, "/") && filepath.VolumeName(operand) == ""
}

// differ compares two files as rsync does, by size and mtime, and then by content.
func differ(a, b string) bool {
	first, firstErr := os.Lstat(a)
	second, secondErr := os.Lstat(b)
	if firstErr != nil || secondErr != nil || first.Size() != second.Size() {
		return true
	}
	if first.ModTime().Equal(second.ModTime()) {
		return false
	}
	one, _ := snapshot.Read(a) // a file that cannot be read counts as different
	other, _ := snapshot.Read(b)
	return one.ID != other.ID
}
