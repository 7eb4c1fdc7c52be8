package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// In each case bob's change would mean something else without ann's.
func TestLinesThatStandOnAnothersCannotGoAlone(t *testing.T) {
	t.Parallel()
	const loop, functions = "for x in xs:\n    one(x)\n", "def b():\n    pass\n\n\ndef z():\n    pass\n"
	for name, c := range map[string]struct{ path, head, ann, bob string }{
		"a comma in a string": {"f.py", "a = s.split(\",\")\n", "b = s.split(\",\")\n", "b = s.split(\";\")\n"},
		"a space in a string": {"f.js", "a;\n", "a;\nb.join('');\n", "a;\nb.join(' ');\n"},
		"out of a loop":       {"f.py", loop, loop + "    done()\n", loop + "done()\n"},
		"an else":             {"f.py", loop, loop + "if a:\n    b()\n", loop + "if a:\n    b()\nelse:\n    c()\n"},
		"a decorator":         {"f.py", "def z():\n    pass\n", functions, "@cache\n" + functions},
		"an attribute":        {"f.rs", "struct Z;\n", "struct A;\nstruct Z;\n", "#[derive(Debug)]\nstruct A;\nstruct Z;\n"},
		"an array of tables":  {"f.toml", "[[bin]]\nn = 1\n", "[[bin]]\nn = 1\n[[bin]]\nn = 2\n", "[[bin]]\nn = 1\n[[bin]]\nn = 2\np = 3\n"},
		"a flat list":         {"f.yml", "allow:\n- x\n", "allow:\n- x\ndeny:\n- y\n", "allow:\n- x\ndeny:\n- y\n- z\n"},
		"a section":           {"f.ini", "[a]\nx=1\n", "[a]\nx=1\n[b]\ny=1\n", "[a]\nx=1\n[b]\ny=1\nz=1\n"},
		"a heading":           {"f.md", "# Added\n- a\n", "# Added\n- a\n# Fixed\n- b\n", "# Added\n- a\n# Fixed\n- b\n- c\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Write(c.path, c.head)
			d.Sh("git add .; git commit -qm f")
			rewrites(d, "ann", c.path, c.ann)
			rewrites(d, "bob", c.path, c.bob)
			d.As("bob").Try("cotenant commit -m B --mine").Exits(4).Says("ann")
			d.As("ann").Try("cotenant discard " + c.path).Exits(4).Says("bob")
			wantContent(d, c.path, c.bob)
		})
	}
}

func TestAppendLeavesUTF16Alone(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write("log.txt", "\xff\xfea\x00\n\x00")
	d.Try("cotenant append log.txt entry").Exits(1).Says("UTF-16")
	wantContent(d, "log.txt", "\xff\xfea\x00\n\x00")
}

func TestLinesDoNotComeBackWithoutTheirBlock(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write("f.sh", "a() {\n  one\n  two\n}\nb\n")
	d.Sh("git add .; git commit -qm f")
	rewrites(d, "ann", "f.sh", "a() {\n  two\n}\nb\n")
	rewrites(d, "bob", "f.sh", "b\n")
	d.As("ann").Try("cotenant discard f.sh").Exits(4)
	d.As("bob").Try("cotenant commit -m B --mine").Exits(4)
	wantContent(d, "f.sh", "b\n")
}
