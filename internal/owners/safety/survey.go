package safety

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/mirror"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A worth says what follows when a file cannot be copied.
type worth int

const (
	// ignored data never stops work.
	ignored worth = iota
	// work, in a notes folder or a nested repository, stops it when the disk is full or time runs out.
	work
	// uncommitted work of the tree itself always stops it.
	uncommitted
)

// A wanted file is one that git could not bring back.
type wanted struct {
	path  string
	worth worth
	info  fs.FileInfo // nil if it has gone since it was listed
}

// A group is the files that are left out together when there are too many in all.
type group struct {
	path  string
	files []wanted
}

// A survey finds the files that a net must hold. It reads directories and asks git, and changes nothing.
type survey struct {
	w        *workspace.Workspace
	limit    int
	began    time.Time
	deadline time.Time
	tooMany  map[string]mirror.Gap // found lately, and not worth counting again

	groups       []group
	gaps         []mirror.Gap
	repositories []string
	pending      []string        // nested repositories that are still to be asked
	toolsOwn     map[string]bool // by directory
}

// recountAfter is how long a directory with too many files is taken to stay so.
const recountAfter = time.Hour

func (n *Net) newSurvey(known []mirror.Gap) *survey {
	s := &survey{
		w: n.w, limit: n.Limits.Files, began: time.Now(), deadline: time.Now().Add(n.Limits.CountTime),
		tooMany: map[string]mirror.Gap{}, toolsOwn: map[string]bool{},
	}
	for _, gap := range known {
		counted := time.Unix(0, gap.Counted)
		unchanged := disk.LastChange(n.w.Repo.Abs(gap.Path)).Before(counted)
		if unchanged && time.Since(counted) < recountAfter {
			s.tooMany[gap.Path] = gap
		}
	}
	return s
}

// run lists the files below root. status is the tree's, with IgnoredApart; without one root is a plain folder.
func (s *survey) run(ctx context.Context, root string, status *git.Status, unsaved []string) []wanted {
	if status == nil {
		s.addPath(root, work)
	} else {
		s.addRepository(".", s.w.Repo, status)
	}
	s.askNested(ctx)
	var files []wanted
	for _, file := range unsaved {
		if !s.inToolsOwn(file) {
			files = append(files, wanted{path: file, worth: uncommitted})
		}
	}
	slices.SortStableFunc(s.groups, func(a, b group) int { return cmp.Compare(len(a.files), len(b.files)) })
	room, listed := s.limit, git.NewPathSet(unsaved)
	for _, one := range s.groups {
		if len(one.files) > room {
			s.leaveOut(one.path)
			continue
		}
		room -= len(one.files)
		for _, file := range one.files {
			if !listed[file.path] {
				files = append(files, file)
			}
		}
	}
	return files
}

func (s *survey) leaveOut(dir string) {
	s.gaps = append(s.gaps, mirror.Gap{Path: dir, Why: whyTooMany, Counted: s.began.UnixNano()})
}

// askNested adds what git says of each nested repository, and of those in them.
func (s *survey) askNested(ctx context.Context) {
	for len(s.pending) > 0 {
		roots := lists.Filter(lists.Distinct(s.pending), func(root string) bool {
			return !slices.Contains(s.repositories, root)
		})
		s.pending = nil
		repos, statuses := make([]*git.Repo, len(roots)), make([]*git.Status, len(roots))
		lists.InParallel(len(roots), func(i int) {
			repo, err := git.Find(ctx, s.w.Repo.Abs(roots[i]))
			if err == nil && repo.Root == s.w.Repo.Abs(roots[i]) {
				repos[i] = repo
				statuses[i], _ = repo.Status(ctx, git.StatusOptions{IgnoredApart: true, Hidden: true}) // see below
			}
		})
		for i, root := range roots {
			if statuses[i] == nil { // git cannot say what it could bring back, so all of it counts
				s.groups = append(s.groups, group{root, s.walk(root, work, anyFolder)})
				continue
			}
			s.addRepository(root, repos[i], statuses[i])
			if gitDir := path.Join(root, ".git"); disk.IsDir(s.w.Repo.Abs(gitDir)) {
				s.groups = append(s.groups, group{gitDir, s.walk(gitDir, ignored, gitsOwn)})
			}
		}
	}
}

