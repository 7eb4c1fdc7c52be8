package weave_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/lists"
)

// These games are played on texts that consist mostly of repeated lines. Their referee knows each block by its name,
// and keeps the order in which any two have stood.

// A blockForm spells a block: # stands for its name, and @ for its version.
type blockForm struct{ path, start, block string }

var blockForms = []blockForm{
	{"schema.sql", "-- schema\n", "\nBEGIN;\nDROP TABLE # @;\nCOMMIT;\n"},
	{"tight.sql", "", "BEGIN;\nDROP TABLE # @;\nCOMMIT;\n"},
	{"de.po", "msgid \"\"\nmsgstr \"\"\n", "\nmsgid \"#\"\nmsgstr \"@\"\n"},
	{"guide.md", "Guide\n\n", "Step # @\n\n```sh\nmake\n```\n\n"},
	{"Dockerfile", "FROM base\n", "\nUSER root\nRUN install # @\nUSER app\n"},
	{"tasks.py", "import os\n", "\n\n@task\ndef #():\n    try:\n        run(\"@\")\n    except OSError:\n        pass\n"},
}

// A block is one in some version. Version 1 is spelt as nothing, so that its line too may be a repeated one.
type block struct{ name, version int }

func (f blockForm) spell(blocks []block) string {
	content := f.start
	for _, b := range blocks {
		version := ""
		if b.version > 1 {
			version = fmt.Sprint("v", b.version)
		}
		content += strings.NewReplacer("@task", "@task", "#", fmt.Sprint("n", b.name), "@", version).Replace(f.block)
	}
	return content
}

// A revision is a writer giving a block a version, or with 0 deleting it.
type revision struct {
	writer        string
	turn, version int
}

type blockGame struct {
	*rand.Rand
	form      blockForm
	tree      *memoryTree
	rough     bool               // writers change, delete and restore each other's blocks
	revisions map[int][]revision // by block, since HEAD
	deleted   []block
	blurred   map[int]bool // blocks whose revisions have cancelled out, of which only the shape and the place are checked
	precedes  map[[2]int]bool
	preceded  map[[2]int]bool // the same, and never forgotten
	serial    int
	story     []string
	refused   bool // without an overlap
}

func (g *blockGame) failf(format string, args ...any) {
	g.tree.t.Fatalf("%s\n%s\nnow HEAD %q\nnow disk %q", strings.Join(g.story, "\n"), fmt.Sprintf(format, args...), g.tree.head(), g.tree.disk())
}

var blockMark = regexp.MustCompile(`\b[nv]\d+\b`)

// blocksIn lists a content's blocks, and reports whether each is whole.
func (f blockForm) blocksIn(content string) (blocks []block, whole bool) {
	for _, mark := range blockMark.FindAllString(content, -1) {
		number, _ := strconv.Atoi(mark[1:])
		if mark[0] == 'n' {
			blocks = append(blocks, block{number, 1})
		} else if len(blocks) > 0 {
			blocks[len(blocks)-1].version = number
		}
	}
	return blocks, slices.Equal(strings.Fields(content), strings.Fields(f.spell(blocks)))
}

// read lists a content's blocks, and fails unless each is whole and all are in the order in which they have stood.
func (g *blockGame) read(content string) []block {
	blocks, whole := g.form.blocksIn(content)
	if !whole {
		g.failf("a block is broken in %q", content)
	}
	if !g.isInOrder(blocks) {
		g.failf("a block is doubled or out of order in %v", blocks)
	}
	for i, a := range blocks {
		for _, b := range blocks[i+1:] {
			g.precedes[[2]int{a.name, b.name}], g.preceded[[2]int{a.name, b.name}] = true, true
		}
	}
	return blocks
}

func (g *blockGame) isInOrder(blocks []block) bool {
	for i, a := range blocks {
		if slices.ContainsFunc(blocks[i+1:], func(b block) bool { return a.name == b.name || g.precedes[[2]int{b.name, a.name}] }) {
			return false
		}
	}
	return true
}

// isMove reports whether a block would come back after one that it preceded, if only by way of others, or the reverse.
func (g *blockGame) isMove(blocks []block, name int) bool {
	at := slices.IndexFunc(blocks, func(b block) bool { return b.name == name })
	for i, other := range blocks {
		first, second := other.name, name
		if i > at {
			first, second = name, other.name
		}
		if at >= 0 && i != at && g.leadsTo(second, first, map[int]bool{}) {
			return true
		}
	}
	return false
}

func (g *blockGame) leadsTo(from, to int, seen map[int]bool) bool {
	seen[from] = true
	for next := range g.serial + 1 {
		if !seen[next] && g.preceded[[2]int{from, next}] && (next == to || g.leadsTo(next, to, seen)) {
			return true
		}
	}
	return false
}

