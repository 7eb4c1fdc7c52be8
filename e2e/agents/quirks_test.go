package agents_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

func codexWith(flags ...string) *program {
	changed := *codex
	changed.start = func(d *testkit.Dir, url string) (variables, args []string) {
		return []string{"DUMMY_KEY=dummy"}, append(codexArguments(d, url), flags...)
	}
	return &changed
}

func TestCodexWithUntrustedHooksIsToldByDoctor(t *testing.T) {
	d := checkout(t, "--agent codex")
	codexWith("-s", "danger-full-access").play(d, shell("cotenant doctor").hears("this codex session runs no hook", "trust them, with /hooks"))
	d.Try("cotenant doctor").Exits(0).Says("no codex hook has run here yet")
}

func TestCodexInItsSandbox(t *testing.T) {
	d := checkout(t, "--agent codex")
	sandboxed := codexWith("--dangerously-bypass-hook-trust", "-s", "workspace-write")
	session := sandboxed.play(d,
		shell("cotenant append log.md entry; cotenant set state.json count 1"),
		shell("cotenant read a"), meanwhile(func() { d.Edit("bob", "a", "echo bobs >>a") }),
		shell("echo stale | cotenant write a").hears("read it again"),
		shell("cotenant read a"), shell("(cat a; echo mine) >$TMPDIR/a && cotenant write a <$TMPDIR/a"),
		shell("cotenant commit -m mine --mine").hears("sandbox_workspace_write.writable_roots", "--add-dir"),
	)
	if strings.Contains(session.heard, "no record was kept") {
		t.Error("it was told that no record was kept, which the hook did keep")
	}
	name := status(d).Writers[1].Name
	d.Prints("cotenant diff --writer "+name+" | grep '^[+][^+]' | tr -d ' ' | xargs", "+mine +entry +{ +count:1 +}")
	sandboxed.withArguments("--add-dir", filepath.Join(d.Path, ".git")).play(d, shell("cotenant commit -m log log.md").hears("] log"))
}

func TestCopilotsPatchesAreGuardedThroughClaudesSettings(t *testing.T) {
	d := checkout(t, "--agent claude")
	patching := *copilot
	patching.start = func(d *testkit.Dir, url string) (variables, args []string) {
		variables, args = copilot.start(d, url)
		return append(variables, "COPILOT_MODEL=gpt-5.4", "COPILOT_PROVIDER_WIRE_API=responses"), args
	}
	patching.play(d,
		use(call{"apply_patch", patch("Delete", "b", ""), true}).hears("not yours"),
		use(call{"apply_patch", patch("Update", "a", "@@\n-a2\n+mine\n"), true}), shell("cotenant commit -m mine --mine"),
	)
	d.Prints("git show HEAD:a | xargs; xargs <b", "a1 mine a3\nb1 bobs b3")
	if active := activeNames(d); !slices.Equal(active, []string{"bob"}) {
		t.Errorf("after its end, %q are active", active)
	}
}

func TestThePersonsSavesAreNotClaudes(t *testing.T) {
	t.Parallel()
	const server = "timeout 60 sh -c 'until [ -e ../stop ]; do sleep 0.1; done'"
	for name, begin := range map[string]call{
		"in the background": claude.shell(server).with(`"run_in_background":true`),
		"moved there":       claude.shell(server).with(`"timeout":500`),
		"declined":          claude.shell("npm test"),
	} {
		t.Run(name, func(t *testing.T) {
			d := checkout(t, "--agent claude")
			claude.withArguments("--disallowedTools=Bash(npm *)").play(d,
				use(begin), meanwhile(func() { d.Write("a", "saved\n") }),
				shell("git checkout -- a").hears("not yours"), shell("cotenant discard a; cotenant rewind 1 --likely; touch ../stop"),
			)
			d.Prints("cat a", "saved")
		})
	}
}

func TestAKilledClaudeIsNotActive(t *testing.T) {
	d := checkout(t, "--agent claude")
	main := newScript("main", write(filepath.Join(d.Path, "new"), "new\n"), shell("sh -c 'kill -9 $CLAUDE_PID'"))
	claude.run(d, main)
	d.Write("a", "saved\n")
	tree := status(d)
	if len(tree.Writers) != 2 || tree.Writers[1].Active || main.next != len(main.steps) {
		t.Fatalf("after step %d the writers are %+v", main.next, tree.Writers)
	}
	d.Prints("cotenant adopt --as ann --from "+tree.Writers[1].Name+" >/dev/null; cotenant diff --as ann --stat | grep -o '^ [a-z]* '", " new ")
}

func TestClaudesSubagentsAreToldApartWhileBothRunCommands(t *testing.T) {
	d := checkout(t, "--agent claude")
	meet := func(own, other string) *script {
		command := fmt.Sprintf("touch ../%s.ready; until [ -e ../%s.ready ]; do sleep 0.1; done; cotenant append %[1]s.md %[1]s; touch ../%[1]s.done; until [ -e ../%[2]s.done ]; do sleep 0.1; done", own, other)
		return newScript(own, shell(command), shell("cotenant diff --stat >../"+own+".txt"))
	}
	claude.play(d, delegate(meet("left", "right"), meet("right", "left")), await(d, "[ -s ../left.txt ] && [ -s ../right.txt ]"))
	d.Prints("cat ../left.txt ../right.txt | grep -o '[a-z]*[.]md' | xargs", "left.md right.md")
}

func TestClaudesOwnFilesAreNobodysWork(t *testing.T) {
	testkit.Need(t, "bwrap", "socat")
	d := checkout(t, "--agent claude")
	claude.withArguments("-w", "side").play(d, shell("echo x >>a"))
	d.Write(home(d, ".claude/settings.json"), `{"sandbox":{"enabled":true}}`)
	claude.play(d,
		use(claude.shell("touch running; timeout 60 sh -c 'until [ ! -e running ]; do sleep 0.1; done'").with(`"run_in_background":true`)), await(d, "[ -e running ]"),
		meanwhile(func() {
			d.Try("git status --short >../git.txt; cotenant status --json >../status.json; rm running")
		}),
	)
	if seen := d.Read("../git.txt"); !strings.Contains(seen, ".bashrc") || !strings.Contains(d.Sh("git status --short -uall"), ".claude/worktrees/side") {
		t.Errorf("there was nothing to leave out: %s", seen)
	}
	var paths []string
	for _, path := range testkit.JSON[provenance.Tree](d, "cat ../status.json").Paths {
		paths = append(paths, path.Path)
	}
	if !slices.Equal(paths, []string{"b", "draft", "running"}) {
		t.Errorf("status lists %q", paths)
	}
}
