package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestAgentsInAFolderOfNotes(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	d.Write(".cotenant.toml", "[files]\nledgers = ['/logs/*.md']\n")
	d.Sh("mkdir logs; echo first >logs/day.md; echo old >plan.md; echo private-key >../home/key")
	one, two := newAgent(d, "claude", "one"), newAgent(d.In("logs"), "codex", "two")
	one.prompted()
	one.denied(one.writeCall("plan.md", "new\n"), "you have not read")
	one.reads("plan.md")
	two.denied(two.shellCall("echo x >../plan.md"), "you have not read")
	two.finish(two.begin(two.readCall("../plan.md")))
	one.writes("plan.md", "old\nones\n")
	two.denied(two.writeCall("../plan.md", "old\ntwos\n"), "changed by claude-one since you read it")
	two.denied(two.shellCall("sed -i d day.md"), "is a ledger")
	d.Try("echo x | cotenant write --take logs/day.md").Exits(3).Says("ledger")
	two.run("echo second >>day.md; echo twos >>../plan.md")
	d.Try("cotenant who --lines plan.md").Exits(0).Says("claude-one │ ones", "codex-two")
	d.Try("cotenant who .").Exits(0).Says("plan.md", "logs/day.md")
	d.Try("cotenant log plan.md").Exits(0).Says("claude-one", "codex-two")
	one.terminal().Try("cotenant checkpoint list --json").Exits(0).Says(`"paths":["plan.md"]`)
	one.run("cotenant rewind 1")
	d.Prints("xargs <plan.md", "old twos")
	one.run("rm plan.md")
	d.Try("cotenant backup list").Exits(0).Says("plan.md")
	d.Prints("cotenant backup restore plan.md >&2; xargs <plan.md", "old twos")

	// What it only reads is not copied.
	one.reads("../home/key")
	one.run("cat ../home/key; make --version")
	d.Prints("cotenant backup list --json ../home/key | grep -c snapshot || :; find ~/.cache -path \"*$(git hash-object ../home/key | cut -c3-)\"", "0")
}

func TestScratchFilesOutsideARepositoryAreLeftAlone(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo earlier >../tmp/out")
	a := newAgent(d, "claude", "one")
	a.run("date >../tmp/out; cat ../tmp/out")
	d.Sh("echo more >>../tmp/out")
	a.run("echo again >../tmp/out; rm ../tmp/out")
}

func TestAnAgentAboveSeveralRepositories(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	d.Sh("mkdir app lib")
	app, lib := d.In("app").Init(), d.In("lib").Init()
	lib.Edit("bob", "b", "echo bob >>b")
	a := newAgent(d, "claude", "one")
	wantWords(t, a.send(a.start, nil), "Active in the repository lib: bob")
	a.prompted()
	a.writes("app/a", "first\n")
	a.prompted()
	a.writes("app/a", "second\n")
	a.writes("lib/a", "second\n")
	a.writes("notes", "second\n")
	a.terminal().Try("cotenant checkpoint list --json").Exits(0).Says(`"paths":["app/a"]`, `"paths":["notes","app/a","lib/a"]`)
	a.terminal().Try("cotenant -C lib checkpoint list --json").Exits(0).Says(`"turn":2`)

	// One tree's conflict keeps all of them as they are.
	lib.Edit("bob", "a", "echo bobs >a")
	a.terminal().Try("cotenant rewind 2").Exits(4)
	d.Prints("cat app/a notes | xargs", "second second")
	lib.Edit("bob", "a", "echo second >a")
	a.run("cotenant rewind 2 app notes")
	d.Prints("cat app/a lib/a | xargs; ls | xargs", "first second\napp lib")
	a.run("cotenant rewind --undo")
	d.Prints("cat app/a notes | xargs", "second second")

	a.writes("app/a", "third\n")
	app.Sh("git checkout -q a")
	wantWords(t, a.notice(), "app/a is gone")
	a.send(a.end, nil)
	for _, repository := range []*testkit.Dir{app, lib} {
		if strings.Contains(repository.Sh("cotenant status | grep ^active || :"), a.name()) {
			t.Errorf("it is still active in %s", repository.Path)
		}
	}
}

func TestWhatIsRemovedFromAFolderOfNotesIsKept(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	d.Sh("mkdir old; seq 300000 >old/large; echo found >draft.md; echo moved >plan")
	a := newAgent(d, "claude", "one")
	a.run("rm -r old")
	a.run("find . -name '*.md' -delete")
	a.run("mv plan plan.old && echo new >plan")
	d.Prints("cotenant backup restore old/large >&2; cotenant backup restore draft.md >&2; tail -n1 old/large; cat draft.md", "300000\nfound")
}

func TestACheckpointAboveRepositoriesOpensATurnInEach(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	d.Sh("mkdir app")
	d.In("app").Init()
	a := newAgent(d, "claude", "one")
	a.prompted()
	a.writes("app/a", "first\n")
	a.run("cotenant checkpoint")
	a.writes("app/a", "second\n")
	a.run("cotenant rewind 2")
	d.Prints("cat app/a", "first")
}

func TestPromptsThatMayNotBeStoredReachNoOtherTree(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"", "[live]\nmisspelt = 1\n"} {
		d := testkit.Repo(t)
		d.Write(".cotenant.toml", "[privacy]\nprompts = false\n"+settings)
		d.Sh("mkdir ../other")
		d.In("../other").Init()
		a := newAgent(d, "claude", "one")
		a.prompted()
		a.writes("../other/a", "one\n")
		a.send(a.prompt, payloadFields{"prompt": "confidential plan"})
		d.Prints("grep -rl 'confidential plan' .. || :", "")
	}
}
