// Package relock keeps a neighbour's uncommitted dependencies out of a committed lock file.
//
// A package manager writes its lock file for the manifests on disk. If a commit leaves a neighbour's change to one of
// them out, the lock file on disk does not fit that commit. The commit then gets the content that was stored before the
// neighbour came, or one that the package manager makes again in a tree of its own.
package relock

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Commit is what the caller is about to commit.
type Commit struct {
	Status  *git.Status  // of the whole tree, against the caller's view if it has a branch
	Changes []git.Change // to HEAD or that view
	OnDisk  git.PathSet  // the changes whose new contents are the files on disk, and may not be stored
}

// Content returns what a file will hold in the commit.
func (c Commit) Content(ctx context.Context, w *workspace.Workspace, entry git.Entry) (snapshot.File, error) {
	at := slices.IndexFunc(c.Changes, func(change git.Change) bool { return change.Path == entry.Path })
	switch {
	case at < 0:
		return w.CheckedOut(ctx, entry.Path, entry.Head)
	case c.OnDisk[entry.Path]:
		return snapshot.Read(w.Repo.Named(entry.Path))
	}
	return w.CheckedOut(ctx, entry.Path, c.Changes[at].New)
}

// A Lock is an uncommitted lock file, as it bears on one commit.
type Lock struct {
	File *attribution.File

	w         *workspace.Workspace
	commit    Commit
	packager  *packagers.Packager
	manifests []manifest // those that the lock file follows and that have uncommitted changes
}

type manifest struct {
	*attribution.File
	wanted  snapshot.File // in the commit
	changed bool          // the commit changes its dependencies
	left    bool          // the commit leaves out a neighbour's change to its dependencies
}

// IsLock reports whether a path is a package manager's lock file.
func IsLock(file string) bool { return packagers.Of(file) != nil }

// Inspect compares a lock file's manifests on disk with those in a commit.
func Inspect(ctx context.Context, w *workspace.Workspace, commit Commit, entry git.Entry) (*Lock, error) {
	lock := &Lock{w: w, commit: commit, packager: packagers.Of(entry.Path)}
	dirty, err := lock.followed(ctx, entry.Path, lists.Filter(commit.Status.Entries, func(other git.Entry) bool {
		return !other.Ignored && lock.packager.IsManifest(other.Path)
	}))
	if err != nil {
		return nil, err
	}
	files, err := attribution.Inspect(ctx, w, append(dirty, entry))
	if err != nil {
		return nil, err
	}
	lock.File = files[len(dirty)]
	for _, file := range files[:len(dirty)] {
		compared, err := lock.compare(ctx, file)
		if err != nil {
			return nil, err
		}
		lock.manifests = append(lock.manifests, compared)
	}
	return lock, nil
}

func (l *Lock) compare(ctx context.Context, file *attribution.File) (manifest, error) {
	wanted, err := l.commit.Content(ctx, l.w, file.Entry)
	if err != nil {
		return manifest{}, err
	}
	committed, err := l.w.CheckedOut(ctx, file.Path, file.Head)
	if err != nil {
		return manifest{}, err
	}
	onDisk, err := snapshot.Read(l.w.Repo.Named(file.Path))
	return manifest{
		File: file, wanted: wanted,
		changed: !packagers.SameDependencies(file.Path, committed.Content, wanted.Content),
		left:    !packagers.SameDependencies(file.Path, onDisk.Content, wanted.Content) && l.byNeighbour(file),
	}, err
}

// byNeighbour reports whether somebody besides the caller changed a file. To the person, unknown work is their own.
func (l *Lock) byNeighbour(file *attribution.File) bool {
	credit := file.Credit()
	if l.w.Named() {
		return !credit.Only(l.w.Writer)
	}
	return slices.ContainsFunc(credit.Writers, func(name string) bool { return name != writer.Person })
}

// Needed reports whether the commit changes the dependencies in one of the lock file's manifests.
func (l *Lock) Needed() bool {
	return slices.ContainsFunc(l.manifests, func(m manifest) bool { return m.changed })
}

// Outruns reports whether the lock file on disk may hold a neighbour's dependency that the commit's manifests lack.
func (l *Lock) Outruns() bool {
	return slices.ContainsFunc(l.manifests, func(m manifest) bool { return m.left })
}

