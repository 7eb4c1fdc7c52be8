package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// A fakeSubagent sends what a subagent of a session would.
type fakeSubagent struct {
	*fakeAgent
	id string
}

func (a *fakeAgent) spawn(id string) fakeSubagent {
	a.send("SubagentStart", payloadFields{"agent_id": id, "agent_type": "helper"})
	return fakeSubagent{a, id}
}

func (s fakeSubagent) as(call payloadFields) payloadFields {
	call["agent_id"] = s.id
	return call
}

func (s fakeSubagent) stops() { s.send("SubagentStop", payloadFields{"agent_id": s.id}) }

// runs gives the command's shell no more than the session's id.
func (s fakeSubagent) runs(command string) testkit.Result {
	s.dir.T.Helper()
	call := s.begin(s.as(s.shellCall(command)))
	defer s.finish(call)
	return s.terminal().Try(command + "\n:")
}

func TestAFinishedSubagentsWorkIsItsParents(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "claude", "one")
	a.prompted()
	left, right := a.spawn("left"), a.spawn("right")
	left.runs("sed -i s/a1/left/ a")
	right.runs("sed -i s/a3/right/ a")
	wantLines(d, "a", "-a1 claude-one/left; +left claude-one/left; -a3 claude-one/right; +right claude-one/right")
	a.denied(a.shellCall("git checkout -- a"), "claude-one/left")
	right.runs("cotenant commit -m both a").Exits(3).Says("claude-one/left")
	left.stops()
	a.denied(right.as(a.shellCall("git stash")), "not yours")
	d.Try("cotenant commit --as bob -m taken a").Exits(3).Says("claude-one")
	a.run("cotenant commit -m left --mine")
	d.Prints("git show HEAD:a | xargs", "left a2 a3")
	a.prompted()
	right.runs("echo late >new")
	right.stops()
	a.run("cotenant rewind 2")
	d.Prints("ls | xargs; xargs <a", "a b\nleft a2 right")
	a.send(a.end, nil)
	d.Prints("cotenant adopt --as bob --from claude-one >&2; cotenant commit --as bob -m right --mine >&2; git status --short", "")
}

func TestASubagentCommitsItsParentsWorkOnItsParentsBranch(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "claude", "one")
	a.run("cotenant branch fix")
	a.run("echo parent >>a")
	helper := a.spawn("helper")
	a.denied(helper.as(a.shellCall("git checkout -- a")), "not yours")
	helper.runs("echo helper >>b")
	helper.runs("cotenant branch fix && cotenant commit -m both a b").Exits(0)
	helper.runs("cotenant branch --leave").Exits(3).Says("your parent's branch")
	helper.stops()
	a.run("cotenant commit --amend -m mended")
	d.Prints("git log --format=%s main..fix; git diff --name-only main fix | xargs", "mended\na b")
	a.run("cotenant branch --leave")
	d.Prints("git status --short", "")
}

func TestSubagentsThatRunTheSameCommandAreNotGuessedAt(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "claude", "one")
	left, right := a.spawn("left"), a.spawn("right")
	left.runs("echo left >>a")
	const discard = "cotenant discard a"
	pending := a.begin(left.as(a.shellCall(discard)))
	right.runs("cotenant status").Says("you are claude-one/right")
	right.runs(discard).Says("not known which of them you are", "--as")
	a.finish(pending)
	d.Prints("tail -n1 a", "left")

	// Nor is the parent taken for the one subagent that has a command open.
	a.begin(left.as(a.shellCall("make")))
	wantWords(t, a.run("cotenant status"), "you are claude-one\n")
}

func TestAJobThatAParentLeftRunningIsNoSubagent(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "claude", "one")
	a.writes("b", "parent\n")
	helper := a.spawn("helper")
	helper.runs("echo half >>a")
	helper.begin(helper.as(a.shellCall("make test")))
	a.terminal().Sh("cotenant commit -m job --mine\n:")
	d.Prints("git status --short", " M a")
}

func TestSubagentsWhoseEndIsNeverTold(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "claude", "one")
	a.prompted()
	fakeSubagent{a, "unannounced"}.runs("echo first >>a")
	a.send("Stop", nil)
	a.prompted()
	a.spawn("next").runs("cotenant commit -m first a").Exits(0)

	a.spawn("interrupted").runs("echo second >>b")
	a.send(a.end, nil)
	a.send(a.start, payloadFields{"source": "resume"})
	a.run("cotenant commit -m second b")
}

func TestAFinishedSubagentsNoticesGoToItsParent(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a, b := newAgent(d, "claude", "one"), newAgent(d, "claude", "two")
	a.prompted()
	helper := a.spawn("helper")
	helper.runs("echo helper >>a")
	b.reads("a")
	b.run("echo two >a")
	helper.stops()
	wantWords(t, a.notice(), "claude-two", "is changing lines")
}
