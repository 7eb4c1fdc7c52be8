package e2e

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cotenant/cotenant/internal/testkit"
)

// TestScripts runs each transcript in testdata/scripts, on each git, in a sandbox that holds the script's files.
// Besides testscript's own commands there are:
//
//	repo               commit the script's files in a new repository, with a remote and a second clone in ../peer
//	sh SCRIPT          run a shell script
//	exits N SCRIPT     run a shell script that must end with status N
//	need PROGRAM       skip the test without a program
func TestScripts(t *testing.T) {
	t.Parallel()
	for name, choose := range map[string]func(*testkit.Dir) *testkit.Dir{
		"system git": func(d *testkit.Dir) *testkit.Dir { return d }, "current git": (*testkit.Dir).NewGit,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outer := choose(testkit.Sandbox(t))
			testscript.Run(t, testscript.Params{
				Dir: "testdata/scripts", Cmds: scriptCommands,
				Setup: func(env *testscript.Env) error {
					sandbox := testkit.Sandbox(t)
					env.Values[testKey{}] = env.T()
					env.Vars, env.Cd = append(sandbox.Env, "WORK="+env.WorkDir, "PATH="+outer.Sh("echo $PATH")), sandbox.Path
					return sandbox.Command("cp", "-R", env.WorkDir+"/.", ".").Run()
				},
			})
		})
	}
}

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"repo": func(ts *testscript.TestScript, _ bool, _ []string) {
		runShell(ts, 0, `rm -rf .tmp; git init -q; git add .; git commit -qm first
			git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -qu origin main; git clone -q ../origin.git ../peer`)
	},
	"sh": func(ts *testscript.TestScript, _ bool, args []string) { runShell(ts, 0, strings.Join(args, " ")) },
	"exits": func(ts *testscript.TestScript, _ bool, args []string) {
		status, err := strconv.Atoi(args[0])
		ts.Check(err)
		runShell(ts, status, strings.Join(args[1:], " "))
	},
	"need": func(ts *testscript.TestScript, _ bool, args []string) {
		if _, err := exec.LookPath(args[0]); err != nil {
			ts.Value(testKey{}).(testscript.T).Skip("missing program: " + args[0])
		}
	},
}

// testKey finds the running test among a script's values.
type testKey struct{}

func runShell(ts *testscript.TestScript, want int, script string) {
	status := 0
	var exit *exec.ExitError
	if err := ts.Exec("sh", "-ec", script); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if status != want {
		ts.Fatalf("exit status %d, want %d", status, want)
	}
}
