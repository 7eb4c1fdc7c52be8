//go:build unix

package torture

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
)

// wipedWriters is how many writers work between the wipes.
const wipedWriters = 4

// TestTortureWithWipes works in rounds. In each, the writers work at once, and the person then wipes the tree in some
// way. After every few rounds, restore --vanished must bring back each write that was acknowledged.
func TestTortureWithWipes(t *testing.T) {
	if *plain {
		t.Skip("plain git has no way back")
	}
	tree := setUpWipes(t)
	t.Cleanup(func() { keepIfFailed(t, tree) })
	load := &load{tools: withCotenant, books: newBooks(), outcomes: map[string]int{}, typical: map[string]time.Duration{}}
	person := &wiper{actor: load.actor(tree, "person", wipedWriters), files: map[string]string{}}
	var actors []*actor
	for i := range wipedWriters {
		actors = append(actors, load.actor(tree, writerName(i), i))
	}
	rounds := 0
	for ; !load.finished() && !t.Failed(); rounds++ {
		buffer := tree.Read("shared.txt")
		var group sync.WaitGroup
		for _, one := range actors {
			group.Go(func() { one.workBetweenWipes(person) })
		}
		group.Wait()
		for tree.Read("shared.txt") == buffer && len(load.surprises) == 0 { // or the buffer would not be stale
			actors[0].editShared()
		}
		// The first rounds take each kind of wipe in turn, so that a short run has them all.
		kind := rounds
		if rounds >= wipeKinds {
			kind = person.random.IntN(wipeKinds)
		}
		if person.wipe(kind, buffer); person.random.IntN(2) == 0 {
			person.restoreAndCheck()
		}
	}
	person.restoreAndCheck()
	if len(load.surprises) > 0 {
		t.Errorf("%d unexpected refusals, among them:\n%s", len(load.surprises), firstFew(load.surprises))
	}
	t.Logf("seed %d: %d operations, %d kills, %d wipes, %d writes", *seed, load.done.Load(), load.killed.Load(), rounds, len(load.books.entries))
}

func setUpWipes(t *testing.T) *testkit.Dir {
	tree := testkit.Sandbox(t)
	shared := ""
	for i := range writers {
		shared += fmt.Sprintf("# w%d\n", i)
		tree.Write(fmt.Sprintf("w%d.txt", i), "# own\n")
	}
	tree.Write("shared.txt", shared+"# person\n")
	tree.Write("log.md", "# log\n")
	tree.Write("manifest.json", "{}\n")
	tree.Write(".gitignore", "*.data\n")
	tree.Write(".cotenant.toml", "[files]\nledgers = [\"log.md\"]\nmanifests = [\"manifest.json\"]\n[backup]\nmax_mib = 1\n")
	tree.Sh("git init -q . && git add -A && git commit -qm start && cotenant install")
	return tree
}

// A wiper is the person, who destroys work by mistake and brings it back.
type wiper struct {
	*actor
	filesMutex sync.Mutex
	files      map[string]string // the new files, with their contents
}

func (a *actor) workBetweenWipes(person *wiper) {
	for range 4 {
		switch n := a.random.IntN(100); {
		case n < 20:
			a.put("edit", a.tools.edit, a.name+".txt")
		case n < 50:
			a.editShared()
		case n < 60:
			a.put("append", a.tools.appendEntry, "log.md")
		case n < 70:
			a.put("set", a.tools.set, "manifest.json")
		case n < 78:
			a.run(step{name: "commit", script: a.tools.commitOwn})
		default:
			token := a.token()
			file := "new/" + token + []string{".txt", ".data"}[a.random.IntN(2)]
			script := `mkdir -p new && exec cotenant run $F -- sh -c 'echo $T >$F'`
			if status, _ := a.run(step{name: "create", script: script, env: []string{"T=" + token, "F=" + file}}); status == 0 {
				person.filesMutex.Lock()
				person.files[file] = token + "\n"
				person.filesMutex.Unlock()
			}
		}
	}
}

const wipeKinds = 4

// wipe destroys work. buffer is what an editor loaded of shared.txt before the round.
func (p *wiper) wipe(kind int, buffer string) {
	// A killed commit holds git's lock until the next command of cotenant's finishes it.
	p.run(step{name: "checkpoint", script: "cotenant backup restore --vanished --dry-run nowhere && cotenant checkpoint", spared: true})
	typed := func(name, script string) { p.run(step{name: name, script: script, spared: true}) }
	switch kind {
	case 0:
		typed("reset", "git reset -q --hard")
	case 1:
		typed("clean", "git clean -qfdx")
	case 2:
		token := p.token()
		p.dir.Write("shared.txt", buffer+token+"\n")
		p.books.enter(token, "shared.txt", 0)
	default:
		typed("reset and clean", "git reset -q --hard && git clean -qfd")
	}
	// The store is now over its limit, so a prune takes all that it may.
	filler := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{byte(p.serial.Add(1))}).Read(filler) // it never fails
	p.dir.Write("filler", string(filler))
	typed("prune", "cotenant checkpoint && cotenant commit -m filler filler && cotenant backup prune")
}

// restoreAndCheck brings the vanished work back, even if the first tries are killed, and compares the tree with the books.
func (p *wiper) restoreAndCheck() {
	t := p.dir.T
	p.insist(func() int {
		status, _ := p.run(step{name: "restore", script: "exec cotenant backup restore --vanished"})
		return status
	})
	contents := map[string]string{}
	var problems []string
	for token, booked := range p.books.entries {
		if _, read := contents[booked.file]; !read {
			contents[booked.file] = p.dir.Read(booked.file)
		}
		switch count := strings.Count(contents[booked.file], token); {
		case booked.fate == present && count == 0:
			problems = append(problems, "lost: "+token+" from "+booked.file)
		case count > 1 || booked.fate == absent && count > 0:
			problems = append(problems, fmt.Sprintf("%s is in %s %d times, once too often", token, booked.file, count))
		}
	}
	created := p.dir.Sh("[ ! -d new ] || grep -r '' new || true")
	for file, content := range p.files {
		if !strings.Contains(created+"\n", file+":"+content) {
			problems = append(problems, "lost: the file "+file)
		}
	}
	if status, out := p.run(step{name: "who", script: "exec cotenant who --json --lines --probe 0s *.txt log.md", spared: true}); status == 0 {
		p.books.checkLines(out)
	}
	if problems = slices.Concat(problems, p.books.misattributed); len(problems) > 0 {
		t.Errorf("%d problems after a restore, among them:\n%s", len(problems), firstFew(problems))
	}
}
