package copies

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/backup/internal/undo"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

var (
	wipeGames = flag.Int("games", 12, "how many games of wipes to play")
	firstGame = flag.Int("first", 0, "the seed of the first of them")
)

// A wipeGame has writers add lines that all resemble each other to one file, while the person resets it and saves
// old buffers over it.
type wipeGame struct {
	*testkit.Dir
	random *rand.Rand
	buffer string
	serial int
	// owed has the lines that a restore must bring back, and says whether each is the person's.
	owed map[string]bool
	// crowded has the person type among the writers' lines, and keep a buffer through resets and prunes.
	// A new line may then be taken for a rewording of a lost one,
	// and a block comes back whole although another has some of its lines.
	crowded bool
}

func TestNoLineStaysAwayUnnamed(t *testing.T) {
	for seed := *firstGame; seed < *firstGame+*wipeGames; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			g := &wipeGame{Dir: storyRepo(t), random: rand.New(rand.NewPCG(uint64(seed), 0)), owed: map[string]bool{}}
			g.buffer, g.crowded = g.Read("f"), seed%2 == 1
			for range 30 {
				g.move()
			}
			g.restore()
		})
	}
}

func (g *wipeGame) move() {
	switch n := g.random.IntN(100); {
	case n < 45:
		writer := []string{"ann", "bob"}[g.random.IntN(2)]
		inprocess.Edit(g.Dir, writer, "f", g.withNewLines(g.Read("f"), false))
		g.note(writer + " edits")
	case n < 57:
		g.buffer = g.Read("f")
		g.note("the editor loads")
	case n < 72:
		g.save()
	case n < 80:
		play(g.Dir, "monitor", "git reset -q --hard")
		g.note("reset")
		g.reload()
	case n < 92:
		step := []string{"prompt", "status", "prune"}[g.random.IntN(3)]
		play(g.Dir, step)
		if g.note(step); step == "prune" { // which may take the buffer's content, and so the proof that a save is stale
			g.reload()
		}
	default:
		g.restore()
		g.reload()
	}
}

func (g *wipeGame) reload() {
	if !g.crowded {
		g.buffer = g.Read("f")
	}
}

func (g *wipeGame) note(what string) {
	g.T.Logf("%-16s %s", what, strings.NewReplacer("step ", "", " is done", "", "\n", " ").Replace(g.Read("f")))
}

// withNewLines adds one or two lines. Unless the game is crowded, the person types other words, at the end.
func (g *wipeGame) withNewLines(content string, byPerson bool) string {
	all := lines.Split([]byte(content))
	at, form := g.random.IntN(slices.Index(all, "4\n")+1), "step s%d is done\n"
	if byPerson && !g.crowded {
		at, form = len(all), "typed%d\n"
	}
	for range 1 + g.random.IntN(2) {
		g.serial++
		line := fmt.Sprintf(form, g.serial)
		all, g.owed[line] = slices.Insert(all, at, line), byPerson
	}
	return strings.Join(all, "")
}

// save writes the buffer with new lines. What that takes of the person's own lines is the person's affair.
func (g *wipeGame) save() {
	for line := range strings.Lines(g.Read("f")) {
		if g.owed[line] && !strings.Contains(g.buffer, line) {
			delete(g.owed, line)
		}
	}
	g.buffer = g.withNewLines(g.buffer, true)
	g.Write("f", g.buffer)
	g.note("the editor saves")
}

// restore must bring every line back. In a crowded game it may first have to be asked for the rewritten ones.
func (g *wipeGame) restore() {
	result, err := RestoreVanished(g.T.Context(), asPerson(g.Dir), undo.VanishedOptions{})
	g.note("restore")
	if g.crowded && failure.Is(err, failure.Conflict) && strings.Contains(result.Gaps[0], "--rewritten") {
		g.T.Log(result.Gaps)
		result, err = RestoreVanished(g.T.Context(), asPerson(g.Dir), undo.VanishedOptions{Rewritten: true})
		g.note("and rewritten")
	}
	if err != nil {
		g.T.Fatalf("got %+v, %v", result, err)
	}
	content := g.Read("f")
	for _, line := range slices.Sorted(maps.Keys(g.owed)) {
		if count := strings.Count(content, line); count == 0 || count > 1 && !g.crowded {
			g.T.Fatalf("%q is there %d times", line, count)
		}
	}
}
