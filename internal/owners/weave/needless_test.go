package weave_test

import "testing"

// In each case ann edits, then bob, and neither is in the other's way.
func TestWorkThatOnlyLooksTangledIsParted(t *testing.T) {
	t.Parallel()
	const imports, end = "package p\n\nimport (\n", ")\n"
	for name, c := range map[string]struct{ path, head, ann, both, bobOnly string }{
		"a line that is moved on": {
			"list.txt", "one\ntwo\nthree\nfour\nfive\nsix\n", "two\nthree\none\nfour\nfive\nsix\n",
			"two\nthree\nfour\nfive\nsix\none\n", "two\nthree\nfour\nfive\nsix\none\n",
		},
		"an import that is sorted": {
			"p.go", imports + "\t\"a\"\n\t\"b\"\n" + end, imports + "\t\"z\"\n\t\"a\"\n\t\"b\"\n" + end,
			imports + "\t\"a\"\n\t\"b\"\n\t\"z\"\n" + end, imports + "\t\"a\"\n\t\"b\"\n" + end,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMemoryTree(t, c.path, c.head).checkedByGit()
			m.edit("ann", c.ann)
			m.edit("bob", c.both)
			if !m.discard("ann") || m.disk() != c.bobOnly {
				t.Errorf("ann's discard left %q (%v)", m.disk(), m.refusal)
			}
		})
	}
}

func TestAMoveWithinABlockStandsOnTheMoveThatBroughtItsLineThere(t *testing.T) {
	t.Parallel()
	m := newMemoryTree(t, "p.py", "def f():\n  one()\n  two()\ndef g():\n  three()\n  four()\n  five()\n").checkedByGit()
	m.edit("ann", "def f():\n  two()\ndef g():\n  three()\n  one()\n  four()\n  five()\n")
	m.edit("bob", "def f():\n  two()\ndef g():\n  three()\n  four()\n  five()\n  one()\n")
	if m.commitMine("bob") {
		t.Errorf("bob committed ann's move: %q", m.head())
	}
}

func TestAKeyIsCommittedAfterANeighbourHasCommittedItsNewTable(t *testing.T) {
	t.Parallel()
	m := newMemoryTree(t, "p.toml", "k = 1\n").checkedByGit()
	m.edit("ann", "k = 1\n\n[t]\nann = 1\n")
	m.edit("bob", "k = 1\n\n[t]\nann = 1\nbob = 1\n")
	m.edit("cat", "k = 1\n\n[t]\nann = 1\nbob = 1\ncat = 1\n")
	if !m.commitMine("cat") || !m.commitMine("ann") || m.head() != "k = 1\n\n[t]\nann = 1\ncat = 1\n" {
		t.Errorf("HEAD has %q (%v)", m.head(), m.refusal)
	}
}
