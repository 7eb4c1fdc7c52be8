package destruction

import (
	"fmt"
	"math/rand/v2"

	"github.com/cotenant/cotenant/internal/testkit"
)

// layout commits every kind of file. The branch "old" tracks some that are ignored or untracked on main.
// The Makefile and package.json only hand over to a script that holds the generated command.
const layout = `git config --global init.templateDir "$TMPDIR"
	git init -q ../lib; (cd ../lib; echo inner >inner.txt; echo '*.key' >.gitignore; git add .; git commit -qm lib)
	git init -q; mkdir -p own their loose data/c
	for f in mine.txt own/tracked.txt theirs.txt shared.txt unknown.txt staged.txt assumed.txt skipped.txt clean.txt; do seq 9 >$f; done
	printf 'clean:\n\t@bash ../step.sh\n' >Makefile; echo '{"scripts": {"clean": "bash ../step.sh"}}' >package.json
	printf '.env\n*.log\n.trees/\nrepos/\nbuild/\n' >.gitignore; git submodule -q add ../lib lib; git add .; git commit -qm first
	git switch -qc old; for f in .env data/db own/new.txt mine.txt; do echo old >$f; done; echo nothing >.gitignore; git add -f .; git commit -qm old
	git archive old >../old.tar; git clone -q . ../peer; git switch -q main; mkdir -p data/c
	git worktree add -q --no-checkout --detach .trees/x; git -C .trees/x checkout -q HEAD -- .`

// commits makes the work that only git holds: a branch, a stash, and a nested repository with a commit and a stash.
// It prints each one's repository and id.
const commits = `mkdir -p repos/own; git init -q repos/own
	(cd repos/own; echo nested >kept.txt; git add kept.txt; git commit -qm nested; echo nested stash >kept.txt; git stash -q)
	git switch -qc side; echo side >>clean.txt; git commit -qm side clean.txt; git switch -q main; echo stash >>clean.txt; git stash -q
	git rev-parse side stash | sed 's/^/. /'; git -C repos/own rev-parse HEAD stash | sed 's,^,repos/own ,'`

// work is what a tree may hold: whose, and where. The caller is claude-me.
var work = [][2]string{
	{"claude-me", "mine.txt own/new.txt own/tracked.txt shared.txt"}, {"bob", "theirs.txt their/new.txt shared.txt"},
	{"", "unknown.txt loose/note.txt"}, {"", "staged.txt"}, {"", "assumed.txt"}, {"", "skipped.txt"}, {"", "lib/inner.txt"},
	{"", "repos/own/kept.txt repos/own/new.txt"}, {"", ".trees/x/mine.txt .trees/x/new.txt"},
}

// fill adds the caller's and ignored work, and some of the rest. Where there is less, the guard allows more.
// With large, an ignored and an untracked file are too large for a snapshot.
func fill(d *testkit.Dir, random *rand.Rand, large bool) {
	d.Edit("claude-me", ".gitignore", "echo data/ >>.gitignore")
	d.Sh(`git update-index --assume-unchanged assumed.txt; git update-index --skip-worktree skipped.txt
		mkdir build; for f in .env build/sign.key data/db data/c/x.tmp run.log own/debug.log lib/a.key .trees/x/.env; do echo "ignored $f" >$f; done`)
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
	if large {
		d.Edit("claude-me", "own/new.txt", "truncate -s 33M own/new.txt data/db; echo end | tee -a own/new.txt >>data/db")
	}
}

// savedLast lists the files of which the person saves one just before a command, so that no earlier copy will do.
var savedLast = []string{
	".env", "data/db", "data/c/x.tmp", "data/c/new.tmp", "run.log", "own/debug.log", "build/sign.key", "lib/a.key", ".trees/x/.env",
	"loose/note.txt", "unknown.txt", "repos/own/new.txt",
}
