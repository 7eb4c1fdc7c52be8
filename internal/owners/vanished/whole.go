package vanished

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Ignored and large files have no history of contents. The safety net lists a copy of each that it finds gone.

// putBack is the reason of the record that a copy by the safety net was restored.
const putBack = "as it was restored"

// NotePutBack records that some copies by the safety net are on disk again. Only their paths and versions count.
func NotePutBack(w *workspace.Workspace, restored ...journal.Copy) error {
	records := make([]journal.Copy, len(restored))
	for i, one := range restored {
		records[i] = journal.Copy{Time: time.Now(), Path: one.Path, Version: one.Version, Writer: w.Writer, Reason: putBack}
	}
	return w.Journal.AddCopies(records...)
}

// keptByNet returns the last content that the safety net found gone from the file, unless that is too old to matter.
// With onlyData it passes over the contents that a command wrote.
func (l *look) keptByNet(onlyData bool) (last journal.Copy, found bool) {
	for _, saved := range l.copies {
		if saved.Lost && !saved.Time.Before(last.Time) && (!onlyData || !saved.Made) {
			last = saved
		}
	}
	return last, l.isRecentLoss(last)
}

func (l *look) isRecentLoss(saved journal.Copy) bool {
	recent := l.w.Now.Sub(saved.Time) < journal.LastCopyLifetime && saved.Time.After(l.watched.Dismissed)
	return saved.Lost && recent && l.w.Store.Has(saved.Version)
}

// hiddenBy returns the copies of data that a later loss of the same file must not hide: the oldest that has not been
// put back, and the one under a command's output.
func (l *look) hiddenBy(last journal.Copy) (hidden []journal.Copy) {
	isAway := func(saved journal.Copy) bool {
		return l.isRecentLoss(saved) && !saved.Made && saved.Discarded && saved.Version != last.Version &&
			!l.wasPutBack(saved, saved.Version)
	}
	if at := slices.IndexFunc(l.copies, isAway); at >= 0 {
		hidden = append(hidden, l.copies[at])
	}
	if data, _ := l.keptByNet(true); last.Made && isAway(data) {
		hidden = append(hidden, data)
	}
	return hidden
}

// addKeptByNet adds the file's last loss, and the earlier ones that it would hide.
func (l *look) addKeptByNet(ctx context.Context) error {
	last, found := l.keptByNet(false)
	_, heldData := l.keptByNet(true)
	var hidden []journal.Copy
	if heldData = heldData && !safety.InUsualOutput(l.w, l.path); heldData {
		hidden = l.hiddenBy(last)
	}
	for _, data := range hidden {
		loss, lost, err := l.lossOf(ctx, data)
		if err != nil {
			return err
		}
		if loss.Kind = Overwritten; lost {
			l.losses = append(l.losses, loss)
		}
	}
	if !found {
		return nil
	}
	loss, lost, err := l.lossOf(ctx, last)
	if lost && loss.Kind == Overwritten {
		lost = last.Discarded && !last.Made && !l.wasPutBack(last, snapshot.Version{})
	}
	if loss.made = last.Made && !heldData; lost {
		l.losses = append(l.losses, loss)
	}
	return err
}

// wasPutBack reports whether the file has been restored since a loss: to a version, or to any if that is none.
func (l *look) wasPutBack(lost journal.Copy, to snapshot.Version) bool {
	counts := func(version snapshot.Version, when time.Time) bool {
		return when.After(lost.Time) && (!to.Exists() || version.ID == to.ID)
	}
	return slices.ContainsFunc(l.copies, func(later journal.Copy) bool {
		return later.Reason == putBack && counts(later.Version, later.Time)
	}) || slices.ContainsFunc(l.states, func(later state) bool {
		return later.isRestored() && counts(later.version, later.first.time)
	})
}

// lossOf describes a copy by the safety net as a loss, or reports false if it is on disk or was meant to go.
func (l *look) lossOf(ctx context.Context, saved journal.Copy) (Loss, bool, error) {
	isListed := func(loss Loss) bool { return loss.Version.ID == saved.Version.ID }
	if l.now.ID == saved.Version.ID || slices.ContainsFunc(l.losses, isListed) {
		return Loss{}, false, nil
	}
	var maker, remover *journal.Event
	for i, event := range l.events {
		if !event.HasContent() {
			continue
		}
		if isAfterCopy(event, saved) {
			remover = &l.events[i]
			break
		}
		maker = &l.events[i]
	}
	if maker != nil && maker.After.ID != saved.Version.ID && !l.w.Store.IsPlain(saved.Version) {
		maker = nil
	}
	kind, lost, err := l.kindOf(ctx, saved, maker, remover)
	taken := time.Unix(0, int64(saved.Position()))
	departure := journal.Departure{Version: saved.Version, Writers: l.names(maker), Seen: taken, Noticed: saved.Time}
	return Loss{Departure: departure, Path: l.path, Now: l.path, Kind: kind}, lost, err
}

