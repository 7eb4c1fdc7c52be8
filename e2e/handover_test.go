package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

// onBranch returns a session that has committed a change of a's second line to the branch fix.
func onBranch(d *testkit.Dir) *fakeAgent {
	agent := newAgent(d, "claude", "one")
	agent.send(agent.prompt, payloadFields{"prompt": "Fix the login page"})
	agent.terminal().Sh("cotenant branch fix; cotenant run a -- sed -i s/a2/fix/ a; cotenant commit -m fix --mine")
	return agent
}

func sessionIn(d *testkit.Dir, name string) string {
	for _, session := range testkit.JSON[provenance.Tree](d, "cotenant status --json").Writers {
		if session.Name == name {
			return fmt.Sprintf("%s, %s: %s", session.Doing, session.Work, session.Task)
		}
	}
	return ""
}

func TestStatusFollowsAWriterAndItsWork(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer, agent := d.Remote(), onBranch(d)
	for _, step := range []struct{ event, command, want string }{
		{"", "true", "working, committed"},
		{"Stop", "cotenant run a -- sed -i s/fix/a2/ a", "waiting, uncommitted"},
		{agent.prompt, "cotenant discard a; cotenant push", "working, pushed"},
		{"SessionEnd", "", "finished, pushed"},
	} {
		if step.event != "" {
			agent.send(step.event, payloadFields{"prompt": "Yes, go ahead."})
		}
		agent.terminal().Sh(step.command)
		wantWords(t, sessionIn(d, agent.name()), step.want+": Fix the login page")
	}
	peer.Sh("git fetch -q; git merge -q --squash origin/fix; git commit -qm squash; git push -q")
	d.Sh("git fetch -q")
	wantWords(t, sessionIn(d, agent.name()), "finished, merged")
	d.Prints("cotenant pull >/dev/null; git branch; git status --short", "* main")
}

func TestAPullParksTheBranchOfAWriterThatHasGone(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer, agent := d.Remote(), onBranch(d)
	agent.terminal().Sh("cotenant run new -- sh -c 'echo unfinished >new'")
	peer.Sh("sed -i s/a2/peer/ a; git commit -qam peer; git push -q")
	d.Try("cotenant pull").Exits(4).Says("cotenant park --writer claude-one")
	d.As("bob").Try("cotenant park --writer one").Exits(3).Says("still active")
	agent.send("SessionEnd", nil)
	d.Try("cotenant pull").Exits(0).Says("fix is parked")
	d.Prints("xargs <a; git status --short; git show fix:new", "a1 peer a3\nunfinished")
	wantWords(t, sessionIn(d, agent.name()), "finished, parked")

	successor := newAgent(d, "claude", "two")
	briefing := successor.contextOf("SessionStart", successor.send("SessionStart", nil))
	wantWords(t, briefing, "the branch fix", "cotenant branch NAME")
	agent.terminal().Try("echo more >>b; cotenant commit -m more b").Exits(3).Says("take it up again: cotenant branch fix")
	successor.terminal().Try("cotenant branch fix").Exits(4).Says("cotenant branch fix --resolve")
	successor.terminal().Sh(`cd "$(cotenant branch fix --resolve)"; printf 'a1\nboth\na3\n' >a; cotenant pull --continue`)
	successor.terminal().Prints("cat a new | xargs; cotenant diff; cotenant branch | cut -d, -f1", "a1 both a3 unfinished\nclaude-two: fix")
}

func TestWhoeverTakesParkedWorkUpCanMakeItUncommitted(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "a", "echo ann >>a")
	d.Prints("cotenant park --as ann >/dev/null; git status --short", "")
	d.As("bob").Prints("(cotenant branch parked/ann; cotenant commit --undo) >&2; cotenant diff | tail -n 1", "+ann")
}

func TestAPullParksABranchAfterAWeekWithoutUse(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	onBranch(d)
	d.Prints("touch -d '6 days ago' .git/cotenant/journal/writers/*; cotenant pull >/dev/null; xargs <a", "a1 fix a3")
	d.Prints("touch -d '8 days ago' .git/cotenant/journal/writers/*; cotenant pull >/dev/null; xargs <a", "a1 a2 a3")
}

func TestThePersonActsOnAWritersWorkWithoutMakingItActive(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	agent := newAgent(d, "claude", "one")
	agent.prompted()
	agent.terminal().Sh("cotenant run a b c -- sh -c 'for f in a b c; do echo agent >>$f; done'")
	agent.send("SessionEnd", nil)
	d.Edit("claude-other", "a b", "sed -i 1iother a b")
	d.Sh("cotenant commit --as claude-other -m other --mine a")
	d.Try("cotenant discard --writer claude-o").Exits(1).Says("claude-one", "claude-other")
	d.Sh("cotenant commit --writer one -m agent a; cotenant push --writer one; cotenant discard --writer one")
	d.Prints("git log --format=%s origin/main | xargs; git status --short; xargs <b", "agent first\n M b\nother b1 b2 b3")
	d.Edit("claude-other", "b", "echo last >>b")
	if tree := testkit.JSON[provenance.Tree](d, "cotenant status --json"); len(tree.Active) != 1 {
		t.Fatalf("active: %v", tree.Active)
	}
}

func TestACommitKeepsLinesOfItsBranchThatHaveVanished(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	terminal := onBranch(d).terminal()
	d.Sh("git reset -q --hard")
	terminal.Sh("cotenant run a -- sh -c 'echo more >>a'")
	terminal.Try("cotenant commit -m more a").Fails()
	terminal.Try("cotenant commit -m more --take a").Exits(4).Says("cotenant backup restore --vanished a")
	terminal.Prints("(cotenant backup restore --vanished a; cotenant commit -m more a) >&2; git show fix:a | xargs", "a1 fix a3 more")
}

