package weave_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of the property tests")
	seedScale = flag.Uint64("scale", 1, "run this many times as many seeds")
	moves     = flag.Int("moves", 30, "how many moves each seed makes")
)

var writers = []string{"ann", "bob", "cat"}

// A tree holds one file that writers work on. Its methods report false for a collision.
type tree interface {
	disk() string
	head() string
	edit(writer, content string)
	checkpoint(writer string)
	commitMine(writer string) bool
	commitAll(writer string)
	discard(writer string) bool
	rewind(writer string, turn int) bool
	undoRewind(writer string)
	// pull puts a text at the top of the file, in HEAD and on disk, if it can.
	pull(writer, text string) bool
}

// A style spells numbered items, so that a test can tell them apart where a diff cannot.
type style struct {
	name, item string
	unended    string // the terminator that the file's last line lacks
}

var styles = []style{
	{"lines", "item #\n", ""},
	{"crlf", "item #\r\n", ""},
	{"unended", "item #\n", "\n"},
	{"braces", "func item #\n\tbody #\n}\n\n", ""},
	{"blank first", "\n{\n\titem #\n}\n", ""},
}

func (s style) spell(items []int) string {
	var content strings.Builder
	for _, item := range items {
		content.WriteString(strings.ReplaceAll(s.item, "#", fmt.Sprint(item)))
	}
	return strings.TrimSuffix(content.String(), s.unended)
}

// A touch is one writer adding or removing an item.
type touch struct {
	writer    string
	turn      int
	present   bool
	committed bool
	undo      bool
	forgotten bool // the file has since been as in HEAD
}

// A game makes random moves, and checks each against a record of who touched which item.
type game struct {
	*rand.Rand
	t       *testing.T
	tree    tree
	style   style
	rough   bool // writers change each other's uncommitted items too
	moved   bool // HEAD has
	touches map[int][]touch
	turns   map[string]int
	story   []string
}

func (g *game) failf(format string, args ...any) {
	g.t.Fatalf("%s\n%s\nnow HEAD %q\nnow disk %q", strings.Join(g.story, "\n"), fmt.Sprintf(format, args...), g.tree.head(), g.tree.disk())
}

func (g *game) tell(format string, args ...any) {
	g.story = append(g.story, fmt.Sprintf(format, args...))
}

func (g *game) items(content string) []int {
	var items []int
	for _, rest := range strings.Split(content, "item ")[1:] {
		item, err := strconv.Atoi(rest[:strings.IndexAny(rest+"\n", "\r\n")])
		if err != nil || slices.Contains(items, item) {
			g.failf("a broken or doubled item in %q", content)
		}
		items = append(items, item)
	}
	// Nothing tells whether a blank line belongs to the block above it or below.
	tight := func(text string) []string {
		return slices.DeleteFunc(strings.SplitAfter(text, "\n"), func(line string) bool { return line == "\n" })
	}
	if !slices.Equal(tight(content), tight(g.style.spell(items))) {
		g.failf("malformed content %q", content)
	}
	return items
}

func (g *game) touch(item int, writer string, present bool) {
	g.touches[item] = append(g.touches[item], touch{writer: writer, turn: g.turns[writer], present: present})
}

// owner returns who gave an item its present state, not counting touches that their writer took back.
func (g *game) owner(item int) string {
	var standing []touch
	for _, t := range g.touches[item] {
		if top := len(standing) - 1; top > 0 && standing[top].writer == t.writer && !standing[top].committed {
			standing = standing[:top]
		} else {
			standing = append(standing, t)
		}
	}
	return standing[len(standing)-1].writer
}

// standing lists the touches by which an item has come from its state in HEAD, without those that were taken back.
func (g *game) standing(item int) (standing []touch) {
	for _, t := range g.touches[item] {
		switch top := len(standing) - 1; {
		case t.committed || t.forgotten:
		case top >= 0 && (standing[top].writer == t.writer || t.undo):
			standing = standing[:top]
		default:
			standing = append(standing, t)
		}
	}
	return standing
}

// isDisputed reports whether an item has been touched by more than the writer who gave it its present state.
func (g *game) isDisputed(item int) bool { return len(g.standing(item)) > 1 }

// free reports whether an item is the writer's own, or committed with no other writer's rewind bearing on it.
func (g *game) free(item int, writer string, head []int) bool {
	if !slices.Contains(head, item) {
		return g.owner(item) == writer
	}
	return !slices.ContainsFunc(g.touches[item], func(t touch) bool { return !t.committed && t.writer != writer })
}

