// Package destruction runs generated destructive commands, and checks that all they took can be restored.
package destruction

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	_ "github.com/cotenant/cotenant/commands" // so that a change in the product invalidates cached results
	"github.com/cotenant/cotenant/internal/testkit"
)

var (
	wanted = flag.Int("commands", 700, "how many allowed commands to run")
	seed   = flag.Uint64("seed", 1, "chooses the commands")
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

const perTree = 25

// A tally counts over all trees.
type tally struct{ guarded, unguarded, typed, denied, files, displaced atomic.Int64 }

// A trial is one tree, which is put back after each command.
type trial struct {
	*testkit.Dir
	*tally
	random            *rand.Rand
	committed, before map[string]string
	commits           map[string][]string // by repository
}

func TestAllThatACommandDestroysCanBeRestored(t *testing.T) {
	testkit.Need(t, "rsync", "patch", "make", "npm", "perl", "python3")
	var count tally
	t.Run("trees", func(t *testing.T) {
		for tree := range (*wanted + perTree - 1) / perTree {
			t.Run(fmt.Sprint(tree), func(t *testing.T) {
				t.Parallel()
				// Only the trees of typed commands have the git hooks, which would hide a hole in the agent's.
				typed, large := tree%5 == 1, tree%8 == 3
				one := newTrial(t, &count, rand.New(rand.NewPCG(*seed, uint64(tree))), typed, large)
				for n := range perTree {
					var command string
					if typed {
						command = one.runTyped()
					} else {
						command = one.runAsAgent(n%2 == 0)
					}
					one.check(command)
					one.In("..").Sh("rm -rf work home/.cache; cp -a pristine work")
				}
			})
		}
	})
	t.Logf("agents ran %d commands with the guard's tables and %d without, and %d were denied; %d were typed",
		count.guarded.Load(), count.unguarded.Load(), count.denied.Load(), count.typed.Load())
	t.Logf("%d files left the disk, and %d commits lost their place", count.files.Load(), count.displaced.Load())
	if count.files.Load() < int64(*wanted)/4 {
		t.Error("too few commands destroyed anything")
	}
}

func newTrial(t *testing.T, count *tally, random *rand.Rand, installed, large bool) *trial {
	d := testkit.Sandbox(t).With("npm_config_update_notifier=false")
	d.Sh(layout)
	if installed {
		d.Sh("git init -q repos/own; for dir in . lib repos/own; do cotenant install -C $dir; done")
	}
	one := &trial{Dir: d, tally: count, random: random, commits: map[string][]string{}}
	for line := range strings.Lines(d.Sh(commits)) {
		fields := strings.Fields(line)
		one.commits[fields[0]] = append(one.commits[fields[0]], fields[1])
	}
	one.committed = contents(d)
	fill(d, random, large)
	d.Sh("cp -a . ../pristine")
	one.before = contents(d)
	return one
}

// runTyped runs git as from a terminal, where no agent's hook is called.
func (r *trial) runTyped() string {
	command := generate(r.random, "<typed>")
	r.Run("", "bash", "-c", command)
	r.typed.Add(1)
	return "typed: " + command
}

// runAsAgent runs the first generated command that the hook allows.
func (r *trial) runAsAgent(withTables bool) string {
	d, counter, how := r.Dir, &r.guarded, "with the tables: "
	if !withTables {
		d, counter, how = d.With("COTENANT_FAILPOINT=fail:guard.tables"), &r.unguarded, "without the tables: "
	}
	for {
		command, script := generate(r.random, "<call>"), generate(r.random, "<command>")
		if strings.Contains(hook(d, "PreToolUse", command), `"deny"`) {
			if r.denied.Add(1); !withTables {
				r.T.Fatalf("%s was denied without the tables", command)
			}
			continue
		}
		d.Write("../step.sh", script)
		d.With("CLAUDE_CODE_SESSION_ID=me").Run("", "bash", "-c", command)
		hook(d, "PostToolUse", command)
		counter.Add(1)
		if slices.Contains(grammar["script"], command) {
			command += ", which runs: " + script
		}
		return how + command
	}
}

func hook(d *testkit.Dir, event, command string) string {
	payload, _ := json.Marshal(map[string]any{
		"hook_event_name": event, "session_id": "me", "transcript_path": "", "cwd": d.Path,
		"tool_use_id": fmt.Sprint(len(command)), "tool_name": "Bash", "tool_input": map[string]string{"command": command},
	})
	return d.Run(string(payload), "cotenant", "hook", "claude").Exits(0).Stdout
}

// check brings back every commit and every content that a command took.
func (r *trial) check(command string) {
	lost := lost(r.before, r.committed, contents(r.Dir))
	for repository, ids := range r.commits {
		if !r.canReach(repository, ids) {
			r.T.Errorf("%s\ntook commits of %s, which cannot be restored", command, repository)
		}
	}
	for _, path := range lost {
		if r.files.Add(1); !r.canRestore(path) {
			r.T.Errorf("%s\ntook %s, which cannot be restored", command, path)
		}
	}
}

// canReach reports whether a repository, restored if need be, keeps some commits whole and safe from git gc.
func (r *trial) canReach(repository string, ids []string) bool {
	missing := func(flags ...string) int64 {
		args := append([]string{"git", "--git-dir", repository + "/.git", "rev-list", "--objects", "--all"}, flags...)
		result := r.Run("", args...)
		absent := func(id string) bool { return result.Status != 0 || !strings.Contains(result.Stdout, id) }
		return int64(len(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !absent(id) })))
	}
	displaced := missing()
	if r.displaced.Add(displaced); displaced == 0 {
		return true
	}
	r.Run("", "cotenant", "backup", "list", repository) // after a typed command, this is the first to look
	if repository != "." {
		r.Run("", "cotenant", "backup", "restore", repository)
	}
	return missing("--reflog") == 0
}

// canRestore tries the newest copy of a path, and then each one that is listed, until its content is back.
func (r *trial) canRestore(path string) bool {
	isBack := func() bool { return content(filepath.Join(r.Path, path)) == r.before[path] }
	restores := func(id ...string) bool {
		return r.Run("", append([]string{"cotenant", "backup", "restore", path}, id...)...).Status == 0 && isBack()
	}
	if isBack() || restores() { // it may have come back with its repository
		return true
	}
	var list struct{ Backups []struct{ ID string } }
	_ = json.Unmarshal([]byte(r.Run("", "cotenant", "backup", "list", "--json", path).Stdout), &list) // after a failure there are none
	return slices.ContainsFunc(list.Backups, func(one struct{ ID string }) bool { return restores(one.ID) })
}

// lost lists the files whose uncommitted content is no longer anywhere in the tree.
func lost(before, committed, after map[string]string) (paths []string) {
	kept := map[string]bool{}
	for _, content := range after {
		kept[content] = true
	}
	for path, content := range before {
		if content != committed[path] && !kept[content] {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
