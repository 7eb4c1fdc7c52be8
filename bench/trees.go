//go:build bench && unix

package main

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
)

var packageEntries = flag.Int("packages", 25_000, "entries in the node_modules of the rows on private trees")

// treeRows time private trees in a project with installed packages.
func (l *lab) treeRows() []row {
	size := fmt.Sprint(*packageEntries, " entries in node_modules")
	repository := sync.OnceValue(l.withPackages)
	try := []string{"cotenant", "try", "--", "true"}
	return []row{
		{name: "cold `try -- true`, " + size, beside: "`cp -a`", limit: 1.5, slow: true, sides: func() (side, side) {
			dir := repository()
			return side{dir: dir, prepare: "cotenant backup prune; sync", run: try},
				side{dir: dir, prepare: "rm -rf ../copy; sync", run: []string{"cp", "-a", ".", "../copy"}}
		}},
		{name: "warm `try -- true`, " + size, beside: "`find` with `stat` of both trees", limit: 1.5, sides: func() (side, side) {
			dir := repository()
			tree := l.sh(dir, "cotenant try -- pwd 2>/dev/null; sync")
			// No file has this size, so find must stat each and prints nothing.
			return side{dir: dir, run: try}, side{dir: dir, run: []string{"find", dir, tree, "-size", "999999999c"}}
		}},
		{name: fmt.Sprintf("`commit` with a 5 s hook, %d writers, %s", *writers, size), beside: "one writer", limit: 2, slow: true,
			sides: func() (side, side) { return l.slowHook(l.withPackages()) }},
	}
}

// withPackages makes a repository whose node_modules holds real packages: those that scripts/tools installs, repeated
// until there are enough entries.
func (l *lab) withPackages() string {
	launcher, err := exec.LookPath("prettier")
	check(err)
	installed := filepath.Dir(filepath.Dir(launcher))
	dir := l.repository(100, 1)
	l.sh(dir, "echo node_modules >.git/info/exclude")
	for n, entries := 0, 0; entries < *packageEntries; n++ {
		nest := fmt.Sprint("node_modules/set", n)
		l.sh(dir, "mkdir -p "+nest)
		check(l.command(dir, "cp", "-a", installed, nest).Run())
		entries, err = strconv.Atoi(l.sh(dir, "find node_modules | wc -l"))
		check(err)
	}
	l.sh(dir, "sync")
	return dir
}