func TestTheGuardLeadsToUndoAndPark(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("git commit -q --allow-empty -m second")
	d.Remote()
	agent := onBranch(d)
	agent.denied(agent.shellCall("git reset --soft HEAD~1"), "cotenant commit --undo")
	agent.denied(agent.shellCall("git stash"), "cotenant park")
	agent.run(regexp.MustCompile(`git restore --source=\w+ -- a`).FindString(agent.denied(agent.shellCall("git checkout -- a"))))
	agent.terminal().Prints("cotenant commit -m back --mine >/dev/null; git diff main fix; git status --short", "")
}

func TestABranchThatGitHasRenamedPrunedOrCheckedOutHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"git branch -m fix other": "other", "git checkout -qf fix": "fix",
		"git branch -qD fix; git reflog expire --expire=now --all; git gc -q --prune=now; ! cotenant commit --as claude-one -m stop --mine": "main",
	} {
		d := testkit.Repo(t)
		d.Remote()
		terminal := onBranch(d).terminal()
		d.Sh(command)
		terminal.Sh("cotenant run a -- sh -c 'echo more >>a'; cotenant commit -m more a")
		d.Prints("git show "+want+":a | xargs", "a1 fix a3 more")
	}
}

func TestManyBranchesCostFewGitProcesses(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer := d.Remote()
	d.Sh(fmt.Sprintf(`for n in $(seq %d); do export COTENANT_WRITER=w$n; cotenant branch b$n
		cotenant run f$n a -- sh -c "echo $n >f$n; [ $n -gt 4 ] || echo $n >>a"; cotenant commit -m $n --mine; done; git push -q origin 'refs/heads/b*:refs/heads/b*'`, *manyBranches))
	peer.Sh("echo peer >>b; git commit -qam peer; git push -q")
	d.Write("../counting/git", "#!/bin/sh\necho \"$*\" >>"+d.In("../count").Path+"\nexec "+d.Sh("command -v git")+" \"$@\"\n")
	d.Sh("cotenant pull")
	for _, command := range []string{"pull", "status"} {
		started := d.Sh(": >../count; PATH=$PWD/../counting:$PATH cotenant " + command + " >/dev/null; cat ../count")
		if count := strings.Count(started, "\n") + 1; count > 20 {
			t.Errorf("%s starts %d git processes:\n%s", command, count, started)
		} else {
			t.Logf("%s starts %d git processes", command, count)
		}
	}
}

func TestABranchConflictsWithAnUpstreamThatCreatesItsFileToo(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer, agent := d.Remote(), onBranch(d)
	agent.terminal().Sh("cotenant run new -- sh -c 'echo ours >new'; cotenant commit -m new --mine")
	peer.Sh("echo theirs >new; git add new; git commit -qm peer; git push -q")
	agent.terminal().Try("cotenant pull").Exits(4).Says("cotenant branch --update")
	agent.send("SessionEnd", nil)
	d.Try("cotenant pull").Exits(0).Says("fix is parked")

	bob := d.As("bob")
	bob.Try("cotenant branch fix").Exits(4).Says("cotenant branch fix --resolve")
	bob.Prints("cat new", "theirs")
	bob.Sh(`cd "$(cotenant branch fix --resolve)"; echo both >new; cotenant pull --continue`)
	bob.Prints("cat new; git show fix:new; cotenant diff", "both\nboth")
}

func TestWorkOnABranchIsNotCalledUncommitted(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	onBranch(d)
	d.As("bob").Sh("cotenant branch upper --from fix; cotenant run a -- sed -i s/fix/upper/ a; cotenant commit -m upper --mine")
	d.Edit("cat", "b", "echo cat >>b")
	d.Prints("cotenant commit --as cat -m cat --mine | tail -n 1 | xargs", "b")

	d.Edit("cat", "a", "echo cat >>a")
	if tree := testkit.JSON[provenance.Tree](d, "cotenant status --json"); len(tree.Collisions) > 0 {
		t.Errorf("a stacked branch's committed change is a collision in %v", tree.Collisions)
	}
	newcomer := newAgent(d, "claude", "two")
	wantWords(t, newcomer.contextOf("SessionStart", newcomer.send("SessionStart", nil)), "by bob: a (on a branch)", "by cat: a\n")
}

func TestSettlingATakenUpBranchLeavesOutNeighboursUnpushedCommits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, afterwards string }{
		"a file that both create":     {"new", "true"},
		"a tree behind what is known": {"a", "git commit -q --allow-empty -m later; git push -q"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			peer, ann := d.Remote(), d.As("ann")
			d.Edit("ann", c.file, "echo ours >"+c.file)
			ann.Sh("cotenant park fix")
			peer.Sh("echo theirs >" + c.file + "; git add " + c.file + "; git commit -qm peer; git push -q")
			d.Edit("bob", "b", "echo bob >>b")
			d.As("bob").Sh("cotenant commit -m bob --mine; cotenant pull")
			peer.Sh(c.afterwards)
			ann.Sh(`git fetch -q; cd "$(cotenant branch fix --resolve)"; echo both >` + c.file + "; cotenant pull --continue")
			d.Prints("git diff --name-only origin/main...fix; cat "+c.file, c.file+"\nboth")
		})
	}
}

func TestASuccessorCommitsAChangeToALineOfItsBranchOnce(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("bob", "a", "echo bob >>a")
	agent := onBranch(d)
	agent.terminal().Sh("cotenant run a -- sed -i s/fix/fixed/ a; cotenant run a -- sed -i s/fixed/mended/ a")
	agent.send("SessionEnd", nil)
	d.As("cat").Prints("(cotenant branch fix; cotenant commit -m rest --mine) >&2; git show fix:a | xargs", "a1 mended a3")
}
