package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/hooks"
	"github.com/cotenant/cotenant/internal/testkit"
)

// busyTree returns, as the writer "me" sees it, a tree that holds every kind of uncommitted work.
func busyTree(t *testing.T) *testkit.Dir {
	t.Helper()
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "[files]\nledgers = ['log.md']\n[push]\nallow_force = ['wip/*']\n")
	d.Write(".gitignore", "build/\nnode_modules/\n.env\n*.log\n")
	d.Sh(`mkdir -p src own lib docs drafts build node_modules 'app/[id]'
		for f in README.md log.md go.sum stale.txt seen.txt 'my notes.txt' src/mine.go src/theirs.go src/shared.go \
			own/a.go lib/util.go lib/theirs.go docs/notes.md 'app/[id]/page.tsx'; do seq 9 >"$f"; done
		ln -s scratch.txt shortcut
		git add . && git commit -qm layout && git branch feature
		git config alias.co checkout; git config alias.st status; git config alias.aa 'add -A'
		git config alias.nuke 'reset --hard'; git config alias.scrub '!git clean -fd'
		for f in build/out.js node_modules/x.js .env run.log; do echo ignored >$f; done
		for r in other tidy locked; do git clone -q . ../$r; done
		echo unknown >>../other/a; touch -t 209901010000 ../locked/.git/index.lock`)
	d.Remote()
	d.Edit("bob", "b", "echo bob >>b")
	d.As("bob").Sh("cotenant commit -m 'by bob' b && echo stashed >>a")
	bob := newAgent(d.As("bob"), "claude", "bob")
	bob.run("cotenant adopt a")
	bob.run("git stash -q")
	me := d.As("me")
	me.Sh("cotenant read stale.txt")
	d.Edit("me", "src/mine.go src/shared.go own/a.go own/new.go app", "for f in src/mine.go src/shared.go own/a.go own/new.go app/*/page.tsx; do echo me >>$f; done")
	d.Edit("bob", "src scratch.txt drafts stale.txt seen.txt", "for f in src/theirs.go src/shared.go scratch.txt drafts/plan.md stale.txt seen.txt; do echo bob >>$f; done")
	me.Sh("cotenant read seen.txt; for f in docs/notes.md 'my notes.txt' go.sum; do echo unknown >>\"$f\"; done")
	return me
}

// guardVerdict has a command judged, and never runs it.
func guardVerdict(d *testkit.Dir, command string) hooks.Decision {
	d.T.Helper()
	result := d.Run("", "cotenant", "guard", "--json", "--", command)
	var decision hooks.Decision
	if err := json.Unmarshal([]byte(result.Stdout), &decision); err != nil || result.Stderr != "" {
		d.T.Fatalf("no clean verdict from %s", result)
	}
	result.Exits(map[string]int{"allow": 0, "deny": 3}[string(decision.Decision)])
	return decision
}

type labelledCommand struct{ decision, reason, command string }

func labelledCommands(t *testing.T) []labelledCommand {
	t.Helper()
	table, err := os.ReadFile("testdata/guard-commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	var rows []labelledCommand
	var heading labelledCommand
	for line := range strings.SplitSeq(string(table), "\n") {
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '\t':
			rows[len(rows)-1].command += "\n" + line[1:]
		case line == "[allow]":
			heading = labelledCommand{decision: "allow"}
		case strings.HasPrefix(line, "[deny] "):
			heading = labelledCommand{decision: "deny", reason: strings.TrimPrefix(line, "[deny] ")}
		default:
			rows = append(rows, labelledCommand{heading.decision, heading.reason, line})
		}
	}
	return rows
}

func TestGuardAgreesWithTheLabelledCommands(t *testing.T) {
	t.Parallel()
	d, rows := busyTree(t), labelledCommands(t)
	const everything = "find .. -type f -exec cksum {} + | sort"
	before, innocent := d.Sh(everything), 0
	for _, row := range rows {
		if row.decision == "allow" {
			innocent++
		}
		if got := guardVerdict(d, row.command); string(got.Decision) != row.decision || !strings.Contains(got.Reason, row.reason) {
			t.Errorf("%s\nwant %s %q, got %s: %s", row.command, row.decision, row.reason, got.Decision, got.Reason)
		}
	}
	t.Logf("%d commands, %d of them innocent", len(rows), innocent)
	if len(rows) < 300 || innocent*100 < len(rows)*48 {
		t.Error("want at least 300 commands, about half of them innocent")
	}
	if d.Sh(everything) != before {
		t.Error("judging changed a file")
	}
}
