//go:build unix

package torture

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
)

// A toolset is the script for each step. $W is the writer, $T a new token and $N a turn.
type toolset struct {
	edit, read, write, appendEntry, set, commitOwn, commitAll, pull, push, checkpoint, rewind string
}

var withCotenant = toolset{
	edit:        `exec cotenant run $W.txt -- sh -c 'echo $T >>$W.txt'`,
	read:        `exec cotenant read shared.txt`,
	write:       `exec cotenant write shared.txt`,
	appendEntry: `exec cotenant append log.md $T`,
	set:         `exec cotenant set manifest.json $T true`,
	commitOwn:   `exec cotenant commit -m "$W: own" $W.txt`,
	commitAll:   `exec cotenant commit -m "$W: mine" --mine`,
	pull:        `exec cotenant pull`,
	push:        `exec cotenant push`,
	checkpoint:  `exec cotenant checkpoint`,
	rewind:      `exec cotenant rewind $N`,
}

var withPlainGit = toolset{
	edit:        `echo $T >>$W.txt`,
	read:        `cat shared.txt`,
	write:       `cat >../$W.tmp && mv ../$W.tmp shared.txt`,
	appendEntry: `echo $T >>log.md`,
	set:         `jq --arg key $T '.[$key] = true' manifest.json >../$W.tmp && mv ../$W.tmp manifest.json`,
	commitOwn:   `git add $W.txt && git commit -m "$W: own"`,
	commitAll:   `git add $W.txt shared.txt log.md manifest.json && git commit -m "$W: mine"`,
	pull:        `git pull --rebase --autostash || { git rebase --abort; exit 1; }`,
	push:        `git push`,
	checkpoint:  `cp $W.txt ../$W.own && cp shared.txt ../$W.shared && echo turn 0`,
	rewind:      `cp ../$W.own $W.txt && cp ../$W.shared shared.txt`,
}

// A load is what all actors share.
type load struct {
	tools        toolset
	books        *books
	done, killed atomic.Int64

	mutex     sync.Mutex
	outcomes  map[string]int
	typical   map[string]time.Duration // how long each step last took, to aim kills inside it
	surprises []string
}

func (l *load) finished() bool {
	return l.done.Load() >= int64(*operations) && l.killed.Load() >= int64(*kills)
}

type actor struct {
	*load
	dir    *testkit.Dir
	name   string
	random *rand.Rand
	serial int
}

func (l *load) actor(dir *testkit.Dir, name string, stream uint64) *actor {
	return &actor{load: l, dir: dir.As(name).With("W=" + name), name: name, random: rand.New(rand.NewPCG(*seed, stream))}
}

// A step is one command. Statuses other than 0 and those expected count as refusing honest work.
type step struct {
	name, script, input string
	env                 []string
	expected            []int
	spared              bool // it is never killed
	losesRaces          bool // git fails it for a lock or a moved branch, with the status that a hook's refusal has too
}

// refusedFalsely spots our hooks stopping an honest plain commit. One that has lost a race must be stopped.
func refusedFalsely(messages string) bool {
	return strings.Contains(messages, "cotenant: error") && !strings.Contains(messages, "the index is stale") &&
		!strings.Contains(messages, "landing at the same moment")
}

const wasKilled = -1

func (a *actor) run(s step) (status int, stdout string) {
	var out, messages strings.Builder
	cmd := a.dir.With(s.env...).Command("sh", "-c", s.script)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(s.input), &out, &messages
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	chance, moment := a.random.Float64(), a.random.Float64()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		a.dir.T.Error(err)
		return 1, ""
	}
	a.mutex.Lock()
	typical := a.typical[s.name]
	a.mutex.Unlock()
	if !s.spared && chance < 1.5*float64(*kills)/float64(*operations) {
		// git's own children are killed too, except in a fetch or push: they would
		// strand git's ref locks, in the remote as well, which are not cotenant's to remove.
		victim := -cmd.Process.Pid
		if s.name == "pull" || s.name == "push" || *plain {
			victim = cmd.Process.Pid
		}
		timer := time.AfterFunc(time.Duration(moment*float64(typical)), func() { _ = syscall.Kill(victim, syscall.SIGKILL) })
		defer timer.Stop()
	}
	_ = cmd.Wait() // the status tells
	status = cmd.ProcessState.ExitCode()
	a.done.Add(1)
	a.mutex.Lock()
	defer a.mutex.Unlock()
	outcome := fmt.Sprintf("%s: exit %d", s.name, status)
	switch {
	case status == wasKilled:
		a.killed.Add(1)
		outcome = s.name + ": killed"
	case status == 0:
		a.typical[s.name] = time.Since(began)
	case !slices.Contains(s.expected, status) || s.losesRaces && refusedFalsely(messages.String()):
		a.surprises = append(a.surprises, fmt.Sprintf("%s by %s\n%s", outcome, a.name, messages.String()))
	}
	a.outcomes[outcome]++
	return status, out.String()
}

