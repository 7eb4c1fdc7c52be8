package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/testkit"
)

var everyQuery = []string{"status", "who --lines --probe 0s a", "log", "wait --quiet-for 0s ."}

// wantFailure checks that a command fails in the same way for people and as JSON.
func wantFailure(d *testkit.Dir, script string, status int, cause string) {
	d.T.Helper()
	if result := d.Try(script).Exits(status); result.Stdout != "" || !strings.Contains(result.Stderr, cause) {
		d.T.Errorf("want only a message that says %q from %s", cause, result)
	}
	var answer struct {
		Error struct {
			Code        int
			Reason, Fix string
		}
	}
	result := d.Try(strings.Replace(script, "cotenant ", "cotenant --json ", 1)).Exits(status)
	if err := json.Unmarshal([]byte(result.Stdout), &answer); err != nil || answer.Error.Code != status || answer.Error.Fix == "" ||
		!strings.Contains(answer.Error.Reason+answer.Error.Fix, cause) {
		d.T.Errorf("want an error object that says %q from %s", cause, result)
	}
}

func TestQueriesNameWhatIsBroken(t *testing.T) {
	t.Parallel()
	for name, broken := range map[string]struct{ setup, prefix, cause string }{
		"no repository":   {"rm -rf .git", "", "not a git repository"},
		"bare":            {"git clone -q --bare . ../bare", "cd ../bare; ", "bare repository"},
		"marked bare":     {"git config core.bare true", "", "bare repository"},
		"git directory":   {"", "cd .git/refs; ", "git directory"},
		"orphan worktree": {"git worktree add -q ../wt; rm -rf .git", "cd ../wt; ", "not a git repository"},
		"broken config":   {`printf '[live]\nrecent = 5m\n' >.cotenant.toml`, "", ".cotenant.toml, line 2"},
		"missing git":     {"", "PATH='" + filepath.Dir(testkit.Binary) + "' ", "git was not found"},
		"corrupt index":   {"echo junk >.git/index", "", "index"},
		"lost objects":    {"rm -rf .git/objects/??", "", "bad object"},
		"killed git":      {`mkdir ../bin; printf '#!/bin/sh\nkill -9 $$\n' >../bin/git; chmod +x ../bin/git`, `PATH="$PWD/../bin:$PATH" `, "signal"},
		"silent git":      {`mkdir ../bin; printf '#!/bin/sh\n' >../bin/git; chmod +x ../bin/git`, `PATH="$PWD/../bin:$PATH" `, "printed nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh(broken.setup)
			for _, command := range append([]string{"adopt a", "run -- echo ran"}, everyQuery...) {
				if name == "no repository" && strings.HasPrefix(command, "who") { // it works there
					continue
				}
				wantFailure(d, broken.prefix+"cotenant "+command, 1, broken.cause)
			}
		})
	}
}

func TestMistakesInACommandLineAreExplained(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("ln -s .. up")
	for _, mistake := range []struct {
		arguments string
		status    int
		cause     string
	}{
		{"stauts", 2, "cotenant status"}, {"who a --line", 2, "--lines"}, {"who", 2, "PATH"}, {"who ''", 2, "empty"}, {"status a", 2, "usage"},
		{"who a --probe", 2, "needs a value"}, {"who a --probe soon", 2, "not a duration"}, {"log --since -1h", 2, "not a duration"},
		{"log -n 0", 2, "--limit"}, {"log -n many", 2, "many"}, {"status --as ' x'", 2, "cannot name a writer"}, {"who -dash", 2, "put --"},
		{"who ../x", 1, "outside the working tree"}, {"who up/x", 1, "outside the working tree"}, {"log /", 1, "outside the working tree"},
		{"wait ../x", 1, "outside the working tree"}, {"who .git/config", 1, "git directory"},
		{"who typo", 1, "does not exist"}, {"log typo", 1, "does not exist"}, {"who a/b", 1, "does not exist"}, {"-C nowhere status", 1, "nowhere"},
	} {
		wantFailure(d, "cotenant "+mistake.arguments, mistake.status, mistake.cause)
	}
}

