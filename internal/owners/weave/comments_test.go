package weave_test

import (
	"fmt"
	"testing"
)

// The writers share a line, so that the file is split by key.
func TestCommentsGoWithTheirWriterInASplitByKey(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ path, head, ann, both, bob string }{
		"lines of their own": {
			"p.toml", "d = {m = 1}\n\n[s]\nj = 1\n\n[t]\nk = 1\n",
			"d = {m = 1, a = 1}\n\n# ann\n[s]\nj = 1\n\n[t]\nk = 1\n",
			"d = {m = 1, a = 1, b = 1}\n\n# ann\n[s]\nj = 1\n\n# bob\n[t]\nk = 1\n",
			"d = {m = 1, b = 1}\n\n[s]\nj = 1\n\n# bob\n[t]\nk = 1\n",
		},
		"around the shared line": {
			"p.toml", "d = {m = 1}\n", "d = {m = 1, a = 1}\n",
			"# above\nd = {m = 1, a = 1, b = 1} # after\n", "# above\nd = {m = 1, b = 1} # after\n",
		},
		"deleted": {
			"p.toml", "d = {m = 1}\n\n# old\nk = 1 # older\n", "d = {m = 1, a = 1}\n\n# old\nk = 1 # older\n",
			"d = {m = 1, a = 1, b = 1}\n\nk = 1\n", "d = {m = 1, b = 1}\n\nk = 1\n",
		},
		"after a comma": {
			"p.jsonc", "{\n  \"k\": 1,\n  \"l\": 1,\n  \"m\": 1\n}\n",
			"{\n  \"k\": 1,\n  \"l\": 1,\n  \"m\": 1,\n  \"a\": 1\n}\n",
			"{\n  // bob\n  \"k\": 1,\n  \"l\": 1,\n  \"m\": 1,\n  \"a\": 1,\n  \"b\": 1\n}\n",
			"{\n  // bob\n  \"k\": 1,\n  \"l\": 1,\n  \"m\": 1,\n  \"b\": 1\n}\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			start := func() *memoryTree {
				m := newMemoryTree(t, c.path, c.head).checkedByGit()
				m.checkpoint("ann")
				m.edit("ann", c.ann)
				m.edit("bob", c.both)
				return m
			}
			if m := start(); !m.commitMine("bob") || m.head() != c.bob {
				t.Errorf("bob committed %q (%v)", m.head(), m.refusal)
			}
			if m := start(); !m.discard("ann") || m.disk() != c.bob {
				t.Errorf("ann's discard left %q (%v)", m.disk(), m.refusal)
			}
			if m := start(); !m.rewind("ann", 1) || m.disk() != c.bob {
				t.Errorf("ann's rewind left %q (%v)", m.disk(), m.refusal)
			}
		})
	}
}

func TestADiscardKeepsANeighboursCommentOnTheCallersLine(t *testing.T) {
	m := newMemoryTree(t, "p.toml", "d = {m = 1}\n").checkedByGit()
	m.edit("ann", "d = {m = 1, a = 1}\n")
	m.edit("bob", "d = {m = 1, a = 1} # bob\n")
	m.edit("ann", "d = {m = 1, a = 1, b = 1} # bob\n")
	// The command restores HEAD's content for a sole writer.
	rest, err := m.woven().Discard(m.request("ann"))
	if err != nil || rest.Sole || string(rest.Content) != "d = {m = 1} # bob\n" {
		t.Fatalf("got %q, sole %v, %v", rest.Content, rest.Sole, err)
	}
}

func TestAChangeToAnUncommittedCommentIsAnOverlap(t *testing.T) {
	start := func(later string) *memoryTree {
		m := newMemoryTree(t, "p.toml", "a = 1\n").checkedByGit()
		m.edit("ann", "# wrnog\na = 2\n")
		m.edit(later, "# right\na = 2\n")
		return m
	}
	if m := start(""); m.commitMine("ann") {
		t.Errorf("ann passed over a correction, and committed %q", m.head())
	}
	if m := start("bob"); len(m.woven().Disputes()) != 1 || m.commitMine("bob") || m.discard("ann") {
		t.Errorf("no overlap stopped them: HEAD has %q, and the disk %q", m.head(), m.disk())
	}
}

func TestAChangeToAnUncommittedCommentAfterAValueIsAnOverlap(t *testing.T) {
	t.Parallel()
	for path, line := range map[string]string{
		"p.toml": "k = 'a#b' # %s\n", "p.jsonc": "{\n  \"k\": \"\\\"//\" // %s\n}\n", "q.jsonc": "{\"k\": /* %s */ 1}\n",
	} {
		start := func(later string) *memoryTree {
			m := newMemoryTree(t, path, fmt.Sprintf(line, "old")).checkedByGit()
			m.edit("ann", fmt.Sprintf(line, "wrnog"))
			m.edit(later, fmt.Sprintf(line, "right"))
			return m
		}
		if m := start(""); m.commitMine("ann") {
			t.Errorf("%s: ann passed over a correction, and committed %q", path, m.head())
		}
		if m := start("bob"); len(m.woven().Disputes()) != 1 || m.commitMine("bob") || m.discard("ann") {
			t.Errorf("%s: no overlap stopped them: HEAD has %q, and the disk %q", path, m.head(), m.disk())
		}
		if m := start("bob"); !m.discard("bob") || m.disk() != fmt.Sprintf(line, "wrnog") {
			t.Errorf("%s: bob's discard left %q (%v)", path, m.disk(), m.refusal)
		}
	}
}

func TestCommentsAfterDifferentValuesAreNoOverlap(t *testing.T) {
	m := newMemoryTree(t, "p.jsonc", "{\n  \"k\": 1\n}\n").checkedByGit()
	m.edit("ann", "{\n  \"k\": 1,\n  \"a\": 1 // ann\n}\n")
	m.edit("bob", "{\n  \"k\": 1,\n  \"a\": 1, // ann\n  \"b\": 1 // bob\n}\n")
	if overlaps := m.woven().Overlaps(); len(overlaps) > 0 {
		t.Errorf("got %d overlaps", len(overlaps))
	}
}

// ann's removal of a key leaves its comments, and bob's edit of her other line makes the file go by key.
func TestAKeyThatComesBackRejoinsTheCommentsThatItLeft(t *testing.T) {
	t.Parallel()
	const table = "d = {m = 1%s}\n\n[t]\n%sz = 1\n"
	for name, c := range map[string]struct{ head, left string }{
		"after its value":     {"k = 1 # why\n", "# why\n"},
		"above it":            {"# why\n# and how\nk = 1\n", "# why\n# and how\n"},
		"one of two":          {"# why\nk = 1 # how\n", "# why\n"},
		"as another has":      {"# why\nj = 1\nk = 1 # why\n", "# why\nj = 1\n# why\n"},
		"none, as it took it": {"# why\nj = 1\n# why\nk = 1\n", "# why\nj = 1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMemoryTree(t, "p.toml", fmt.Sprintf(table, "", c.head)).checkedByGit()
			m.checkpoint("ann")
			m.edit("ann", fmt.Sprintf(table, ", a = 1", c.left))
			m.edit("bob", fmt.Sprintf(table, ", a = 1, b = 1", c.left))
			if want := fmt.Sprintf(table, ", b = 1", c.head); !m.rewind("ann", 1) || m.disk() != want {
				t.Errorf("ann's rewind left %q, want %q (%v)", m.disk(), want, m.refusal)
			}
		})
	}
}