func (g *game) edit(writer string) {
	disk, head := g.items(g.tree.disk()), g.items(g.tree.head())
	if g.tree.disk() != g.style.spell(disk) {
		return // spelling it anew would move other writers' blank lines
	}
	at, removed := g.IntN(len(disk)+1), 0
	if at < len(disk) && len(disk) > 2 && g.IntN(2) == 0 && (g.rough || g.free(disk[at], writer, head)) {
		g.touch(disk[at], writer, false)
		removed = 1
	}
	var added []int
	for range g.IntN(2) + 1 - removed {
		added = append(added, len(g.touches))
		g.touch(len(g.touches), writer, true)
	}
	disk = slices.Replace(disk, at, at+removed, added...)
	g.tell("%s edits: %v", writer, disk)
	g.tree.edit(writer, g.style.spell(disk))
}

// settle marks as committed the touches of each item whose state in HEAD has changed.
// The last one stays uncommitted if it has taken the item to another state.
func (g *game) settle(before, after []int) {
	for item, touches := range g.touches {
		if inHead := slices.Contains(after, item); inHead != slices.Contains(before, item) {
			for i, t := range touches {
				touches[i].committed = i < len(touches)-1 || t.present == inHead
			}
		}
	}
}

func (g *game) checkOrder(before, after []int) {
	common := func(of, in []int) []int {
		return slices.DeleteFunc(slices.Clone(of), func(item int) bool { return !slices.Contains(in, item) })
	}
	if !slices.Equal(common(before, after), common(after, before)) {
		g.failf("the order changed from %v to %v", before, after)
	}
}

// attempt runs a move, and checks that a collision is a real one and changes nothing.
func (g *game) attempt(move func() bool) bool {
	disk, head := g.tree.disk(), g.tree.head()
	if move() {
		g.tell("   HEAD %v, disk %v", g.items(g.tree.head()), g.items(g.tree.disk()))
		return true
	}
	if m, inMemory := g.tree.(*memoryTree); inMemory {
		g.tell("   %v", m.refusal)
	}
	if g.tell("   a collision"); !g.rough || g.tree.disk() != disk || g.tree.head() != head {
		g.failf("a false collision, or one that changed something")
	}
	return false
}

func (g *game) commitMine(writer string) bool {
	g.tell("%s commits", writer)
	content, before := g.tree.disk(), g.items(g.tree.head())
	if !g.attempt(func() bool { return g.tree.commitMine(writer) }) {
		return false
	}
	if g.tree.disk() != content {
		g.failf("a commit changed the file")
	}
	disk, after := g.items(content), g.items(g.tree.head())
	for item := range len(g.touches) {
		want := slices.Contains(before, item)
		if g.isDisputed(item) {
			first := g.standing(item)[0]
			if first.writer == writer { // it commits the item as it wrote it
				want = first.present
			}
		} else if g.owner(item) == writer {
			want = slices.Contains(disk, item)
		}
		if slices.Contains(after, item) != want {
			g.failf("%s's item %d: in HEAD should be %v", g.owner(item), item, want)
		}
	}
	g.checkOrder(disk, after)
	g.checkOrder(before, after)
	g.settle(before, after)
	return true
}

// tookBack checks and records an undo. wanted gives an item's right state, and whether there is only one.
func (g *game) tookBack(writer string, before []int, wanted func(item int) (present, sure bool)) {
	after := g.items(g.tree.disk())
	for item := range len(g.touches) {
		present := slices.Contains(after, item)
		if want, sure := wanted(item); sure && present != want {
			g.failf("item %d, touched as %v: on disk should be %v", item, g.touches[item], want)
		}
		if present != slices.Contains(before, item) {
			g.touch(item, writer, present)
			g.touches[item][len(g.touches[item])-1].undo = true
		}
	}
	g.checkOrder(before, after)
}

func (g *game) discard(writer string) {
	g.tell("%s discards", writer)
	disk, head := g.items(g.tree.disk()), g.items(g.tree.head())
	if g.attempt(func() bool { return g.tree.discard(writer) }) {
		g.tookBack(writer, disk, func(item int) (bool, bool) {
			if standing := g.standing(item); g.isDisputed(item) && standing[len(standing)-1].writer == writer {
				return !slices.Contains(disk, item), true // the earlier writer's state comes back
			} else if !g.isDisputed(item) && g.owner(item) == writer {
				return slices.Contains(head, item), true
			}
			return slices.Contains(disk, item), true
		})
	}
}

