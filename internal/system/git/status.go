package git

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// An Entry is one path that git status lists.
type Entry struct {
	Path        string
	RenamedFrom string // set when a rename is staged; Head is then the old path's
	Staged      byte   // git's status letter, or '.'
	Unstaged    byte
	Head, Index Blob
	Untracked   bool
	Ignored     bool
	Directory   bool // an ignored directory, or an untracked repository, listed in place of its files
	Conflicted  bool
	Submodule   bool
	Skipped     bool // marked skip-worktree, so that most git commands leave it alone
}

// Status is the state of the working tree.
type Status struct {
	Head          string // "" on an unborn branch
	Branch        string // "" when HEAD is detached
	Upstream      string
	Ahead, Behind int
	Compared      bool // the upstream exists
	Entries       []Entry
	Submodules    []string // all that the index has, changed or not; only with StatusOptions.Hidden
	// IgnoredFiles holds paths by their directory; only with StatusOptions.IgnoredApart.
	IgnoredFiles map[string][]string
}

// StatusOptions widens or narrows a Status.
type StatusOptions struct {
	Paths     []string  // files and directories, from the root and to the letter; none is the whole tree
	Pathspecs Pathspecs // instead of Paths

	Ignored bool // list ignored paths too, without entering ignored directories
	// IgnoredApart is Ignored, but single files go to Status.IgnoredFiles. A pattern may ignore a million, and as
	// entries those take seconds to build and sort. It is for the whole tree.
	IgnoredApart bool
	Renames      bool
	Submodules   bool // list a changed submodule whatever its ignore setting says
	Hidden       bool // list a changed file that is marked assume-unchanged or skip-worktree
	Distance     bool // count commits ahead of and behind the upstream
}

// maxPathArguments keeps command lines far below every system's limit.
const maxPathArguments = 1000

// fewPaths is about where naming paths stops saving time, as git matches each of them against every entry.
const fewPaths = 100

// Status lists the paths that differ between HEAD, the index and the disk, one entry each, in order.
func (r *Repo) Status(ctx context.Context, options StatusOptions) (*Status, error) {
	status, err := r.gitsStatus(ctx, options)
	if err != nil {
		return nil, err
	}
	return status, r.addRespelled(ctx, status, options)
}

func (r *Repo) gitsStatus(ctx context.Context, options StatusOptions) (*Status, error) {
	switch {
	case r.Outside:
		return r.namedFiles(options.Paths), nil
	case len(options.Pathspecs.Words) > 0:
		return r.statusInBatches(ctx, options)
	case len(options.Paths) <= maxPathArguments:
		return r.statusOf(ctx, Pathspecs{Words: r.withStoredSpellings(options.Paths), Literal: true}, options)
	}
	status, err := r.statusOf(ctx, Pathspecs{}, options)
	if err != nil {
		return nil, err
	}
	status.narrowTo(options.Paths)
	return status, nil
}

// narrowTo keeps the entries that git lists when it is given these paths.
func (s *Status) narrowTo(paths []string) {
	wanted, above := NewPathSet(paths), PathSet{}
	for _, file := range paths {
		for dir := path.Dir(file); !above[dir]; dir = path.Dir(dir) {
			above[dir] = true
		}
	}
	s.Entries = slices.DeleteFunc(s.Entries, func(entry Entry) bool {
		standsForWanted := entry.Ignored && above[entry.Path] // an ignored directory is listed in place of its files
		return !standsForWanted && !wanted.Covers(entry.Path)
	})
}

func (r *Repo) statusInBatches(ctx context.Context, options StatusOptions) (status *Status, err error) {
	var entries []Entry
	for _, batch := range options.Pathspecs.batches() {
		if status, err = r.statusOf(ctx, batch, options); err != nil {
			return nil, err
		}
		entries = append(entries, status.Entries...)
	}
	status.Entries = oneForEachPath(entries)
	return status, nil
}