// addRepository adds the ignored files of the repository at root, and for a nested one its uncommitted files too.
func (s *survey) addRepository(root string, repo *git.Repo, status *git.Status) {
	s.repositories = append(s.repositories, root)
	loose := map[string][]wanted{} // by directory
	for _, entry := range status.Entries {
		file := path.Join(root, entry.Path)
		switch {
		case entry.Submodule:
			s.notePossibleRepository(file)
		case !entry.Ignored && root == "." && !disk.IsMisread(file): // the tree's snapshot has it
		case !entry.Ignored:
			if !entry.Untracked || !s.inToolsOwn(file) {
				loose[path.Dir(file)] = append(loose[path.Dir(file)], wanted{path: file, worth: work})
			}
		case s.inToolsOwn(file):
			if entry.Directory {
				s.notePossibleRepository(file)
			}
		case entry.Directory:
			s.addPath(file, ignored)
		}
	}
	for dir, files := range loose {
		s.groups = append(s.groups, group{dir, files})
	}
	s.addIgnoredFiles(root, status.IgnoredFiles)
	// git lists neither a clean submodule, which may hold ignored files, nor a worktree inside build output.
	for _, inner := range slices.Concat(status.Submodules, repo.LinkedWorktrees()) {
		if below, inside := disk.Within(repo.Root, disk.From(repo.Root, inner)); inside && below != "." {
			s.notePossibleRepository(path.Join(root, below))
		}
	}
}

func (s *survey) notePossibleRepository(dir string) {
	if disk.Exists(s.w.Repo.Abs(dir + "/.git")) {
		s.pending = append(s.pending, dir)
	}
}

// noteRepositoriesIn looks for repositories directly in a tool's output, such as a checkout of a site's pages.
// Those among dependencies are the package manager's own, and can be thousands.
func (s *survey) noteRepositoriesIn(output string) {
	if name := path.Base(output); name == "deps" || packagers.HoldsDependencies(name) {
		return
	}
	entries, _ := readDir(s.w.Repo.Abs(output), s.limit) // what cannot be read is left out with the rest
	for _, entry := range entries {
		if entry.IsDir() {
			s.notePossibleRepository(path.Join(output, entry.Name()))
		}
	}
}

func (s *survey) addPath(file string, value worth) {
	files := []wanted{{path: file, worth: value}}
	if file == "." && !s.w.Repo.Outside { // git has failed on the tree itself
		files = s.walk(file, value, anyFolder)
	} else if disk.IsDir(s.w.Repo.Abs(file)) {
		files = s.enter(file, value, anyFolder)
	}
	s.groups = append(s.groups, group{file, files})
}

// inToolsOwn reports whether a file lies in a directory that is a tool's beyond doubt. git lists such a directory
// entry by entry when it has an ignore file of its own, or one tracked file.
func (s *survey) inToolsOwn(file string) bool {
	dir := path.Dir(file)
	if dir == "." || dir == "/" || slices.Contains(s.repositories, dir) {
		return false
	}
	own, known := s.toolsOwn[dir]
	if !known {
		name := s.w.Repo.Abs(dir)
		own = s.inToolsOwn(dir) || slices.Contains(reservedNames, path.Base(dir)) || isMarked(name, onDiskIn(name))
		s.toolsOwn[dir] = own
	}
	return own
}

// skips reports whether a file is left out on purpose.
func (s *survey) skips(file string) bool {
	return s.w.Config.Backup.Skip.MatchEntry(file, false) ||
		compiledFrom[path.Ext(file)] != nil && isCompiled(s.w.Repo.Abs(file))
}
