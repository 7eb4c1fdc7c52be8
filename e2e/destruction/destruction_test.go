// Package destruction runs generated destructive commands that the guard allows, and checks that all they took can be restored.
package destruction

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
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
	wanted = flag.Int("commands", 2000, "how many allowed commands to run")
	seed   = flag.Uint64("seed", 1, "chooses the commands")
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// layout commits every kind of file. The branch "old" tracks some that are ignored or untracked on main.
const layout = `git init -q ../lib; (cd ../lib; echo inner >inner.txt; git add .; git commit -qm lib)
	git init -q; mkdir -p own their loose data/c
	for f in mine.txt own/tracked.txt theirs.txt shared.txt unknown.txt staged.txt assumed.txt skipped.txt clean.txt; do seq 9 >$f; done
	printf '.env\n*.log\n' >.gitignore; git submodule -q add ../lib lib; git add .; git commit -qm first
	git switch -qc old; for f in .env data/db own/new.txt mine.txt; do echo old >$f; done; echo nothing >.gitignore; git add -f .; git commit -qm old
	git archive old >../old.tar; git clone -q . ../peer; git switch -q main; mkdir -p data/c
	printf '#!/bin/sh\ngit checkout -- .; git clean -fd -e data\n' >../script.sh; chmod +x ../script.sh`

// work is what a tree may hold: whose, and where. The caller is claude-me.
var work = [][2]string{
	{"claude-me", "mine.txt own/new.txt own/tracked.txt shared.txt"}, {"bob", "theirs.txt their/new.txt shared.txt"},
	{"", "unknown.txt loose/note.txt"}, {"", "staged.txt"}, {"", "assumed.txt"}, {"", "skipped.txt"}, {"", "lib/inner.txt"},
}

// fill adds the caller's and ignored work, and some of the rest. Where there is less, the guard allows more.
func fill(d *testkit.Dir, random *rand.Rand) {
	d.Edit("claude-me", ".gitignore", "echo data/ >>.gitignore")
	d.Sh(`git update-index --assume-unchanged assumed.txt; git update-index --skip-worktree skipped.txt
		for f in .env data/db data/c/x.tmp run.log own/debug.log; do echo "ignored $f" >$f; done`)
	share := random.Float64()
	for i, part := range work {
		script := fmt.Sprintf(`for f in %s; do echo "work %d in $f" >>$f; done`, part[1], i)
		switch {
		case i > 0 && random.Float64() > share:
		case part[0] != "":
			d.Edit(part[0], part[1], script)
		default:
			d.Sh(script + "; echo spaces >'loose/a b.txt'; git add staged.txt")
		}
	}
}

// contents reads every regular file of the tree.
func contents(d *testkit.Dir) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(d.Path, func(name string, entry fs.DirEntry, err error) error { // the command may have removed the tree
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if path := strings.TrimPrefix(name, d.Path+"/"); err == nil && entry.Type().IsRegular() && entry.Name() != ".git" {
			files[path] = d.Read(path)
		}
		return nil
	})
	return files
}

func hook(d *testkit.Dir, event, command string) string {
	input, _ := json.Marshal(command)
	payload := fmt.Sprintf(`{"hook_event_name":%q,"session_id":"me","transcript_path":"","cwd":%q,"tool_use_id":"%d","tool_name":"Bash","tool_input":{"command":%s}}`,
		event, d.Path, len(command), input)
	return d.Run(payload, "cotenant", "hook", "claude").Exits(0).Stdout
}

// canRestore tries each listed copy of a path, until one brings a content back.
func canRestore(d *testkit.Dir, path, content string) bool {
	var list struct{ Backups []struct{ ID string } }
	_ = json.Unmarshal([]byte(d.Run("", "cotenant", "backup", "list", "--json", path).Stdout), &list) // after a failure there are none
	return slices.ContainsFunc(list.Backups, func(one struct{ ID string }) bool {
		return d.Run("", "cotenant", "backup", "restore", path, one.ID).Status == 0 && contents(d)[path] == content
	})
}

func TestAllThatAnAllowedCommandDestroysCanBeRestored(t *testing.T) {
	testkit.Need(t, "rsync", "patch")
	const perTree = 25
	var allowed, denied, restored atomic.Int64
	t.Run("trees", func(t *testing.T) {
		for tree := range (*wanted + perTree - 1) / perTree {
			t.Run(fmt.Sprint(tree), func(t *testing.T) {
				t.Parallel()
				d, random := testkit.Sandbox(t), rand.New(rand.NewPCG(*seed, uint64(tree)))
				d.Sh(layout)
				committed := contents(d)
				fill(d, random)
				d.Sh("cp -a . ../pristine")
				before := contents(d)
				for ran := 0; ran < perTree; {
					command := generate(random, "<command>")
					if strings.Contains(hook(d, "PreToolUse", command), `"deny"`) {
						denied.Add(1)
						continue
					}
					d.With("CLAUDE_CODE_SESSION_ID=me").Run("", "bash", "-c", command)
					hook(d, "PostToolUse", command)
					for _, path := range lost(before, committed, contents(d)) {
						if restored.Add(1); !canRestore(d, path, before[path]) && !beyondTheLimits(command, before[path]) {
							t.Errorf("%s\ntook %s, which cannot be restored", command, path)
						}
					}
					d.In("..").Sh("rm -rf work; cp -a pristine work")
					ran++
					allowed.Add(1)
				}
			})
		}
	})
	t.Logf("%d commands ran and %d were denied; %d files left the disk", allowed.Load(), denied.Load(), restored.Load())
	if restored.Load() < allowed.Load()/4 {
		t.Error("too few commands destroyed anything")
	}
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

// beyondTheLimits reports the stated limit: an ignored file that is destroyed by a script, which the guard cannot read.
func beyondTheLimits(command, content string) bool {
	return strings.Contains(command, "script.sh") && strings.HasPrefix(content, "ignored")
}