func (a *actor) token() string {
	a.serial++
	return fmt.Sprintf("%s-%d-end", a.name, a.serial)
}

// put runs a step that writes a new token to a file, and books how it went.
func (a *actor) put(name, script, file string) (string, int) {
	token := a.token()
	status, _ := a.run(step{name: name, script: script, env: []string{"T=" + token}})
	a.books.enter(token, file, status)
	return token, status
}

// editShared puts a line under any writer's heading, so that lines of different writers are neighbours.
func (a *actor) editShared() (string, int) {
	status, content := a.run(step{name: "read", script: a.tools.read})
	if status != 0 {
		return "", status
	}
	token, heading := a.token(), fmt.Sprintf("# w%d\n", a.random.IntN(writers))
	status, _ = a.run(step{name: "write", script: a.tools.write, input: strings.Replace(content, heading, heading+token+"\n", 1), expected: []int{4}})
	a.books.enter(token, "shared.txt", status)
	return token, status
}

func (a *actor) editAndRewind() {
	status, turn := a.run(step{name: "checkpoint", script: a.tools.checkpoint})
	if status != 0 {
		return
	}
	own, ownStatus := a.put("edit", a.tools.edit, a.name+".txt")
	shared, sharedStatus := a.editShared()
	var undone []string
	for token, status := range map[string]int{own: ownStatus, shared: sharedStatus} {
		if status == 0 {
			undone = append(undone, token)
		}
	}
	status, _ = a.run(step{name: "rewind", script: a.tools.rewind, env: []string{"N=" + strings.TrimSpace(strings.TrimPrefix(turn, "turn "))}})
	a.books.rewound(undone, status)
}

func (a *actor) work() {
	for !a.finished() {
		switch n := a.random.IntN(100); {
		case n < 14:
			a.put("edit", a.tools.edit, a.name+".txt")
		case n < 32:
			a.editShared()
		case n < 50:
			a.put("append", a.tools.appendEntry, "log.md")
		case n < 66:
			a.put("set", a.tools.set, "manifest.json")
		case n < 72:
			a.run(step{name: "commit", script: a.tools.commitOwn})
		case n < 86:
			a.run(step{name: "commit --mine", script: a.tools.commitAll})
		case n < 88:
			a.run(step{name: "pull", script: a.tools.pull})
		case n < 90:
			a.run(step{name: "push", script: a.tools.push})
		case n < 96:
			a.editAndRewind()
		case !*plain:
			if status, out := a.run(step{name: "who", script: "exec cotenant who --json --lines --probe 0s shared.txt log.md"}); status == 0 {
				a.books.checkLines(out)
			}
		}
	}
}

// usePlainGit is somebody who types git. Its commands may fail, as they do not queue.
func (a *actor) usePlainGit() {
	for !a.finished() {
		token := a.token()
		status, _ := a.run(step{name: "plain edit", script: `echo $T >>git.txt`, env: []string{"T=" + token}, spared: true})
		a.books.enter(token, "git.txt", status)
		a.run(step{name: "plain commit", script: `git status --short && git add git.txt && git commit -m "git: own"`, expected: []int{1, 128}, spared: true, losesRaces: true})
		time.Sleep(time.Duration(a.random.IntN(400)) * time.Millisecond)
	}
}

// pushFromElsewhere is a second clone that adds to the ledger too.
func (a *actor) pushFromElsewhere() {
	for !a.finished() {
		token := a.token()
		status, _ := a.run(step{name: "peer", env: []string{"T=" + token}, spared: true,
			script: `cotenant append log.md $T && cotenant commit -m "peer: entry" log.md && cotenant push`})
		a.books.enter(token, "log.md", status)
		time.Sleep(time.Duration(a.random.IntN(3000)) * time.Millisecond)
	}
}
