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
