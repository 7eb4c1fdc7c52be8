package git

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// On a volume that ignores case, many paths lead to one file. Only one of them is its name: the index's spelling, or
// for a file that the index lacks, the disk's below the index's folders. That is what git add would call it.

// A volume is what is known of the names in one working tree.
type volume struct {
	folds      bool
	precompose func() bool

	mu            sync.Mutex
	branchRecord  string
	branchChanges func() []Change
	tracked       *nameList
	listedAt      [2]disk.Fingerprint // of the index and branchRecord
}

var volumes sync.Map // by root and git directory

func (r *Repo) volume() *volume {
	key := [2]string{r.Root, r.Dir}
	if known, found := volumes.Load(key); found {
		return known.(*volume)
	}
	v := &volume{folds: disk.IgnoresCaseOf(filepath.Join(r.Root, ".git"))}
	v.precompose = sync.OnceValue(func() bool {
		settings, _ := r.Settings(context.Background()) // git will fail on them too
		return settings.Bool("core.precomposeunicode")
	})
	known, _ := volumes.LoadOrStore(key, v)
	return known.(*volume)
}

// IgnoresCase reports whether the working tree's volume takes a name in another case for the same name.
func (r *Repo) IgnoresCase() bool { return !r.Outside && r.volume().folds }

// Name returns the name of the file or folder that a path from the root leads to. It need not exist.
func (r *Repo) Name(file string) string {
	if !r.IgnoresCase() {
		return r.precomposed(file)
	}
	tracked := r.tracked()
	if file == "." || tracked.has(file) {
		return file
	}
	for _, other := range tracked.alike(file) {
		if r.IsSameName(file, other) {
			return other
		}
	}
	stored := filepath.Base(disk.Stored(r.Abs(file)))
	return path.Join(r.Name(path.Dir(file)), r.precomposed(stored))
}

// precomposed spells an untracked name as git lists it. Only git for macOS has the setting.
func (r *Repo) precomposed(name string) string {
	if runtime.GOOS == "darwin" && !r.Outside && disk.Composed(name) != name && r.volume().precompose() {
		return disk.Composed(name)
	}
	return name
}

// IsAlias reports whether a path is only another spelling of a file's name, as README.md is after
// "git mv README.md Readme.md". No file has that name, though opening it finds one.
func (r *Repo) IsAlias(file string) bool {
	return r.IgnoresCase() && r.Name(file) != file && disk.Exists(r.Abs(file))
}

// isBehindLink reports whether a symlink stands in the place of a folder above a path. For git nothing is there then.
func (r *Repo) isBehindLink(file string) bool {
	for i := 1; i < len(file) && !r.Outside; i++ {
		if file[i] != '/' {
			continue
		}
		if info, err := os.Lstat(r.Abs(file[:i])); err != nil || info.Mode()&os.ModeSymlink != 0 {
			return err == nil
		}
	}
	return false
}

// leadsElsewhere reports whether opening a path could find a file that has another name.
func (r *Repo) leadsElsewhere(file string) bool { return r.IsAlias(file) || r.isBehindLink(file) }

// Named is Abs for reading the file that has a name now. For an alias, or behind a symlink, it returns "", where nothing is.
// To see what a write would replace, use Abs.
func (r *Repo) Named(file string) string {
	if r.leadsElsewhere(file) {
		return ""
	}
	return r.Abs(file)
}

// IsSameName reports whether the volume takes two paths for one, whether or not anything is there.
func (r *Repo) IsSameName(a, b string) bool {
	switch {
	case a == b || !r.IgnoresCase() || disk.Fold(a) != disk.Fold(b):
		return a == b
	case disk.Exists(r.Abs(a)) || disk.Exists(r.Abs(b)):
		return disk.SameFile(r.Abs(a), r.Abs(b))
	case disk.IsASCII(a + b):
		return true
	}
	same, err := disk.WouldBeOneFile(r.Dir, path.Base(a), path.Base(b))
	isUntold := err != nil // as in a sandbox
	return (same || isUntold) && r.IsSameName(path.Dir(a), path.Dir(b))
}

// WithOtherNames adds, after each name, those by which the index or HEAD knows the same file or folder.
// So either spelling stands for the whole of a rename that changes only case. A name that nothing has is left out
// if there is such another.
func (r *Repo) WithOtherNames(names []string) []string {
	if !r.IgnoresCase() || len(names) == 0 {
		return names
	}
	listRemoved := r.WithIndex(r.SharedIndex()).From("").
		Git("diff-index", "--cached", "--name-only", "--no-renames", "--diff-filter=D", "-z", "HEAD", "--")
	files, _ := listRemoved.Fields(context.Background()) // there may be no commit yet
	tracked := r.tracked()
	removed := newNameList(slices.AppendSeq(files, maps.Keys(tracked.respelled)))
	var all []string
	for _, name := range names {
		others := lists.Filter(slices.Concat(tracked.alike(name), removed.alike(name)), func(other string) bool {
			return r.IsSameName(name, other)
		})
		if len(others) == 0 || tracked.has(name) || disk.Exists(r.Abs(name)) {
			all = append(all, name)
		}
		all = append(all, others...)
	}
	return lists.Distinct(all)
}

