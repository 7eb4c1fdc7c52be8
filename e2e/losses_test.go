package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestAFailedCheckDeniesOnlyWhatDestroys(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ breakIt, cause string }{
		"git fails":            {"echo torn >.git/index", "the check for that failed"},
		"no copy can be saved": {"cd .git/cotenant; rm -rf objects; touch objects", "a cannot be copied first"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, one, _ := twoAgents(t)
			one.run("echo one >>a")
			d.Sh(c.breakIt)
			for _, command := range []string{"rm a", "git reset --hard", "git checkout -- a", "find . -name a -delete"} {
				one.denied(one.shellCall(command), c.cause, "cotenant doctor")
			}
			one.begin(one.shellCall("make test"))
			one.begin(one.shellCall("echo more >>b"))
		})
	}
}

func TestAPanicInTheGuardDeniesOnlyWhatDestroys(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	answer := func(command string) string {
		return d.With("COTENANT_FAILPOINT=fail:agent.judge").Run(one.payload(one.before, one.shellCall(command)), "cotenant", "hook", "claude").Exits(0).Stdout
	}
	if wantWords(t, answer("rm a"), `"deny"`, "the check for that failed"); answer("make") != "" {
		t.Fatal("make was not let through")
	}
}

func TestWorkThatGitHidesIsLookedAt(t *testing.T) {
	t.Parallel()
	for _, mark := range []string{"--assume-unchanged", "--skip-worktree"} {
		d, one, _ := twoAgents(t)
		d.Sh("git update-index " + mark + " b; echo precious >b")
		one.denied(one.shellCall("rm b"), "not yours")
		one.denied(one.shellCall("git update-index --no-assume-unchanged --no-skip-worktree b && git reset --hard"), "not yours")
		d.Write("../tidy", "#!/bin/sh\nrm b\n")
		one.run("../tidy")
		d.Prints("cotenant backup restore b >/dev/null; cat b", "precious")
	}
}

func TestWorkInASubmoduleIsLookedAt(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh(`git clone -q . ../lib; git submodule -q add ../lib lib; git config -f .gitmodules submodule.lib.ignore all
		git add .gitmodules; git commit -qm lib; echo precious >>lib/a`)
	for _, command := range []string{
		"git reset --hard --recurse-submodules", "git submodule update --force", "git submodule foreach git reset --hard",
		"git submodule deinit -f lib", "rm -rf lib", "git -c submodule.recurse=true checkout -f",
		"git rm -f lib", "git ls-files lib | xargs git rm -f",
	} {
		one.denied(one.shellCall(command), "not yours")
	}
	one.run("git reset -q --hard")
	d.Prints("tail -1 lib/a", "precious")
	d.Sh("git -C lib checkout -q a")
	one.run("git rm -qf lib")
	d.Prints("test -e lib || echo gone", "gone")
}

func TestStagingAFileOpensItsDirectoryToClean(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("mkdir theirs; echo precious >theirs/note")
	one.run("mkdir own; echo 1 >own/kept; echo 2 >own/scrap; echo 3 >theirs/mine")
	one.denied(one.shellCall("git add theirs/mine && git clean -f"), "not yours")
	one.denied(one.shellCall("git add theirs/mine && git -C theirs clean -f"), "not yours")
	one.run("git add own/kept && git clean -qf")
	d.Prints("cotenant backup restore own/scrap >/dev/null; cat own/scrap theirs/note", "2\nprecious")
}

func TestAListThatAnEarlierPartChangesIsNotDestroyed(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("echo .env >.gitignore; git add .gitignore; git commit -qm ignore; echo secret >.env; echo precious >>b")
	for _, command := range []string{
		"rm .gitignore; git ls-files -o --exclude-standard | xargs rm",
		"git rm -q .gitignore && for f in $(git ls-files -o --exclude-standard | grep env); do : >$f; done",
		"git rm -q --cached b && rm $(git ls-files -o --exclude-standard)",
	} {
		one.denied(one.shellCall(command), "run the earlier parts first")
	}
	one.run("git ls-files -o --exclude-standard | xargs rm -f")
	one.run("git rm -q .gitignore && git ls-files -o --exclude-standard | xargs -I{} cp {} ../copy")
	d.Prints("cat .env ../copy", "secret\nsecret")
}

func TestAnAgentHearsAtOnceOfWhatItsScriptDestroyed(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	two.run("echo two >>a; echo draft >new")
	one.run("echo one >>b")
	d.Write("../tidy", "#!/bin/sh\ngit checkout -q -- .; rm new\n")
	call := one.begin(one.shellCall("../tidy"))
	d.Sh("../tidy")
	notice := strings.NewReplacer(`\n`, "\n", `"`, "\n").Replace(one.finish(call))
	wantWords(t, notice, "codex-two left a", "codex-two left new")
	if strings.Contains(notice, "left b") {
		t.Fatalf("told of its own work: %s", notice)
	}
	one.run(offered(t, notice, "cotenant backup restore"))
	wantLines(d, "a", "+two codex-two")

	d.Write("../format", "#!/bin/sh\nsed 's/^/  /' a >t; mv t a\n")
	call = one.begin(one.shellCall("../format"))
	d.Sh("../format")
	if notice := one.finish(call); strings.Contains(notice, "left a") {
		t.Fatalf("a formatter lost nothing: %s", notice)
	}
}

