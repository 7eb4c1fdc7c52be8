package recorder

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A matching works out which new files are missing ones under other names. It follows git's rule, that half of the
// content must be the same, and asks one thing more: that some of the missing file's uncommitted lines are there.
// A file that only resembles a deleted one must not make that work look safe.
type matching struct {
	w        *workspace.Workspace
	places   []*place
	matches  []match
	compared int
}

// mostCompared bounds the pairs of unequal files that are compared line by line.
const mostCompared = 50_000

// A place is a file that a missing one may have become.
type place struct {
	path    string
	history []journal.Event
	size    int64
	onDisk  *sample // once it has been read
}

type sample struct {
	snapshot.File
	lines map[string]int
}

func newSample(file snapshot.File) *sample {
	s := &sample{file, map[string]int{}}
	for line := range strings.Lines(string(file.Content)) {
		if line = strings.TrimSpace(line); line != "" {
			s.lines[line]++
		}
	}
	return s
}

// likeness is the part of the larger content that both have, from 0 to 1.
func (s *sample) likeness(other *sample) float64 {
	var common, own, others int
	for line, count := range s.lines {
		own, common = own+count*len(line), common+min(count, other.lines[line])*len(line)
	}
	for line, count := range other.lines {
		others += count * len(line)
	}
	return float64(common) / float64(max(own, others, 1))
}

type match struct {
	from, to string
	likeness float64 // above 1 for the same bytes
}

func newMatching(w *workspace.Workspace) *matching { return &matching{w: w} }

func (m *matching) addPlace(path string, history []journal.Event) {
	m.places = append(m.places, &place{path: path, history: history, size: m.w.Stamp(path).Size})
}

// addFile compares a missing file with all places. last is its last event, and base what HEAD has of it.
func (m *matching) addFile(ctx context.Context, path string, last journal.Event, base git.Blob) {
	file, err := m.w.Store.Get(last.After)
	if err != nil || len(file.Content) == 0 {
		return
	}
	committed, _ := m.w.CheckedOut(ctx, path, base) // without it, every line counts as work
	missing, inHead := newSample(file), newSample(committed).lines
	var work []string
	for line, count := range missing.lines {
		if count > inHead[line] {
			work = append(work, line)
		}
	}
	for _, place := range m.places {
		arrived := m.onArrival(place, last.Position(), int64(len(file.Content)))
		switch {
		case arrived == nil:
		case arrived.ID == file.ID:
			m.matches = append(m.matches, match{path, place.path, 2})
		case m.compared < mostCompared:
			m.compared++
			isThere := func(line string) bool { return arrived.lines[line] > inHead[line] }
			holdsWork := len(work) == 0 || slices.ContainsFunc(work, isThere)
			if likeness := missing.likeness(arrived); holdsWork && likeness >= 0.5 {
				m.matches = append(m.matches, match{path, place.path, likeness})
			}
		}
	}
}

// onArrival returns what a place first held after a position. It returns nil if the journal shows that the file came
// there in another way, or if its size is too far from the given one.
func (m *matching) onArrival(p *place, after journal.Position, size int64) *sample {
	later := journal.SinceArrival(p.history, after)
	earlier := journal.LastContent(p.history[:len(p.history)-len(later)])
	var arrived *sample
	if first := slices.IndexFunc(later, journal.Event.HasContent); first >= 0 {
		file, err := m.w.Store.Get(later[first].Before)
		if err != nil || later[first].From != "" {
			return nil
		}
		arrived = newSample(file)
	} else if p.size <= 2*size && size <= 2*p.size {
		if p.onDisk == nil {
			file, _ := snapshot.Read(m.w.Repo.Named(p.path)) // what cannot be read matches nothing
			p.onDisk = newSample(file)
		}
		arrived = p.onDisk
	}
	if arrived == nil || !arrived.Exists() || arrived.ID == earlier.After.ID {
		return nil
	}
	return arrived
}

// pairs returns each missing file's new path. The closest contents pair first, and among equals the closest names.
func (m *matching) pairs() map[string]string {
	slices.SortStableFunc(m.matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.likeness, a.likeness), commonEnding(b.from, b.to)-commonEnding(a.from, a.to))
	})
	moved, taken := map[string]string{}, git.PathSet{}
	for _, match := range m.matches {
		if moved[match.from] == "" && !taken[match.to] {
			moved[match.from], taken[match.to] = match.to, true
		}
	}
	return moved
}

func commonEnding(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[len(a)-1-length] == b[len(b)-1-length] {
		length++
	}
	return length
}
