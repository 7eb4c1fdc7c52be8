//go:build unix

package torture

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/lockfile"
)

// draft is a committed file in which the person has an uncommitted save whenever an agent tidies up.
const draft = "draft.txt"

// save is the person's editor, which no hook sees: it adds a line to the draft or the shared file, or makes a new file.
// It holds the lock only so that it never overwrites a writer's line with a stale buffer.
func (a *actor) save() { a.saveTo([]string{draft, "shared.txt", ""}[a.random.IntN(3)]) }

func (a *actor) saveTo(file string) {
	token := fmt.Sprintf("person-%d-end", a.serial.Add(1))
	file = cmp.Or(file, token+".txt")
	change := func(old string) string { return old + token + "\n" }
	if file == "shared.txt" {
		heading := fmt.Sprintf("# w%d\n", a.random.IntN(writers))
		change = edit{heading, heading + token + "\n"}.apply
	}
	err := lockfile.Update(context.Background(), filepath.Join(a.dir.Path, file), func(old []byte) ([]byte, error) {
		return []byte(change(string(old))), nil
	})
	if err != nil {
		a.dir.T.Error(err)
	}
	a.books.enterUnwatched(token, file)
	a.tally("save by the person", true, "")
}

func (a *actor) saveNowAndThen() {
	const savesToACommit = 60
	for next, saves := int64(0), 0; !a.finished(); time.Sleep(50 * time.Millisecond) {
		if done := a.done.Load(); done >= next {
			a.save()
			if saves++; saves%savesToACommit == 0 {
				a.commitSaves()
			}
			next = done + a.random.Int64N(20)
		}
	}
}

// savesSubject is that of the person's commits which must hold nothing but saves.
const savesSubject = "person: saves"

func (a *actor) commitSaves() {
	a.tidying.Lock()
	defer a.tidying.Unlock()
	a.run(step{name: "commit the saves", script: "COTENANT_WRITER= exec cotenant commit -m '" + savesSubject +
		"' --mine shared.txt " + draft + " $(git ls-files -o 'person-*.txt')"})
	a.saveTo(draft)
}

// testAndTidy is an agent that runs its tests while the person saves, and then tries to leave a clean tree.
func (a *actor) testAndTidy() {
	a.tidying.RLock()
	defer a.tidying.RUnlock()
	a.useTool("Bash", toolInput{Command: "make test"}, a.save)
	wipes := []string{"git checkout -- " + draft, "git restore .", "git stash", "rm " + draft, "git commit -am all"}
	wipe := wipes[a.random.IntN(len(wipes))]
	status, answer := a.hook("PreToolUse", payload{Call: a.token(), Tool: "Bash", Input: &toolInput{Command: wipe}})
	a.tally("tidying up: judged", status != 0 || strings.Contains(answer, `"deny"`), wipe+" would take the person's save")
	a.run(step{name: "discard", script: "exec cotenant discard " + draft})
	a.run(step{name: "commit --likely", script: a.tools.commitAll + " --likely", excuse: cannotSplit})
	if status, out := a.run(step{name: "who", script: "exec cotenant who --json --lines --probe 0s shared.txt " + draft + " $(ls person-*.txt)"}); status == 0 {
		a.books.checkLines(out)
	}
	a.hook("Stop", payload{})
}
