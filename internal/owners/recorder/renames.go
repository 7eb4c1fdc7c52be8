package recorder

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A missingFile is one that the journal last saw on disk, and that is no longer there.
type missingFile struct {
	path    string
	history []journal.Event
	last    journal.Event // the last with a content
}

// names lists the paths that the file has had, the latest first.
func (m missingFile) names() []string {
	names := []string{m.path}
	for _, event := range slices.Backward(m.history) {
		if event.From != "" {
			names = append(names, event.From)
		}
	}
	return names
}

// committedAs returns what a commit has of the file, under the latest of its names that is among the commit's blobs.
func (m missingFile) committedAs(blobs map[string]git.Blob) git.Blob {
	for _, name := range m.names() {
		if blobs[name].Exists() {
			return blobs[name]
		}
	}
	return git.Blob{}
}

// FollowRenames journals the renames that no call was seen making, such as the person's, so that a file's history goes
// with it. It starts no git process unless a file with recent work is missing.
func FollowRenames(ctx context.Context, w *workspace.Workspace) {
	if w.Repo.Outside {
		return
	}
	missing := missingFiles(w, recentPaths(w))
	if len(missing) == 0 {
		return
	}
	missing, err := followCommitted(ctx, w, missing)
	if err == nil {
		err = followUncommitted(ctx, w, missing)
	}
	w.Console.WarnIfUnjournalled(err)
}

// followRenamesTo is FollowRenames before a call that may write some files. It spares the hook that search unless one
// of the files has no history, as is so for a file that the person has just renamed.
func followRenamesTo(ctx context.Context, w *workspace.Workspace, files map[string]snapshot.Version) {
	for path, version := range files {
		if version.Exists() && !w.Journal.HasHistory(path) {
			FollowRenames(ctx, w)
			return
		}
	}
}

// recentPaths lists the paths that may hold uncommitted work, without reading every history.
func recentPaths(w *workspace.Workspace) []string {
	const mostEvents = 4000
	watched := w.Journal.Watched()
	paths := slices.Concat(watched.Paths, Sighted(w), watched.Departed())
	for _, event := range w.Journal.NewSince(watched.Until, mostEvents) {
		if event.Path != "" && event.Kind != journal.Read {
			paths = append(paths, event.Path)
		}
	}
	return lists.Distinct(paths)
}

// missingFiles leaves out a file that an open call saw on disk: that call may have moved it, and journals so itself.
func missingFiles(w *workspace.Workspace, paths []string) (missing []missingFile) {
	paths = lists.Filter(paths, func(path string) bool {
		return !isFile(w, path) && journal.LastContent(w.Journal.Latest(path)).After.Exists()
	})
	if len(paths) == 0 {
		return nil
	}
	open := lists.Filter(w.Journal.Calls(), func(call journal.Call) bool { return attribution.MayBeRunning(w, call) })
	for _, path := range paths {
		if !slices.ContainsFunc(open, func(call journal.Call) bool { return call.Before[path].Exists() }) {
			history := w.Journal.History(path)
			missing = append(missing, missingFile{path, history, journal.LastContent(history)})
		}
	}
	return missing
}

func isFile(w *workspace.Workspace, path string) bool {
	return disk.Exists(w.Repo.Named(path)) && !disk.IsDir(w.Repo.Abs(path))
}

// followCommitted follows the renames in the commits that HEAD has gained since each file's last change.
// It returns the files that are still missing, under their latest names.
func followCommitted(ctx context.Context, w *workspace.Workspace, missing []missingFile) ([]missingFile, error) {
	var still []missingFile
	head, err := w.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	moves, since := w.Repo.HeadMoves(ctx), map[string]map[string]string{head: nil}
	committedAs := func(file missingFile) string {
		for _, commit := range moves.At(file.last.Time) {
			if _, asked := since[commit]; !asked {
				since[commit], _ = w.Repo.Renamed(ctx, commit, head) // an old commit may have been pruned
			}
			for _, name := range file.names() {
				if path := since[commit][name]; path != "" {
					return path
				}
			}
		}
		return ""
	}
	for _, file := range missing {
		path := committedAs(file)
		if path == "" || slices.Contains(file.names(), path) {
			still = append(still, file)
			continue
		}
		if err := recordRename(w, file, path); err != nil {
			return nil, err
		}
		still = append(still, missingFiles(w, []string{path})...)
	}
	return still, nil
}

