package guard

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// Outside a repository nothing tells what is committed.
// So the guard judges only overwrites and ledgers there.

func (s *Session) outsideTree() *tree {
	if s.outside == nil {
		s.outside = newTree(workspace.Outside(s.caller, s.caller.Dir))
		s.trees = append(s.trees, s.outside)
	}
	return s.outside
}

func (s *Session) treeOrOutside(ctx context.Context, dir string) *tree {
	if t := s.treeAt(ctx, dir); t != nil {
		return t
	}
	return s.outsideTree()
}

// locateLoose finds a file as if it were in no repository.
func (s *Session) locateLoose(file string) (*tree, string) {
	if file, err := disk.Resolve(file); err == nil {
		if path, inside := s.outsideTree().w.Paths.InTree(file); inside {
			return s.outside, path
		}
	}
	return nil, ""
}

func always(string) bool { return true }

// inNotes reports whether a file outside a repository is worth watching, unlike a log or a scratch file.
// It is if it lies below the caller or a configuration, or if an agent or cotenant has written it before.
func (s *Session) inNotes(file string) bool {
	if _, below := disk.Within(s.caller.Dir, file); below || config.Nearest(filepath.Dir(file)) != "" {
		return true
	}
	w := workspace.Outside(s.caller, file)
	path, _ := w.Paths.InTree(file)
	return w.Journal.HasHistory(path)
}

// locateWritten finds the file of a shell command's write.
// Text that the caller has typed is watched anywhere but among temporary files.
func (s *Session) locateWritten(ctx context.Context, write effects.Write) (*tree, string) {
	return s.locateAnywhere(ctx, write.File, true, func(file string) bool {
		typedToKeep := write.Result != nil && !write.Derived && !isTemporary(file)
		return typedToKeep || s.inNotes(file)
	})
}

func isTemporary(file string) bool {
	return slices.ContainsFunc([]string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"}, func(dir string) bool {
		resolved, _ := disk.Resolve(dir) // it fails only for a directory that is of no use
		_, inside := disk.Within(resolved, file)
		return inside
	})
}

// replaceOutside judges the loss of a file's present content.
func (t *tree) replaceOutside(write effects.Write, path string, now snapshot.File) error {
	if _, err := t.checkRead(path, now); err != nil {
		return err
	}
	_, hasRead := t.w.Journal.Reading(t.w.Writer, path)
	holdsWork := t.w.Stamp(path).Size > 0 && !t.removed.Covers(path) && !t.w.Config.Files.Generated.Match(path)
	if holdsWork && !hasRead {
		return deny("%s would replace %s, which you have not read", write.By, t.w.Paths.Shown(path)).About(path).
			Fix("read it first, and keep what is there: %s", t.w.Paths.Offer("read", path))
	}
	t.Discards = append(t.Discards, path)
	return nil
}
