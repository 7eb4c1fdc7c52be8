package attribution

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// An erasure is a writer's change that takes a file back to HEAD's content over a neighbour's uncommitted work.
// Later on, the contents alone cannot tell that from work that was committed and then reverted, so the event says it.
// The weave reads on past such an event, which makes it an ordinary overlap.

// MarkErasures sets Erases and ErasesLines on some new events, and returns the paths of those that are erasures.
// head is the commit that was checked out when they began, or "" for the present one.
func MarkErasures(ctx context.Context, w *workspace.Workspace, head string, events ...*journal.Event) ([]string, error) {
	var paths, marked []string
	events = lists.Filter(events, func(event *journal.Event) bool { return mayErase(w, *event) })
	for _, event := range events {
		paths = append(paths, event.Path)
	}
	var err error
	if head == "" && len(events) > 0 {
		if head, err = w.Repo.Head(ctx); err != nil {
			return nil, err
		}
	}
	committed, err := w.Repo.BlobsAt(ctx, head, paths)
	if err != nil {
		return nil, err
	}
	commits := &laterCommits{}
	for _, event := range events {
		history := commits.endErasures(ctx, w, w.Journal.History(event.Path))
		erases, err := isErasure(ctx, w, history, *event, committed[event.Path])
		if event.Erases, event.ErasesLines = erases, erases; erases {
			marked = append(marked, event.Path)
		} else if err == nil && event.After.Exists() && !event.Reset && isEdit(event.Kind) {
			event.ErasesLines, err = erasesLines(ctx, w, history, *event, committed[event.Path])
		}
		event.Head = head
		if err != nil {
			return marked, err
		}
	}
	return marked, nil
}

// mayErase rules nearly every event out without asking git. A change that is only likely may be the person's
// git reset, and counts as vanished work.
func mayErase(w *workspace.Workspace, event journal.Event) bool {
	isCertain := event.Writer != "" && !event.Likely && !event.Unsure
	isPlain := event.From == "" && event.To == "" && len(event.Parts) == 0
	if !isCertain || !isPlain || w.Repo.Outside || w.Config.Communal(event.Path) {
		return false
	}
	recall := w.Journal.History
	if event.Kind.Cooperative() { // these come by the thousand
		recall = w.Journal.Latest
	}
	history := recall(event.Path)
	isRivals := func(e journal.Event) bool {
		bothCooperate := e.Kind.Cooperative() && event.Kind.Cooperative()
		return e.Writer != "" && e.Writer != event.Writer && e.HasContent() && !bothCooperate
	}
	mayBeHeads := func(e journal.Event) bool {
		return e.Before.ID == event.After.ID || e.NewHead.Exists() && e.NewHead.ID == event.After.ID
	}
	rivals := lists.Filter(history, isRivals)
	return len(rivals) > 0 && (slices.ContainsFunc(history, mayBeHeads) || mayEraseLines(w, event, rivals))
}

func isEdit(kind journal.Kind) bool { return kind.DirectEdit() || kind.Cooperative() }

func isErasure(
	ctx context.Context, w *workspace.Workspace, history []journal.Event, event journal.Event, head git.Blob,
) (bool, error) {
	content, err := w.Store.Get(event.Before)
	if err != nil { // work that has no snapshot cannot be given back
		return false, nil
	}
	entry := git.Change{Path: event.Path, Old: head, New: head}.Entry()
	before := &File{Entry: entry, Events: history, workspace: w, contentKnown: true}
	before.contents.Current = content
	committed, err := before.Committed(ctx)
	if err != nil || committed.ID != event.After.ID || !head.Exists() && w.Repo.Ignores(ctx, event.Path) {
		return false, err
	}
	if err := before.attribute(ctx, content); err != nil {
		return false, err
	}
	isNeighbours := func(step *weave.Step) bool {
		mayBePersonsFile := step.Likely && !head.Exists()
		return step.Writer != "" && !step.Unsure && !mayBePersonsFile && step.Writer != w.Heir(event.Writer)
	}
	if event.After == committed.Version && slices.ContainsFunc(before.Steps, isNeighbours) {
		return true, nil
	}
	// The neighbour's lines may have gone earlier, while the file still had other changes.
	event.Erases, event.Seq = true, journal.PositionAfter(history)
	history = append(slices.Clip(history), event)
	after, err := replayed(ctx, w, history, head, snapshot.File{Version: event.After, Content: committed.Content})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(after.Erased(), func(o weave.Overlap) bool {
		return slices.ContainsFunc(o.Steps(), isNeighbours)
	}), nil
}

// laterCommits remembers which paths the commits since some earlier ones have changed.
type laterCommits struct {
	mutex   sync.Mutex
	changed map[string]git.PathSet // by the earlier commit
}

