//go:build unix

package torture

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
)

// A toolset is the script for each step. $W is the writer, $T a new token, $F a file and $N a turn.
type toolset struct {
	edit, read, write, appendEntry, set, commitOwn, commitAll, pull, push, checkpoint, rewind string
}

var withCotenant = toolset{
	edit:        `exec cotenant run $W.txt -- sh -c 'echo $T >>$W.txt'`,
	read:        `exec cotenant read $F`,
	write:       `exec cotenant write $F`,
	appendEntry: `exec cotenant append log.md $T`,
	set:         `exec cotenant set manifest.json $T true`,
	commitOwn:   `exec cotenant commit -m "$W: own" $W.txt`,
	commitAll:   `exec cotenant commit -m "$W: mine" --mine`,
	pull:        `exec cotenant pull --carry`,
	push:        `exec cotenant push --carry`,
	checkpoint:  `exec cotenant checkpoint`,
	rewind:      `exec cotenant rewind $N`,
}

var withPlainGit = toolset{
	edit:        `echo $T >>$W.txt`,
	read:        `cat $F`,
	write:       `cat >../$W.tmp && mv ../$W.tmp $F`,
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
	serial       atomic.Int64
	surprised    atomic.Bool
	rewinding    sync.RWMutex
	tidying      sync.RWMutex

	mutex     sync.Mutex
	outcomes  map[string]int
	typical   map[string]time.Duration // how long each step last took, to aim kills inside it
	surprises []string
}

// finished stops at the first surprise, which leaves the repositories as they were then.
func (l *load) finished() bool {
	return l.surprised.Load() && !*plain || l.done.Load() >= int64(*operations) && l.killed.Load() >= int64(*kills)
}

type actor struct {
	*load
	dir      *testkit.Dir
	name     string
	number   int
	random   *rand.Rand
	subagent string // its id, if it is one of the writer's
	onBranch bool
}

func (l *load) actor(dir *testkit.Dir, name string, number int) *actor {
	return &actor{load: l, dir: dir.As(name).With("W=" + name), name: name, number: number, random: rand.New(rand.NewPCG(*seed, uint64(number)))}
}

// A step is one command. Statuses other than 0 and those expected count as refusing honest work.
type step struct {
	name, script, input string
	env                 []string
	expected            []int
	excuse              *regexp.Regexp // what a conflict may say
	spared              bool           // it is never killed
	losesRaces          bool           // git fails it for a lock or a moved branch, with the status that a hook's refusal has too
}

// lostRace is what our hooks say to a plain commit that another one overtook. git may then have written back an older
// index. If a lamp has been switched back meanwhile, that index holds its rival's uncommitted change.
var lostRace = regexp.MustCompile(`the index is stale|landing at the same moment|` +
	`(index changed|branch moved) while the hooks ran|lamp-\d holds uncommitted lines`)

// refusedFalsely spots our hooks stopping an honest plain commit. One that has lost a race must be stopped.
func refusedFalsely(messages string) bool {
	return strings.Contains(messages, "cotenant: error") && !lostRace.MatchString(messages)
}

const (
	wasKilled = -1
	conflict  = 4
)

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
	behind := float64(*kills)*float64(a.done.Load())/float64(*operations) - float64(a.killed.Load())
	if !s.spared && chance < min(0.05*behind, 0.5) {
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
	outcome := fmt.Sprintf("%s: exit %d", s.name, status)
	honest := true
	switch {
	case status == wasKilled:
		a.killed.Add(1)
		outcome = s.name + ": killed"
	case status == 0:
		a.mutex.Lock()
		a.typical[s.name] = time.Since(began)
		a.mutex.Unlock()
	case status == conflict && s.excuse != nil:
		honest = s.excuse.MatchString(messages.String())
	default:
		honest = slices.Contains(s.expected, status) && (!s.losesRaces || !refusedFalsely(messages.String()))
	}
	a.tally(outcome, honest, messages.String())
	return status, out.String()
}

// tally counts an outcome, and keeps the messages of one that was not expected.
func (a *actor) tally(outcome string, expected bool, messages string) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.outcomes[outcome]++
	if !expected {
		a.surprised.Store(true)
		a.surprises = append(a.surprises, fmt.Sprintf("%s by %s\n%s", outcome, a.name, messages))
	}
	if *verbose && messages != "" && !strings.HasSuffix(outcome, "exit 0") {
		a.dir.T.Logf("%s by %s\n%s", outcome, a.name, messages)
	}
	return expected
}
