package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

func blame(d *testkit.Dir, args string) []provenance.BlamedLine {
	d.T.Helper()
	return testkit.JSON[provenance.Blamed](d, "cotenant blame --json "+args).Lines
}

// wantBlame checks the lines that have a writer, each written as "text writer commit's-subject task".
func wantBlame(d *testkit.Dir, args, want string) {
	d.T.Helper()
	var got []string
	for _, line := range blame(d, args) {
		subject := "-"
		if line.Commit != "" {
			subject = d.Sh("git log -1 --format=%s " + line.Commit)
		}
		if line.Writer != "" {
			got = append(got, strings.Join(strings.Fields(fmt.Sprint(line.Text, " ", line.Writer, " ", subject, " ", line.Task)), " "))
		}
	}
	if strings.Join(got, "; ") != want {
		d.T.Fatalf("blame %s\n got: %s\nwant: %s", args, strings.Join(got, "; "), want)
	}
}

func (a *fakeAgent) asked(prompt string) { a.send(a.prompt, payloadFields{"prompt": prompt}) }

// sharedFile has two agents and an editor change the file f, with one agent on two tasks.
func sharedFile(d *testkit.Dir) (one, two *fakeAgent) {
	d.Init().Sh("seq 20 >f; git add f; git commit -qm f")
	one, two = newAgent(d, "claude", "one"), newAgent(d, "codex", "two")
	one.asked("login")
	two.asked("search")
	one.run("sed -i s/^2$/A/ f")
	two.run("sed -i s/^3$/B/ f")
	d.Sh("sed -i s/^5$/editor/ f")
	one.asked("logout")
	one.run("sed -i s/^9$/C/ f")
	one.send(one.stop, nil)
	return one, two
}

func TestBlameKnowsEachLineHoweverItWasCommitted(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		one, two := sharedFile(d)
		peer := d.Remote()
		wantBlame(d, "f", "A claude-one - login; B codex-two - search; C claude-one - logout")
		two.run("cotenant commit -m part --mine")
		wantBlame(d, "f", "A claude-one - login; B codex-two part search; C claude-one - logout")
		d.Sh("git commit -qam all")
		const all = "A claude-one all login; B codex-two part search; C claude-one all logout"
		wantBlame(d, "f", all)
		two.run("sed -i s/^12$/D/ f")
		two.send(two.stop, nil)
		d.Sh("git commit -qa --amend --no-edit")
		wantBlame(d, "f", all+"; D codex-two all search")

		peer.Sh("sed -i 's/^18$/peer/' f; git commit -qam peer; git push -q")
		one.run("cotenant pull")
		peer.Sh("sed -i 's/^16$/peer\\nagain/' f; git commit -qam peer; git push -q")
		d.Sh("git pull -q --rebase")
		wantBlame(d, "f", all+"; D codex-two all search")

		one.run("git mv f g")
		d.Sh("git commit -qm moved")
		wantBlame(d, "g -L 3,9", "B codex-two part search; C claude-one all logout")
		if line := blame(d, "g -L 2,+1"); len(line) != 1 || line[0].Number != 2 || line[0].Session != "one" || line[0].Confidence != provenance.Certain {
			t.Fatalf("got %+v", line)
		}
		d.Try("cotenant blame g").Says("claude-one  login\n    2 │ A\n", "unknown (Test)\n    5 │ editor")
	})
}

func TestBlameOutlastsTheSnapshotsAndTheTurns(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	d.Write(".cotenant.toml", "[backup]\nmax_turns = 1\n")
	one, _ := sharedFile(d)
	d.Sh("git commit -qam all; cotenant backup prune --all")
	one.asked("tidy")
	one.send(one.prompt, payloadFields{"prompt": "<task-notification>done</task-notification>"})
	one.run("sed -i 's/^A$/  A/; s/^15$/E/' f")
	const want = "A claude-one %s login; B codex-two all search; C claude-one all logout; E claude-one %[1]s tidy"
	wantBlame(d, "f", fmt.Sprintf(want, "-"))

	// So many edits that the history is compacted.
	d.Sh("git commit -qam more")
	d.Edit("filler", "f", "echo 0 >>f")
	d.Sh(`for i in $(seq 400); do sed '$d' f >../next; echo x$i >>../next; cotenant --as filler write --take f <../next; done; grep -q compacted .git/cotenant/journal/paths/*`)
	wantBlame(d, "f -L 1,20", fmt.Sprintf(want, "more"))

	d.Sh("cotenant backup purge --prompts")
	wantBlame(d, "f -L 3,3", "B codex-two all")
}

