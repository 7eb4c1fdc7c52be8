//go:build unix

package torture

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

func (a *actor) token() string {
	return fmt.Sprintf("%s-%d-end", a.name, a.serial.Add(1))
}

// put runs a step that writes a new token to a file, and books how it went.
func (a *actor) put(name, script, file string) (string, int) {
	token := a.token()
	status, _ := a.run(step{name: name, script: script, env: []string{"T=" + token}})
	a.books.enter(token, file, status)
	return token, status
}

// rewrite reads a file, and writes it back changed.
func (a *actor) rewrite(file, name string, change func(content string) string) int {
	env := []string{"F=" + file}
	status, content := a.run(step{name: "read", script: a.tools.read, env: env})
	if status != 0 {
		return conflict // nothing was written
	}
	status, _ = a.run(step{name: name, script: a.tools.write, env: env, input: change(content), expected: []int{conflict}})
	return status
}

// editShared puts a line under any writer's heading, so that lines of different writers are neighbours.
func (a *actor) editShared() (string, int) {
	token, heading := a.token(), fmt.Sprintf("# w%d\n", a.random.IntN(writers))
	status := a.rewrite("shared.txt", "write", edit{heading, heading + token + "\n"}.apply)
	a.books.enter(token, "shared.txt", status)
	return token, status
}

// inTheWay is the refusal to pull over Go source that is being worked on.
var inTheWay = regexp.MustCompile(`(?s)cotenant: error: .*` + settledSource)

func (a *actor) pull() int {
	status, _ := a.run(step{name: "pull", script: a.tools.pull, excuse: inTheWay})
	return status
}

func (a *actor) push() int {
	status, _ := a.run(step{name: "push", script: a.tools.push, excuse: inTheWay})
	return status
}

func (a *actor) editAndRewind() {
	a.rewinding.RLock()
	defer a.rewinding.RUnlock()
	status, turn := a.run(step{name: "checkpoint", script: a.tools.checkpoint})
	if status != 0 {
		return
	}
	var undone []string
	note := func(token string, status int) {
		if status == 0 {
			undone = append(undone, token)
		}
	}
	note(a.put("edit", a.tools.edit, a.name+".txt"))
	note(a.editShared())
	if !*plain {
		note(a.editSource())
	}
	status, _ = a.run(step{name: "rewind", script: a.tools.rewind, env: []string{"N=" + strings.TrimSpace(strings.TrimPrefix(turn, "turn "))}, excuse: cannotSplit})
	a.books.rewound(undone, status)
}

func (a *actor) work() {
	if a.number >= firstWithBranch && !*plain {
		a.shipPullRequests()
		return
	}
	for !a.finished() {
		switch n := a.random.IntN(133); {
		case n < 20:
			a.put("edit", a.tools.edit, a.name+".txt")
		case n < 38:
			a.editShared()
		case n < 60:
			a.put("append", a.tools.appendEntry, "log.md")
		case n < 82:
			a.put("set", a.tools.set, "manifest.json")
		case n < 85:
			a.run(step{name: "commit", script: a.tools.commitOwn})
		case n < 92:
			a.commitMine()
		case n < 93:
			a.pull()
		case n < 94:
			a.push()
		case n < 100:
			a.editAndRewind()
		case *plain: // git has nothing like the rest
		case n < 102:
			if status, out := a.run(step{name: "who", script: "exec cotenant who --json --lines --probe 0s shared.txt log.md *.go"}); status == 0 {
				a.books.checkLines(out)
			}
		case n < 114:
			a.editSource()
		case n < 116:
			a.move()
		case n < 118:
			a.format()
		case n < 120:
			a.try()
		case n < 125:
			a.takeTurn()
		default:
			a.testAndTidy()
		}
	}
}

// rest waits for a random part of a time. That time is to be measured by the actor's own work: by the clock, it would
// be the more of the load the slower the machine, until every push lost its race and no pull could keep up.
func (a *actor) rest(longest time.Duration) {
	for until := time.Now().Add(time.Duration(a.random.Float64() * float64(longest))); time.Now().Before(until) && !a.finished(); {
		time.Sleep(20 * time.Millisecond)
	}
}

// usePlainGit is somebody who types git. Its commands may fail, as they do not queue.
func (a *actor) usePlainGit() {
	for !a.finished() {
		token := a.token()
		status, _ := a.run(step{name: "plain edit", script: `echo $T >>git.txt`, env: []string{"T=" + token}, spared: true})
		a.books.enter(token, "git.txt", status)
		began := time.Now()
		a.run(step{name: "plain commit", script: `git status --short && git add git.txt && git commit -m "git: own"`, expected: []int{1, 128}, spared: true, losesRaces: true})
		a.rest(10 * time.Since(began))
	}
}

// pushFromElsewhere is a second clone that adds to the ledger too.
func (a *actor) pushFromElsewhere() {
	for !a.finished() {
		token, began := a.token(), time.Now()
		status, _ := a.run(step{name: "peer", env: []string{"T=" + token}, spared: true,
			script: `cotenant append log.md $T && cotenant commit -m "peer: entry" log.md && cotenant push`})
		a.books.enter(token, "log.md", status)
		a.rest(20 * time.Since(began))
	}
}