// isAfterCopy reports whether an event came after a copy by the safety net, whose position is the time of copying.
// A neighbour's call can copy a file after a command has written it, and before that command's event is recorded.
func isAfterCopy(event journal.Event, saved journal.Copy) bool {
	taken := time.Unix(0, int64(saved.Position()))
	wasCreating := !event.Before.Exists() && !event.Began.IsZero() && event.Began.Before(taken)
	return event.Time.After(taken) && event.After.ID != saved.Version.ID && !wasCreating
}

// kindOf says how a copy by the safety net comes back, or reports false if it was meant to go.
// maker and remover are the events around it, if any.
func (l *look) kindOf(ctx context.Context, saved journal.Copy, maker, remover *journal.Event) (Kind, bool, error) {
	if remover != nil && (!mayWipe(remover, false) && !saved.Overwritten || maker != nil && l.isOwn(maker, remover)) {
		return 0, false, nil
	}
	taken := time.Unix(0, int64(saved.Position()))
	commits, err := l.commits.homesSince(l.path, taken, taken, saved.Time)
	if err != nil {
		return 0, false, err
	}
	for _, blob := range commits {
		if same, err := l.w.Store.IsBlob(saved.Version, blob.ID); same || err != nil {
			return 0, false, err
		}
	}
	if !disk.Exists(l.w.Repo.Named(l.path)) {
		if saved.Made && safety.InUsualOutput(l.w, l.path) {
			return Output, true, nil
		}
		return Removed, true, nil
	}
	if l.isAsCommitted(ctx) {
		return Removed, true, nil
	}
	return Overwritten, true, nil
}

// isAsCommitted reports whether the file is tracked, and holds nothing that is not committed.
func (l *look) isAsCommitted(ctx context.Context) bool {
	head, err := l.commits.head()
	if err != nil || l.isUncommitted {
		return false
	}
	blob, _ := l.commits.blobAt(ctx, head, l.path) // then it counts as overwritten, which replaces nothing
	return blob.Exists()
}

// IsStillDamaged reports whether a copy is of a nested repository's own file that a call wrote over, and that
// nothing has changed since.
func IsStillDamaged(w *workspace.Workspace, saved journal.Copy) bool {
	if !saved.Overwritten || !strings.Contains(saved.Path, "/.git/") {
		return false
	}
	file := w.Repo.Abs(saved.Path)
	now, err := snapshot.Read(file)
	return err == nil && now.Exists() && now.ID != saved.Version.ID && !disk.LastChange(file).After(saved.Time)
}

// byRepository replaces the losses in a nested repository that is gone with one for all of it, and adds one for each
// that is damaged.
// git removes files of its own all the time, so without their repository they are no loss.
func byRepository(w *workspace.Workspace, all []Loss) (losses []Loss) {
	gone := map[string]int{} // the place of each such repository among the losses
	holder := func(file string) (at int, found bool) {
		for ; file != "." && !found; file = path.Dir(file) {
			at, found = gone[file]
		}
		return at, found
	}
	for _, loss := range all {
		root, isMark := strings.CutSuffix(strings.TrimSuffix(loss.Path, "/HEAD"), "/.git")
		if _, known := holder(root); isMark && !known && !disk.Exists(w.Repo.Named(path.Join(root, ".git"))) {
			gone[root] = len(losses)
			loss.Path, loss.Now, loss.Kind, loss.Version = root, root, Repository, snapshot.Version{}
			losses = append(losses, loss)
		}
	}
	for _, loss := range all {
		root, _, isGits := strings.Cut(loss.Path, "/.git/")
		at, found := holder(loss.Path)
		isDamaged := func(saved journal.Copy) bool { return IsStillDamaged(w, saved) }
		if !found && isGits && loss.Kind == Overwritten && slices.ContainsFunc(w.Journal.Copies(loss.Path), isDamaged) {
			at, found = len(losses), true
			gone[path.Join(root, ".git")] = at
			losses = append(losses, Loss{Departure: loss.Departure, Path: root, Now: root, Kind: Repository})
			losses[at].Version = snapshot.Version{}
		}
		if found {
			losses[at].inner = append(losses[at].inner, loss.Path)
		} else if !isGits {
			losses = append(losses, loss)
		}
	}
	slices.SortStableFunc(losses, func(a, b Loss) int { return strings.Compare(a.Path, b.Path) })
	return losses
}