func versionIn(blocks []block, name int) int {
	if at := slices.IndexFunc(blocks, func(b block) bool { return b.name == name }); at >= 0 {
		return blocks[at].version
	}
	return 0
}

func (g *blockGame) edit(writer string) {
	blocks := g.read(g.tree.disk())
	if g.tree.disk() != g.form.spell(blocks) {
		return // spelling it anew would move other writers' blank lines
	}
	g.serial++
	at, changed := g.IntN(len(blocks)+1), block{g.serial, 1}
	switch n := g.IntN(10); {
	case n < 2 && at < len(blocks):
		changed = block{blocks[at].name, g.serial}
		blocks[at] = changed
	case n < 4 && at < len(blocks):
		changed, g.deleted = block{blocks[at].name, 0}, append(g.deleted, blocks[at])
		blocks = slices.Delete(blocks, at, at+1)
	case n < 6 && len(g.deleted) > 0:
		changed = g.deleted[g.IntN(len(g.deleted))]
		for at = 0; at < len(blocks) && !g.isInOrder(slices.Insert(slices.Clone(blocks), at, changed)); {
			at++
		}
		blocks = slices.Insert(blocks, at, changed)
	case n < 8:
		blocks = append(blocks, changed)
	default:
		blocks = slices.Insert(blocks, at, changed)
	}
	isOthers := slices.ContainsFunc(g.revisions[changed.name], func(r revision) bool { return r.writer != writer })
	if isOthers && !g.rough || !g.isInOrder(blocks) || g.isMove(blocks, changed.name) {
		return
	}
	g.story = append(g.story, fmt.Sprintf("%s edits: %v", writer, blocks))
	g.revisions[changed.name] = append(g.revisions[changed.name], revision{writer, len(g.tree.turns[writer]), changed.version})
	g.tree.edit(writer, g.form.spell(blocks))
	g.forgetIfClean()
}

func (g *blockGame) forgetIfClean() {
	if g.read(g.tree.disk()); g.tree.disk() == g.tree.head() {
		clear(g.revisions)
		clear(g.blurred)
		g.deleted = nil
		for _, writer := range writers {
			g.tree.checkpoint(writer)
		}
	}
}

// versions lists those that a block has had since HEAD.
func (g *blockGame) versions(head []block, name int) []int {
	versions := []int{versionIn(head, name)}
	for _, r := range g.revisions[name] {
		versions = append(versions, r.version)
	}
	return versions
}

// isDisputed reports whether the writer and somebody else have both revised a block.
func (g *blockGame) isDisputed(name int, writer string) bool {
	own := len(lists.Filter(g.revisions[name], func(r revision) bool { return r.writer == writer }))
	return own > 0 && own < len(g.revisions[name])
}

// judge runs a command that commits the picked revisions or takes them back, and checks each block of the result.
func (g *blockGame) judge(what, writer string, commits bool, picks func(revision) bool, run func() bool) {
	g.story = append(g.story, writer+" "+what)
	disk, committed := g.tree.disk(), g.tree.head()
	head, before := g.read(committed), g.read(disk)
	if !run() {
		g.story = append(g.story, fmt.Sprint("  refused: ", g.tree.refusal))
		if g.tree.disk() != disk || g.tree.head() != committed {
			g.failf("a refusal changed something")
		}
		g.refused = g.refused || !slices.ContainsFunc(slices.Collect(maps.Keys(g.revisions)), func(name int) bool { return g.isDisputed(name, writer) })
		return
	}
	after := g.read(g.tree.disk())
	if commits {
		before, after = head, g.read(g.tree.head())
		// A block whose deletion is committed is a new one when it comes back.
		isGone := func(name int) bool { return versionIn(head, name) != 0 && versionIn(after, name) == 0 }
		maps.DeleteFunc(g.precedes, func(pair [2]int, _ bool) bool { return isGone(pair[0]) || isGone(pair[1]) })
	}
	g.story = append(g.story, fmt.Sprint("  gives ", after))
	for name := range g.serial + 1 {
		revisions, versions, got := g.revisions[name], g.versions(head, name), versionIn(after, name)
		count := len(lists.Filter(revisions, picks))
		// The picked revisions are the first for a commit, and the last for an undo.
		cut, taken := count, revisions[:count]
		if !commits {
			cut, taken = len(revisions)-count, revisions[len(revisions)-count:]
		}
		inTurn := len(lists.Filter(taken, picks)) == count
		wentBack := len(lists.Distinct(versions)) < len(versions)
		switch {
		case g.blurred[name]:
			continue
		case count == 0 && got != versionIn(before, name):
			g.failf("block %d has changed, though the revisions %v are others'", name, revisions)
		case count == 0:
			continue
		case inTurn && got == versions[cut]:
		case wentBack && g.isDisputed(name, writer) && slices.Contains(versions, got):
			g.blurred[name] = true
			continue
		default:
			g.failf("block %d has version %d, after the revisions %v", name, got, revisions)
		}
		if g.revisions[name] = revisions[:cut]; commits {
			g.revisions[name] = revisions[cut:]
		}
	}
	g.forgetIfClean()
}