// TrackedTwin returns a second name in the index for a tracked file, or "". The disk can hold only one of the two.
func (r *Repo) TrackedTwin(file string) string {
	if !r.IgnoresCase() || !r.tracked().hasFile(file) {
		return ""
	}
	for _, other := range r.tracked().alike(file) {
		if other != file && r.tracked().hasFile(other) && r.IsSameName(file, other) {
			return other
		}
	}
	return ""
}

// tracked lists the shared index, once for each of its states.
func (r *Repo) tracked() *nameList {
	v := r.volume()
	v.mu.Lock()
	defer v.mu.Unlock()
	var now [2]disk.Fingerprint
	for i, file := range []string{r.SharedIndex(), v.branchRecord} {
		if info, err := os.Stat(file); err == nil {
			now[i] = disk.FingerprintOf(info)
		}
	}
	if v.tracked == nil || v.listedAt != now {
		// What cannot be listed keeps the disk's spelling, and git status fails on such an index.
		files, _ := r.WithIndex(r.SharedIndex()).From("").Git("ls-files", "--sparse", "-z").Fields(context.Background())
		v.tracked, v.listedAt = newNameList(files), now
		if v.branchChanges != nil {
			v.tracked = v.tracked.withNewNames(r.respellings(v.branchChanges(), v.tracked))
		}
	}
	return v.tracked
}

// A nameList holds files, and with them their folders.
type nameList struct {
	sorted    []string
	byFold    func() map[string][]string
	respelled map[string]string // by old name, the files that a writer's branch has given another case
}

// newNameList takes files, which must be sorted for has and hasFile.
func newNameList(files []string) *nameList {
	return &nameList{sorted: files, byFold: sync.OnceValue(func() map[string][]string {
		byFold := make(map[string][]string, len(files))
		for _, file := range files {
			for name := strings.TrimSuffix(file, "/"); name != "."; name = path.Dir(name) {
				folded := disk.Fold(name)
				if slices.Contains(byFold[folded], name) {
					break
				}
				byFold[folded] = append(byFold[folded], name)
			}
		}
		return byFold
	})}
}

func (l *nameList) hasFile(name string) bool {
	_, found := slices.BinarySearch(l.sorted, name)
	return found
}

func (l *nameList) has(name string) bool {
	below, _ := slices.BinarySearch(l.sorted, name+"/")
	return l.hasFile(name) || below < len(l.sorted) && strings.HasPrefix(l.sorted[below], name+"/")
}

// alike returns the names that differ from name in case or normalisation at most.
func (l *nameList) alike(name string) []string { return l.byFold()[disk.Fold(name)] }

// withStoredSpellings adds the disk's spelling of each name, as git matches untracked files against that.
func (r *Repo) withStoredSpellings(names []string) []string {
	if !r.IgnoresCase() {
		return names
	}
	all := slices.Clone(names)
	for _, name := range names {
		if stored, inside := disk.Within(r.Root, disk.Stored(r.Abs(name))); inside && stored != name && !r.IsAlias(name) {
			all = append(all, stored)
		}
	}
	return all
}

// nameUntracked gives the untracked and ignored files of a status their names. git lists them as it found them, and
// takes a tracked file for a new one if its spelling on disk differs in more than ASCII's case.
func (r *Repo) nameUntracked(status *Status) {
	if !r.IgnoresCase() {
		return
	}
	named := status.Entries[:0]
	for _, entry := range status.Entries {
		if found := entry.Path; entry.Untracked || entry.Ignored {
			if entry.Path = r.Name(found); entry.Path != found && r.tracked().hasFile(entry.Path) {
				continue
			}
		}
		named = append(named, entry)
	}
	status.Entries = oneForEachPath(named)
	for _, dir := range slices.Collect(maps.Keys(status.IgnoredFiles)) {
		if name := r.Name(dir); name != dir {
			for _, file := range status.IgnoredFiles[dir] {
				status.IgnoredFiles[name] = append(status.IgnoredFiles[name], path.Join(name, path.Base(file)))
			}
			delete(status.IgnoredFiles, dir)
		}
	}
}
