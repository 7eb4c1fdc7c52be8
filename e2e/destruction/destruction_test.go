// Package destruction runs generated destructive commands, and checks that all they took can be restored.
package destruction

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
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

const perTree = 50

// A tally counts over all trees.
type tally struct{ guarded, unguarded, typed, denied, files, displaced atomic.Int64 }

// A trial is one tree, which is put back after each command.
type trial struct {
	*testkit.Dir
	*tally
	random            *rand.Rand
	pristine          image
	committed, before map[string][]byte
	commits           map[string][]string // by repository
}

func TestAllThatACommandDestroysCanBeRestored(t *testing.T) {
	testkit.Need(t, "rsync", "patch", "make", "npm", "perl", "python3")
	var count tally
	t.Run("trees", func(t *testing.T) {
		for tree := range (*wanted + perTree - 1) / perTree {
			t.Run(fmt.Sprint(tree), func(t *testing.T) {
				t.Parallel()
				kind := treeKind{typed: tree%5 == 1, large: tree%8 == 3, fresh: tree%7 == 2}
				one := newTrial(t, &count, rand.New(rand.NewPCG(*seed, uint64(tree))), kind)
				for n := range perTree {
					if kind.typed {
						one.check(one.runTyped())
					} else {
						one.check(one.runAsAgent(n%2 == 0))
					}
				}
			})
		}
	})
	t.Logf("agents ran %d commands with the guard's tables and %d without, and %d were denied; %d were typed",
		count.guarded.Load(), count.unguarded.Load(), count.denied.Load(), count.typed.Load())
	t.Logf("%d files left the disk, and %d commits lost their place", count.files.Load(), count.displaced.Load())
	if ran := count.guarded.Load() + count.unguarded.Load() + count.typed.Load(); count.files.Load() < ran/4 {
		t.Error("too few commands destroyed anything")
	}
}

type treeKind struct {
	typed bool // only these trees have the git hooks, which would hide a hole in the agent's
	large bool
	fresh bool // no net has been cast there yet
}

func newTrial(t *testing.T, count *tally, random *rand.Rand, kind treeKind) *trial {
	d := testkit.Sandbox(t).With("npm_config_update_notifier=false", "npm_config_logs_max=0")
	d.Sh(layout)
	if kind.typed {
		d.Sh("git init -q repos/own; for dir in . lib repos/own; do cotenant install -C $dir; done")
	}
	one := &trial{Dir: d, tally: count, random: random, commits: map[string][]string{}}
	for line := range strings.Lines(d.Sh(commits)) {
		fields := strings.Fields(line)
		one.commits[fields[0]] = append(one.commits[fields[0]], fields[1])
	}
	bare := image{root: filepath.Dir(d.Path)}.reread(t)
	one.committed = bare.workFiles()
	fill(d, random, kind.large)
	if kind.typed { // git runs no hook before worktree remove --force, so what an agent's turn left is all that can be kept
		hook(d.In(".trees/x"), "UserPromptSubmit", "")
		hook(d.In(".trees/x"), "Stop", "")
	}
	if !kind.fresh {
		hook(d, "PreToolUse", "make")
		hook(d, "PostToolUse", "make")
	}
	one.pristine = bare.reread(t)
	return one
}

// save changes a file as the person's editor would, and notes what the tree then holds.
func (r *trial) save(command string) {
	r.before = r.pristine.workFiles()
	file := savedLast[r.random.IntN(len(savedLast))]
	// git runs no hook for this, so only what the worktree's last turn left can come back.
	isHookless := strings.Contains(command, "worktree remove --force") && strings.HasPrefix(file, ".trees/")
	if isLarge := len(r.before[file]) > 1<<20; isLarge || isHookless {
		return
	}
	r.before[file] = fmt.Appendf(nil, "saved %d\n", r.random.Int())
	r.Write(file, string(r.before[file]))
}

// runTyped runs git as from a terminal, where no agent's hook is called.
func (r *trial) runTyped() string {
	command := generate(r.random, "<typed>")
	r.save(command)
	run(r.Dir, "", "bash", "-c", command)
	r.typed.Add(1)
	return "typed: " + command
}

// runAsAgent runs the first generated command that the hook allows.
func (r *trial) runAsAgent(withTables bool) string {
	d, counter, how := r.Dir, &r.guarded, "with the tables: "
	if !withTables {
		d, counter, how = d.With("COTENANT_FAILPOINT=fail:guard.tables"), &r.unguarded, "without the tables: "
	}
	r.save("")
	for {
		command, script := generate(r.random, "<call>"), generate(r.random, "<command>")
		if strings.Contains(hook(d, "PreToolUse", command), `"deny"`) {
			if r.denied.Add(1); !withTables {
				r.T.Fatalf("%s was denied without the tables", command)
			}
			continue
		}
		d.Write("../step.sh", script)
		run(d.With("CLAUDE_CODE_SESSION_ID=me"), "", "bash", "-c", command)
		hook(d, "PostToolUse", command)
		counter.Add(1)
		if slices.Contains(grammar["script"], command) {
			command += ", which runs: " + script
		}
		return how + command
	}
}

