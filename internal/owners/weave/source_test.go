package weave_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// These games are played on real source. Their referee knows nothing of lines' histories: it reads a content as facts,
// such as "this function has this line" or "this key has this value", and adds up the facts that each writer has changed.

// A language makes contents and edits, and reads their facts.
type language struct {
	path  string
	start func(*sourceGame) string
	// facts lists them in order. It fails if the content does not parse.
	facts func(content string) ([]string, error)
	edits []func(g *sourceGame, writer string) string // each returns the next content, or ""
	// intrusions change another writer's work, or build on it.
	intrusions []func(g *sourceGame, writer string) string
	ordered    bool
}

// A deed is one uncommitted edit.
type deed struct {
	writer  string
	turn    int
	gained  map[string]int
	reorder bool
}

func textOf(fact string) string { return fact[strings.Index(fact, " ")+1:] }

// carried reports whether a deed moved a line into another function, which a later one then changed there.
func (d deed) carried(later deed) bool {
	for fact, gain := range later.gained {
		for other, loss := range d.gained {
			if gain < 0 && d.gained[fact] > 0 && loss < 0 && textOf(other) == textOf(fact) {
				return true
			}
		}
	}
	return false
}

type sourceGame struct {
	*rand.Rand
	language
	tree     *memoryTree
	first    []string // the facts at the start
	deeds    []deed
	names    int
	story    []string
	refusals int
	anywhere bool // a change rightly goes wherever its line does, so only the lines are compared
}

func (g *sourceGame) name() string {
	g.names++
	return fmt.Sprintf("%c%dnew", 'a'+g.IntN(26), g.names)
}

func (g *sourceGame) read(content string) []string {
	facts, err := g.facts(content)
	if err != nil {
		g.failf("it does not parse: %v\n%s", err, content)
	}
	for i, fact := range facts {
		if _, text, _ := strings.Cut(fact, " "); strings.HasPrefix(text, "//") && slices.Contains(g.first, "top "+text) {
			facts[i] = "top " + text // only a blank line, which is no fact, keeps it from being a function's comment
		}
	}
	return facts
}

func (g *sourceGame) failf(format string, args ...any) {
	g.tree.t.Fatalf("%s\n%s", strings.Join(g.story, "\n"), fmt.Sprintf(format, args...))
}

func count(facts []string) map[string]int {
	counts := map[string]int{}
	for _, fact := range facts {
		counts[fact]++
	}
	return counts
}

func sameOrder(a, b []string) bool {
	inA, inB := count(a), count(b)
	rare := func(fact string) bool {
		return inA[fact] == 1 && inB[fact] == 1 && len(fact)-strings.Index(fact, " ") > 4
	}
	return slices.Equal(lists.Filter(a, rare), lists.Filter(b, rare))
}

// othersTouched reports whether another writer has an uncommitted change to a fact with some beginning.
func (g *sourceGame) othersTouched(writer, prefix string) bool {
	return slices.ContainsFunc(g.deeds, func(d deed) bool {
		return d.writer != writer && slices.ContainsFunc(slices.Collect(maps.Keys(d.gained)), func(fact string) bool { return strings.HasPrefix(fact, prefix) })
	})
}

// edit makes an edit, unless it meets another's and may not.
func (g *sourceGame) edit(writer, next string, mayMeet bool) {
	if next == "" || next == g.tree.disk() {
		return
	}
	before, after := g.read(g.tree.disk()), g.read(next)
	done := deed{writer, len(g.tree.turns[writer]), count(after), !sameOrder(before, after)}
	for _, fact := range before {
		done.gained[fact]--
	}
	maps.DeleteFunc(done.gained, func(_ string, gain int) bool { return gain == 0 })
	// A line may pass only a blank one, which is no fact.
	done.reorder = done.reorder || len(done.gained) == 0 && (!slices.Equal(before, after) || len(lines.Gained([]byte(g.tree.disk()), []byte(next))) == 0)
	for fact := range done.gained {
		if !mayMeet && slices.ContainsFunc(g.deeds, func(d deed) bool { return d.writer != writer && d.gained[fact] != 0 }) {
			return
		}
	}
	g.anywhere = g.anywhere || mayMeet && slices.ContainsFunc(g.deeds, func(d deed) bool { return d.writer != writer && d.carried(done) })
	g.story = append(g.story, fmt.Sprintf("%s edits in turn %d:\n%s", writer, done.turn, lines.Unified("", "", []byte(g.tree.disk()), []byte(next), 40)))
	g.deeds = append(g.deeds, done)
	g.tree.edit(writer, next)
}

