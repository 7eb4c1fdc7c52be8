package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// everydayTools stand in for a project's programs. The guard can tell nothing of what they write.
var everydayTools = map[string]string{
	"format":   `sed -i 's/^/ /' src/one src/two`,
	"fix":      `echo "fixed $$" >>src/one`,
	"generate": `echo "made $$" >>src/made; echo "made $$" >"src/${1:-$$}.gen"`,
	"scaffold": `mkdir "$1"; echo x >"$1/x"; echo y >"$1/y"`,
	"build":    `mkdir -p dist; echo $$ >dist/app`,
	"compile":  `echo $$ >one.o; echo $$ >two.o`,
	"check":    `mkdir -p coverage/html; echo $$ | tee coverage/html/index report.xml`,
	"snap":     `echo "snapshot $$" >>src/snapshot`,
	"prune":    `rm src/old`,
	"npm":      `echo "{\"v\": $$}" >package.json`,
}

const (
	editOwn     = `echo "own $$" >>src/one`
	commitMine  = "cotenant commit -m step --mine"
	strayOutput = "coverage report.xml"
)

// Each step does some work, and ends with a command that should commit the rest, or take it off the disk.
var everydaySteps = [][]string{
	{editOwn, commitMine},
	{editOwn, "git add src/one && git commit -m step"},
	{editOwn, "git checkout -- src/one"},
	{"echo x >scratch", "rm scratch"},
	{"grep -rl word src | xargs sed -i s/word/word_/", commitMine},
	{"find src -name 't*' -exec sed -i s/word/word_/ {} +", commitMine},
	{editOwn + " && build", commitMine},
	{"git mv src/three src/four", "cotenant commit -m step src/three src/four"},

	{editOwn, "format", "cotenant commit -m step src/one src/two"},
	{editOwn, "format", "git add src && git commit -m step"},
	{"format", "git checkout -- src"},
	{"format", commitMine},
	{editOwn, "fix", "git commit -m step src/one"},
	{editOwn, "fix", commitMine},
	{"fix", "git restore src/one"},
	{editOwn, "fix", "cotenant discard src/one"},

	{"generate", commitMine},
	{editOwn, "generate", commitMine},
	{"generate", "cotenant commit -m step src"},
	{"generate", "git add src", "git commit -m step"},
	{"generate trial", "git checkout src/made", "rm src/trial.gen"},
	{"generate", "cotenant discard src"},
	{"cotenant run src -- generate", commitMine},
	{"scaffold api", "git add api && git commit -m step"},
	{"scaffold web", "cotenant commit -m step web"},
	{"npm install left-pad", commitMine},
	{"prune", "git restore src/old"},
	{"prune", "git commit -m step src/old"},

	{"build", "rm -rf dist"},
	{"compile", "rm one.o two.o"},
	{"compile", "rm -f *.o"},
	{"compile", "find . -name '*.o' -delete"},
	{"build", "compile", "mv one.o two.o dist/"},

	{"check", "rm -rf " + strayOutput},
	{"check", "git clean -fd " + strayOutput},
	{"check >test.log", "rm -r test.log " + strayOutput},
	{editOwn, "check", "rm -r " + strayOutput, commitMine},
	{editOwn, "snap", "git commit -m step src/one src/snapshot"},
	{editOwn, "snap", "git commit -am step"},
	{editOwn, "snap", "git checkout src"},
}

// An everydayAgent follows what cotenant prints, and counts how often it has to.
type everydayAgent struct {
	*fakeAgent
	refusals, extra int
}

// attempt runs a command unless it is denied, and returns what the agent is told.
func (a *everydayAgent) attempt(command string) (told string, refused bool) {
	call := a.shellCall(command)
	if a.send(a.before, call) != a.neutral {
		return a.denied(call), true
	}
	result := a.terminal().Try(command)
	a.finish(call)
	return result.Stdout + result.Stderr, result.Status != 0
}

var everydayOffer = regexp.MustCompile(`(?m)(?:your command changed|to include them|by name|your own changes): (cotenant .*)$`)

// follow runs the fullest of the offered ways that takes nobody else's work.
func (a *everydayAgent) follow(told string) bool {
	offers := everydayOffer.FindAllStringSubmatch(told, -1)
	if len(offers) == 0 {
		return false
	}
	a.extra++
	_, refused := a.attempt(strings.ReplaceAll(offers[len(offers)-1][1], "MESSAGE", "step"))
	return !refused
}

func TestEverydayWorkNeedsAtMostOneExtraCommand(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	for name, script := range everydayTools {
		d.Write("../tools/"+name, "#!/bin/sh\n"+script+"\n")
	}
	d.Sh("chmod +x ../tools/*; mkdir src; for f in one two three old made snapshot; do echo word $f >src/$f; done")
	d.Sh("echo dist >.gitignore; echo {} >package.json; git add .; git commit -qm project")
	d = d.With("PATH=" + d.Path + "/../tools:" + d.Sh(`echo "$PATH"`))
	const othersWork = "M b ?? notes"
	d.Edit("bob", "b", "echo bob >>b")
	d.Write("notes", "the person's\n")
	a := &everydayAgent{fakeAgent: newAgent(d, "claude", "one")}
	a.prompted()
	isDone := func() bool { return d.Sh("git status --short | xargs") == othersWork }
	for _, step := range everydaySteps {
		before, told, refused := a.extra, "", false
		for _, command := range step {
			if told, refused = a.attempt(command); refused {
				a.refusals++
				a.follow(told)
			}
		}
		if !refused && !isDone() { // it passed, but left something out
			a.refusals++
			a.follow(told)
		}
		if !isDone() || a.extra > before+1 {
			t.Fatalf("%q took %d extra commands, and left:\n%s\n%s", step, a.extra-before, d.Sh("git status --short"), told)
		}
	}
	t.Logf("%d steps: %d refusals or omissions, %d extra commands", len(everydaySteps), a.refusals, a.extra)
}
