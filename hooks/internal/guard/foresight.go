package guard

import (
	"maps"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// What a call should leave in a file tells its change from a neighbour's, and from the person's save.

// foresee notes what a write should make of a file.
func (t *tree) foresee(path string, write effects.Write) {
	content, known := t.Foreseen[path]
	delete(t.Foreseen, path)
	_, isSecond := t.derived[path]
	if write.How != effects.Touching || !known { // after a chmod the content is still what the caller typed
		t.derived[path] = write.Derived
	}
	overwrites := write.How == effects.Overwriting
	// Of two overwrites only one may run. And between two writes, git or cotenant may record the file.
	mayStopHalfway := isSecond && (overwrites || t.RunsVCS)
	buildsOnUnforeseen := !overwrites && t.unforeseen.Covers(path)
	if write.Result == nil || mayStopHalfway || buildsOnUnforeseen || disk.IsDir(t.w.Repo.Abs(path)) {
		t.unforeseen[path] = true
		return
	}
	if !known {
		now, err := snapshot.Read(t.w.Repo.Abs(path))
		content, known = string(now.Content), err == nil && !now.Oversized()
	}
	if known {
		content, known = write.Result(content)
	}
	if !known {
		t.unforeseen[path] = true
		return
	}
	if t.Foreseen[path] = content; write.Formats {
		t.Formatted = append(t.Formatted, path)
	}
}

// loseSight gives up foreseeing some files and directories, which the call changes by other means too.
func (t *tree) loseSight(paths []string) {
	changed := git.NewPathSet(paths)
	maps.Copy(t.unforeseen, changed)
	maps.DeleteFunc(t.Foreseen, func(path, _ string) bool { return changed.Covers(path) })
}