// judge checks that an operation added some deeds to a content, or with sign -1 took them from it, unless it was refused.
func (g *sourceGame) judge(what string, content func() string, sign int, chosen func(deed) bool, operate func() bool) {
	g.story = append(g.story, what)
	disk, head, before := g.tree.disk(), g.tree.head(), content()
	if g.tree.refusal = nil; !operate() {
		if g.refusals++; g.tree.disk() != disk || g.tree.head() != head {
			g.failf("a refusal changed something")
		}
		g.story = append(g.story, fmt.Sprint("  refused: ", g.tree.refusal))
		return
	}
	g.story = append(g.story, lines.Unified("", "", []byte(before), []byte(content()), 60))
	after, wrong := g.read(content()), count(g.read(before))
	for _, d := range lists.Filter(g.deeds, chosen) {
		for fact, gain := range d.gained {
			wrong[fact] += sign * gain
		}
	}
	for _, fact := range after {
		wrong[fact]--
	}
	if g.anywhere {
		byText := map[string]int{}
		for fact, missing := range wrong {
			byText[textOf(fact)] += missing
		}
		wrong = byText
	}
	if maps.DeleteFunc(wrong, func(_ string, missing int) bool { return missing == 0 }); len(wrong) > 0 {
		g.failf("missing, or with a minus in excess: %v", wrong)
	}
	ownMoves := slices.ContainsFunc(g.deeds, func(d deed) bool { return d.reorder && chosen(d) })
	// A line that was deleted here and written there has every right to be elsewhere.
	after = slices.DeleteFunc(after, func(fact string) bool {
		return slices.ContainsFunc(g.deeds, func(d deed) bool { return chosen(d) && d.gained[fact] != 0 })
	})
	// A move that another's has cancelled is not there to be taken, and shows again when that one goes.
	hidden := slices.Equal(g.read(before), g.read(content()))
	g.deeds = slices.DeleteFunc(g.deeds, func(d deed) bool { return chosen(d) && (!hidden || !d.reorder || len(d.gained) > 0) })
	othersMoves := slices.ContainsFunc(g.deeds, func(d deed) bool { return d.reorder })
	if g.ordered && !ownMoves && !othersMoves && !sameOrder(g.read(before), after) {
		g.failf("the order has changed")
	}
}

func (g *sourceGame) operate(writer string, kind int) {
	m, own := g.tree, func(d deed) bool { return d.writer == writer }
	switch past := len(m.pastHeads); kind {
	case 0:
		g.judge(writer+" commits", m.head, 1, own, func() bool { return m.commitMine(writer) })
		if m.disk() == m.head() && len(m.pastHeads) > past { // a commit of the whole file settles even edits that cancel out
			g.deeds = nil
		}
	case 1:
		g.judge(writer+" discards", m.disk, -1, own, func() bool { return m.discard(writer) })
	default:
		turn := len(m.turns[writer])
		g.judge(fmt.Sprint(writer, " rewinds to ", turn), m.disk, -1, func(d deed) bool { return own(d) && d.turn >= turn }, func() bool { return m.rewind(writer, turn) })
	}
	m.checkpoint(writer)
}

// playSource returns whether a game without a true overlap met a refusal.
func playSource(t *testing.T, seed uint64, l language, overlaps bool) bool {
	g := &sourceGame{Rand: rand.New(rand.NewPCG(seed, 1)), language: l, story: []string{fmt.Sprint("seed ", seed)}}
	g.tree = newMemoryTree(t, l.path, l.start(g))
	if seed%uint64(*gitEvery) == 0 {
		g.tree.checkedByGit()
	}
	g.first = g.read(g.tree.disk())
	for _, writer := range writers {
		g.tree.checkpoint(writer)
	}
	for range 14 {
		switch writer, n := writers[g.IntN(len(writers))], g.IntN(20); {
		case n < 3:
			g.operate(writer, n)
		case n < 5:
			g.tree.checkpoint(writer)
		default:
			g.edit(writer, l.edits[g.IntN(len(l.edits))](g, writer), false)
		}
	}
	if overlaps {
		g.edit(writers[0], l.intrusions[g.IntN(len(l.intrusions))](g, writers[0]), true)
	}
	for _, at := range g.Perm(len(writers)) {
		g.operate(writers[at], g.IntN(3))
	}
	if g.refusals > 0 && !overlaps && *showRefusals {
		t.Log(strings.Join(g.story, "\n"))
	}
	return g.refusals > 0 && !overlaps
}

var (
	games        = flag.Int("games", 200, "how many games to play on each kind of text; 10000 is the long run")
	gitEvery     = flag.Int("git", 7, "git checks the results of one game in so many")
	showRefusals = flag.Bool("refusals", false, "tell the games that were refused without a true overlap")
)

func gameCount() int {
	if testing.Short() {
		return *games / 10
	}
	return *games
}

// Of five games three are on Go. One in five of each kind ends in a true overlap.
func TestThreeWritersInRealSource(t *testing.T) {
	t.Parallel()
	refused, apart := 0, 0
	seeds := []uint64{ // each shows a rare mistake
		562, 577, 654, 1735, 1965, 2850, 2872, 2978, 3568, 5406, 11321, 12003, 12653, 12905, 23565, 24255, 24632, 42105,
		43400, 43958, 48727, 70264, 70329, 70404, 70509, 71479, 80155, 80879, 80979, 81754, 500232, 501236, 507118, 507315,
		802515, 809241, 1104916, 1108045, 1108147, 1402777, 1607353, 3207303, 3305429,
	}
	for n := range gameCount() {
		seeds = append(seeds, *firstSeed+uint64(n))
	}
	for _, seed := range lists.Distinct(seeds) {
		l, overlaps := []language{goSource, goSource, goSource, jsonSource, tomlSource}[seed%5], seed/5%5 == 0
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if !overlaps {
				apart++
			}
			if playSource(t, seed, l, overlaps) {
				refused++
			}
		})
	}
	t.Logf("%d of %d games without a true overlap met a refusal", refused, apart)
	if refused*100 >= apart && refused > 2 {
		t.Errorf("%d of %d games without a true overlap met a refusal", refused, apart)
	}
}
