package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
)

func TestStatusTellsOfVanishedWorkUntilItIsBack(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	one, two := sharedFile(d)
	two.run("echo draft >new; echo given up >>b; echo safe >>a")
	two.run("cotenant discard b; cotenant commit -m safe a")
	d.Sh("git reset -q --hard; git clean -qf")
	if result := d.Try("cotenant status").Says("vanished: work by claude-one and codex-two in f, new", "next: cotenant backup restore --vanished"); strings.Contains(result.Stdout, "nothing uncommitted") {
		t.Fatal(result)
	}
	one.run("sed -i s/^20$/later/ f")
	d.Try("cotenant backup restore --vanished --dry-run").Exits(0).Says("+A", "+draft")
	d.Prints("git status --short", " M f")
	d.Sh(treeStatus(d).Next)
	wantLines(d, "f", "-2 claude-one; +A claude-one; -3 codex-two; +B codex-two; -5; +editor; -9 claude-one; +C claude-one; -20 claude-one; +later claude-one")
	wantOwner(d, "new", "other certain codex-two")
	wantBlame(d, "f", "A claude-one - login; B codex-two - search; C claude-one - logout; later claude-one - logout")
	d.Prints("git status --short; cotenant backup restore --vanished", " M f\n?? new\nnothing was restored")
	if lost := treeStatus(d).Vanished; len(lost) > 0 {
		t.Fatalf("still told of %+v", lost)
	}
}

func TestStatusDoesNotTakeCommittedOrStashedWorkForVanished(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"git commit -qam all", "git stash -q", "git switch -qc side; git commit -qam all; git switch -q main", "git commit -qam all; git rm -q f; git commit -qm gone", "mv f g",
	} {
		d := testkit.Sandbox(t)
		sharedFile(d)
		if d.Sh("cotenant status; " + script); len(treeStatus(d).Vanished) > 0 {
			t.Errorf("after %s: %+v", script, treeStatus(d).Vanished)
		}
	}
}

func TestStatusOffersOnlyAStepThatWorks(t *testing.T) {
	t.Parallel()
	const incoming = "(cd ../peer; sed -i s/a1/peer/ a; git commit -qam peer; git push -q); git fetch -q; "
	edit := func(writer, script string) string {
		return fmt.Sprintf("cotenant --as %s run a -- sh -c '%s'; ", writer, script)
	}
	for _, test := range []struct{ caller, prepare, want string }{
		{"person", "echo editor >>a; touch new", ""},
		{"person", incoming + "echo editor >>b", "cotenant pull"},
		{"person", incoming + "echo editor >>a", "cotenant commit -m MESSAGE a"},
		{"person", "echo editor >>a; cotenant checkpoint; git checkout -q a", ""},
		{"ann", incoming + edit("bob", "echo bob >>a"), "cotenant who a"},
		{"ann", edit("bob", "echo bob >>a") + "cotenant --as ann run -- sed -i s/a1/likely/ a", "cotenant who a"},
		{"ann", edit("ann", "echo ann >>a") + "git switch -q --detach", ""},
		{"ann", "git remote remove origin; cotenant branch fix; " + edit("ann", "echo ann >>a") + "cotenant commit -m x --mine", ""},
		{"ann", incoming + "sed -i s/a1/ours/ a; git commit -qam ours; cotenant pull --resolve", "git -C .git/cotenant/resolve diff"},
		{"ann", incoming + "sed -i s/a1/ours/ a; git commit -qam ours; cotenant pull --resolve; echo both >.git/cotenant/resolve/a", "cotenant pull --continue"},
	} {
		d := testkit.Repo(t).As(test.caller)
		d.Remote()
		d.Sh(test.prepare)
		if next := treeStatus(d).Next; next != test.want {
			t.Errorf("after %s\n got %q, want %q", test.prepare, next, test.want)
		}
		if strings.Contains(test.prepare, "--resolve") {
			d.As("bob").Try("cotenant status").Says("conflict: ann began a pull --resolve of main in .git/cotenant/resolve")
		}
		d.Sh(test.want)
	}
}

func TestStatusHasALineForEachOtherWorktreeWithWork(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("for name in busy tidy gone; do git worktree add -q ../$name; done; rm -r ../gone")
	d.In("../busy").Edit("ann", "a new", "echo ann | tee -a a new")
	d.Prints("cotenant status | grep worktree", "worktree ../busy (busy): 2 files uncommitted; ann")
	d.In("../busy").Prints("echo x >>../work/b; cotenant status | grep worktree", "worktree ../work (main): 1 file uncommitted")
}

func TestTenAgentsWithTasksFitEightyByTwentyFour(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	d := testkit.Repo(t)
	d.Sh("mkdir -p internal/server; git worktree add -q ../side; echo x >>../side/a")
	for i := range 10 {
		agent := newAgent(d, "claude", fmt.Sprint("a-long-session-id-of-the-usual-kind-", i))
		agent.asked(fmt.Sprintf("Task %d: make the login page remember where the visitor came from, and add tests for it", i))
		agent.run(fmt.Sprintf("cotenant branch fix-%d; for n in 1 2 3; do echo x >internal/server/part%[1]d_$n.go; done; echo %[1]d >>a", i))
	}
	d.Edit("bob", "b", "echo bob >>b")
	d.Sh("cotenant status; git checkout -q b; touch notes")
	screen := onScreen(d, "echo started; cotenant status; printf finished")("finished")
	for i := range 10 {
		wantWords(t, screen, fmt.Sprintf("[fix-%d] Task %[1]d", i), fmt.Sprintf("part%d_1.go", i))
	}
	wantWords(t, screen, "on main; you are", "vanished: work by bob in b", "worktree ../side", "? notes", "next: ")
	if all := d.Sh("cotenant status | grep -c part; cotenant status --full | grep -c 'on fix-.: Task'"); all != "30\n10" {
		t.Errorf("want every path in a pipe, and every task: %s", all)
	}
	for _, command := range []string{"who --probe 0s --lines a internal", "backup list", "backup list --all", "status --full | grep -v modified"} {
		for row := range strings.Lines(d.Sh("cotenant " + command)) {
			if text.Width(strings.TrimSuffix(row, "\n")) > 80 {
				t.Errorf("%s is too wide: %s", command, row)
			}
		}
	}
}
