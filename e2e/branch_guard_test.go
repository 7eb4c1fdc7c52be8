package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// fakeGh answers the one question that a way out asks of gh, and prints any other arguments.
const fakeGh = "#!/bin/sh\n[ \"$2\" = view ] && echo theirs || echo \"$@\"\n"

func TestEachDenialOffersACommandThatReachesTheGoal(t *testing.T) {
	t.Parallel()
	const has = "cotenant branch fix; cotenant commit -m one a; "
	const edit = "cotenant run a -- sh -c 'echo more >>a'; "
	const whose = "cotenant branch | cut -d, -f1"
	for command, c := range map[string]struct{ before, offers, check, want string }{
		"git checkout -b 'fix/é'":                  {"", "cotenant branch", whose, "ann: fix/é"},
		"git switch -c fix HEAD":                   {"", "cotenant branch", "git log -1 --format=%s fix", "unpushed"},
		"git switch theirs":                        {"", "cotenant branch", "cat peer", "peer"},
		"git checkout --track origin/theirs":       {"", "cotenant branch", "cat peer", "peer"},
		"gh pr checkout 12":                        {"", "cotenant branch", "cat peer", "peer"},
		"git checkout origin/theirs":               {"", "cotenant try", "tail -n 1 ../out", "a3"},
		"git stash":                                {"", "cotenant try", "tail -n 1 ../out", "a3"},
		"git stash -u":                             {has + edit, "cotenant try", "tail -n 1 ../out", "ann"},
		"git rebase origin/main":                   {"", "cotenant pull", "cat up", "up"},
		"git rebase main":                          {has, "cotenant branch", "git show fix:up", "up"},
		"git merge origin/main":                    {has, "cotenant branch", "git show fix:up", "up"},
		"git pull":                                 {has, "cotenant pull", "cat up", "up"},
		"git restore a":                            {has, "cotenant branch", "tail -n 1 a", "a3"},
		"git switch --orphan pages":                {has, "cotenant branch", "tail -n 1 a", "a3"},
		"git push -f origin fix:fix":               {has + "cotenant push; " + edit + "cotenant commit -m two a", "cotenant push", "git -C ../origin.git log -1 --format=%s fix", "two"},
		"git checkout main":                        {has, "cotenant branch", "tail -n 1 a", "a3"},
		"git checkout -- a":                        {has + edit, "cotenant discard", "tail -n 1 a", "ann"},
		`git commit -am "It's \$done" -m more`:     {has + edit, "cotenant commit", "git log -1 --format=%s fix", "It's $done"},
		"git add a && git commit --amend -m again": {has + edit, "cotenant commit", "git log --format=%s fix | xargs", "again first"},
		"git push":                                 {has, "cotenant push", "git -C ../origin.git log -1 --format=%s fix", "one"},
		"git push -u origin HEAD":                  {has, "cotenant push", "git -C ../origin.git log -1 --format=%s fix", "one"},
		"gh pr create --title 'A fix'":             {has, "gh pr", "cat ../out", "pr create --title A fix --head fix"},
		"git push -f origin fix":                   {has + "cotenant push; cotenant commit --amend -m again", "git push", "git -C ../origin.git log -1 --format=%s fix", "again"},
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Remote().Sh("git switch -qc theirs; echo peer >peer; git add peer; git commit -qm peer; git switch -q main; echo up >up; git add up; git commit -qm up; git push -q origin theirs")
			d.Write("../bin/gh", fakeGh)
			d.Sh("chmod +x ../bin/gh; git fetch -q; cotenant install; git commit -q --allow-empty -m unpushed")
			d.Edit("bob", "b", "echo bob >>b")
			d.Edit("ann", "a", "echo ann >>a")
			d = d.As("ann").With("DENIED="+command, "PATH="+d.In("../bin").Path+":"+d.Sh("echo $PATH"))
			d.Sh(c.before + "\ngit -C ../peer push -q origin main")
			denial := d.Try(`cotenant guard -- "$DENIED"`).Exits(3)
			offer := regexp.MustCompile(`(?m)^[^:\n]*: (` + c.offers + `.*)$`).FindStringSubmatch(denial.Stdout)
			if offer == nil {
				t.Fatalf("no offer of %s:\n%s", c.offers, denial)
			}
			pasted := strings.Replace(offer[1], "COMMAND", "cat a", 1)
			d.With("PASTED=" + pasted).Sh(`cotenant guard -- "$PASTED"; ` + pasted + " >../out")
			d.Prints(c.check+"; tail -n 1 b; git branch --show-current", c.want+"\nbob\nmain")
		})
	}
}

