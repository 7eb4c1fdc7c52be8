package merge

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

func kindOf(path string) Kind {
	return map[string]Kind{"log": Ledger, "m.toml": Manifest, "manifest": Manifest}[path]
}

func TestFile(t *testing.T) {
	const keys, keyFirst, keyLast = "a=1,b=1,c=1,", "k=1,a=1,b=1,c=1,", "a=1,b=1,c=1,k=2,"
	for _, c := range []struct {
		name, path, base, theirs, ours string
		diverged                       bool
		want                           string
	}{
		{"apart", "text", "1,2,3,", "x,2,3,", "1,2,y,", false, "x,2,y,"},
		{"the same line", "text", "1,", "x,", "y,", false, "conflict"},
		{"the same change", "text", "1,", "x,", "x,", false, "x,"},
		{"both at the end", "text", "1,", "1,x,", "1,y,", false, "conflict"},
		{"binary", "text", "\x00,2,3,", "\x00,x,2,3,", "\x00,2,3,y,", false, "conflict"},
		{"binary on one side", "text", "\x00", "\x00", "\x00y", false, "\x00y"},
		{"both at the end of a ledger", "log", "1,", "1,x,", "1,y,", false, "1,x,y,"},
		{"an entry seen twice", "log", "1,", "1,x,", "1,x,", false, "1,x,"},
		{"an entry written twice", "log", "1,", "1,x,", "1,x,", true, "1,x,x,"},
		{"other keys", "m.toml", keys, keyFirst, keys + "j=2,", false, keyFirst + "j=2,"},
		{"one key twice", "m.toml", keys, keyFirst, keyLast, false, "conflict"},
		{"one key twice, under a name that tells nothing", "manifest", keys, keyFirst, keyLast, false, "conflict"},
		{"one key twice, in a file not declared", "other.toml", keys, keyFirst, keyLast, false, "conflict"},
		{"a manifest that one side had broken", "m.toml", keys, keyFirst, keys + "[,", false, keyFirst + "[,"},
	} {
		merged, clean, err := (Rules{KindOf: kindOf}).File(t.Context(), c.path, Sides{Base: ledgerOf(c.base), Theirs: ledgerOf(c.theirs), Ours: ledgerOf(c.ours), Diverged: c.diverged})
		if !clean {
			merged = []byte("conflict")
		}
		if err != nil || string(merged) != string(ledgerOf(c.want)) {
			t.Errorf("%s: got %q, %v; want %q", c.name, merged, err, ledgerOf(c.want))
		}
	}
}

