package git

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Change is one path's difference between two trees, or a tree and an index.
type Change struct {
	Path     string `json:"path"`
	Old      Blob   `json:"old"`
	New      Blob   `json:"new"`
	Unmerged bool   `json:"-"`
}

// ChangedPaths lists the changes' paths.
func ChangedPaths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

func parseRaw(fields []string) []Change {
	var changes []Change
	for i := 0; i+1 < len(fields); i++ {
		header := strings.Fields(fields[i])
		if len(header) != 5 || header[0][0] != ':' {
			continue
		}
		i++
		changes = append(changes, Change{
			Path: fields[i], Old: newBlob(header[0][1:], header[2]), New: newBlob(header[1], header[3]),
			Unmerged: header[4] == "U",
		})
	}
	return changes
}

// TreeOrEmpty returns commit, or the empty tree in place of "".
func (r *Repo) TreeOrEmpty(ctx context.Context, commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	return r.Git("hash-object", "-t", "tree", "--stdin").Line(ctx)
}

// TreeOf returns the id of a commit's tree, or "" for "".
func (r *Repo) TreeOf(ctx context.Context, commit string) (string, error) {
	if commit == "" {
		return "", nil
	}
	return r.Git("rev-parse", "--verify", "--end-of-options", commit+"^{tree}").Line(ctx)
}

// noMonitor spares a command that looks at no file the program which git starts whenever it reads the index.
const noMonitor = "core.fsmonitor=false"

// Staged lists how the index differs from a commit, which is "" on an unborn branch.
func (r *Repo) Staged(ctx context.Context, commit string, pathspecs ...string) ([]Change, error) {
	if r.Outside {
		return nil, nil
	}
	if len(pathspecs) == 0 {
		if changes, known := r.looseStaged(commit); known {
			return changes, nil
		}
	}
	base, err := r.TreeOrEmpty(ctx, commit)
	if err != nil {
		return nil, err
	}
	args := []string{
		"-c", noMonitor, "diff-index", "--cached", "--raw", "-z", "--no-renames", "--ita-invisible-in-index",
		"--ignore-submodules=none", base, "--",
	}
	fields, err := r.Git(append(args, pathspecs...)...).Globs().Fields(ctx)
	if err != nil && commit == "HEAD" {
		if head, headErr := r.Resolve(ctx, "HEAD"); head == "" && headErr == nil {
			return r.Staged(ctx, "", pathspecs...)
		}
	}
	return parseRaw(fields), err
}

// Diff lists how two commits or trees differ. The first may be "".
func (r *Repo) Diff(ctx context.Context, from, to string) ([]Change, error) {
	if changes, known := r.looseDiff(from, to); known {
		return changes, nil
	}
	from, err := r.TreeOrEmpty(ctx, from)
	if err != nil {
		return nil, err
	}
	fields, err := r.Git("-c", noMonitor, "diff-tree", "-r", "--raw", "-z", "--no-renames", "--ignore-submodules=none",
		from, to).Fields(ctx)
	return parseRaw(fields), err
}

// ChangesIn lists what the commits in a range changed, newest first.
func (r *Repo) ChangesIn(ctx context.Context, span string) ([]Change, error) {
	fields, err := r.Git("log", "--format=", "--raw", "--root", "--no-abbrev", "--no-renames", "-z", span, "--").
		Fields(ctx)
	return parseRaw(fields), err
}

// RecentChanges lists the last few changes that commits made to path, newest first.
func (r *Repo) RecentChanges(ctx context.Context, commit, path string, limit int) ([]Change, error) {
	fields, err := r.Git("log", "-n", strconv.Itoa(limit), "--first-parent", "--format=", "--raw",
		"--no-abbrev", "--no-renames", "-z", commit, "--", path).Fields(ctx)
	return parseRaw(fields), err
}

// RecentChangesTo is RecentChanges for several paths. For more than a few paths, one process searches the last 500
// commits.
func (r *Repo) RecentChangesTo(
	ctx context.Context, commit string, paths []string, limit int,
) (map[string][]Change, error) {
	const few = 4
	recent := map[string][]Change{}
	if len(paths) <= few {
		for _, path := range paths {
			changes, err := r.RecentChanges(ctx, commit, path, limit)
			if err != nil {
				return nil, err
			}
			recent[path] = changes
		}
		return recent, nil
	}
	return r.changesTo(ctx, paths, limit, "-n", "500", "--first-parent", commit)
}

// ChangesAnywhere lists the latest changes to paths on any branch, in any stash, and in what the reflogs remember.
func (r *Repo) ChangesAnywhere(ctx context.Context, paths []string, limit int) (map[string][]Change, error) {
	return r.changesTo(ctx, paths, limit,
		"-n", "100", "--all", "--reflog", "--sparse", "--full-history", "--diff-merges=first-parent")
}

func (r *Repo) changesTo(
	ctx context.Context, paths []string, limit int, selection ...string,
) (map[string][]Change, error) {
	log := []string{"log", "--format=", "--raw", "--root", "--no-abbrev", "--no-renames", "-z"}
	args := slices.Concat(log, selection, []string{"--"})
	if len(paths) <= fewPaths {
		args = append(args, paths...)
	}
	fields, err := r.Git(args...).Fields(ctx)
	recent, wanted := map[string][]Change{}, NewPathSet(paths)
	for _, change := range parseRaw(fields) {
		if wanted[change.Path] && len(recent[change.Path]) < limit {
			recent[change.Path] = append(recent[change.Path], change)
		}
	}
	return recent, err
}

// ChangesOf returns what each of some single-parent commits changed, from one git process.
func (r *Repo) ChangesOf(ctx context.Context, commits []string) (map[string][]Change, error) {
	fields, err := r.Git("diff-tree", "--stdin", "-r", "--raw", "-z", "--no-renames", "--ignore-submodules=none").
		Input([]byte(strings.Join(commits, "\n") + "\n")).Fields(ctx)
	changes := map[string][]Change{}
	for commit := ""; len(fields) > 0; fields = fields[1:] {
		if strings.HasPrefix(fields[0], ":") && len(fields) > 1 {
			changes[commit], fields = append(changes[commit], parseRaw(fields[:2])...), fields[1:]
		} else {
			commit = fields[0]
		}
	}
	return changes, err
}

// Entry describes a change as git status would if it were staged and the disk agreed with the index.
func (c Change) Entry() Entry {
	entry := Entry{
		Path: c.Path, Head: c.Old, Index: c.New, Staged: 'M', Unstaged: '.', Submodule: c.New.Mode == ModeSubmodule,
	}
	switch {
	case c.Old == c.New:
		entry.Staged = '.'
	case !c.Old.Exists():
		entry.Staged = 'A'
	case !c.New.Exists():
		entry.Staged = 'D'
	}
	return entry
}

// Entries is Entry for a list.
func Entries(changes []Change) []Entry {
	entries := make([]Entry, len(changes))
	for i, change := range changes {
		entries[i] = change.Entry()
	}
	return entries
}

// Combine returns what some changes and then others come to, by path.
func Combine(first, then []Change) []Change {
	byPath := map[string]Change{}
	for _, change := range slices.Concat(first, then) {
		if earlier, found := byPath[change.Path]; found {
			change.Old = earlier.Old
		}
		byPath[change.Path] = change
	}
	combined := slices.SortedFunc(maps.Values(byPath), func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(combined, func(change Change) bool { return change.Old == change.New })
}
