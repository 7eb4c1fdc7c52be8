package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// Many local commits that share only a ledger with the upstream must not cost git processes each.
func TestPullReplaysManyCommitsInBulk(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Write(".cotenant.toml", "[files]\nledgers = [\"log.md\"]\n")
		d.Init().Sh("echo first >log.md && git add log.md .cotenant.toml && git commit -qm ledger")
		peer := d.Remote()
		peer.Sh("echo theirs >>log.md && echo more >>b && git commit -qam peer && git push -q")
		d.Sh(`for n in 1 2 3 4 5 6; do
			echo "ours $n" >>log.md; printf '#!/bin/sh\n' >"odd \"$n\"
name"; chmod +x odd*; git add -A; git commit -qm "ours $n" -m body --author 'Zoë <zoe@example.com>' --date "200$n-02-03T04:05:06+0700"
			done; git rm -q a; git commit -qm gone; git commit -q --allow-empty -m empty`)
		const kept = "git log -8 --format='%an %ae %ai %B' --name-status"
		before := d.Sh(kept)
		d.Sh(`GIT_TRACE="$HOME/trace" cotenant pull`)
		d.Prints(kept, before)
		d.Prints("cat log.md", "first\ntheirs\nours 1\nours 2\nours 3\nours 4\nours 5\nours 6")
		d.Prints("git log -1 --format=%s HEAD~8; git status --short; git for-each-ref refs/cotenant; git fsck --no-dangling; tail -1 b", "peer\nmore")
		if trace := d.Read("../home/trace"); !strings.Contains(trace, "fast-import") || strings.Contains(trace, "merge-tree") {
			t.Fatalf("the commits were replayed one by one:\n%s", trace)
		}
	})
}

// No other commit can land during a replay, so one commit that needs a merge must not slow all the rest.
func TestPullMergesOnlyTheCommitsThatNeedIt(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote().Sh("sed -i s/a1/theirs/ a && git commit -qam peer && git push -q")
	d.Sh(`commit() { for n; do echo $n >>b; git commit -qam $n; done; }
		commit 1 2 3 4; sed -i s/a3/ours/ a; commit 5 6 7 8 9`)
	const kept = "git log -9 --format='%an %ai %B' --name-status"
	before := d.Sh(kept)
	d.Sh(`GIT_TRACE="$HOME/trace" cotenant pull`)
	d.Prints(kept, before)
	d.Prints("git status --short; cat a b | xargs", "theirs a2 ours b1 b2 b3 1 2 3 4 5 6 7 8 9")
	d.Prints("grep -c 'git merge-tree' ../home/trace", "1")
}

func TestPullDropsACommitThatTheUpstreamPickedAndReverted(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer := d.Remote()
	d.Sh("echo bad >>a; git commit -qam bad")
	peer.Sh("git commit -q --allow-empty -m other; git fetch -q ../work main; git cherry-pick FETCH_HEAD; git revert --no-edit HEAD; git push -q")
	d.Prints("cotenant pull >/dev/null; tail -1 a", "a3")
}
