package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestPullReplaysCommitsAsTheyWere(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, sandbox *testkit.Dir) {
		d, peer := pullClones(sandbox, "")
		pullPublish(peer, "mv n renamed")
		pullPublish(peer, "echo same >>b")
		d.Sh(`echo 10 >>n; git commit -qa --author 'Zoë <z@example.com>' --date '2001-02-03T04:05:06+0530' --cleanup=verbatim -m '#1 subject' -m 'body  '
			git commit -q --allow-empty -m empty`)
		const show = "git log -2 --format='%an %ae %aI %B'"
		want := d.Sh(show)
		pullCommit(d, "already there", "echo same >>b")
		d.Sh("cotenant pull")
		d.Prints(show, want)
		d.Prints("tail -n 1 renamed; git status --porcelain; git rev-list --count @{u}..", "10\n2")
	})
}

func TestPullLeavesOutWhatAForcedPushRemoved(t *testing.T) {
	t.Parallel()
	for name, rewrite := range map[string]string{"wound back": "", "replaced": "git commit -q --allow-empty -m other"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.EachGit(t, func(_ *testing.T, sandbox *testkit.Dir) {
				d, peer := pullClones(sandbox, "")
				pullPublish(peer, "echo x >secret")
				d.Sh("cotenant pull")
				pullCommit(d, "ours", "echo y >>b")
				peer.Sh("git reset -q --hard HEAD~\n" + rewrite + "\ngit push -qf")
				d.Try("cotenant push").Exits(0).Says("rewritten")
				d.Prints("test ! -e secret; git -C ../origin.git log --format=%s -- secret b", "ours\nfirst")
			})
		})
	}
}

func TestPullKnowsALocalRewrite(t *testing.T) {
	t.Parallel()
	d, _ := pullClones(testkit.Sandbox(t), "")
	d.Sh("git commit -q --amend -m reworded; echo x >>a; git commit -qam ours")
	pullRefused(d, "cotenant push", 3).Says("rewritten here", "pull --resolve")
	d.Sh("cotenant pull --resolve; cotenant pull --continue; cotenant push")
	d.Prints("git log --format=%s @{u}", "ours\nsetup\nfirst")
}

func TestPullDoesNotFlattenALocalMerge(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, sandbox *testkit.Dir) {
		d, peer := pullClones(sandbox, "")
		pullPublish(peer, "echo x >>a; echo u >>log.md")
		d.Sh("git switch -qc side; echo e >>log.md; git commit -qam side; git switch -q main; git merge -q --no-ff --no-commit side")
		pullCommit(d, "merge", "echo m >only-in-merge")
		pullRefused(d, "cotenant pull", 4).Says("pull --resolve")
		d.Sh("cotenant pull --resolve; cotenant pull --continue; cotenant push")
		d.Prints("git show @{u}:only-in-merge @{u}:log.md | xargs; git status --porcelain", "m 1 2 u e")
	})
}

func TestPullSignsReplayedCommits(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "ssh-keygen")
	d, peer := pullClones(testkit.Sandbox(t), "")
	pullPublish(peer, "echo x >>a")
	pullCommit(d, "ours", "echo y >>b")
	d.Sh(`git config gpg.format ssh; git config commit.gpgSign true; git config user.signingKey "$HOME/key"`)
	pullRefused(d, "cotenant pull", 1)
	d.Sh(`ssh-keygen -q -t ed25519 -N '' -f "$HOME/key"; cotenant pull; git cat-file commit HEAD | grep gpgsig`)
}

func TestPullIntoAnUnbornBranchAndFromAnAddress(t *testing.T) {
	t.Parallel()
	_, peer := pullClones(testkit.Sandbox(t), "")
	peer.Sh("git init -q ../fresh")
	d := peer.In("../fresh")
	d.Sh("git config branch.main.remote ../origin.git; git config branch.main.merge refs/heads/main; echo mine >mine; cotenant pull")
	d.Prints("git status --porcelain; git log --format=%s", "?? mine\nsetup\nfirst")
}

