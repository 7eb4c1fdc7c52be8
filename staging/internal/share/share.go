// Package share works out what of the uncommitted work a command takes: the files that it names, or the caller's own
// lines.
// commit, diff and try all ask here, so they agree.
package share

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Request says what to take.
type Request struct {
	Named *Selection // or nil
	// Mine asks for the caller's changes, down to its lines, under Paths or anywhere.
	Mine   bool
	Paths  []string // relative to the root
	Likely bool     // take the caller's likely changes too, even where no path names them
	Take   bool     // the named files may hold another active writer's lines

	ForCommit bool
	// OnlyLook writes nothing in the git directory and starts no package manager.
	// A lock file that must be made again is then left out.
	OnlyLook bool
	Undone   string // what a refusal says did not happen, as in "committed"
	Settings git.Settings
	Status   *git.Status // of the whole tree, if it has been read already
}

// Work is the part of the uncommitted changes that a command has chosen.
type Work struct {
	Parent string // HEAD's commit, or "" on an unborn branch
	// Branch is the caller's, if it has one. The share is then a change to that branch's view of Parent.
	Branch *journal.Branch
	Whole  []git.Entry        // files to take as they are on disk
	Parts  map[string]Portion // by path
	Left   []string           // paths that were looked at and keep uncommitted changes
	Likely []string           // those of them in which the caller's likely changes were left out

	w       *workspace.Workspace
	request Request
	inDoubt git.PathSet // those of Likely that may hold the person's save
	byLines []string    // the named paths under which only the caller's changes are taken
}

// Choose works a share out. It stores the blobs of its parts, and changes nothing else.
func Choose(ctx context.Context, w *workspace.Workspace, request Request) (*Work, error) {
	head, err := w.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	request.Paths = throughLinks(ctx, w, request.Paths)
	s := &Work{
		Parent: head, Parts: map[string]Portion{}, Left: []string{}, w: w, request: request, byLines: request.Paths,
	}
	if branch, has := w.Journal.BranchOf(w.Writer); has {
		s.Branch = &branch
	}
	switch {
	case request.Mine:
		err = s.addMine(ctx, request.Paths)
	case request.Named != nil:
		err = s.addNamed(ctx, request.Named)
	}
	if err == nil && request.ForCommit {
		err = refuseTwins(w, s.paths())
	}
	if err == nil {
		err = s.fitLocks(ctx)
	}
	if err == nil && s.Branch != nil && request.ForCommit {
		err = s.refuseVanished(ctx)
	}
	return s, err
}

// OfFiles is the share that takes some changed files whole, whoever changed them. It is only for looking at.
func OfFiles(w *workspace.Workspace, head string, files []git.Entry) *Work {
	return &Work{Parent: head, Whole: files, w: w, request: Request{OnlyLook: true}}
}

func (s *Work) addNamed(ctx context.Context, named *Selection) error {
	for _, entry := range named.Entries {
		if entry.Conflicted {
			return failure.New(failure.Conflict, "%s has an unresolved conflict; nothing was %s",
				s.w.Paths.Shown(entry.Path), s.request.Undone).
				About(entry.Path).Fix("resolve it, then: cotenant add %s", s.w.Paths.Arguments(entry.Path))
		}
	}
	if len(named.unchanged) > 0 {
		s.w.Console.Note("no changes in %s", text.Some(s.w.Paths.AllTyped(named.unchanged), 5))
	}
	s.byLines = named.mixed
	for _, entry := range named.Entries {
		isLedger := s.w.Config.Files.Ledgers.Match(entry.Path)
		if isLedger && s.w.Named() && !s.request.Take && len(s.w.Journal.Branches()) > 0 {
			s.byLines = append(slices.Clip(s.byLines), entry.Path)
		} else {
			s.Whole = append(s.Whole, entry)
		}
	}
	if len(s.byLines) == 0 {
		return nil
	}
	return s.addMine(ctx, s.byLines)
}

func (s *Work) addMine(ctx context.Context, paths []string) (err error) {
	if err := s.w.CheckNotNested(ctx, paths...); err != nil {
		return err
	}
	status := s.request.Status
	if status == nil {
		if status, err = s.w.Repo.Status(ctx, git.StatusOptions{Paths: paths}); err != nil {
			return err
		}
	}
	plain := status
	if status, err = branches.Overlay(ctx, s.w, status, paths); err != nil {
		return err
	}
	if status, err = s.withErased(ctx, status, paths); err != nil {
		return err
	}
	unchanged := lists.Filter(paths, func(path string) bool { return !plain.Touches(path) && !status.Touches(path) })
	if err := checkKnown(ctx, s.w, unchanged); err != nil {
		return err
	}
	s.Parent = status.Head
	under, taken := git.NewPathSet(paths), git.NewPathSet(git.Paths(s.Whole))
	return s.addOwn(ctx, lists.Filter(status.Entries, func(entry git.Entry) bool {
		isWanted := len(paths) == 0 || under.Covers(entry.Path)
		return isWanted && !entry.Ignored && !taken[entry.Path]
	}), paths)
}

