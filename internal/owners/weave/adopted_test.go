package weave_test

import (
	"testing"

	"github.com/cotenant/cotenant/internal/owners/weave"
)

func (m *memoryTree) adoptAll(writer, from string) {
	adoption, _ := m.woven().Adopt(writer, func(s *weave.Step) bool { return s.Writer == from }, func(_, _ int) bool { return true })
	m.record(writer, adoption.Event)
}

func TestAStepStaysUncommittedWhenItIsAdoptedAfterALateReturn(t *testing.T) {
	m := afterALateReturn(t)
	m.adoptAll("eve", "ann")
	m.edit("bob", "ann\n1\n2\nbob\n3\n4\ndan\n")
	if !m.commitMine("bob") || m.head() != "1\n2\nbob\n3\n4\ndan\n" {
		t.Fatalf("HEAD has %q: %v", m.head(), m.refusal)
	}
}

func TestCommittingAnAdoptedStepLeavesTheStepsBeforeTheAdoptionUncommitted(t *testing.T) {
	m := newMemoryTree(t, "file", "1\n2\n3\n").checkedByGit()
	m.edit("bob", "bob\n1\n2\n3\n")
	m.edit("ann", "bob\n1\nann\n2\n3\n")
	m.edit("dan", "bob\n1\nann\n2\ndan\n3\n")
	m.adoptAll("cat", "bob")
	m.commitMine("cat")
	m.edit("eve", m.disk()+"eve\n")
	m.commitMine("eve")
	if !m.commitMine("dan") || m.head() != "bob\n1\n2\ndan\n3\neve\n" {
		t.Fatalf("HEAD has %q: %v", m.head(), m.refusal)
	}
}

func TestAnAdoptedEditThatBeginsTheHistoryIsPartedFromANeighbours(t *testing.T) {
	adopted := func() *memoryTree {
		m := newMemoryTree(t, "file", "1\n2\n3\n4\n5\n")
		m.edit("", "save\n1\n2\n3\n4\n")
		m.withhold()
		m.adoptAll("bob", "")
		m.edit("cat", "save\n1\n2\ncat\n3\n4\n")
		return m
	}
	if m := adopted(); !m.commitMine("bob") || m.head() != "save\n1\n2\n3\n4\n" {
		t.Errorf("HEAD has %q: %v", m.head(), m.refusal)
	}
	m := adopted()
	if m.edit("bob", "bob\n"+m.disk()); !m.discard("bob") || m.disk() != "1\n2\ncat\n3\n4\n5\n" {
		t.Errorf("the disk has %q: %v", m.disk(), m.refusal)
	}
}
