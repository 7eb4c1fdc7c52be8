package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/hooks"
	"github.com/cotenant/cotenant/internal/testkit"
)

// Each scenario is committed by ann in three ways, which must agree.
func TestEveryWayOfCommittingGetsOneVerdict(t *testing.T) {
	t.Parallel()
	const prelude = `edit() { cotenant run --as $1 $2 -- sh -c "$3"; }; `
	const both = `edit ann a 'echo ann >>a'; edit bob a 'sed -i.x 1s/.*/bob/ a; rm a.x'; `
	const ownCommit = `edit ann a 'echo ann >>a'; cotenant commit -m own a; `
	const bobLeaves = `touch -t 200001010000 $(grep -l bob .git/cotenant/journal/writers/*); `
	for _, c := range []struct{ name, prepare, arguments, refusal string }{
		{"own lines", "edit ann a 'echo ann >>a'; edit bob b 'echo bob >>b'", "a", ""},
		{"unknown lines, named", "echo typed >>a", "a", ""},
		{"own lines beside another's staging", "edit ann a 'echo ann >>a'; COTENANT_WRITER=bob sh -c 'echo bob >>b; git add b'", "a", ""},
		{"a deletion", "rm a", "a", ""},
		{"another's lines", both, "a", "holds uncommitted lines by bob"},
		{"only another's lines", "edit bob a 'echo bob >>a'", "a", "holds uncommitted lines by bob"},
		{"the lines of one who has left", both + bobLeaves, "a", ""},
		{"everything", "echo typed >>a", "-a", "without naming"},
		{"the root", "edit ann a 'echo ann >>a'", ".", "without naming"},
		{"a pattern", "echo typed >>dir/f", "'d*'", "without naming"},
		{"a directory with unknown work", "echo typed >>dir/f", "dir", "without naming"},
		{"a directory of one's own", "edit ann dir 'echo ann >>dir/f'", "dir", ""},
		{"a sweep that is allowed", "echo typed >>a; cotenant set .cotenant.toml staging.sweep allow", "-a", ""},
		{"another's lines in a sweep that is allowed", both + "cotenant set .cotenant.toml staging.sweep allow", "-a", "lines by bob"},
		{"another's entries in a ledger", "cotenant --as bob append log 3; cotenant append log 4", "log", ""},
		{"a ledger that loses a line", "echo 2 >log", "log", "is a ledger"},
		{"a manifest that does not parse", "echo '{' >m.json", "m.json", "not valid JSON"},
		{"amending one's own", ownCommit + "echo typed >>b", "--amend b", ""},
		{"amending in another's lines", ownCommit + "edit bob b 'echo bob >>b'", "--amend b", "lines by bob"},
		{"amending another's", "echo bob >>b; cotenant --as bob commit -m bob b", "--amend", "by bob, who is still active"},
		{"amending that of one who has left", "echo bob >>b; cotenant --as bob commit -m bob b; " + bobLeaves, "--amend", ""},
		{"amending what is pushed", ownCommit + "git push -q", "--amend", "has been pushed"},
		{"the same where it may be rewritten", ownCommit + "git push -q; cotenant set .cotenant.toml push.allow_force main --append", "--amend", ""},
	} {
		for way, command := range map[string]string{
			"cotenant": "cotenant commit -m new " + c.arguments,
			"git":      "git commit -m new " + c.arguments,
			"guard":    `cotenant guard -- "git commit -m new ` + c.arguments + `"`,
		} {
			t.Run(c.name+"/"+way, func(t *testing.T) {
				t.Parallel()
				d := testkit.Repo(t).As("ann")
				d.Write(".cotenant.toml", "[files]\nledgers = ['log']\nmanifests = ['m.json']\n")
				d.Sh("seq 2 >log; echo {} >m.json; mkdir dir; echo f >dir/f; git add .; git commit -qm more")
				d.Remote()
				d.Sh(prelude + "cotenant install; " + c.prepare)
				if c.refusal != "" {
					hookRefuses(d, command, c.refusal)
					return
				}
				d.Sh(command)
				if way != "guard" {
					d.Prints("git log -1 --format=%s", "new")
				}
			})
		}
	}
}

func TestGuardJudgesACommitOnWhatEarlierCommandsLeave(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Write(".cotenant.toml", "[files]\nmanifests = ['m.json']\n")
	d.Remote()
	d.Edit("bob", "a", "echo bob >>a")
	d.Sh("echo '{' >m.json; echo typed >>b; cotenant read a; git branch side")
	for command, refusal := range map[string]string{
		"git add a && git commit -m x":                            "lines by bob",
		"echo more >>a; make; git add a b; git commit -m x":       "lines by bob",
		"git add m.json && git commit -m x m.json":                "not valid JSON",
		"git add a && git commit -m x b":                          "",
		"git add a && git reset -q -- a && git commit -m x":       "",
		"echo new >a && git commit -m x a":                        "",
		"cotenant add --take a && git commit -m x":                "",
		"echo '}' >>m.json && git add m.json && git commit -m x":  "",
		"./repair && git add m.json && git commit -m x":           "",
		"git commit --amend -m x":                                 "has been pushed",
		"git cherry-pick side && git commit --amend -m x":         "",
		"git commit -m x b && git commit --amend -m 'a better x'": "",
	} {
		if got := guardVerdict(d, command); (got.Decision == hooks.Allow) != (refusal == "") || !strings.Contains(got.Reason, refusal) {
			t.Errorf("%s: want %q, got %s: %s", command, refusal, got.Decision, got.Reason)
		}
	}
}