// countGit returns the directory with a git that counts its starts, and a check that there were few since the last.
func countGit(d *testkit.Dir) (*testkit.Dir, func(what string)) {
	d.Write("../shim/git", fmt.Sprintf("#!/bin/sh\necho \"$*\" | sed 's/-c [^ ]* //g' | cut -c1-100 >>\"$HOME/starts\"\nexec '%s' \"$@\"\n", d.Sh("command -v git")))
	d.Write("../home/starts", "")
	return d.With("PATH=" + d.In("../shim").Path + string(os.PathListSeparator) + d.Sh("echo $PATH")), func(what string) {
		d.T.Helper()
		if starts := d.Read("../home/starts"); strings.Count(starts, "\n") > 20 {
			d.T.Fatalf("%s started git more than 20 times:\n%.3000s", what, starts)
		}
		d.Write("../home/starts", "")
	}
}

func TestNoGitProcessForEachFile(t *testing.T) {
	t.Parallel()
	for _, count := range []int{60, 400} { // on both sides of the size at which changes are stored in bulk
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			each := func(script string) string { return fmt.Sprintf("for i in $(seq %d); do %s; done", count, script) }
			d.Sh("mkdir src out; " + each("echo old $i >src/$i") + "; git add src; git commit -qm src")
			counted, few := countGit(d)
			one := newAgent(counted, "claude", "one")
			script := func(script string) {
				call := one.begin(one.shellCall("make"))
				few("the hook before " + script)
				d.Sh(script)
				one.finish(call)
				few("the hook after " + script)
				one.prompted()
				few("the prompt after " + script)
			}
			command := func(command string) {
				counted.Sh(command)
				few(command)
			}
			one.prompted()
			script(each("echo new $i >>src/$i; echo made $i >out/$i"))
			wantOwner(d, "src/7", "unknown likely maybe claude-one")
			command("cotenant status")
			d.Sh("git reset -q --hard; rm -r out")
			one.prompted()
			few("the prompt after files vanished")
			command("cotenant status")
			command("cotenant backup restore --vanished")
			d.Prints("cat src/7 out/60; git status --short -uall | wc -l", fmt.Sprint("old 7\nnew 7\nmade 60\n", 2*count))
			wantOwner(d, "src/7", "unknown likely maybe claude-one")
			command("cotenant --as claude-one diff --likely")
			command("cotenant --as claude-one discard --likely out")
			command("cotenant --as claude-one commit -m all --mine --likely src")
			script("rm -r src")
		})
	}
}

func TestADependencyDirectoryCrowdsNoSmallFileOutAndStaysItsMakers(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	call := one.begin(one.shellCall("npm install"))
	d.Sh("mkdir node_modules; for i in 1 2 3 4 5 6 7 8 9 10 11 12; do echo $i >node_modules/$i; truncate -s 31M node_modules/$i; done")
	one.finish(call)
	d.Sh("rm -r .git/cotenant/objects; echo precious >zz-notes")
	one.prompted()
	d.Prints("rm zz-notes; cotenant backup restore zz-notes >/dev/null; cat zz-notes", "precious")
	wantOwner(d, "node_modules/9", "unknown likely maybe claude-one")
	one.begin(one.shellCall("rm -rf node_modules"))
}

func TestAChangeWithTheSameSizeAndTimeIsSeen(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("echo first >notes; touch -t 202001010000 notes; sleep 2.1") // after which a file's dates are trusted
	one.prompted()
	d.Sh("echo other >../copy; touch -r notes ../copy; cp -p ../copy notes")
	one.prompted()
	d.Prints("rm notes; cotenant backup restore notes >/dev/null; cat notes", "other")
}

func TestAClockThatStepsBackChangesNoAnswer(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	one.run("echo one >>a; echo one >>b")
	d.Sh(`find .git/cotenant -type f -name '*.json*' -exec sed -i -E 's/"(time|started|seen)":"2[0-9]{3}/"\1":"2099/g' {} +
		find .git/cotenant -type f -exec touch -t 209901010000 {} +`)
	two.run("sed -i s/a1/two/ a")
	d.Edit("cy", "a", "sed -i s/a2/cy/ a")
	wantLines(d, "a", "-a1 codex-two; +two codex-two; -a2 cy; +cy cy; +one claude-one")
	d.Prints("cotenant log a | grep -oE 'claude-one|codex-two|cy' | uniq | xargs", "claude-one codex-two cy")
	two.run("cotenant discard a")
	d.Prints("cotenant backup restore a >/dev/null; cat a", "two\ncy\na3\none")
	one.run("cotenant rewind 1")
	d.Prints("cat a; git diff --name-only", "two\ncy\na3\na")
}