// followUncommitted looks for the missing files among the new ones, at the paths that they had before,
// and last among those that they may have replaced.
func followUncommitted(ctx context.Context, w *workspace.Workspace, missing []missingFile) error {
	if len(missing) == 0 {
		return nil
	}
	status, err := w.Repo.Status(ctx, git.StatusOptions{})
	if err != nil {
		return err
	}
	var names, places []string
	for _, file := range missing {
		names = append(names, file.names()...)
	}
	for _, entry := range attribution.WithoutLitter(ctx, w, status.Entries) {
		if !entry.Head.Exists() {
			places = append(places, entry.Path)
		}
	}
	committed, err := w.Repo.BlobsAt(ctx, status.Head, names)
	if err != nil {
		return err
	}
	matching := newMatching(w)
	// A file that is as committed under an earlier name was not renamed back, or a reset would hide the rename's loss.
	changed := lists.Filter(names, func(name string) bool {
		_, listed := status.Find(name)
		return listed || !committed[name].Exists()
	})
	for _, path := range lists.Distinct(append(places, changed...)) {
		if isFile(w, path) {
			matching.addPlace(path, w.Journal.History(path))
		}
	}
	for _, file := range missing {
		matching.addFile(ctx, file.path, file.last, file.committedAs(committed))
	}
	moved := matching.pairs()
	var unplaced []missingFile
	for _, file := range missing {
		if path, found := moved[file.path]; found {
			err = errors.Join(err, recordRename(w, file, path))
		} else {
			unplaced = append(unplaced, file)
		}
	}
	return errors.Join(err, followReplacements(ctx, w, unplaced, status))
}

// recordRename journals a rename by nobody known. It changes no line: an edit that came with it is then a gap in the
// history, like any other by the person. The new path comes first, so that a kill in between loses no history.
func recordRename(w *workspace.Workspace, file missingFile, path string) error {
	if isFile(w, file.path) { // an editor was only saving it
		return nil
	}
	content := file.last.After
	rename := journal.Event{
		Kind: journal.Rename, Time: file.last.Time, Path: path, From: file.path, Before: content, After: content,
	}
	history, err := w.Journal.Lock(path, w.Repo.Abs(path))
	if err != nil {
		return err
	}
	err = history.Inherit(file.history, rename)
	history.Release()
	if err != nil {
		return err
	}
	return recordMovedAway(w, file, path)
}

// recordMovedAway ends a file's history at its old path, once its lines are journalled at the new one.
func recordMovedAway(w *workspace.Workspace, file missingFile, path string) error {
	if err := w.Journal.Watch([]string{path}); err != nil {
		return err
	}
	history, err := w.Journal.Lock(file.path, w.Repo.Abs(file.path))
	if err != nil {
		return err
	}
	defer history.Release()
	removal := journal.Event{Kind: journal.Rename, Time: w.Now, Path: file.path, To: path, Before: file.last.After}
	if _, err := history.Insert(removal, journal.LastPosition(file.history)); !errors.Is(err, journal.ErrExplained) {
		return err
	}
	return nil
}

// findEditedRenames pairs the files that a call deleted while they were uncommitted with new ones that resemble them.
func findEditedRenames(ctx context.Context, w *workspace.Workspace, call journal.Call, findings []attribution.Finding) {
	deleted, created := map[string]*attribution.Finding{}, map[string]*attribution.Finding{}
	for i := range findings {
		switch finding := &findings[i]; {
		case !finding.Before.Exists():
			created[finding.Path] = finding
		case !finding.After.Exists() && finding.To == "" && call.Before[finding.Path].Exists():
			deleted[finding.Path] = finding
		}
	}
	if len(deleted) == 0 || len(created) == 0 {
		return
	}
	committed, _ := w.Repo.BlobsAt(ctx, call.Head, slices.Collect(maps.Keys(deleted))) // else all lines count as work
	matching := newMatching(w)
	for _, path := range slices.Sorted(maps.Keys(created)) {
		matching.addPlace(path, nil)
	}
	for _, path := range slices.Sorted(maps.Keys(deleted)) {
		matching.addFile(ctx, path, journal.Event{After: deleted[path].Before}, committed[path])
	}
	for from, to := range matching.pairs() {
		created[to].From, created[to].Before, deleted[from].To = from, deleted[from].Before, to
	}
}

// unpairResets takes back the guess of a rename where a call has only brought a missing file back as it is committed.
// That is what a reset does to a rename, and as a second rename it would hide the loss of the first.
func unpairResets(ctx context.Context, w *workspace.Workspace, call journal.Call, findings []attribution.Finding) {
	var returned []string
	for _, finding := range findings {
		if _, listed := call.Before[finding.Path]; listed && finding.From != "" && call.Moves[finding.Path] == "" {
			returned = append(returned, finding.Path)
		}
	}
	if len(returned) == 0 {
		return
	}
	// On an unborn branch these fail, and nothing is committed.
	then, _ := w.Repo.BlobsAt(ctx, cmp.Or(call.Head, "HEAD"), returned)
	now, _ := w.Repo.BlobsAt(ctx, "HEAD", returned)
	reset := git.PathSet{}
	for i, finding := range findings {
		if finding.From == "" || !then[finding.Path].Exists() {
			continue
		}
		if committed, err := w.CheckedOut(ctx, finding.Path, now[finding.Path]); err == nil && committed.ID == finding.After.ID {
			findings[i].From, findings[i].Before, reset[finding.Path] = "", snapshot.Version{}, true
		}
	}
	for i, finding := range findings {
		if reset[finding.To] {
			findings[i].To = ""
		}
	}
}