// statusOf is Status for pathspecs that fit one command line.
func (r *Repo) statusOf(ctx context.Context, pathspecs Pathspecs, options StatusOptions) (*Status, error) {
	var hidden []Entry
	var submodules []string
	var hiddenErr error
	var beside sync.WaitGroup
	if options.Hidden {
		beside.Go(func() { hidden, submodules, hiddenErr = r.hiddenChanges(ctx, pathspecs) })
	}
	status, err := r.askStatus(ctx, pathspecs, options)
	if beside.Wait(); err != nil || hiddenErr != nil {
		return nil, cmp.Or(err, hiddenErr)
	}
	status.Submodules = submodules
	for _, entry := range hidden {
		if i, staged := status.search(entry.Path); staged {
			status.Entries[i].Unstaged, status.Entries[i].Skipped = entry.Unstaged, entry.Skipped
		} else {
			status.Entries = slices.Insert(status.Entries, i, entry)
		}
	}
	return status, nil
}

func (r *Repo) askStatus(ctx context.Context, pathspecs Pathspecs, options StatusOptions) (*Status, error) {
	args := []string{
		"status", "--porcelain=v2", "-z", "--branch", "--untracked-files=all", "--no-renames", "--no-ahead-behind",
	}
	if options.Ignored || options.IgnoredApart {
		args = append(args, "--ignored=matching")
	}
	if options.Renames {
		args = append(args, "--renames")
	}
	if options.Submodules {
		args = append(args, "--ignore-submodules=none")
	}
	if options.Distance {
		args = append(args, "--ahead-behind")
	}
	// Beside a monitor, git 2.39's untracked cache can hide new files.
	records, err := pathspecs.call(r, args...).Env("GIT_DISABLE_UNTRACKED_CACHE=1").Fields(ctx)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 { // even a clean tree has a branch
		return nil, &Error{Verb: "status", Stderr: "it printed nothing"}
	}
	var ignored map[string][]string
	if options.IgnoredApart {
		records, ignored = setIgnoredApart(records)
	}
	status, err := parseStatus(records)
	if err == nil {
		status.IgnoredFiles = ignored
		r.nameUntracked(status)
	}
	return status, err
}

// setIgnoredApart takes the ignored files out of git's records.
func setIgnoredApart(records []string) (rest []string, byDirectory map[string][]string) {
	byDirectory = map[string][]string{}
	isOldName := false
	for _, record := range records {
		file, ignored := strings.CutPrefix(record, "! ")
		if ignored && !isOldName && !strings.HasSuffix(file, "/") {
			dir := cmp.Or(file[:max(0, strings.LastIndexByte(file, '/'))], ".")
			byDirectory[dir] = append(byDirectory[dir], file)
			continue
		}
		rest, isOldName = append(rest, record), !isOldName && strings.HasPrefix(record, "2 ")
	}
	return rest, byDirectory
}

func parseStatus(records []string) (*Status, error) {
	status, widths := &Status{}, map[string]int{"1": 8, "2": 9, "u": 10}
	for i := 0; i < len(records); i++ {
		kind, rest, _ := strings.Cut(records[i], " ")
		width := widths[kind]
		switch kind {
		case "#":
			status.readHeader(rest)
		case "?", "!":
			// A nested repository is listed as a directory.
			path, nested := strings.CutSuffix(rest, "/")
			status.Entries = append(status.Entries, Entry{
				Path: path, Staged: '.', Unstaged: '.', Untracked: kind == "?", Ignored: kind == "!",
				Directory: nested, Submodule: nested && kind == "?",
			})
		default:
			fields := strings.SplitN(rest, " ", width)
			lacksOldName := kind == "2" && i+1 == len(records)
			if width == 0 || len(fields) != width || lacksOldName {
				return nil, fmt.Errorf("git status printed a line that cotenant does not know: %q", records[i])
			}
			entry := Entry{
				Path: fields[width-1], Staged: fields[0][0], Unstaged: fields[0][1], Submodule: fields[1][0] == 'S',
			}
			if entry.Conflicted = kind == "u"; entry.Conflicted {
				entry.Head = newBlob(fields[3], fields[7])
			} else {
				entry.Head, entry.Index = newBlob(fields[2], fields[5]), newBlob(fields[3], fields[6])
			}
			if kind == "2" {
				i++
				entry.RenamedFrom = records[i]
			}
			status.Entries = append(status.Entries, entry)
		}
	}
	// After git rm --cached a path is listed twice; the tracked entry comes first and says more.
	status.Entries = oneForEachPath(status.Entries)
	return status, nil
}