// Each command is put to the guard, and then run under git's hooks or cotenant's own checks. The two must agree.
func TestTheGuardAndTheCommandItselfGiveOneVerdict(t *testing.T) {
	t.Parallel()
	const prelude = `edit() { cotenant run --as $1 $2 -- sh -c "echo $1 >>$2"; }
		allow() { cotenant set .cotenant.toml push.allow_force "$1" --append --string; }; `
	const bobsCommit = "git switch -qc wip/x; edit bob a; cotenant --as bob commit -m bob a; "
	const tag = bobsCommit + "git tag v; git push -q origin v; git tag -f v main; "
	const branch = bobsCommit + "git push -qu origin wip/x; git reset -q --hard main; "
	const ownBranch = "git switch -qc fix; edit ann a; cotenant commit -m ann a; git push -qu origin fix; git reset -q --hard main; "
	const otherName = branch + "git branch -m mine; git config push.default upstream; "
	for _, c := range []struct{ name, prepare, command, refusal string }{
		{"moving a tag", tag, "git push -f origin v", "drop"},
		{"a tag that may move", tag + "allow refs/tags/v", "git push -f origin v", ""},
		{"the same, spelled out", tag + "allow refs/tags/v", "git push -f origin tag v", ""},
		{"the same, from a commit", tag + "allow refs/tags/v", "git push origin +main:v", ""},
		{"a tag with the name of a branch that may", tag + "allow v", "git push -f origin v", "drop"},
		{"all tags, from a branch that may", tag + "allow 'wip/*'", "git push -f --tags", "drop"},
		{"all tags, which may", tag + "allow 'refs/tags/*'", "git push -f --tags", ""},
		{"another's commit", branch, "git push --force-with-lease", "drop"},
		{"a branch that may be rewritten", branch + "allow 'wip/*'", "git push -f", ""},
		{"the same, listed in full", branch + "allow 'refs/heads/wip/*'", "git push -f origin wip/x", ""},
		{"the same under another name here", otherName + "allow 'wip/*'", "git push -f", ""},
		{"only the name here is listed", otherName + "allow mine", "git push -f", "drop"},
		{"own commits, with a lease", ownBranch, "git push --force-with-lease", ""},
		{"own commits, without one", ownBranch, "git push -f", "--force-with-lease"},

		{"stashing own work", "edit ann a; edit bob b", "git stash push -- a", ""},
		{"stashing another's", "edit ann a; edit bob b", "git stash", "not yours"},
		{"stashing another's new file", "edit ann a; edit bob new", "git stash -u", "not yours"},
		{"leaving another's new file", "edit ann a; edit bob new", "git stash", ""},
		{"stashing ignored files", "edit ann a; edit bob new; echo new >.git/info/exclude", "git stash -a", "ignored files"},

		{"emptying a ledger", "", "printf x >../new; cotenant read log; cp ../new log && git commit -m x log", "is a ledger"},
		{"removing a changelog", "", "rm changes && git commit -m x changes", "is a changelog"},

		{"a purge", "", "cotenant backup purge --all", "ask the person"},
		{"a purge by uninstalling", "", "cotenant uninstall --purge", "ask the person"},
		{"the same for the user", "", "cotenant uninstall --user --purge", "ask the person"},
		{"uninstalling alone", "", "cotenant uninstall", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t).As("ann")
			d.Write(".cotenant.toml", "[files]\nledgers = ['log']\nchangelogs = ['changes']\n")
			d.Sh("seq 2 >log; seq 2 >changes; git add .; git commit -qm more")
			d.Remote()
			d.Sh(prelude + "cotenant install; " + c.prepare + "\n:")
			for _, result := range []testkit.Result{d.Run("", "cotenant", "guard", "--", c.command), d.Try(c.command)} {
				if c.refusal == "" {
					result.Exits(0)
				} else {
					result.Fails().Says(c.refusal)
				}
			}
		})
	}
}

// With nobody else active, unknown work may be the caller's own, unless its hooks would have recorded that.
func TestAnAgentAloneMayNotStashThePersonsWork(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant install; echo typed >>a")
	a := newAgent(d, "claude", "one")
	a.prompted()
	a.denied(a.shellCall("git stash"), "not yours")
	a.terminal().Try("git stash").Fails().Says("not yours", "nothing was stashed")
	a.send(a.end, nil)
	d.As("ann").Sh("git stash; git stash pop")
	d.Sh("git stash")
}

func TestAnAgentCannotPurgeInAnyWay(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant install; echo precious >>a; cotenant discard --take a")
	a := newAgent(d, "claude", "one")
	for _, command := range []string{
		"cotenant --as person uninstall --purge", "COTENANT_WRITER=person cotenant backup purge a",
		"rm -rf .git/cotenant/objects", "rm -rf .git/cotenant/journal/*", "find .git/cotenant/objects -type f -delete",
	} {
		a.denied(a.shellCall(command), "ask the person")
	}
	a.run("cotenant backup purge --help")
	a.terminal().Try("cotenant uninstall --purge").Exits(3)
	d.Prints("test -e .git/hooks/pre-commit; cotenant backup restore a >&2; tail -1 a", "precious")
}