func TestBlameKeepsAWriterThroughUndoingAndFormatting(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	one, two := sharedFile(d)
	const want = "A claude-one - login; B codex-two - search; C claude-one - logout"
	d.Sh("cotenant checkpoint; git reset -q --hard; cotenant backup restore --vanished")
	wantBlame(d, "f", want)
	two.run("sed -i 's/^/  /' f")
	two.send(two.stop, nil)
	wantBlame(d, "f", want)
	one.run("sed -i s/B/X/ f")
	one.run("cotenant rewind 2")
	wantBlame(d, "f -L 3,3", "B codex-two - search")
}

func TestBlameNamesASubagentAndTheWritersOfALedger(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	one := newAgent(d, "claude", "one")
	one.asked("plan")
	call := one.shellCall("echo helper >>a")
	call["agent_id"] = "sub"
	one.begin(call)
	d.Sh("echo helper >>a")
	one.finish(call)
	one.run("cotenant commit -m a --mine")
	wantBlame(d, "a", "helper claude-one/sub a plan")
	d.Sh("cotenant --as ann append log x; cotenant --as bob append log x; git add log; git commit -qm log; cotenant --as ann append log y")
	wantBlame(d, "log", "x ann log; x bob log; y ann -")
}

func TestBlameInAnotherCloneGoesByNotesAndTrailers(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo solo >>b; git commit -qam solo --trailer 'Cotenant-Writer: ann'; seq 6 >'é x'; git add .; git commit -qm noted --trailer 'Cotenant-Writer: bob'")
	d.Write("../note", `"é x"
  s_0123456789abcd::t_0123456789abcd 1-3,9
  h_0123456789abcd 3
  fedcba9 4
  s_unlisted::t_0 5
---
{"schema_version": "authorship/3.0.0", "base_commit_sha": "",
 "prompts": {"fedcba9876543210": {"agent_id": {"tool": "cursor", "id": "old", "model": "m"}, "total_additions": 1}},
 "sessions": {"s_0123456789abcd": {"agent_id": {"tool": "claude", "id": "abc", "model": "m"}}},
 "humans": {"h_0123456789abcd": {"author": "Zoë <zoe@example.com>"}}}
`)
	d.Sh("git notes --ref ai add -F ../note; git mv 'é x' new; git commit -qm moved")
	wantBlame(d, "new", "1 claude-abc noted; 2 claude-abc noted; 3 person noted; 4 cursor-old noted")
	wantBlame(d, "b", "solo ann solo")
	if lines := blame(d, "new"); lines[0].Session != "abc" || lines[2].Author != "Zoë" || blame(d, "b")[3].Confidence != provenance.Likely {
		t.Fatalf("got %+v", lines)
	}
	d.Try("git notes --ref ai add -fm torn HEAD~; cotenant blame new").Exits(0).Says("cannot be read", "bob (likely)")
}

func TestBlameTakesAnyTextAndRefusesTheRest(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	d.Sh("git init -q; git config core.autocrlf true; mkdir dir; touch empty; printf 'a\\0' >binary")
	d.Edit("ann", "odd", `printf '\357\273\277one\r\n\033[2Jtwo' >odd`)
	wantBlame(d, "odd", "one ann -; \x1b[2Jtwo ann -")
	d.Sh("git add odd; git commit -qm odd")
	d.In("dir").Try("cotenant blame ../odd -L 2").Exits(0).Says(`2 │ \x1b[2Jtwo`)
	wantBlame(d, "odd -L ,1", "one ann odd")
	d.Prints("cotenant blame empty", "")
	for args, words := range map[string]string{"dir": "directory", "odd -L 3": "only 2 lines", "odd -L x": "line numbers", "odd -L 0,1": "from 1", "": "usage"} {
		d.Try("cotenant blame " + args).Exits(2).Says(words)
	}
	d.Try("cotenant blame binary").Exits(1).Says("binary")
	d.Try("cotenant blame gone").Exits(1).Says("does not exist")
	loose := d.In("../home")
	loose.Sh("echo x | cotenant --as ann write plan.md")
	wantBlame(loose, "plan.md", "x ann -")
}

func TestLogOfOneWriterHasItsTasks(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	one, _ := sharedFile(d)
	one.run("cotenant branch fix; cotenant commit -m mine --mine")
	var got []string
	for _, event := range testkit.JSON[provenance.Timeline](d, "cotenant log --json --writer claude-one").Events {
		got = append(got, fmt.Sprint(event.Writer, " ", event.Kind, " ", cmp.Or(event.Task, "-")))
	}
	if want := "checkpoint login,shell login,checkpoint logout,shell logout,commit logout"; strings.ReplaceAll(strings.Join(got, ","), "claude-one ", "") != want {
		t.Fatalf("got %q, want %s", got, want)
	}
	d.Try("cotenant log --writer codex-two -n 1").Exits(0).Says("task: search", "sed")
	d.Try("cotenant log --writer claude-on").Exits(1).Says("did you mean: cotenant log --writer claude-one")
}
