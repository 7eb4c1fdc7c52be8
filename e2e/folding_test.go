package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// These tests run on a volume that ignores case and Unicode normalisation.

const (
	composed   = "r\u00e9sum\u00e9.md"
	decomposed = "re\u0301sume\u0301.md"
)

// foldingRepo returns a repository that tracks README.md, Src/App.js and an accented name, with two agents at work.
func foldingRepo(t *testing.T) (d *testkit.Dir, one, two *fakeAgent) {
	t.Parallel()
	d = testkit.FoldingSandbox(t)
	d.Sh("git init -q && mkdir Src && seq 20 >README.md && echo app >Src/App.js && echo cv >" + composed +
		" && echo '*.env' >.gitignore && git add . && git commit -qm first")
	d.Prints("git config core.ignorecase", "true")
	return d, newAgent(d, "claude", "one"), newAgent(d, "claude", "two")
}

const (
	committedNames = "git -c core.quotePath=false ls-tree -r --name-only HEAD | xargs"
	// wholeState prints what HEAD, the index and the disk hold, with each name as it is spelled there.
	wholeState = `git ls-tree -r --abbrev HEAD; git ls-files --stage --abbrev; git status --porcelain; find . -name .git -prune -o -type f -exec cksum {} + | sort`
)

// likeGit checks that a cotenant command leaves what some git commands leave in a copy of the repository.
func likeGit(d *testkit.Dir, ours func(), gits string) {
	d.T.Helper()
	want := d.Sh("cp -R . ../twin && cd ../twin && { " + gits + "; } >/dev/null && " + wholeState + "; rm -rf ../twin")
	ours()
	d.Prints(wholeState, want)
}

func TestFoldingGuardKnowsEverySpelling(t *testing.T) {
	d, one, two := foldingRepo(t)
	one.run("echo work >>src/app.js; echo work >Notes.md")
	d.Sh("mkdir ../bin && ln -s $(command -v git) ../bin/git")
	for command, named := range map[string]string{
		"rm -rf src": "Src/App.js", "rm SRC/*.js": "Src/App.js", "cd sRC && : >app.js": "App.js",
		"cp README.md NOTES.MD": "Notes.md", "rm -rf .GIT": ".git", "cd ../WORK && git reset --hard": "Src/App.js",
		d.Path + "/../bin/GIT reset --hard": "Src/App.js",
	} {
		two.denied(two.shellCall(command), named)
	}
	two.denied(two.writeCall("notes.md", "mine\n"), "Notes.md")

	// The index keeps the old spellings when only the disk's change.
	d.Sh("mv Src/App.js Src/x && mv Src/x Src/app.js && mv Src x && mv x src")
	one.writes("src/new.js", "new\n")
	two.denied(two.shellCall("rm src/app.js"), "Src/App.js")
	two.denied(two.shellCall("rm -r src"), "Src/App.js", "Src/new.js")
	two.denied(two.shellCall("git clean -fd src"), "Src/new.js")
	one.run("echo work >>" + decomposed)
	d.As("bob").Try("cotenant guard -- rm " + decomposed).Fails().Says(composed + " (claude-one)")
	for _, path := range []string{"SRC/APP.JS", decomposed, "notes.md"} {
		wantOwner(d, path, "other certain claude-one")
	}
	one.terminal().Sh("cotenant commit -m mine --mine")
	d.Prints(committedNames, ".gitignore Notes.md README.md Src/App.js Src/new.js "+composed)
	d.Prints("git status --porcelain", "")
}

func TestFoldingCommitEqualsGits(t *testing.T) {
	for name, row := range map[string]struct{ change, commit string }{
		"a new file keeps its folder's case": {"echo new >src/new.js", "SRC/NEW.JS"},
		"a deleted file":                     {"rm README.md", "readme.md"},
		"a removed file":                     {"git rm -q README.md", "readme.md"},
		"a rename by both names":             {"git mv README.md Readme.md", "README.md Readme.md"},
		"a rename by its new name":           {"git mv README.md Readme.md; echo more >>Readme.md", "Readme.md"},
		"a rename by its old name":           {"git mv README.md Readme.md", "README.md"},
		"a rename as the caller's":           {"git mv README.md Readme.md; echo more >>README.md", "--mine"},
		"a folder's rename":                  {"git mv Src tmp && git mv tmp src", "--mine"},
		"a folder's rename by name":          {"git mv Src tmp && git mv tmp src", "src"},
		"a rename that git was not told of":  {"mv README.md x; mv x readme.md; echo more >>readme.md", "readme.md"},
		"an untracked file's rename":         {"echo new >notes; mv notes x; mv x Notes", "--mine"},
	} {
		t.Run(name, func(t *testing.T) {
			d, one, _ := foldingRepo(t)
			one.run(row.change)
			likeGit(d, func() { one.run("cotenant commit -m x " + row.commit) }, "git add -A; git commit -qm x")
		})
	}
}