// preview checks that a writer can always see its blocks as it last wrote them.
func (g *blockGame) preview(writer string) {
	g.story = append(g.story, writer+" looks at its share")
	part, err := g.tree.woven().Preview(g.tree.request(writer))
	if err != nil {
		g.failf("%v", err)
	}
	if !part.Found {
		return
	}
	order := maps.Clone(g.precedes) // a preview does not settle the order of blocks that have never met
	shown, head := g.read(string(part.Content)), g.read(g.tree.head())
	g.precedes = order
	for name, revisions := range g.revisions {
		own, versions := lists.Filter(revisions, func(r revision) bool { return r.writer == writer }), g.versions(head, name)
		wentBack := len(lists.Distinct(versions)) < len(versions)
		if len(own) > 0 && !wentBack && !g.blurred[name] && len(part.StandsOn) == 0 && versionIn(shown, name) != own[len(own)-1].version {
			g.failf("block %d is not as it was written in %v", name, shown)
		}
	}
}

func (g *blockGame) operate(writer string, kind int) {
	m, own := g.tree, func(r revision) bool { return r.writer == writer }
	switch turn := len(m.turns[writer]); kind {
	case 0, 1:
		g.preview(writer)
		g.judge("commits", writer, true, own, func() bool { return m.commitMine(writer) })
	case 2:
		g.judge("discards", writer, false, own, func() bool { return m.discard(writer) })
	default:
		inTurn := func(r revision) bool { return own(r) && r.turn >= turn }
		g.judge("rewinds its turn", writer, false, inTurn, func() bool { return m.rewind(writer, turn) })
	}
	m.checkpoint(writer)
}

// playBlocks returns whether the game met a refusal without an overlap.
func playBlocks(t *testing.T, seed uint64) bool {
	form, start := blockForms[seed%uint64(len(blockForms))], []block{{1, 1}, {2, 1}, {3, 1}}
	g := &blockGame{
		Rand: rand.New(rand.NewPCG(seed, 2)), form: form, serial: len(start),
		revisions: map[int][]revision{}, blurred: map[int]bool{}, precedes: map[[2]int]bool{}, preceded: map[[2]int]bool{},
		story: []string{fmt.Sprint("seed ", seed, ", ", form.path)},
	}
	g.tree, g.rough = newMemoryTree(t, form.path, form.spell(start[:g.IntN(len(start))+1])), g.IntN(3) > 0
	g.tree.isWhole = func(content string) bool { _, whole := form.blocksIn(content); return whole }
	if seed%uint64(*gitEvery) == 0 {
		g.tree.checkedByGit()
	}
	for _, writer := range writers {
		g.tree.checkpoint(writer)
	}
	for range 16 {
		switch writer, n := writers[g.IntN(len(writers))], g.IntN(20); {
		case n < 4:
			g.operate(writer, n)
		case n < 5:
			g.tree.checkpoint(writer)
		default:
			g.edit(writer)
		}
	}
	for _, at := range g.Perm(len(writers)) {
		g.operate(writers[at], g.IntN(4))
	}
	if g.refused && *showRefusals {
		t.Log(strings.Join(g.story, "\n"))
	}
	return g.refused
}

func TestThreeWritersAmongRepeatedLines(t *testing.T) {
	t.Parallel()
	refused := 0
	seeds := []uint64{27, 36, 43, 87, 124, 147, 273, 413, 676, 781, 827, 1029, 1339, 1373, 1657, 2478, 2713, 2904, 5022, 5801, 6384, 6495, 7075, 7101, 7138, 7980, 8145, 20052, 20142, 20229, 20236, 31014, 100060, 101412, 102417, 108594, 600329, 600884, 703258, 1002596, 1009508, 1209980, 1501034, 1705443, 1708300, 1801250} // each shows a rare mistake
	for n := range uint64(gameCount()) {
		seeds = append(seeds, *firstSeed+n)
	}
	for _, seed := range lists.Distinct(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if playBlocks(t, seed) {
				refused++
			}
		})
	}
	t.Logf("%d of %d games met a refusal without an overlap", refused, len(seeds))
	if refused*25 > len(seeds) && refused > 5 {
		t.Error("that is too many")
	}
}