func TestGitHooksSendAWriterWithABranchToIt(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Remote()
	d.Sh("cotenant install; git commit -q --allow-empty -m unpushed; cotenant branch fix")
	d.Edit("ann", "a", "echo ann >>a")
	d.Try("git add a; git commit -m 'A fix'").Fails().Says("cotenant commit -m 'A fix' --mine a")
	d.Sh("cotenant commit -m 'A fix' --mine a")
	d.Try("git push").Fails().Says("your branch is fix", "cotenant push")
	d.Prints("git push -q origin fix; git diff --cached --name-only; git -C ../origin.git log --format=%s main", "first")
}

func TestALeaseOrADeletionDropsOnlyOwnOrMergedCommits(t *testing.T) {
	t.Parallel()
	const rewrite = "git reset -q --hard main; git commit -q --allow-empty -m instead; "
	const review = "(cd ../peer; git fetch -q; git switch -q feat; echo r >r; git add r; COTENANT_WRITER= git commit -qm review; git push -q); git pull -q; "
	const squash = "(cd ../peer; git switch -q main; git merge -q --squash feat; git commit -qm squash; git push -q); "
	for name, c := range map[string]struct {
		before, push string
		passes       bool
	}{
		"own commits":            {rewrite, "git push --force-with-lease", true},
		"no lease":               {rewrite, "git push --force", false},
		"a reviewer's commit":    {review + rewrite, "git push --force-with-lease", false},
		"a reviewer's, rebased":  {review + "git switch -q main; git commit -q --allow-empty -m up; git rebase -q main feat; ", "git push --force-with-lease", true},
		"a reviewer's amend":     {"(cd ../peer; git fetch -q; git switch -q feat; echo r >r; git add r; GIT_COMMITTER_EMAIL=r@example.com git commit -q --amend --no-edit; git push -qf); git fetch -q; ", "git push --force-with-lease", false},
		"the default branch":     {"git push -q origin feat:main; " + rewrite, "git push --force-with-lease origin feat:main", false},
		"a default by any name":  {"git -C ../origin.git symbolic-ref HEAD refs/heads/feat; git remote set-head origin -a; " + rewrite, "git push --force-with-lease", false},
		"deleting own":           {"", "git push origin --delete feat", true},
		"deleting a reviewer's":  {review, "git push origin --delete feat", false},
		"deleting after a merge": {review + squash, "git push origin --delete feat", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t).As("ann")
			d.Remote()
			d.Sh("cotenant install; git switch -qc feat; echo n >n; cotenant commit -m n n; cotenant push; " + c.before + ":")
			ways := []string{"cotenant guard -- '" + c.push + "'", c.push}
			if strings.Contains(c.push, "--delete") { // the guard leaves those to the hook
				ways = ways[1:]
			}
			for _, way := range ways {
				if result := d.Try(way); c.passes {
					result.Exits(0)
				} else {
					result.Fails().Says("drop")
				}
			}
		})
	}
}

// The peer's line beside ann's gives her pushed commits other patches than her local ones, by which git would know them.
func TestANeighboursDirtyFileDoesNotBlockAPush(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Remote().Sh("echo peer >b; sed -i s/a2/peer/ a; git commit -qam peer; git push -q")
	d.Edit("bob", "b", "echo bob >b")
	for _, line := range []string{"one", "two"} {
		d.Edit("ann", "a", "sed -i 4d a; echo "+line+" >>a")
		d.Try("cotenant commit -m "+line+" a; cotenant push").Exits(0).Says("pushed 1 commit", "this tree stays behind origin/main", " b;")
	}
	d.Try("cotenant commit --amend -m again").Exits(3).Says("has been pushed")
	d.Prints("cat b; git -C ../origin.git log --format=%s | xargs", "bob\ntwo one peer first")
	d.Prints("(cotenant discard --as bob b; cotenant pull) >&2; git log --format=%s | xargs; git status --short", "two one peer first")
}

func TestAPlainCommitStopsOnceAfterASwitch(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant install")
	d.Edit("ann", "a", "echo ann >>a")
	d.Sh("git switch -qc other")
	d.As("ann").Try("git commit -m x a").Fails().Says("switched from main to other")
	d.As("ann").Sh("git commit -m x a; git switch -q main; echo own >>b; git commit -m y b")
}
