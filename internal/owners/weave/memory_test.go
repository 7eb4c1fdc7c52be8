package weave_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
)

// A memoryTree journals what the commands would, without git or a disk.
type memoryTree struct {
	t                          testing.TB
	path                       string
	committed, current, undone snapshot.File
	events                     []journal.Event
	store                      map[string][]byte
	pastHeads                  []snapshot.File
	turns                      map[string][]int // how many past heads there were when each began
	refusal                    error
	merge                      weave.Merger // nil leaves git's check out, which takes a process each time
	clock                      int64
	isFollowUp                 bool
	isWhole                    func(content string) bool // if set, tells whether all of its blocks are
}

func plantInMemory(t *testing.T, content string) tree { return newMemoryTree(t, "file", content) }

func newMemoryTree(t testing.TB, path, content string) *memoryTree {
	m := &memoryTree{t: t, path: path, store: map[string][]byte{}, turns: map[string][]int{}}
	m.committed = m.file(content)
	m.current = m.committed
	return m
}

func (m *memoryTree) file(content string) snapshot.File {
	file := snapshot.NewFile([]byte(content), git.ModeFile)
	m.store[file.ID] = file.Content
	return file
}

// refused reports a refusal, which it remembers, and fails on any other error.
func (m *memoryTree) refused(err error) bool {
	var tangle *weave.Tangle
	var contested *weave.Contested
	if err != nil && !errors.As(err, &tangle) && !errors.As(err, &contested) {
		m.t.Fatal(err)
	}
	m.refusal = err
	return err != nil
}

// checkedByGit makes the tree check its results as the commands do.
func (m *memoryTree) checkedByGit() *memoryTree {
	m.merge = func(base, ours, theirs []byte) ([]byte, bool, error) {
		return merge.ByLines(m.t.Context(), merge.Sides{Base: base, Ours: ours, Theirs: theirs})
	}
	return m
}

func (m *memoryTree) record(writer string, event journal.Event) {
	m.clock++
	event.Writer, event.Turn, event.Time = writer, len(m.turns[writer]), time.Unix(m.clock, 0)
	m.events = append(m.events, event)
}

func (m *memoryTree) change(writer string, kind journal.Kind, next weave.Rendering) {
	if file := m.file(string(next.Content)); file.Version != m.current.Version {
		m.record(writer, journal.Event{Kind: kind, Likely: kind == journal.Pull, Before: m.current.Version, After: file.Version, Hunks: next.FromCurrent(), Flipped: next.Flipped})
		m.current = file
	}
}

func (m *memoryTree) replay() (*weave.Chain, weave.Contents) {
	return weave.NewChain(m.events, m.committed.Version, m.current.Version), weave.Contents{
		Head: m.committed, Current: m.current, Path: m.path,
		Load: func(v snapshot.Version) (snapshot.File, error) {
			content, stored := m.store[v.ID]
			if !stored && v.Exists() {
				return snapshot.File{}, snapshot.ErrUnavailable
			}
			return snapshot.File{Version: v, Content: content}, nil
		},
	}
}

func (m *memoryTree) woven() *weave.Weave {
	chain, contents := m.replay()
	return chain.Weave(contents)
}

func (m *memoryTree) request(writer string) weave.Request {
	return weave.Request{Writer: writer, Merge: m.merge}
}

func (m *memoryTree) disk() string     { return string(m.current.Content) }
func (m *memoryTree) head() string     { return string(m.committed.Content) }
func (m *memoryTree) commitAll(string) { m.commit(m.disk()) }

func (m *memoryTree) commit(content string) {
	if content != m.head() {
		m.pastHeads, m.committed = append(m.pastHeads, m.committed), m.file(content)
	}
}

func (m *memoryTree) edit(writer, content string) {
	m.change(writer, journal.Edit, weave.Rendering{File: m.file(content)})
}

func (m *memoryTree) checkpoint(writer string) {
	m.turns[writer] = append(m.turns[writer], len(m.pastHeads))
}

func (m *memoryTree) commitMine(writer string) bool {
	woven := m.woven()
	mine, err := woven.Share(m.request(writer))
	if m.refused(err) {
		return m.tryWaysOut(writer, func(m *memoryTree) bool { return m.commitMine(writer) })
	}
	if !mine.Found || mine.Version == m.committed.Version {
		return true
	}
	if m.commit(string(mine.Content)); !mine.Sole {
		m.record(writer, woven.Anchor(mine))
	}
	return true
}

func (m *memoryTree) discard(writer string) bool {
	rest, err := m.woven().Discard(m.request(writer))
	if m.refused(err) {
		return m.tryWaysOut(writer, func(m *memoryTree) bool { return m.discard(writer) })
	}
	if rest.Sole && string(rest.Content) != m.head() { // as the command does
		rest.Rendering = weave.Rendering{File: m.file(m.head())}
	}
	if rest.Found {
		m.change(writer, journal.Discard, rest.Rendering)
	}
	return true
}

func (m *memoryTree) rewind(writer string, turn int) bool {
	chain, contents := m.replay()
	pastHeads := slices.Clone(m.pastHeads[m.turns[writer][turn-1]:])
	slices.Reverse(pastHeads)
	undone, err := chain.Undo(contents, pastHeads, func(step *weave.Step) bool {
		return step.Writer == writer && step.Turn >= turn && step.Kind != journal.Pull
	}, m.merge)
	if len(undone.Blockers) > 0 {
		err = &weave.Contested{Overlaps: undone.Overlaps}
	}
	if m.refused(err) {
		return m.tryWaysOut(writer, func(m *memoryTree) bool { return m.rewind(writer, turn) })
	}
	m.undone = m.current
	m.change(writer, journal.Rewind, undone.Rendering)
	return true
}

func (m *memoryTree) undoRewind(writer string) {
	m.change(writer, journal.Restore, weave.Rendering{File: m.undone})
}

func (m *memoryTree) pull(writer, text string) bool {
	opening := m.head()[:min(len(text), len(m.head()))]
	if !strings.HasPrefix(m.disk(), opening) || m.head() == "" { // the two changes would meet
		return false
	}
	if m.disk() == m.head() {
		m.current = m.file(text + m.disk())
	} else {
		m.change(writer, journal.Pull, weave.Rendering{File: m.file(text + m.disk())})
		pull := &m.events[len(m.events)-1]
		pull.OldHead, pull.NewHead = m.committed.Version, m.file(text+m.head()).Version
	}
	m.commit(text + m.head())
	return true
}
