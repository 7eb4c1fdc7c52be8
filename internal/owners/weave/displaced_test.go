package weave_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// functionsNamed makes Go source with a function for each name. One with a + has gained a statement.
func functionsNamed(names string) string {
	source := "package p\n\n"
	for name := range strings.FieldsSeq(names) {
		name, added, _ := strings.Cut(name, "+")
		if added != "" {
			added = "\t" + added + "()\n"
		}
		source += fmt.Sprintf("func %s() {\n%s\tprint(%q)\n}\n\n", name, added, name)
	}
	return source + "var end int\n"
}

func (m *memoryTree) mustCommit(writer, want string) {
	m.t.Helper()
	if !m.commitMine(writer) || m.head() != functionsNamed(want) {
		m.t.Fatalf("%s committed (%v)\n%s\nand not %s", writer, m.refusal, m.head(), want)
	}
}

// A merge, or a person, may commit a block in another place than it has on disk.
func TestABlockThatHeadHasElsewhereIsCommitted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ head, anns, cats string }{
		"swapped with a neighbour's": {"a bob ann b c", "a bob ann b c more", "a bob+cat ann+cat2 b c more"},
		"further down":               {"a bob b ann c", "a bob b ann c more", "a bob+cat b ann+cat2 c more"},
		"further up":                 {"bob a ann b c", "bob a ann b c more", "bob+cat a ann+cat2 b c more"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMemoryTree(t, "p.go", functionsNamed("a b c")).checkedByGit()
			m.edit("ann", functionsNamed("a ann b c"))
			m.edit("bob", functionsNamed("a ann bob b c"))
			m.commit(functionsNamed(c.head))
			m.mustCommit("ann", c.head)
			m.mustCommit("bob", c.head)
			m.edit("ann", functionsNamed("a ann bob b c more"))
			m.edit("cat", functionsNamed("a ann+cat2 bob+cat b c more"))
			m.edit("dan", functionsNamed("dan a ann+cat2 bob+cat b c more"))
			m.mustCommit("ann", c.anns)
			m.mustCommit("bob", c.anns)
			m.mustCommit("cat", c.cats)
			for _, writer := range []string{"ann", "bob", "dan"} {
				if !m.discard(writer) {
					t.Fatal(m.refusal)
				}
			}
			if m.disk() != functionsNamed("a ann+cat2 bob+cat b c more") {
				t.Errorf("the discards left\n%s", m.disk())
			}
		})
	}
}

func TestABlockThatHeadHasBeyondAnUncommittedMoveIsCommitted(t *testing.T) {
	t.Parallel()
	m := newMemoryTree(t, "p.go", functionsNamed("a b c d e")).checkedByGit()
	m.edit("bob", functionsNamed("b c d a e"))
	m.edit("ann", functionsNamed("b c d ann a e"))
	m.mustCommit("bob", "b c d a e")
	m.edit("bob", functionsNamed("a b c d ann e"))
	m.commit(functionsNamed("b c d a ann e"))
	m.edit("cat", functionsNamed("a b+cat c d ann e"))
	m.mustCommit("cat", "b+cat c d a ann e")
	m.mustCommit("ann", "b+cat c d a ann e")
	m.mustCommit("bob", "a b+cat c d ann e")
}

// Wherever HEAD has one of the functions, each commit adds its writer's new ones and nothing else.
func TestSharesBesideADisplacedBlock(t *testing.T) {
	t.Parallel()
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 7))
		disk := []string{"a", "b", "c"}
		m := newMemoryTree(t, "p.go", functionsNamed("a b c"))
		add := func(round int) {
			for _, writer := range writers {
				disk = slices.Insert(disk, random.IntN(len(disk)+1), fmt.Sprint(writer, round))
				m.edit(writer, functionsNamed(strings.Join(disk, " ")))
			}
		}
		add(1)
		from := random.IntN(len(disk))
		head := slices.Insert(slices.Delete(slices.Clone(disk), from, from+1), random.IntN(len(disk)), disk[from])
		if random.IntN(2) == 0 {
			m.commit(functionsNamed(strings.Join(head, " ")))
			add(2)
		} else {
			add(2)
			m.commit(functionsNamed(strings.Join(head, " ")))
		}
		for _, at := range random.Perm(len(writers)) {
			before, own := m.head(), fmt.Sprintf("func %s2() {\n\tprint(\"%[1]s2\")\n}\n\n", writers[at])
			if !m.commitMine(writers[at]) || m.head() == before || strings.Replace(m.head(), own, "", 1) != before {
				t.Fatalf("seed %d: of %v on %v, %s committed (%v)\n%s", seed, disk, head, writers[at], m.refusal, m.head())
			}
		}
	}
}

// The person's deletion came before the journal began, so nothing ties it to the line that ann adds.
func TestALineThatWasDeletedUnseenMayBeAddedElsewhere(t *testing.T) {
	t.Parallel()
	m := newMemoryTree(t, "p.go", functionsNamed("a+flush b c")).checkedByGit()
	m.current = m.file(functionsNamed("a b c"))
	m.edit("ann", functionsNamed("a b c+flush ann"))
	m.edit("bob", functionsNamed("a b bob c+flush ann"))
	m.mustCommit("bob", "a+flush b bob c")
	m.mustCommit("ann", "a+flush b bob c+flush ann")
}

// If that line is all that ann added, HEAD may just as well have it from a commit of her edit.
func TestALoneLineThatHeadHasElsewhereIsNeverDoubled(t *testing.T) {
	t.Parallel()
	for _, first := range []string{"ann", "bob"} {
		m := newMemoryTree(t, "p.go", functionsNamed("a b c")).checkedByGit()
		m.edit("ann", functionsNamed("a b c+flush"))
		m.edit("bob", functionsNamed("a b bob c+flush"))
		m.commit(functionsNamed("a+flush b c"))
		m.commitMine(first)
		if m.commitMine("ann"); strings.Count(m.head(), "flush") != 1 {
			t.Errorf("after %s, ann committed\n%s", first, m.head())
		}
	}
}

// A journal may list a step as uncommitted although HEAD has its lines, as one from an earlier release does.
func TestAShareNeverDoublesABlock(t *testing.T) {
	t.Parallel()
	m := newMemoryTree(t, "p.go", functionsNamed("a b c")).checkedByGit()
	m.edit("cat", functionsNamed("a+cat b c"))
	m.edit("ann", functionsNamed("a+cat ann b c"))
	m.edit("bob", functionsNamed("a+cat ann b c bob"))
	m.mustCommit("bob", "a b c bob")
	m.committed = m.file(functionsNamed("a b c ann bob"))
	m.events[len(m.events)-1].Before = m.committed.Version
	if m.commitMine("ann"); strings.Count(m.head(), "func ann") != 1 {
		t.Errorf("ann committed\n%s", m.head())
	}
}

func TestARewindLeavesADisplacedBlockWhereItIs(t *testing.T) {
	t.Parallel()
	m := newMemoryTree(t, "p.go", functionsNamed("a b c")).checkedByGit()
	m.edit("ann", functionsNamed("a ann b c"))
	m.commit(functionsNamed("a b c ann"))
	m.checkpoint("bob")
	m.edit("bob", functionsNamed("a ann+bob b c bob"))
	m.edit("cat", functionsNamed("cat a ann+bob b c bob"))
	if !m.rewind("bob", 1) || m.disk() != functionsNamed("cat a ann b c") {
		t.Errorf("the rewind left (%v)\n%s", m.refusal, m.disk())
	}
}
