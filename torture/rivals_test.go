//go:build unix

package torture

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// Each rival has a lamp, which is a file of its name. The hook lets only one be on, so two commits that each
// switch one on pass alone, and break the rule together.
var rivals = []string{"lamp-1", "lamp-2"}

// oneLampRule goes before the rest of the pre-commit hook.
const oneLampRule = `[ "$(cat lamp-* | grep -c on)" -le 1 ] || { echo two lamps are on; exit 1; }`

func hookWithRule() string { return strings.Replace(formattingHook, "\n", "\n"+oneLampRule+"\n", 1) }

func addLamps(tree *testkit.Dir) {
	for _, lamp := range rivals {
		tree.Write(lamp, "off\n")
	}
}

// race has the rivals switch their lamps on at the same moment, and then off, until the load ends.
func (l *load) race(tree *testkit.Dir) {
	var actors []*actor
	for i, lamp := range rivals {
		actors = append(actors, l.actor(tree, lamp, writers+2+i))
	}
	together := func(work func(*actor)) {
		var group sync.WaitGroup
		for _, a := range actors {
			group.Go(func() { work(a) })
		}
		group.Wait()
	}
	for !*plain && !l.finished() {
		together(func(a *actor) { a.insist(a.switchOn) })
		together(func(a *actor) { a.insist(func() int { return a.switchLamp("off") }) })
	}
}

// switchOn reports 0 once the commit has landed or the hook has refused it, so that a kill costs no race.
func (a *actor) switchOn() int {
	const refused = 1
	if status := a.switchLamp("on", refused); status != refused {
		return status
	}
	return 0
}

// switchLamp commits a lamp's new state. The hook has no reason to refuse one that is switched off.
func (a *actor) switchLamp(state string, expected ...int) int {
	a.run(step{name: "switch a lamp", script: `exec cotenant run $W -- sh -c 'echo ` + state + ` >$W'`, spared: true})
	status, _ := a.run(step{name: "commit a lamp " + state, script: `exec cotenant commit -m "$W: ` + state + `" $W`, expected: expected})
	return status
}

// checkEveryCommit checks each commit of main out, and runs the hook on it.
func checkEveryCommit(t *testing.T, tree *testkit.Dir) {
	failing := tree.Sh(fmt.Sprintf(`git clone -q ../origin.git ../judged; cd ../judged
		for commit in $(git rev-list main); do
			git checkout -q $commit
			sh %q/.git/hooks/pre-commit.chained >/dev/null || git log -1 --format='%%h %%s'
		done`, tree.Path))
	if failing != "" {
		t.Errorf("these commits fail the hook:\n%s", failing)
	}
	if tree.Sh("git log --format=%h --grep=': on$'") == "" {
		t.Error("no lamp was ever switched on")
	}
}
