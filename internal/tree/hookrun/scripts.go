package hookrun

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// ReadHook returns a hook's script, or its start if it is a large program, and whether git would run it.
func ReadHook(path string) (script []byte, runs bool) {
	if !git.IsRunnable(path) {
		return nil, false
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, true
	}
	defer file.Close()
	script, _ = io.ReadAll(io.LimitReader(file, 1<<20))
	return script, true
}

// ChainedName is where the nth hook whose place a shim took is kept, counting from 1.
func ChainedName(hook string, n int) string {
	if n == 1 {
		return hook + ".chained"
	}
	return fmt.Sprintf("%s.chained.%d", hook, n)
}

// Chained lists the hooks whose place a shim took, oldest first.
func Chained(hook string) []string {
	var paths []string
	for n := 1; n <= 9; n++ {
		if disk.Exists(ChainedName(hook, n)) {
			paths = append(paths, ChainedName(hook, n))
		}
	}
	return paths
}

// ReachesCotenant reports whether git starts cotenant first when it runs an event's hook file in dir.
func ReachesCotenant(dir, event string) bool {
	script, runs := ReadHook(filepath.Join(dir, event))
	if dir == "" || !runs {
		return false
	}
	if git.IsHuskyDir(dir) && !IsShim(script) {
		script, _ = os.ReadFile(filepath.Join(dir, "..", event))
	}
	return IsShim(script) || IsJoined(script)
}

// Has reports whether a hook other than cotenant's runs for an event.
func (r *Runner) Has(event Event) bool {
	_, runs := r.scripts(event)
	return runs
}

// configHooks lists the commands other than cotenant's that git's configuration has for an event.
func (r *Runner) configHooks(event Event) []git.Setting {
	return slices.DeleteFunc(r.Settings.ConfiguredHooks(string(event)), func(command git.Setting) bool {
		return strings.HasPrefix(command.Key, "hook.cotenant-")
	})
}

// scripts returns the text of everything but cotenant that runs for an event.
func (r *Runner) scripts(event Event) (text []byte, found bool) {
	for _, command := range r.configHooks(event) {
		text, found = append(text, command.Value+"\n"...), true
	}
	dir := r.w.Repo.HooksDir(r.Settings)
	if dir == "" {
		return text, found
	}
	hook := filepath.Join(dir, string(event))
	script, runs := ReadHook(hook)
	if IsShim(script) {
		script, runs = nil, false
		for _, path := range Chained(hook) {
			chained, executable := ReadHook(path)
			script, runs = append(script, lines.Ended(chained)...), runs || executable
		}
	}
	if git.IsHuskyDir(dir) && runs { // husky's stubs only pass the call on to the directory above
		var err error
		script, err = os.ReadFile(filepath.Join(dir, "..", string(event)))
		runs = err == nil
	}
	return append(text, script...), found || runs
}

// mayReadTree reports whether an event's hooks do more than start cotenant and upload git-lfs's files.
func (r *Runner) mayReadTree(event Event) bool {
	script, runs := r.scripts(event)
	for line := range strings.Lines(string(script)) {
		line = strings.TrimSpace(line)
		onlyUploads := strings.HasPrefix(line, "git lfs ") || strings.HasPrefix(line, "command -v git-lfs ")
		if line != "" && line[0] != '#' && !onlyUploads && !strings.Contains(line, JoinMark) {
			return runs
		}
	}
	return runs && len(script) == 0 // it could not be read
}

// JudgeCommits reports whether a hook other than cotenant's may refuse a commit for what its tree holds.
func (r *Runner) JudgeCommits() bool { return r.mayReadTree(PreCommit) || r.mayReadTree(CommitMsg) }

// filesInTree lists the paths in the working tree at which an event's hook is, or would be.
func (r *Runner) filesInTree(event Event) (files []string) {
	dir := r.w.Repo.HooksDir(r.Settings)
	if dir == "" {
		return nil
	}
	hook := filepath.Join(dir, string(event))
	names := append(Chained(hook), hook)
	if git.IsHuskyDir(dir) {
		names = []string{filepath.Join(dir, "..", string(event))}
	}
	for _, name := range names {
		resolved, _ := disk.Resolve(name) // else it is in no tree
		if file, inside := r.w.Paths.InTree(resolved); inside {
			files = append(files, file)
		}
	}
	return files
}

// hasEditedHook reports whether an event has a committed hook that is otherwise on disk. A neighbour may have deleted
// or emptied that, which must not let anybody else's commit pass unjudged.
func (r *Runner) hasEditedHook(ctx context.Context, event Event) bool {
	if _, known := r.edited[event]; !known {
		blobs, _ := r.w.Repo.BlobsAt(ctx, "HEAD", r.filesInTree(event)) // an unborn branch has none
		r.edited[event] = false
		for file, blob := range blobs {
			onDisk, _ := snapshot.Read(r.w.Repo.Abs(file)) // if it cannot be read, it differs
			r.edited[event] = r.edited[event] || onDisk.Version != snapshot.OfBlob(blob)
		}
	}
	return r.edited[event]
}

// words lists what may be file names in an event's hook scripts.
func (r *Runner) words(event Event) []string {
	script, _ := r.scripts(event)
	return strings.FieldsFunc(string(script), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`"'();|&<>=`, r)
	})
}