// oneForEachPath sorts entries by path, and keeps the first of each path.
func oneForEachPath(entries []Entry) []Entry {
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Path == b.Path })
}

func (s *Status) readHeader(header string) {
	switch name, value, _ := strings.Cut(header, " "); {
	case name == "branch.oid" && value != "(initial)":
		s.Head = value
	case name == "branch.head" && value != "(detached)":
		s.Branch = value
	case name == "branch.upstream":
		s.Upstream = value
	case name == "branch.ab":
		ahead, behind, _ := strings.Cut(value, " -")
		s.Compared = true
		s.Ahead, _ = strconv.Atoi(ahead)
		s.Behind, _ = strconv.Atoi(behind)
	}
}

func (s *Status) search(path string) (int, bool) {
	return slices.BinarySearchFunc(s.Entries, path, func(e Entry, path string) int {
		return strings.Compare(e.Path, path)
	})
}

// Find returns the entry for path, if it has one.
func (s *Status) Find(path string) (Entry, bool) {
	i, found := s.search(path)
	if !found {
		return Entry{Path: path, Staged: '.', Unstaged: '.'}, false
	}
	return s.Entries[i], true
}

// Paths lists the entries' paths.
func Paths(entries []Entry) []string {
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = entry.Path
	}
	return paths
}

// Under returns the entries below a directory.
func (s *Status) Under(dir string) []Entry {
	if dir == "." {
		return slices.Clone(s.Entries)
	}
	first, _ := s.search(dir + "/")
	end, _ := s.search(dir + "0") // "0" follows "/"
	return slices.Clone(s.Entries[first:end])
}

// Touches reports whether path, or anything below it, has an entry.
func (s *Status) Touches(path string) bool {
	_, listed := s.Find(path)
	return listed || len(s.Under(path)) > 0
}

// Ignores reports whether git ignores a path that is not in the index.
func (r *Repo) Ignores(ctx context.Context, path string) bool {
	ignored, _ := r.checkIgnore(ctx, path)
	return ignored
}

// KnownNotToIgnore is the opposite of Ignores, except that it too is false if git cannot tell.
func (r *Repo) KnownNotToIgnore(ctx context.Context, path string) bool {
	if r.isBehindLink(path) { // check-ignore refuses such a path
		return r.tracked().hasFile(path)
	}
	ignored, err := r.checkIgnore(ctx, path)
	return err == nil && !ignored
}

// MatchesIgnoreRule is Ignores that also holds for a tracked file. It spares git the reading of the index.
func (r *Repo) MatchesIgnoreRule(ctx context.Context, path string) bool {
	matches, _ := r.checkIgnore(ctx, path, "--no-index")
	return matches
}

func (r *Repo) checkIgnore(ctx context.Context, path string, flags ...string) (bool, error) {
	args := append([]string{"check-ignore", "-z", "--stdin", "--verbose", "--non-matching"}, flags...)
	fields, err := r.Git(args...).Globs().askFields(ctx, "./"+path+"\x00", 4)
	pattern := fields[2]
	return err == nil && pattern != "" && pattern[0] != '!', err
}

// namedFiles is Status outside a repository, where no directory is searched.
func (r *Repo) namedFiles(paths []string) *Status {
	status := &Status{}
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if name := r.Abs(path); disk.Exists(name) && !disk.IsDir(name) {
			status.Entries = append(status.Entries, Entry{Path: path, Staged: '.', Unstaged: '.', Untracked: true})
		}
	}
	return status
}