func TestFoldingDiscardEqualsGits(t *testing.T) {
	for name, row := range map[string]struct{ change, discard string }{
		"an edit":            {"echo more >>readme.md", "README.MD"},
		"a deletion":         {"rm -r src", "src/app.js"},
		"a rename":           {"git mv README.md Readme.md", "readme.md"},
		"a rename and edit":  {"git mv README.md Readme.md; echo more >>Readme.md", "Readme.md"},
		"a folder's rename":  {"git mv Src tmp && git mv tmp src", "src"},
		"everybody's rename": {"git mv README.md Readme.md", "--take ."},
	} {
		t.Run(name, func(t *testing.T) {
			d, one, _ := foldingRepo(t)
			one.run(row.change)
			likeGit(d, func() { one.run("cotenant discard " + row.discard) }, "git reset -q --hard")
		})
	}
}

func TestFoldingRenameKeepsANeighboursLines(t *testing.T) {
	d, one, two := foldingRepo(t)
	one.run("echo work >>README.md")
	d.Sh("git mv README.md Readme.md")
	two.run("sed -i s/^1$/first/ README.md")
	one.run("cotenant commit -m x --mine")
	d.Prints("git show HEAD:README.md | sed -n '1p;$p' | xargs", "1 work")
	two.run("cotenant discard readme.md")
	d.Prints("git status --porcelain; sed -n '1p;$p' Readme.md | xargs", "R  README.md -> Readme.md\n1 work")
}

func TestFoldingPullBringsARename(t *testing.T) {
	d, one, _ := foldingRepo(t)
	d.Remote().Sh("git mv README.md Readme.md && git mv Src x && git mv x src && git commit -qm rename && git push -q")
	d.Sh("cp -R . ../killed && cp -R . ../edited")
	likeGit(d, func() { one.run("cotenant pull") }, "git pull -q")

	// Once the new spelling is on disk, finishing the pull must not delete the old one again.
	killed := d.In("../killed")
	killed.With("COTENANT_FAILPOINT=kill:land.index").Try("cotenant pull").Fails()
	killed.Prints("cotenant status >/dev/null 2>&1; "+wholeState, d.Sh(wholeState))

	edited := d.In("../edited")
	edited.Edit("ann", "readme.md", "echo work >>readme.md")
	edited.Sh("cotenant pull --carry")
	edited.Prints("ls -d R* s*; git status --porcelain; tail -1 Readme.md", "Readme.md\nsrc\n M Readme.md\nwork")
	wantOwner(edited, "README.md", "other certain ann")
}

func TestFoldingPullSparesAFileOfAnotherCase(t *testing.T) {
	d, _, _ := foldingRepo(t)
	peer := d.Remote()
	peer.Sh("echo theirs >local.env && git add -f local.env && git commit -qm env && git push -q")
	d.Write("Local.env", "precious\n")
	d.Try("cotenant pull").Exits(4).Says("local.env and Local.env would be one file")
	d.Sh("mv Local.env other.env && cotenant pull")
	d.Prints("cat other.env local.env", "precious\ntheirs")
}

func TestFoldingTwoTrackedNamesLoseNothing(t *testing.T) {
	d, one, _ := foldingRepo(t)
	d.Remote().Sh("git update-index --add --cacheinfo 100644,$(echo other | git hash-object -w --stdin),readme.md && git commit -qm twin && git push -q")
	one.run("echo work >>README.md")
	d.Try("cotenant pull").Exits(4).Says("readme.md and README.md would be one file")
	d.Sh("git merge -q --ff-only origin/main || { git read-tree origin/main && git update-ref HEAD origin/main; }; seq 20 >README.md; echo work >>README.md")
	d.Try("cotenant discard --take README.md").Exits(4).Says("would be one file")
	d.As("ann").Try("cotenant adopt --take README.md && cotenant commit -m x --mine").Exits(4).Says("git tracks both")
	refusal := d.Try("cotenant commit -m x --take README.md").Exits(4).Says("git tracks both").Stderr
	d.Sh(strings.TrimSpace(refusal[strings.Index(refusal, "git rm"):]) + " && cotenant commit -m x --take README.md")
	d.Prints("git ls-tree --name-only HEAD | grep -ci readme; git status --porcelain; tail -1 README.md", "1\nwork")
}

