package checkout

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// A pull is a move from main to a commit made by incoming, in a tree that local has left uncommitted work in.
type pull struct {
	base, incoming, local string
	carry                 bool
}

func (p pull) run(t *testing.T) (*testkit.Dir, error) {
	d, ctx := testkit.Repo(t), t.Context()
	const commit = "\ngit add -Af; git commit -q --allow-empty -m step\n"
	ids := strings.Fields(d.Sh(p.base + commit + "git switch -qc next\n" + p.incoming + commit +
		"git switch -q main\n" + p.local + "\ngit rev-parse main next"))
	w := inprocess.Open(d, "ann")
	settings, err := w.Repo.Settings(ctx)
	inprocess.Must(t, err)
	queue, err := landing.Join(ctx, w)
	inprocess.Must(t, err)
	defer queue.Leave()
	move := landing.Move{Branch: "main", Old: ids[0], New: ids[1], Reflog: "test"}
	_, err = Move(ctx, w, queue, Request{What: "pull", Move: move, Carry: p.carry, Settings: settings})
	return d, err
}

const (
	editFirst = "printf 'A\\na2\\na3\\n' >a"
	editLast  = "printf 'a1\\na2\\nZ\\n' >a"
	ledger    = "printf '[files]\\nledgers = [\"a\"]\\n' >.cotenant.toml"
	// state prints the file a, whether the move was made, and git status.
	state = `{ [ ! -f a ] || cat a; [ "$(git rev-list main..next)" ] || echo moved; git status --short; } | tr -d '\r' | xargs`
)

func TestDecide(t *testing.T) {
	for name, c := range map[string]struct {
		pull
		want    string // what state prints
		refusal string // a part of it, or "" if the move is made
	}{
		"untouched":          {pull{incoming: editFirst}, "A a2 a3 moved", ""},
		"untouched, deleted": {pull{incoming: "rm a"}, "moved", ""},
		"arrived already":    {pull{incoming: editFirst, local: editFirst}, "A a2 a3 moved", ""},
		"deleted by both":    {pull{incoming: "rm a", local: "rm a"}, "moved", ""},
		"taken out of git":   {pull{incoming: "rm a", local: "git rm -q --cached a"}, "a1 a2 a3 moved ?? a", ""},

		"changed":              {pull{incoming: editFirst, local: editLast}, "a1 a2 Z M a", "--carry"},
		"changed, carried":     {pull{incoming: editFirst, local: editLast, carry: true}, "A a2 Z moved M a", ""},
		"changed, same line":   {pull{incoming: editFirst, local: "echo B >a", carry: true}, "B M a", "a: changed"},
		"changed, and deleted": {pull{incoming: "rm a", local: editLast, carry: true}, "a1 a2 Z M a", "a: changed"},
		"deleted, and changed": {pull{incoming: editFirst, local: "rm a", carry: true}, "D a", "a: deleted"},
		"changed unseen": {
			pull{incoming: editFirst, local: "git update-index --assume-unchanged a; " + editLast}, "a1 a2 Z", "--carry",
		},
		"left off the disk": {pull{incoming: editFirst, local: "git update-index --skip-worktree a; rm a"}, "moved", ""},

		"staged, carried": {
			pull{incoming: editFirst, local: editLast + "; git add a", carry: true}, "A a2 Z moved M a", "",
		},
		"staged only, same line": {
			pull{incoming: editFirst, local: "echo B >a; git add a; git show HEAD:a >a", carry: true}, "a1 a2 a3 MM a", "a: changed",
		},

		"an untracked file":  {pull{"rm a", "echo new >a", "echo own >a", true}, "own ?? a", "a: created"},
		"an ignored file":    {pull{"rm a; echo a >.gitignore", "echo new >a", "echo own >a", true}, "own", "ignored file"},
		"an empty directory": {pull{"rm a", "echo new >a", "mkdir -p a/b", false}, "new moved", ""},
		"a full directory":   {pull{"rm a", "echo new >a", "mkdir a; : >a/b", false}, "?? a/", "a directory"},

		"a ledger needs no carry": {pull{ledger, "echo e >>a", "echo own >>a", false}, "a1 a2 a3 e own moved M a", ""},
		"only line ends differ": {
			pull{"echo 'a text' >.gitattributes", editFirst, "printf 'a1\\r\\na2\\r\\na3\\r\\n' >a; git add a", false},
			"A a2 a3 moved", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, err := c.run(t)
			wantRefusal(t, err, c.refusal)
			d.Prints(state, c.want)
		})
	}
}

