package agents_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

// home returns the path, from a directory, of a file in the sandbox's private home.
func home(d *testkit.Dir, file string) string {
	path, _ := filepath.Rel(d.Path, filepath.Join(d.Sh("echo $HOME"), file))
	return path
}

// checkout returns a repository with a program's hooks, in which bob has changed b and the person has begun a draft.
func checkout(t *testing.T, installFlags string) *testkit.Dir {
	t.Parallel()
	needPrograms(t)
	d := testkit.Repo(t)
	d.Sh("git config user.name Test; git config user.email test@example.com") // Gemini's shell hides the user's settings
	d.Sh("mkdir sub; echo c1 >sub/c; git add sub/c; cotenant install " + installFlags + "; git add -A; git commit -qnm hooks")
	d.Edit("bob", "b", "sed -i s/b2/bobs/ b")
	d.Write("draft", "the person's\n")
	return d
}

// play runs one session of a program in a directory, to its end.
func (p *program) play(d *testkit.Dir, steps ...step) *script {
	d.T.Helper()
	main := newScript("main", steps...)
	result := p.run(d, main)
	for _, s := range main.withSubagents() {
		if s.next <= len(s.steps) {
			d.T.Errorf("the script %s stopped at step %d of %d: %s", s.name, s.next, len(s.steps), result)
		}
	}
	return main
}

func (p *program) run(d *testkit.Dir, main *script) testkit.Result {
	server := httptest.NewServer(&model{d.T, p, main.withSubagents()})
	defer server.Close()
	variables, args := p.start(d, server.URL)
	dir := os.Getenv(programsVariable)
	path := strings.Join([]string{filepath.Dir(testkit.Binary), dir, "/usr/bin", "/bin"}, ":")
	d = d.With(append(variables, "PATH="+path, "SHELL=/bin/bash", "TERM=dumb", "NO_COLOR=1", "DO_NOT_TRACK=1")...)
	return d.Run("", slices.Concat([]string{"timeout", "-k", "5", "300", filepath.Join(dir, p.name)}, args, []string{main.prompt()})...)
}

// await waits for something that another conversation or process does.
func await(d *testkit.Dir, condition string) step {
	return meanwhile(func() {
		if result := d.Run("", "timeout", "120", "sh", "-c", "until "+condition+"; do sleep 0.1; done"); result.Status != 0 {
			d.T.Errorf("it never came true that: %s", condition)
		}
	})
}

func status(d *testkit.Dir) provenance.Tree {
	return testkit.JSON[provenance.Tree](d, "cotenant status --json")
}

func activeNames(d *testkit.Dir) (names []string) {
	for _, active := range status(d).Active {
		names = append(names, active.Name)
	}
	return names
}

// checkHooksSound fails if a hook call went wrong, which an agent is never told.
func checkHooksSound(d *testkit.Dir) {
	d.T.Helper()
	if said := d.Try("cotenant doctor").Stdout; strings.Contains(said, "answered neutrally") || !strings.Contains(said, "and last ran") {
		d.T.Errorf("doctor says: %s", said)
	}
}