func TestMode(t *testing.T) {
	const plain, runs = git.ModeFile, git.ModeExecutable
	for _, c := range [][4]string{ // base, theirs, ours, merged
		{plain, runs, plain, runs}, {plain, plain, runs, runs}, {runs, plain, runs, plain}, {runs, "", runs, runs}, {"", runs, "", runs},
	} {
		if got := Mode(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestPick(t *testing.T) {
	for name, c := range map[string]struct{ theirs, ours, want string }{
		"apart":                     {"echo t >>a", "echo o >>b", ""},
		"the same place":            {"echo t >>a", "echo o >>a", "a"},
		"a ledger":                  {"echo t >>log", "echo o >>log", ""},
		"one key twice":             {"sed -i.x '1s/.*/k=1/' m.toml", "echo k=2 >>m.toml", "m.toml does not parse"},
		"one key twice, and a move": {"sed -i.x '1s/.*/k=1/' m.toml; mkdir d; git mv m.toml d", "echo k=2 >>m.toml", "d/m.toml does not parse"},
		"broken before the merge":   {"sed -i.x '1s/.*/k=1/' m.toml", "echo [ >>m.toml", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, ctx := testkit.Repo(t), t.Context()
			d.Sh("echo 1 >log; seq -f 'key%g=1' 9 >m.toml; git add .; git commit -qm base; git switch -qc theirs; " + c.theirs +
				"; git commit -qam theirs; git switch -q main; " + c.ours + "; git commit -qam ours")
			repo, _ := git.Find(ctx, d.Path)
			commits, _ := repo.Log(ctx, "-1")
			changes, _ := repo.Diff(ctx, "main~", "main")
			pick := Pick{Rules{Repo: repo, KindOf: kindOf}, commits[0], changes, "theirs", func() bool { return false }, filepath.Join(repo.Dir, "scratch"), nil}
			_, conflicts, err := pick.Tree(ctx, "theirs^{tree}")
			got := ""
			for _, conflict := range conflicts {
				got += conflict.Path
				if conflict.Reason != nil {
					got += " does not parse"
				}
			}
			if err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestAdjacentChanges(t *testing.T) {
	for name, c := range map[string][4]string{ // base, theirs, ours, merged
		"the next line":          {"a,b,", "A,b,", "a,x,", "A,x,"},
		"an addition after":      {"a,b,", "a,B,", "a,b,x,", "a,B,x,"},
		"an addition before":     {"a,b,", "a,B,", "a,x,b,", "a,x,B,"},
		"an addition in between": {"a,b,", "A,B,", "a,x,b,", "A,x,B,"},
		"no final newline":       {"a,b", "A,b", "a,b,x", "A,b,x"},
		"taken along":            {"a,b,", "a,w,x,B,", "a,x,b,", "a,w,x,B,"},
		"deleted and changed":    {"a,b,", "a,B,", "a,", ""},
		"the same line":          {"a,b,", "A,b,", "x,b,", ""},
		"the same place":         {"a,b,", "a,y,b,", "a,x,b,", ""},
		"inside a rewrapping":    {"a,b,", "ab,", "a,x,b,", ""},
	} {
		merged, clean, err := (Rules{KindOf: kindOf}).File(t.Context(), "text", Sides{Base: ledgerOf(c[0]), Theirs: ledgerOf(c[1]), Ours: ledgerOf(c[2]), Adjacent: true})
		if err != nil || clean != (c[3] != "") || string(merged) != string(ledgerOf(c[3])) {
			t.Errorf("%s: got %q, %v", name, merged, err)
		}
	}
}

func TestAdditionsAtOnePlaceTakeTheOrderOnDisk(t *testing.T) {
	for name, c := range map[string][5]string{ // base, theirs, ours, on disk, merged
		"theirs first":    {"a,", "a,t,", "a,o,", "a,t,x,o,", "a,t,o,"},
		"ours first":      {"a,", "a,t,", "a,o,", "a,o,t,", "a,o,t,"},
		"theirs is new":   {"a,", "a,t,", "a,o,", "a,o,", "a,t,o,"},
		"functions":       {"a{,},", "a{,},,t{,},", "a{,},,o{,},", "a{,},,o{,},,t{,},", "a{,},,o{,},,t{,},"},
		"in between":      {"a,", "a,t,u,", "a,o,", "a,t,o,u,", "a,t,o,u,"},
		"taking turns":    {"a{,},", "a{,},,t{,},,u{,},", "a{,},,o{,},,p{,},", "a{,},,t{,},,x{,},,o{,},,u{,},,p{,},", "a{,},,t{,},,o{,},,u{,},,p{,},"},
		"among deleted":   {"a,t,u,", "a,", "a,t,o,u,", "a,t,o,u,", "a,o,"},
		"inside deleted":  {"a,t{, x,},", "a,", "a,t{, x, o,},", "a,t{, x, o,},", ""},
		"overlapping":     {"a,", "a,t,x,", "a,x,o,", "a,t,x,o,", ""},
		"two of one text": {"a,", "a,f{,1,},", "a,f{,2,},", "a,f{,2,},", ""},
	} {
		sides := Sides{Base: ledgerOf(c[0]), Theirs: ledgerOf(c[1]), Ours: ledgerOf(c[2]), Adjacent: true, Order: ledgerOf(c[3])}
		if merged, clean, err := (Rules{KindOf: kindOf}).File(t.Context(), "text", sides); err != nil || clean != (c[4] != "") || string(merged) != string(ledgerOf(c[4])) {
			t.Errorf("%s: got %q, %v", name, merged, err)
		}
	}
}