// A private tree holds only one of the two as well, which must not count as a change to the other.
func TestFoldingTwoTrackedNamesInAPrivateTree(t *testing.T) {
	d, one, two := foldingRepo(t)
	d.Sh("git update-index --add --cacheinfo 100644,$(echo other | git hash-object -w --stdin),readme.md && git commit -qm twin")
	two.run("echo work >>Src/App.js")
	one.writes("new", "new\n")
	one.terminal().Sh("cotenant try --keep -- sh -c 'echo kept >>new'")
	d.Prints("tail -qn1 README.md new", "20\nkept")
	one.terminal().Try("cotenant try --keep -- sh -c 'echo more >>readme.md'").Exits(4).Says("git tracks both")
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\n! grep -q work Src/App.js\n")
	one.terminal().Sh("cotenant commit -m x new")
	d.Prints("tail -n1 README.md; git show --format= --name-only", "20\nnew")
}

func TestFoldingCopiesComeBackByAnySpelling(t *testing.T) {
	d, one, _ := foldingRepo(t)
	d.Sh("echo precious >>Src/App.js && echo secret >Keys.env && echo idea >Notes.md")
	d.Write("../sweep", "#!/bin/sh\nrm -r SRC keys.env notes.md; echo other >NOTES.md\n")
	one.run("../sweep")
	d.Sh("cotenant backup restore src/app.js && cotenant backup restore KEYS.ENV && cotenant backup restore notes.md")
	d.Prints("tail -qn1 Src/App.js Keys.env Notes.md; ls -d [sS]rc/* *.env", "precious\nsecret\nidea\nKeys.env\nSrc/App.js")

	d.Sh("rm keys.env && cotenant backup purge KEYS.env")
	d.Try("cotenant backup restore Keys.env").Fails()
}

func TestFoldingSpellingsShareLocksAndSettings(t *testing.T) {
	d, one, _ := foldingRepo(t)
	d.Sh(`printf '[files]\nledgers = ["log.md"]\n' >.cotenant.toml && echo old >LOG.md && echo 0 >Count && git add . && git commit -qm more`)
	one.denied(one.writeCall("Log.md", "new\n"), "ledger")
	d.Try("flock Count cotenant --timeout 1ms append COUNT x").Fails().Says("gave up")
	d.Sh(`for name in count COUNT Count cOUNT; do (for i in 1 2 3; do cotenant update $name -- awk '{print $1+1}'; done) & done; wait`)
	d.Prints("ls -d [cC]*; cat count", "Count\n12")
}

func TestFoldingPrivateTreeHoldsARename(t *testing.T) {
	d, one, two := foldingRepo(t)
	two.run("echo work >>src/app.js")
	list := "cotenant try -- sh -c 'ls -d R*; cat SRC/*'"
	one.terminal().Prints(list, "README.md\napp")
	one.run("git mv README.md Readme.md")
	one.terminal().Prints(list, "Readme.md\napp")
	two.terminal().Prints(list, "README.md\napp\nwork")
	one.terminal().Try("cotenant diff").Exits(0).Says("Readme.md", "README.md")

	d.Write(".git/hooks/pre-commit", "#!/bin/sh\ntest \"$(ls -d R*)\" = Readme.md\n")
	one.run("cotenant commit -m x --mine")
	d.Prints("git status --porcelain; "+committedNames, " M Src/App.js\n.gitignore Readme.md Src/App.js "+composed)
}

// Where it protects NTFS, git allows no git~1 on any system. On Windows it treats aux.c and "a." in the same way.
func TestANameThatGitRefusesIsAnError(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer := d.Remote()
	d.Edit("ann", "a git~1", "echo work >>a; echo work >git~1")
	d.As("ann").Try("cotenant commit -m x --mine").Exits(1).Says(`git allows no file named "git~1"`)
	d.Prints("git rev-list --count HEAD; cat git~1; rm git~1", "1\nwork")

	peer.Sh("git config core.protectNTFS false; echo new >git~1; echo new >b; git add .; git commit -qm x; git push -q")
	d.Try("cotenant pull").Exits(1).Says("git~1")
	d.Prints("git status --porcelain; git rev-list --count HEAD", " M a\n1")
}

func TestFoldingRenameOnAWritersBranch(t *testing.T) {
	d, one, two := foldingRepo(t)
	d.Remote()
	two.run("echo work >>src/app.js")
	one.run("cotenant branch fix")
	one.run("git mv README.md Readme.md")
	one.run("cotenant commit -m x --mine")
	one.run("echo more >>Readme.md")
	one.run("cotenant commit -m y --mine")
	d.Prints("git ls-tree --name-only fix | grep -i readme; git show fix:Readme.md | tail -1", "Readme.md\nmore")
	two.denied(two.shellCall("rm README.md"), "Readme.md")
	one.run("cotenant park")
	d.Prints("ls -d R*; git status --porcelain", "README.md\n M Src/App.js")
	one.run("cotenant branch fix")
	d.Prints("ls -d R*; tail -1 Readme.md", "Readme.md\nmore")
	one.terminal().Prints("cotenant diff", "")
}