// endErasures unmarks a history's erasures that are over.
func (c *laterCommits) endErasures(ctx context.Context, w *workspace.Workspace, history []journal.Event) []journal.Event {
	for i, event := range history {
		if event.Erases {
			history[i].Erases = c.stands(ctx, w, event)
		}
	}
	return history
}

// stands reports whether erased work can still be committed: its content is sure to be kept, no commit has changed the
// file or put another in its way, and it is no new file that git has since been told to ignore.
func (c *laterCommits) stands(ctx context.Context, w *workspace.Workspace, erasure journal.Event) bool {
	if w.Now.Sub(erasure.Time) >= journal.LastCopyLifetime || !isKept(w, erasure.Before) {
		return false
	}
	changed := c.since(ctx, w, erasure.Head)
	if changed.Covers(erasure.Path) {
		return false
	}
	if erasure.After.Exists() {
		return true
	}
	for path := range changed {
		if strings.HasPrefix(path, erasure.Path+"/") {
			return false
		}
	}
	return !w.Repo.Ignores(ctx, erasure.Path)
}

// isKept reports whether a content can be read, from the store or else from git.
func isKept(w *workspace.Workspace, version snapshot.Version) bool {
	if !version.Exists() || w.Store.Has(version) {
		return true
	}
	_, err := w.Store.Get(version)
	return err == nil
}

func (c *laterCommits) since(ctx context.Context, w *workspace.Workspace, commit string) git.PathSet {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if known, asked := c.changed[commit]; asked {
		return known
	}
	var changes []git.Change
	head, err := w.Repo.Head(ctx)
	if err == nil && head != commit {
		if commit != "" {
			head = commit + "..." + head // HEAD may have gone back, or to another branch
		}
		changes, err = w.Repo.ChangesIn(ctx, head)
	}
	paths := git.NewPathSet(git.ChangedPaths(changes))
	paths["."] = err != nil // the commit is gone, so any file may have been committed since
	if c.changed == nil {
		c.changed = map[string]git.PathSet{}
	}
	c.changed[commit] = paths
	return paths
}

// Erased lists the overlaps between named writers that leave no trace on disk.
// Lines that an unknown writer has taken away count as vanished work.
func (f *File) Erased() []weave.Overlap {
	if f.woven == nil {
		return nil
	}
	return lists.Filter(f.woven.Erased(), func(o weave.Overlap) bool {
		return !slices.ContainsFunc(o.Sides, func(side weave.Side) bool { return side.Writer == "" })
	})
}

// InspectErased returns the files under paths, or in the whole tree, that status does not list because an erasure has
// left them as in HEAD. It takes those in which wanted accepts a writer of the erased work.
func InspectErased(
	ctx context.Context, w *workspace.Workspace, status *git.Status, paths []string, wanted func(writer string) bool,
) ([]*File, error) {
	listed, under := w.Journal.Erasures(), git.NewPathSet(paths)
	if len(listed) == 0 {
		return nil, nil
	}
	stack := w.Journal.StackOf(w.Writer) // in its files, the caller's view stands in for HEAD
	clean := lists.Filter(slices.Sorted(maps.Keys(listed)), func(path string) bool {
		isAsked := len(paths) == 0 || under.Covers(path)
		return isAsked && !status.Touches(path) && !stack.Touches(path)
	})
	committed, err := w.Repo.BlobsAt(ctx, status.Head, clean)
	if err != nil {
		return nil, err
	}
	entries := make([]git.Entry, len(clean))
	for i, path := range clean {
		entries[i] = git.Change{Path: path, Old: committed[path], New: committed[path]}.Entry()
	}
	files, err := Inspect(ctx, w, entries)
	if err != nil {
		return nil, err
	}
	ended := map[string]time.Time{}
	files = lists.Filter(files, func(file *File) bool {
		var writers []string
		if file.woven != nil {
			writers = file.woven.ErasedWriters()
		}
		// A path is listed just before its event is journalled.
		if len(writers) == 0 && time.Since(listed[file.Path]) > time.Minute {
			ended[file.Path] = listed[file.Path]
		}
		return slices.ContainsFunc(writers, wanted)
	})
	_ = w.Journal.UnlistErasures(ended) // that only saves work, so a caller that may not write says nothing
	return files, nil
}

// Anybody makes InspectErased take every writer's work.
func Anybody(string) bool { return true }

// Present makes InspectErased take the work of the caller, the person and the writers that are still active.
func Present(w *workspace.Workspace) func(string) bool {
	return func(name string) bool { return name == w.Writer || name == writer.Person || w.IsActive(name) }
}

// WithFiles returns a status that lists some more files.
func WithFiles(status *git.Status, files []*File) *git.Status {
	if len(files) == 0 {
		return status
	}
	more := *status
	more.Entries = slices.Clone(status.Entries)
	for _, file := range files {
		more.Entries = append(more.Entries, file.Entry)
	}
	slices.SortFunc(more.Entries, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	return &more
}
