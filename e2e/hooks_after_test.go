package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// afterOperations holds, for each hook that follows an operation, the commands that set it off.
// The upstream is one commit ahead, and so is the branch.
var afterOperations = []struct{ event, command string }{
	{"post-merge", "git reset -q --keep HEAD~; git pull -q"},
	{"post-merge", "cotenant pull"},
	{"post-merge", "cotenant push"},
	{"post-merge", "cotenant pull --resolve; cotenant pull --continue"},
	{"post-checkout", "cotenant pull"},
	{"post-rewrite", "cotenant pull"},
	{"post-rewrite", "cotenant commit --amend -m other"},
	{"post-commit", "cotenant commit --allow-empty -m other"},
}

// divergedBesideBob returns a repository that is ahead of its upstream and behind it, and holds bob's uncommitted work.
func divergedBesideBob(t *testing.T) *testkit.Dir {
	d, peer := pullClones(testkit.Sandbox(t), "")
	pullPublish(peer, "echo theirs >theirs")
	pullCommit(d, "ours", "echo ours >ours")
	d.Edit("bob", "b new", "echo bob >>b; echo bob >new")
	return d
}

// sweepOnce looks at bob's change, tries to commit everything, and then commits a file of its own through cotenant.
const sweepOnce = `#!/bin/sh
mkdir ../once 2>/dev/null || exit 0
git diff --name-only >../seen
echo stamp >stamp
git add -A
git commit -qm swept 2>../refusal
cotenant commit -m stamp stamp
`

func TestHooksThatFollowAnOperationAreChecked(t *testing.T) {
	t.Parallel()
	for _, c := range afterOperations {
		t.Run(c.event+"/"+c.command, func(t *testing.T) {
			t.Parallel()
			d := divergedBesideBob(t)
			d.Write(".git/hooks/"+c.event, sweepOnce)
			d.Sh("cotenant install; " + c.command)
			d.Prints("cat ../seen; git log -1 --format=%s; "+tipFiles+"; grep -c 'without naming' ../refusal", "b\nstamp\nstamp\n1")
		})
	}
}

// A framework stashes at every stage, so the neighbour's change is hidden from it. The checks are on all the same.
func TestAFrameworkThatFollowsAPullIsMaskedAndChecked(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "prek")
	for _, c := range afterOperations[:2] {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			d := divergedBesideBob(t)
			d.Write("../task", sweepOnce+"tail -n 1 b >>../seen; cotenant diff --writer bob | grep -c ^+bob >>../seen\n")
			d.Write(".pre-commit-config.yaml", "repos:\n- repo: local\n  hooks:\n"+
				"  - {id: task, name: task, entry: ../task, language: system, always_run: true, stages: [post-merge]}\n")
			d.Sh("echo .pre-commit-config.yaml >>.git/info/exclude; prek install -t post-merge")
			d.Sh("cotenant install; " + c.command)
			d.Prints("cat ../seen; git log -1 --format=%s; "+tipFiles+"; grep -c 'without naming' ../refusal",
				"bob\n2\nstamp\nstamp\n1")
			d.Prints("git reset -q; git ls-files -v | sed /^H/d; "+shortState, " M b\n?? new")
		})
	}
}

func TestHooksThatFollowAnOperationHoldNoLock(t *testing.T) {
	t.Parallel()
	for _, c := range afterOperations {
		t.Run(c.event+"/"+c.command, func(t *testing.T) {
			t.Parallel()
			d := divergedBesideBob(t)
			d.Write(".git/hooks/"+c.event, asNeighbour+"mkdir ../once 2>/dev/null || exit 0\n"+
				"cotenant commit --as bob --timeout 1s -m neighbour new\ncotenant push --as bob --timeout 1s\n")
			d.Sh(c.command)
			d.Prints("git log -1 --format=%s origin/main", "neighbour")
		})
	}
}

func TestPushRunsPostMergeBeforePrePush(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	pullPublish(peer, "echo theirs >theirs")
	pullCommit(d, "ours", "echo ours >ours")
	d.Write(".git/hooks/post-merge", "#!/bin/sh\necho post-merge >>../calls; git commit -q --allow-empty -m stamp\n")
	d.Write(".git/hooks/pre-push", "#!/bin/sh\necho pre-push >>../calls\n")
	d.Sh("cotenant push")
	d.Prints("xargs <../calls; git log -1 --format=%s origin/main", "post-merge pre-push\nstamp")
}

func TestWorkThatAPostMergeHookWipesCanBeRestored(t *testing.T) {
	t.Parallel()
	d := divergedBesideBob(t)
	d.Write(".git/hooks/post-merge", "#!/bin/sh\ngit checkout -q -- .\n")
	d.Prints("echo saved >a; cotenant pull >&2; cotenant backup restore a >&2; cat a", "saved")
}