// withErased adds the files under paths that are as in HEAD only because a neighbour has erased the caller's work.
func (s *Work) withErased(ctx context.Context, status *git.Status, paths []string) (*git.Status, error) {
	erased, err := attribution.InspectErased(ctx, s.w, status, paths, s.w.Owns)
	return attribution.WithFiles(status, erased), err
}

// ToAdd lists the whole files that git must read.
func (s *Work) ToAdd(ctx context.Context) []string {
	return git.Paths(lists.Filter(s.Whole, func(entry git.Entry) bool { return !s.stopsTracking(ctx, entry) }))
}

// stopsTracking reports whether git rm --cached has taken an ignored file out of the index.
// The share then removes the file, and takes none of its content, which may be secret.
func (s *Work) stopsTracking(ctx context.Context, entry git.Entry) bool {
	return entry.Staged == 'D' && disk.Exists(s.w.Repo.Abs(entry.Path)) && s.w.Repo.Ignores(ctx, entry.Path)
}

// paths lists the files that the share takes, whole or in part.
func (s *Work) paths() []string {
	return append(git.Paths(s.Whole), slices.Sorted(maps.Keys(s.Parts))...)
}

// PartChanges lists the parts' changes, by path.
func (s *Work) PartChanges() []git.Change {
	var changes []git.Change
	for _, path := range slices.Sorted(maps.Keys(s.Parts)) {
		changes = append(changes, s.Parts[path].Change)
	}
	return changes
}

// Changes stores the whole files, and returns all that the share changes in Parent or its view, by path.
// It uses an index of only those files, so its cost does not grow with the tree.
func (s *Work) Changes(ctx context.Context) ([]git.Change, error) {
	changes := s.PartChanges()
	if len(s.Whole) == 0 {
		return changes, nil
	}
	dir, err := s.tempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var staged []git.Change // git goes by these for a mode or a line end that the disk cannot tell
	for _, entry := range s.Whole {
		staged = append(staged, git.Change{Path: entry.Path, New: entry.Index})
	}
	index := s.w.Repo.WithIndex(filepath.Join(dir, "index"))
	if err := index.SetEntries(ctx, staged); err != nil {
		return nil, err
	}
	if err := index.AddFiles(ctx, s.ToAdd(ctx)); err != nil {
		return nil, err
	}
	blobs, err := index.IndexBlobs(ctx)
	for _, entry := range s.Whole {
		if blobs[entry.Path] != entry.Head {
			changes = append(changes, git.Change{Path: entry.Path, Old: entry.Head, New: blobs[entry.Path]})
		}
	}
	slices.SortFunc(changes, func(a, b git.Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, err
}

func (s *Work) tempDir() (string, error) {
	if s.request.OnlyLook {
		return os.MkdirTemp("", "cotenant-index-")
	}
	return s.w.TempDir()
}

// Placed returns the commit that the share goes on top of, which is the tip of the caller's branch if it has one, and
// what it changes there.
func (s *Work) Placed(ctx context.Context) (parent string, changes []git.Change, err error) {
	if changes, err = s.Changes(ctx); err != nil || s.Branch == nil {
		return s.Parent, changes, err
	}
	changes, err = branches.Place(ctx, s.w, *s.Branch, changes, s.request.Undone)
	return s.Branch.Tip, changes, err
}

// Again chooses some of the share's files afresh, after HEAD or the files have changed.
// What was taken by its lines is again, and the rest is taken whole.
func (s *Work) Again(ctx context.Context, paths []string) (*Work, error) {
	status, err := branches.Status(ctx, s.w, git.StatusOptions{Paths: paths})
	if err != nil {
		return nil, err
	}
	if status, err = s.withErased(ctx, status, paths); err != nil {
		return nil, err
	}
	again := &Work{Parent: status.Head, Branch: s.Branch, Parts: map[string]Portion{}, w: s.w, request: s.request}
	var byLines []git.Entry
	for _, entry := range status.Entries {
		if _, part := s.Parts[entry.Path]; part {
			byLines = append(byLines, entry)
		} else {
			again.Whole = append(again.Whole, entry)
		}
	}
	return again, again.addOwn(ctx, byLines, s.byLines)
}
