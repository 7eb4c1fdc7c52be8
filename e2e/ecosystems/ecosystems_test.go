// Package ecosystems runs real projects in private trees, with their own tools and without a network.
package ecosystems

import (
	"maps"
	"os"
	"strings"
	"testing"

	_ "github.com/cotenant/cotenant/commands" // so that a change in the product invalidates cached results
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// A project is an app and a library in one checkout. Its scripts run under sh -e.
type project struct {
	// tools skips the test unless the project's programs are there, and returns the variables that they need.
	tools func(t *testing.T) []string
	files map[string]string
	// install runs at the root, before the first commit.
	install string
	// background starts whatever else uses the checkout during the test. It may be nil.
	background func(d *testkit.Dir)

	// dir is where checks and upheaval run.
	dir string
	// checks are the ways to build or test the app. Each fails, naming "unshipped", if the app uses that in vain.
	checks []string
	// upheaval installs, generates and deletes with the project's own tools.
	upheaval string

	// addition adds "unshipped" to the library, use needs it in the app, and harmless is any other line there.
	library, app            string
	addition, use, harmless string
}

var projects = map[string]project{
	"Next":                         nextApp(),
	"Vite with Vitest":             viteApp(),
	"pnpm 10":                      pnpmWorkspace(pnpm10),
	"pnpm 12":                      pnpmWorkspace(pnpm12),
	"Yarn PnP":                     yarnWorkspace(),
	"uv in a subdirectory":         uvService(),
	"go.work":                      goWorkspace(".", tracked),
	"go.work absolute":             goWorkspace("$PWD", tracked),
	"go.work absolute and ignored": goWorkspace("$PWD", ignored),
	"cargo":                        cargoWorkspace(),
	"SQLite":                       openDatabase(),
}

// TestProjects tells one story for each project, as every build is costly. Ann works on the app, and Bob on the library.
func TestProjects(t *testing.T) {
	for name, p := range projects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := p.checkOut(t)
			d.Edit("bob", p.library, appending(p.addition, p.library))
			p.needsTheNeighbour(d)
			d.As("ann").Sh("cotenant discard " + p.app)
			p.standsAlone(d)
		})
	}
}

// needsTheNeighbour shows that an app which passes on Bob's uncommitted line fails without it.
func (p project) needsTheNeighbour(d *testkit.Dir) {
	ann := d.In(p.dir).As("ann")
	d.Edit("ann", p.app, appending(p.use, p.app))
	ann.Sh(p.allChecks())

	defer staysTheSame(d)()
	// Now both the checkout and the private tree have built Bob's line.
	try(d.In(p.dir).As("bob"), p.allChecks()).Exits(0)
	for _, check := range p.checks {
		try(ann, check).Fails().Says("unshipped", "without the uncommitted changes to")
	}
	ann.Try("cotenant commit -m dependent --mine").Fails().Says("unshipped")
	d.Prints("git log --format=%s", "first")
}

// standsAlone shows that an app which needs nothing of Bob's passes, and that no command reaches the checkout.
func (p project) standsAlone(d *testkit.Dir) {
	ann := d.In(p.dir).As("ann")
	d.Edit("ann", p.app, appending(p.harmless, p.app))

	defer staysTheSame(d)()
	try(ann, p.allChecks()).Exits(0)
	try(ann, p.upheaval+"\n"+ruin).Exits(0)
	// The hook gets the tree that was just ruined.
	ann.Try("cotenant commit -m independent --mine").Exits(0).Says("passed in tree 1")
	d.Prints("git show --format=%s --name-only; git status --short", "independent\n\n"+p.app+"\n M "+p.library)
}

// ruin ends each upheaval. It migrates a database, and writes to every file in place, which would show a hard link.
// It does not write through symbolic links, as some lead to installed programs, but fails if one leads to the checkout.
const ruin = `cd "$COTENANT_PRIVATE_TREE" || exit 1
sqlite3 dev.db 'DROP TABLE users'
echo SECRET=overwritten >.env
if find . -type l -exec readlink -m {} + | grep "^$COTENANT_SHARED_TREE"; then exit 1; fi
find . -name .git -prune -o -type f -perm -200 -exec truncate -s 1 {} +
git clean -qfdx
git rm -qrf .`

func (p project) checkOut(t *testing.T) *testkit.Dir {
	testkit.Need(t, "sqlite3")
	d := testkit.Sandbox(t).In("my café").With(p.tools(t)...)
	files := maps.Clone(p.files)
	files[".env"] += "SECRET=real\n"
	files[".gitignore"] += ".env\ndev.db\n"
	for path, content := range files {
		d.Write(path, content)
	}
	d.Sh("git init -q; sqlite3 dev.db 'CREATE TABLE users (name)'\n" + p.install)
	d.Sh("git add .; git commit -qm first")
	d.Write(".git/hooks/pre-commit", "#!/bin/sh -e\ngrep -q SECRET=real .env\nsqlite3 dev.db 'SELECT * FROM users'\n"+
		"cd ./"+p.dir+" || exit 1\n"+p.allChecks()+"\necho passed in tree $COTENANT_TREE\n")
	if p.background != nil {
		p.background(d)
	}
	return d
}

func (p project) allChecks() string { return strings.Join(p.checks, "\n") }

func appending(line, file string) string { return "echo " + text.Quote(line) + " >>" + file }

func try(d *testkit.Dir, script string) testkit.Result {
	return d.Run("", "cotenant", "try", "--", "sh", "-ec", script)
}