func (g *game) rewind(writer string) {
	turn := 1 + g.IntN(g.turns[writer])
	g.tell("%s rewinds to turn %d", writer, turn)
	content, head := g.tree.disk(), g.tree.head()
	if !g.attempt(func() bool { return g.tree.rewind(writer, turn) }) {
		return
	}
	if g.tree.head() != head {
		g.failf("a rewind moved HEAD")
	}
	if g.tree.disk() != content && g.IntN(3) == 0 {
		g.tell("%s undoes that", writer)
		if g.tree.undoRewind(writer); g.tree.disk() != content {
			g.failf("the undo should give %q", content)
		}
		return
	}
	before, committed := g.items(content), g.items(head)
	g.tookBack(writer, before, func(item int) (present, sure bool) {
		stays := func(t touch) bool { return t.committed || t.writer != writer || t.turn < turn }
		earlier := false
		for i, t := range g.touches[item] {
			switch {
			case !stays(t):
			case t.present && !t.committed && i > 0 && stays(g.touches[item][i-1]): // to take back a deletion is not to write the item
				present = earlier
			default:
				present, earlier = t.present, present
			}
		}
		// A change that was made and taken back may count as settled by a commit since.
		inHead := slices.Contains(committed, item)
		takenBack := slices.Contains(before, item) == inHead || !present && len(g.touches[item]) > 2
		return present, !g.moved || present == inHead || !takenBack
	})
}

func (g *game) pull(writer string) {
	item := len(g.touches)
	if g.tree.pull(writer, strings.ReplaceAll(g.style.item, "#", fmt.Sprint(item))) {
		g.touches[item] = []touch{{present: true, committed: true}}
		g.tell("%s pulls item %d", writer, item)
	}
}

func (g *game) move(writer string) {
	head := g.tree.head()
	switch n := g.IntN(40); {
	case n < 20:
		g.edit(writer)
	case n < 25:
		g.turns[writer]++
		g.tell("%s opens turn %d", writer, g.turns[writer])
		g.tree.checkpoint(writer)
	case n < 30:
		g.commitMine(writer)
	case n < 36:
		g.rewind(writer)
	case n < 38:
		g.discard(writer)
	case n < 39:
		g.pull(writer)
	default:
		g.tell("%s commits everything", writer)
		g.tree.commitAll(writer)
		g.settle(g.items(head), g.items(g.tree.head()))
	}
	g.moved = g.moved || g.tree.head() != head
	if g.tree.head() == g.tree.disk() {
		for _, touches := range g.touches {
			for i := range touches {
				touches[i].forgotten = true
			}
		}
	}
}

func play(t *testing.T, seed uint64, style style, rough bool, plant func(*testing.T, string) tree) {
	g := &game{
		Rand: rand.New(rand.NewPCG(seed, 0)), t: t, tree: plant(t, style.spell([]int{0, 1, 2, 3})), style: style, rough: rough,
		touches: map[int][]touch{}, turns: map[string]int{}, story: []string{fmt.Sprint("seed ", seed)},
	}
	for item := range 4 {
		g.touches[item] = []touch{{present: true, committed: true}}
	}
	for _, writer := range writers {
		g.turns[writer] = 1
		g.tree.checkpoint(writer)
	}
	for range *moves {
		g.move(writers[g.IntN(len(writers))])
	}
	collided := false
	for _, writer := range writers {
		collided = !g.commitMine(writer) || collided
	}
	for range writers[1:] { // a commit of lines as they were written makes a later deletion of them show
		for _, writer := range writers {
			if g.rough && !collided && g.tree.head() != g.tree.disk() {
				collided = !g.commitMine(writer)
			}
		}
	}
	if !collided && g.tree.head() != g.tree.disk() {
		g.failf("everybody has committed, yet the tree is not clean")
	}
}

func playAll(t *testing.T, seeds uint64, plant func(*testing.T, string) tree) {
	for i, style := range styles {
		for _, rough := range []bool{false, true} {
			if rough && strings.Count(style.item, "\n") > 1 {
				continue
			}
			t.Run(fmt.Sprintf("%s,rough=%v", style.name, rough), func(t *testing.T) {
				t.Parallel()
				for n := range seeds * *seedScale {
					play(t, *firstSeed+n*uint64(len(styles))+uint64(i), style, rough, plant)
				}
			})
		}
	}
}

func TestThreeWritersInMemory(t *testing.T) {
	seeds := uint64(60)
	if testing.Short() {
		seeds = 15
	}
	playAll(t, seeds, plantInMemory)
}

func TestThreeWritersInARepository(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts git thousands of times")
	}
	playAll(t, 1, plantInRepository)
}

func TestARewindThatRevivesAnOlderBraceCommitsWholeBlocks(t *testing.T) {
	play(t, 324, styles[4], false, plantInMemory)
	play(t, 110178, styles[3], false, plantInMemory) // with the blank line after it
}
