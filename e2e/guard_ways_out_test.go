package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// offered returns the command in a denial that starts with the given words, with its placeholders filled.
func offered(t *testing.T, reason, start string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m): (` + start + `.*)$`).FindStringSubmatch(reason)
	if match == nil {
		t.Fatalf("%q is not offered in: %s", start, reason)
	}
	return strings.NewReplacer("MESSAGE", "message", "TEXT", "entry", "REASON", "typo </dev/null", "NAME", "own", "FILE...", "a").Replace(match[1])
}

func TestGuardWaysOutPassAndWork(t *testing.T) {
	t.Parallel()
	const fromUpstream = "cd ../peer && git pull -q && echo x >x && git add x && git commit -qm x && git push -q"
	for _, test := range []struct{ prepare, denied, wayOut, check, want string }{
		{"", "git reset --hard", "cotenant discard a", "git diff --name-only", "b"},
		{"", "git reset --hard", "cotenant discard --take", "git diff --name-only; cotenant backup restore b >&2; tail -1 b", "a\nbob"},
		{"echo x >\"-it's \\$odd\"", "git clean -f", "cotenant discard --take", "git ls-files -o", ""},
		{"echo x >>../peer/a", "git -C ../peer restore a", "cotenant -C", "git -C ../peer status -s", ""},
		{"git init -q inner; echo x >inner/x; git -C inner add x; git -C inner commit -qm x; echo y >inner/x", "rm inner/x", "cotenant -C", "cat inner/x", "x"},
		{"", "git add -A", "cotenant add", "git diff --cached --name-only", "a"},
		{"", "git commit -am x", "cotenant commit", "git show --format= --name-only", "a"},
		{"git commit -q --allow-empty -m x", "git push -f", "cotenant push", "git rev-list --count origin/main..", "0"},
		{fromUpstream, "git pull --autostash", "cotenant pull", "cat x; git diff --name-only", "x\na\nb"},
		{fromUpstream, "git rebase origin/main", "cotenant pull", "cat x", "x"},
		{"", "git switch -c topic", "git worktree add", "git -C ../own branch --show-current", "own"},
		{"cotenant --as bob commit -m bob b", "git commit --amend", "cotenant commit", "git log -2 --format=%s", "message\nbob"},
		{"", "git stash --all", "git stash push", "git diff --name-only", "b"},
		{"", "echo x >log.md", "cotenant append", "cat log.md", "first\nentry"},
	} {
		t.Run(test.denied, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Write(".cotenant.toml", "[files]\nledgers = ['log.md']\n")
			d.Sh("echo first >log.md; git add .; git commit -qm ledger")
			d.Remote()
			d.Edit("bob", "b", "echo bob >>b")
			a := newAgent(d, "claude", "one")
			a.writes("a", "mine\n")
			d.Sh(test.prepare)
			d.Sh("cotenant install")
			a.run(offered(t, a.denied(a.shellCall(test.denied)), test.wayOut))
			d.Prints(test.check, test.want)
		})
	}
}

// cotenant push sends the caller's branch, so it is no way to push another ref.
func TestGuardOffersCotenantPushOnlyForTheRefThatItSends(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	d.Sh("git push -q origin main:other; git tag v1")
	a := newAgent(d, "claude", "one")
	for refspec, want := range map[string]bool{"main": true, "HEAD": true, "v1": false, "main:other": false} {
		reason := a.denied(a.shellCall("git push -f origin " + refspec))
		if strings.Contains(reason, "cotenant push") != want {
			t.Errorf("for %s: %s", refspec, reason)
		}
	}
}

func TestGuardLedgerCanBeRewrittenAsOffered(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "[files]\nledgers = ['a']\n")
	a := newAgent(d, "claude", "one")
	a.writes("a", "a1\na2\na3\na4\n")
	a.denied(a.editCall("a", "a2", "fixed"), "ledger")
	reason := a.denied(a.writeCall("a", "fresh\n"), "ledger")
	a.run("echo fresh | " + strings.TrimSuffix(offered(t, reason, "cotenant write"), " </dev/null"))
	d.Prints("cat a", "fresh")
}

func TestGuardDeniesAWriteFromAStaleReadUntilItIsReadAgain(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, kind string) {
		d := testkit.Repo(t)
		a := newAgent(d, kind, "one")
		a.prompted()
		a.reads("a")
		d.Edit("bob", "a", "echo bob >>a")
		a.run("cat a >/dev/null")
		a.denied(a.shellCall("cp b a"), "changed by bob")
		a.run(offered(t, a.denied(a.writeCall("a", "mine\n"), "changed by bob"), "cotenant read"))
		a.writes("a", "mine\n")
		a.writes("a", "mine again\n")

		d.Sh("echo typed >>b")
		a.run(offered(t, a.denied(a.shellCall("echo x >b"), "not yours"), "cotenant read"))
		a.run("echo x >b")
		d.Prints("cotenant backup restore b >&2; tail -1 b", "typed")
	})
}

func TestGuardDeniesAnEditToALiveFileUntilTheTurnEnds(t *testing.T) {
	t.Parallel()
	_, one, two := twoAgents(t)
	one.writes("a", "1\n")
	one.writes("a", "2\n")
	two.denied(two.shellCall("sed -i.bak s/2/3/ a"), "being written")
	reason := two.denied(two.patchCall("*** Update File: a\n@@\n-2\n+3"), "claude-one")
	one.send(one.stop, nil)
	two.run(offered(t, reason, "cotenant wait") + " --quiet-for 10ms")
	two.denied(two.patchCall("*** Update File: a\n@@\n-2\n+3"), "make the same edit again")
	two.begin(two.patchCall("*** Update File: a\n@@\n-2\n+3"))
}

func TestGuardKeepsEachWritersStash(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	one.writes("a", "one\n")
	one.run("git stash -q")
	two.denied(two.shellCall("git stash; git stash pop"), "a stash by claude-one")
	two.writes("b", "two\n")
	two.run("git stash -q")
	one.denied(one.shellCall("git stash pop"), "a stash by codex-two", "git stash apply")
	one.run("git stash list && git stash apply -q 1 && git stash drop -q 1")
	two.run("git stash pop -q")
	d.Prints("cat a b; git stash list", "one\ntwo")
}

func TestGuardLetsOwnWorkGoAfterASnapshot(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	d.Sh("echo .env >.git/info/exclude; echo secret >.env")
	one.writes("a", "one\n")
	one.run("git reset -q --hard && rm .env")
	d.Prints("cotenant backup restore a >&2; cotenant backup restore .env >&2; cat a .env", "one\nsecret")
	one.denied(one.shellCall("git switch -c topic"), "codex-two")
	two.send(two.end, nil)
	one.run("git switch -qc topic")
}

func TestGuardFindsTheRepositoryFromThePath(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo typed >>b; ln -s work ../link")
	a := newAgent(d.In("../home"), "gemini", "one")
	a.writes("../link/a", "mine\n")
	wantOwner(d, "a", "other certain gemini-one")
	a.denied(a.toolCall(a.shell, payloadFields{"command": "git restore b", "dir_path": "../link"}), "not yours")
	cursor := newAgent(d.In("../home"), "cursor", "two")
	cursor.denied(cursor.toolCall("Delete", payloadFields{"file_path": d.Path + "/a"}), "gemini-one")
}

func TestGuardDeniesASubagentsStaleWriteOverItsSiblingsEdit(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "claude", "one")
	by := func(subagent string, call payloadFields) payloadFields { call["agent_id"] = subagent; return call }
	write := func(subagent, content string) {
		call := a.begin(by(subagent, a.writeCall("a", content)))
		d.Write("a", content)
		a.finish(call)
	}
	a.prompted()
	a.finish(a.begin(by("left", a.readCall("a"))))
	a.finish(a.begin(by("right", a.readCall("a"))))
	write("right", "right\n")
	write("right", "right again\n")
	a.denied(by("left", a.shellCall("echo left >a")), "since you read it")
	wayOut := offered(t, a.denied(by("left", a.writeCall("a", "left\n")), "since you read it"), "cotenant read")
	reading := a.begin(by("left", a.shellCall(wayOut)))
	a.terminal().Sh(wayOut)
	a.finish(reading)
	write("left", "both\n")
	wantOwner(d, "a", "shared certain claude-one/left,claude-one/right")
	a.send(a.end, nil)
	wantOwner(d, "a", "other certain claude-one")
}