func TestACarriedChangeFollowsARename(t *testing.T) {
	const (
		nine    = "seq 9 >a"
		rename  = "mkdir d; git mv a d/moved"
		andEdit = rename + "; { echo one; seq 2 9; } >d/moved"
		edit    = "{ seq 8; echo nine; } >a"
		both    = "one 2 3 4 5 6 7 8 nine"
	)
	for name, c := range map[string]struct {
		pull
		want, refusal string
	}{
		"renamed":             {pull{nine, rename, edit, true}, "1 2 3 4 5 6 7 8 nine M d/moved", ""},
		"renamed and changed": {pull{nine, andEdit, edit, true}, both + " M d/moved", ""},
		"staged":              {pull{nine, andEdit, edit + "; git add a", true}, both + " M d/moved staged +nine", ""},
		"only a mode":         {pull{nine, rename, "chmod +x a", true}, "1 2 3 4 5 6 7 8 9 M d/moved", ""},
		"below its old name":  {pull{nine, "git mv a t; mkdir a; git mv t a/x", edit, true}, "1 2 3 4 5 6 7 8 nine M a/x", ""},
		"without carry":       {pull{nine, rename, edit, false}, "1 2 3 4 5 6 7 8 nine M a", "--carry"},
		"the same line":       {pull{nine, andEdit, "seq 2 9 >a", true}, "2 3 4 5 6 7 8 9 M a", "a: changed"},
		"the new name is taken": {
			pull{nine, rename, "echo x >>a; mkdir d; echo own >d/moved", true}, "1 2 3 4 5 6 7 8 9 x own M a ?? d/", "d/moved",
		},
		"renames are off": {
			pull{nine, rename, edit + "; git config merge.renames off", true}, "1 2 3 4 5 6 7 8 nine M a", "a: changed",
		},
		"a ledger is moved": {
			pull{nine + "; " + ledger, rename + "; printf '[files]\\nledgers = [\"d/*\"]' >.cotenant.toml", "echo own >>a", false},
			"1 2 3 4 5 6 7 8 9 own M d/moved", "",
		},
		"a ledger is rotated": {pull{nine + "; " + ledger, rename, "echo own >>a", false}, "own 1 2 3 4 5 6 7 8 9 ?? a", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, err := c.run(t)
			wantRefusal(t, err, c.refusal)
			d.Prints(`{ for f in a a/x d/moved; do [ ! -f $f ] || cat $f; done; git status --short
				git diff --cached | sed -n 's/^+[a-z]/staged &/p'; } | xargs`, c.want)
		})
	}
}

func wantRefusal(t *testing.T, err error, part string) {
	t.Helper()
	if part == "" {
		inprocess.Must(t, err)
	} else if !failure.Is(err, failure.Conflict) {
		t.Fatalf("got %v, want a conflict", err)
	} else if said := failure.From(err).Explain(); !strings.Contains(said, part) {
		t.Errorf("the refusal lacks %q:\n%s", part, said)
	}
}

func TestDecideOnEachSideOfTheSizeLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes files of 32 MiB")
	}
	fill := func(size int) string { return fmt.Sprintf("head -c %d /dev/zero >a", size) }
	for name, c := range map[string]struct {
		pull
		size    int
		refusal string
	}{
		"changed, at the limit":     {pull{"", "chmod +x a", fill(snapshot.MaxSize), true}, snapshot.MaxSize, ""},
		"changed, past the limit":   {pull{"", "chmod +x a", fill(snapshot.MaxSize + 1), true}, snapshot.MaxSize + 1, "a: changed"},
		"untouched, past the limit": {pull{fill(snapshot.MaxSize + 1), "echo 1 >a", "", false}, 2, ""},
		"incoming, past the limit":  {pull{"", fill(snapshot.MaxSize + 1), "", false}, snapshot.MaxSize + 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, err := c.run(t)
			wantRefusal(t, err, c.refusal)
			d.Prints("wc -c <a | xargs", fmt.Sprint(c.size))
		})
	}
}

func TestARefusalShowsThreeFilesAndNamesAll(t *testing.T) {
	for _, files := range []int{3, 4} {
		write := func(text string) string { return fmt.Sprintf("for f in $(seq %d); do echo %s >f$f; done", files, text) }
		_, err := pull{write("old"), write("new"), write("own"), false}.run(t)
		wantRefusal(t, err, "f3: changed")
		if problem := failure.From(err); len(problem.Files) != files || strings.Contains(problem.Detail, "f4") {
			t.Errorf("%d files: got %q and\n%s", files, problem.Files, problem.Detail)
		}
	}
}

func TestWhatGitDoesNotSeeIsCopiedFirst(t *testing.T) {
	const (
		strip  = "git config filter.strip.clean 'sed /^out/d'; echo 'a filter=strip' >.gitattributes"
		output = "echo output >>a; git add a"
	)
	large := fmt.Sprintf("head -c %d /dev/zero >a", snapshot.MaxSize+1)
	for name, c := range map[string]struct {
		pull
		copies int
	}{
		"stripped by a filter":    {pull{base: strip, incoming: editFirst, local: output}, 1},
		"stripped, and deleted":   {pull{base: strip, incoming: "rm a", local: output}, 1},
		"filtered, but all there": {pull{base: strip, incoming: editFirst}, 0},
		"only its line ends":      {pull{base: "git config core.autocrlf true", incoming: editFirst, local: "rm a; git checkout a"}, 0},
		"large, and assumed unchanged": {
			pull{incoming: editFirst, local: "git update-index --assume-unchanged a; " + large}, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, err := c.run(t)
			inprocess.Must(t, err)
			if got := inprocess.Open(d, "ann").Journal.Copies("a"); len(got) != c.copies {
				t.Errorf("got the copies %+v, want %d", got, c.copies)
			}
		})
	}
}