// Stored returns the lock file as the caller left it, if nobody else had changed it or its manifests by then.
func (l *Lock) Stored(ctx context.Context) (_ snapshot.File, found bool, _ error) {
	committed, err := l.File.Committed(ctx)
	if err != nil {
		return snapshot.File{}, false, err
	}
	last, first := l.lastOwnEdit(committed.Version)
	if !first || slices.ContainsFunc(l.manifests, func(m manifest) bool { return !l.wasAsWanted(m, last) }) {
		return snapshot.File{}, false, nil
	}
	stored, err := l.w.Store.Get(last.After)
	return stored, err == nil && stored.Exists(), nil // without the snapshot, the file can still be made again
}

func (l *Lock) isOwn(event journal.Event) bool {
	return l.w.Owns(event.Writer) && !event.Unsure && event.Kind != journal.Adopt
}

// lastOwnEdit returns the caller's last change to the lock file, and whether only its own led there from HEAD.
func (l *Lock) lastOwnEdit(committed snapshot.Version) (last journal.Event, first bool) {
	var reached snapshot.Version
	for _, event := range slices.Backward(lists.Filter(l.File.Events, journal.Event.HasContent)) {
		if last.Kind == "" {
			if !l.isOwn(event) {
				continue
			}
			last, reached = event, event.After
		}
		if !l.isOwn(event) || event.After != reached {
			break
		}
		if reached = event.Before; reached.ID == committed.ID {
			return last, true
		}
	}
	return last, false
}

// wasAsWanted reports whether a manifest had the commit's dependencies when the lock file was edited.
func (l *Lock) wasAsWanted(m manifest, edit journal.Event) bool {
	isWanted := func(version snapshot.Version) bool {
		file, err := l.w.Store.Get(version)
		return err == nil && packagers.SameDependencies(m.Path, file.Content, m.wanted.Content)
	}
	for _, event := range lists.Filter(journal.Following(m.Events, edit.Position()), journal.Event.HasContent) {
		switch {
		case event.Kind == journal.Adopt: // it says nothing of when the content came
		case isWanted(event.Before):
			return true
		default:
			return ofOneCall(edit, event) && isWanted(event.After)
		}
	}
	return !m.left
}

// ofOneCall reports whether two events were journalled at the end of one call. Their order then means nothing.
func ofOneCall(a, b journal.Event) bool {
	together := b.Time.Sub(a.Time).Abs() < time.Second
	return together && a.Writer == b.Writer && a.Kind == b.Kind && a.Turn == b.Turn && a.Note == b.Note
}

// contested returns the files in which the commit leaves a neighbour's changes out: manifests, or else the lock file.
func (l *Lock) contested() (files []*attribution.File) {
	for _, m := range l.manifests {
		if m.left {
			files = append(files, m.File)
		}
	}
	if len(files) == 0 {
		return []*attribution.File{l.File}
	}
	return files
}

// Refusal says why the lock file on disk does not fit the commit. The caller adds the ways out.
func (l *Lock) Refusal(code failure.Code) *failure.Error {
	shown := l.w.Paths.Shown(l.File.Path)
	if !l.Outruns() {
		return failure.New(code, "%s holds uncommitted versions by %s", shown, l.Neighbours()).About(l.File.Path)
	}
	left := attribution.Paths(l.contested())
	manifests := text.Some(l.w.Paths.AllTyped(left), 3)
	return failure.New(code, "%s goes with uncommitted changes to %s by %s", shown, manifests, l.Neighbours()).
		About(l.File.Path).About(left...)
}

// Neighbours names those whose changes the commit leaves out, for a sentence.
func (l *Lock) Neighbours() string {
	var steps []*weave.Step
	for _, file := range l.contested() {
		steps = append(steps, file.Steps...)
	}
	return attribution.Credit(steps).Besides(l.w.Writer)
}

// TakeAll is the command that commits the lock file with everybody's changes to its manifests.
func (l *Lock) TakeAll() string {
	var paths []string
	for _, m := range l.manifests {
		paths = append(paths, m.Path)
	}
	return l.w.Paths.Offer("commit -m MESSAGE --take", append(paths, l.File.Path)...)
}

func (l *Lock) dir() string { return path.Dir(l.File.Path) }