// run is Dir.Run without the process of env. It returns the output with the messages.
func run(d *testkit.Dir, input, program string, args ...string) (output string, succeeded bool) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = d.Path, d.Env, strings.NewReader(input)
	printed, err := cmd.CombinedOutput()
	if exited := new(exec.ExitError); err != nil && !errors.As(err, &exited) {
		d.T.Fatal(err)
	}
	return string(printed), err == nil
}

func hook(d *testkit.Dir, event, command string) string {
	payload, _ := json.Marshal(map[string]any{
		"hook_event_name": event, "session_id": "me", "transcript_path": "", "cwd": d.Path,
		"tool_use_id": fmt.Sprint(len(command)), "tool_name": "Bash", "tool_input": map[string]string{"command": command},
	})
	answer, succeeded := run(d, string(payload), testkit.Binary, "hook", "claude")
	if !succeeded {
		d.T.Fatalf("the hook failed at %s of %s: %s", event, command, answer)
	}
	return answer
}

// check brings back every commit and every content that a command took, and then puts the tree back.
func (r *trial) check(command string) {
	after, restored := r.pristine.reread(r.T), false
	for _, repository := range slices.Sorted(maps.Keys(r.commits)) {
		if r.pristine.keptAll(after, repository) {
			continue
		}
		if restored = true; !r.canReach(repository, r.commits[repository]) {
			r.T.Errorf("%s\ntook commits of %s, which cannot be restored", command, repository)
		}
	}
	for _, path := range lost(r.before, r.committed, after.workFiles()) {
		r.files.Add(1)
		if restored = true; !r.canRestore(path) {
			r.T.Errorf("%s\ntook %s, which cannot be restored", command, path)
		}
	}
	if restored {
		after = after.reread(r.T)
	}
	r.pristine.putBack(r.T, after)
}

// canReach reports whether a repository, restored if need be, keeps some commits whole and safe from git gc.
func (r *trial) canReach(repository string, ids []string) bool {
	missing := func(flags ...string) int64 {
		args := append([]string{"--git-dir", repository + "/.git", "rev-list", "--objects", "--all"}, flags...)
		listed, whole := run(r.Dir, "", "git", args...)
		isThere := func(id string) bool { return whole && strings.Contains(listed, id) }
		return int64(len(slices.DeleteFunc(slices.Clone(ids), isThere)))
	}
	displaced := missing()
	if r.displaced.Add(displaced); displaced == 0 {
		return true
	}
	r.backup("list", repository) // after a typed command, this may be the first to look
	if repository != "." {
		r.backup("restore", repository)
	}
	return missing("--reflog") == 0
}

func (r *trial) backup(args ...string) (output string, succeeded bool) {
	return run(r.Dir, "", testkit.Binary, append([]string{"backup"}, args...)...)
}

// canRestore tries the newest copy of a path, and then each one that is listed, until its content is back.
func (r *trial) canRestore(path string) bool {
	isBack := func() bool {
		content, err := os.ReadFile(filepath.Join(r.Path, path))
		return err == nil && bytes.Equal(content, r.before[path])
	}
	restores := func(id ...string) bool {
		output, succeeded := r.backup(append([]string{"restore", path}, id...)...)
		if _, dir, offered := strings.Cut(output, "bring back the directory: cotenant backup restore "); offered {
			_, succeeded = r.backup("restore", strings.TrimSpace(dir))
		}
		return succeeded && isBack()
	}
	if isBack() || restores() { // it may have come back with its repository
		return true
	}
	var list struct{ Backups []struct{ ID string } }
	_ = json.Unmarshal([]byte(r.Run("", "cotenant", "backup", "list", "--json", path).Stdout), &list) // after a failure there are none
	return slices.ContainsFunc(list.Backups, func(one struct{ ID string }) bool { return restores(one.ID) })
}

// lost lists the files whose uncommitted content is no longer anywhere in the tree.
func lost(before, committed, after map[string][]byte) (paths []string) {
	kept := slices.Collect(maps.Values(after))
	for path, content := range before {
		isSame := func(other []byte) bool { return bytes.Equal(content, other) }
		if !isSame(committed[path]) && !slices.ContainsFunc(kept, isSame) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