func TestPullInOtherRepositoryFormats(t *testing.T) {
	t.Parallel()
	sandbox := testkit.Sandbox(t).NewGit().With("GIT_DEFAULT_HASH=sha256", "GIT_DEFAULT_REF_FORMAT=reftable")
	d, peer := pullClones(sandbox, "")
	pullPublish(peer, "echo x >>a; echo u >>log.md; rm n")
	pullCommit(d, "ours", "echo y >>b")
	d.Prints("echo e >>log.md; cotenant push >&2; git status --porcelain; xargs <log.md", " M log.md\n1 2 u e")
}

func TestPullKeepsTheWriterOfAPlainCommit(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Remote().Sh("echo peer >>b; git commit -qam peer; git push -q")
	d.Sh("cotenant install; echo A >>a; git commit -qm A a; cotenant pull; cotenant commit --amend -m better")
}

func TestPullKeepsAnAmendOfAPushedCommit(t *testing.T) {
	t.Parallel()
	const theirs, amend = "echo x >x; git add x; git commit -qm theirs", "git checkout -q HEAD~2 -- a; git commit -q --amend -m without"
	const builtOn = "git pull -q; " + theirs + "; git push -q"
	for name, test := range map[string]struct{ upstream, rewrite string }{
		"alone":         {"true", amend},
		"built on":      {builtOn, amend},
		"merged there":  {theirs + "; git pull -q --no-rebase --no-edit; git push -q", amend},
		"a merge here":  {builtOn, amend + "; git switch -qc side; git commit -q --allow-empty -m side; git switch -q main; git merge -q --no-ff side"},
		"with a squash": {builtOn, "git reset -q --soft HEAD~; git checkout -q HEAD -- a; git commit -q --amend -m without"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, peer := pullClones(testkit.Sandbox(t), "")
			d.Sh(`echo kept >>b; git commit -qam one --date 2020-01-01T00:00:00
				echo secret >>a; echo too >>b; git commit -qam two --date 2020-01-02T00:00:00; git push -q`)
			peer.Sh(test.upstream)
			d.Sh(test.rewrite)
			pullCommit(d, "later", "echo later >>n")
			pullRefused(d, "cotenant push", 3).Says("rewritten here", "pull --resolve")
			d.Sh("cotenant pull --resolve; cotenant pull --continue; cotenant push")
			d.Prints("git log --format=%s @{u} | grep -x -e later -e without | sort -u; tail -qn1 a b n; git status --short", "later\nwithout\na3\ntoo\nlater")
		})
	}
}

func TestPullTakesBackACommitThatWasMovedToABranch(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	d.Sh("echo moved >>a; git commit -qam moved --date 2020-01-01T00:00:00; git push -q origin HEAD:topic; git reset -q --hard HEAD~")
	pullCommit(d, "later", "echo later >>b")
	peer.Sh("git pull -q origin topic")
	pullPublish(peer, "echo x >x")
	d.Prints("cotenant pull >&2; git log -3 --format=%s", "later\ntheirs\nmoved")
}

func TestPushCountsTheCommitsOfABranchThatItMakesAgain(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	d.Sh("git switch -qc topic; git commit -q --allow-empty -m topic; git push -qu origin topic")
	peer.Sh("git push -q origin :topic")
	d.Try("cotenant push").Exits(0).Says("pushed 1 commit")
}

func TestPullDropsItsOwnCopyOfACommitThatWasMergedUpstream(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	d.Sh("echo ours >>a; git commit -qam ours; git push -q origin HEAD:topic")
	pullPublish(peer, "echo x >x")
	d.Sh("cotenant pull")
	peer.Sh("git pull -q --no-rebase --no-edit origin topic; git push -q")
	d.Prints("cotenant pull >&2; git rev-list --count HEAD...@{u}", "0")
}