func TestQueriesNeverWriteTheIndex(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Sh("git clone -q . ../lib; git submodule -q add ../lib sub; echo \"files.ledgers = ['*.md']\" >.cotenant.toml; git add .; git commit -qm more")
		d.Edit("ann", "a", "echo ann >>a")
		const look = "ls -i .git/index .git/modules/sub/index; cksum .git/index .git/modules/sub/index"
		before := d.Sh("touch -t 200101010000 b sub/b; " + look)
		for _, query := range append([]string{"run -- true", "adopt a --take", "who sub/b"}, everyQuery...) {
			d.Sh("cotenant " + query)
			d.Prints(look, before)
		}
		if after := d.Sh("git status >/dev/null; " + look); after == before {
			t.Error("plain git status left the index alone too, so this proves nothing")
		}
		d.Sh("echo held >.git/index.lock")
		for _, query := range everyQuery {
			d.Sh("cotenant " + query)
		}
		d.Prints("cat .git/index.lock", "held")
	})
}

func TestQueriesLeaveNoStateBehind(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	before := d.Sh("echo x >>a; find . | sort")
	for _, query := range everyQuery {
		d.Sh("cotenant " + query)
	}
	d.Prints("find . | sort", before)
}

func TestQueriesStayOutOfIgnoredDirectories(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "strace")
	d := testkit.Repo(t)
	if exec.Command("strace", "-o", "/dev/null", "true").Run() != nil {
		t.Skip("this system does not allow tracing")
	}
	d.Sh("echo big >.gitignore; echo \"files.ledgers = ['*.md']\" >.cotenant.toml; mkdir -p big/inner seen/within; touch big/inner/x seen/within/x")
	for _, query := range []string{"status", "who --probe 0s .", "log"} {
		if trace := d.Sh("strace -f -e trace=file -o ../trace cotenant " + query + " >/dev/null; cat ../trace"); strings.Contains(trace, "big/inner") || !strings.Contains(trace, "seen/within") {
			t.Errorf("%s should look into seen and not into big:\n%s", query, trace)
		}
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	const odd = "\x1b[31m\r\a\u009b\u202e"
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "files.ledgers = ['log.md']\n")
	d.Write("log.md", "about a "+odd+" here\n")
	d.Write("dir"+odd+"/x", "generated by "+odd+" tool\n")
	d = d.With("ODD=" + odd)
	d.Sh(`git switch -qc "$(printf 'b\302\233')"; echo x >>a; git commit -qam "s${ODD}s" --author "n${ODD}n <e@example.com>" --trailer "Cotenant-Writer: w${ODD}w"
		git mv b "b$ODD"; for i in 1 2 3 4 5 6 7 8 9; do touch "dir$ODD/$i"; done; cotenant --as ann run . -- sh -c 'echo "$ODD" | tee -a a >"new$ODD"'`)
	for _, command := range []string{"status", "--as ann status", "who --lines --probe 0s .", "log", `who "no$ODD"`, `who "../$ODD"`, `"$ODD"`, `status "--x$ODD"`,
		`status --as "$ODD"`, `-C "$ODD" status`, `wait "new$ODD" --quiet-for 1h --timeout 0s`, "adopt .", "adopt --take ."} {
		result := d.Try("cotenant " + command)
		out := result.Stdout + result.Stderr
		if out == "" || !utf8.ValidString(out) || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' }) {
			t.Errorf("%s printed %q", command, out)
		}
	}
}

func TestFlagsStandAnywhere(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("mkdir -p x/y; touch x/y/f")
	for _, arguments := range []string{"--json who x/y/f", "who x/y/f --json=true", "who -C x --json -- y/f", "-Cx -C y who f --json"} {
		d.Try("cotenant --timeout=1m " + arguments).Exits(0).Says(`"path":"x/y/f"`)
	}
	d.Try("cotenant status --as --json").Exits(0).Says("you are --json")
}
