package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func singleProject(m manager) string { return m.start }

// everyFile lists the files of the checkout, ignored ones too, with their contents' sums.
const everyFile = "find . -name .git -prune -o -type f -exec cksum {} + | sort"

func TestEachWritersLockFileMatchesItsManifest(t *testing.T) {
	eachManager(t, ".", singleProject, func(p lockedProject) {
		p.adds("ann", ".", "left", "1.0.0")
		asAnnLeftIt := p.Sh("git hash-object " + p.lock)
		p.adds("bob", ".", "right", "1.0.0")
		p.adds("cat", ".", "third", "1.0.0")
		before := p.Sh(everyFile)

		p.As("ann").Try("cotenant commit -m left --mine").Exits(0).Says(p.lock + " is taken as you left it")
		p.Prints("git rev-parse HEAD:"+p.lock, asAnnLeftIt)
		p.As("cat").Try("cotenant commit -m third --mine").Exits(0).Says(p.lock + " was made again")
		p.Prints(everyFile, before)
		p.wantLocked("HEAD", "left third")
		p.As("bob").Sh("cotenant commit -m right --mine")
		p.Prints("git status --porcelain; ls -A $TMPDIR ~ | grep -x -e 'cotenant-relock.*' -e ran || :", "")
	})
}

func TestALockFileThatIsMadeAgainKeepsTheVersionsThatANeighbourReplaced(t *testing.T) {
	eachManager(t, "sub dir/app", singleProject, func(p lockedProject) {
		p.adds("bob", ".", "right", "1.0.0")
		p.adds("bob", ".", "base", "1.1.0")
		p.adds("ann", ".", "left", "1.0.0")
		p.As("ann").Sh("cotenant commit -m left --mine")
		p.wantLocked("HEAD", "left")
		p.As("bob").Sh("cotenant commit -m right --mine")
		p.Prints("git status --porcelain", "")
	})
}

func TestALockFileThatIsMadeAgainKeepsWhatANeighbourRemoved(t *testing.T) {
	removable := func(m manager) string {
		if m.remove == "" {
			return ""
		}
		return m.start
	}
	eachManager(t, ".", removable, func(p lockedProject) {
		p.Edit("bob", ".", fmt.Sprintf(p.remove, "base"))
		p.adds("ann", ".", "left", "1.0.0")
		p.As("ann").Sh("cotenant commit -m left --mine")
		p.wantLocked("HEAD", "left")
	})
}

func TestAWorkspacesLockFileFollowsEachOfItsManifests(t *testing.T) {
	eachManager(t, ".", func(m manager) string {
		if m.workspace == "" {
			return ""
		}
		return m.workspace + "\ncd one"
	}, func(p lockedProject) {
		p.adds("bob", "two", "right", "1.0.0")
		p.adds("ann", "one", "left", "1.0.0")
		p.As("ann").Sh(fmt.Sprintf("cotenant commit -m left one/%s %s", p.manifest, p.lock))
		p.wantLocked("HEAD", "left")
		p.As("bob").Sh("cotenant commit -m right --mine")
		p.Prints("git status --porcelain", "")
	})
}

func TestALockFileOnAWritersBranchMatchesThatBranch(t *testing.T) {
	eachManager(t, ".", singleProject, func(p lockedProject) {
		p.Remote()
		p.adds("bob", ".", "right", "1.0.0")
		p.As("ann").Sh("cotenant branch topic")
		p.adds("ann", ".", "left", "1.0.0")
		p.As("ann").Sh("cotenant commit -m left --mine")
		p.wantLocked("topic", "left")
		p.As("bob").Sh("cotenant commit -m right --mine")
		p.wantLocked("HEAD", "right")
	})
}

// cargoProject returns a committed project of cargo, the quickest manager.
func cargoProject(t *testing.T) lockedProject {
	t.Parallel()
	cargo := managers["cargo"]
	p := lockedProject{cargo.publish(withToolchains(t, "cargo")).Init(), cargo}
	p.Sh(cargo.start + "; " + fmt.Sprintf(cargo.add, "base", "1.0.0") + "; git add -A; git commit -qm project")
	return p
}

func TestDiffAndTryShowTheLockFileThatACommitWouldTake(t *testing.T) {
	p := cargoProject(t)
	p.adds("bob", ".", "right", "1.0.0")
	p.adds("ann", ".", "left", "1.0.0")
	ann := p.As("ann")
	patch, tried := ann.Sh("cotenant diff"), ann.Sh("cotenant try -- cat Cargo.lock")
	ann.Sh("cotenant commit -m left --mine")
	p.wantLocked("HEAD", "left")
	p.Prints("git diff-tree -p --no-commit-id HEAD", patch)
	p.Prints("git show HEAD:Cargo.lock", tried)
}

func TestALockFileGoesWithItsManifestWhoeverRewroteIt(t *testing.T) {
	p := cargoProject(t)
	p.Edit("ann", "Cargo.toml", `echo 'left = "1"' >>Cargo.toml`)
	p.adds("bob", ".", "right", "1.0.0")
	p.As("ann").Sh("cotenant commit -m left --mine")
	p.wantLocked("HEAD", "left")
}

func TestAStoredLockFileIsNotTakenIfItsManifestWasDifferentThen(t *testing.T) {
	for name, script := range map[string]func(p lockedProject){
		"a neighbour's line came first": func(p lockedProject) {
			p.Edit("bob", "Cargo.toml", `echo 'right = "1"' >>Cargo.toml`)
			p.adds("ann", ".", "left", "1.0.0")
			p.adds("ann", ".", "third", "1.0.0")
		},
		"an own line came later": func(p lockedProject) {
			p.adds("ann", ".", "left", "1.0.0")
			p.Edit("ann", "Cargo.toml", `echo 'third = "1"' >>Cargo.toml`)
			p.adds("bob", ".", "right", "1.0.0")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := cargoProject(t)
			script(p)
			p.As("ann").Sh("cotenant commit -m mine --mine")
			p.wantLocked("HEAD", "left third")
		})
	}
}

func TestALockFileLeavesOutWhatANeighbourDidToItAlone(t *testing.T) {
	p := cargoProject(t)
	p.Edit("bob", "Cargo.lock", "cargo update -q base")
	p.adds("cat", ".", "right", "1.0.0")
	p.As("cat").Sh("cotenant discard Cargo.toml")
	p.adds("ann", ".", "third", "1.0.0")
	p.As("ann").Sh("cotenant commit -m third --mine")
	p.wantLocked("HEAD", "third")
	p.As("bob").Sh("cotenant commit -m update --mine")
	p.wantLocked("HEAD", "third 1.2.0")
	p.Prints("git status --porcelain", "")
}

func TestALockFileFollowsLocalPackagesInAndOutsideTheCheckout(t *testing.T) {
	p := cargoProject(t)
	p.Sh(`for place in ../outside ignored lib; do cargo new -q --lib --vcs none $place; cargo add -q --path $place; done
		echo ignored/ >.gitignore; (cd lib; cargo update -q); cargo update -q -w; git add -A; git commit -qm local`)
	p.Edit("bob", ".", `echo 'right = "1"' >>lib/Cargo.toml; cargo update -q -w`)
	p.adds("ann", ".", "left", "1.0.0")
	p.As("ann").Sh("cotenant commit -m left --mine")
	p.Prints(`git show HEAD:Cargo.lock | sed -n 's/^name = //p' | xargs; ls .. | grep relock || :`, "app base common ignored left lib outside")
}

func TestAManagerThatFailsOrIsMissingChangesNothing(t *testing.T) {
	p := cargoProject(t)
	p.adds("bob", ".", "right", "1.0.0")
	p.adds("ann", ".", "left", "1.0.0")
	const state = "git rev-parse HEAD; git ls-files -s; " + everyFile
	before, ann := p.Sh(state), p.As("ann")
	ann.Try(`mkdir ../bin; ln -s "$(command -v git)" "$(command -v cotenant)" ../bin; PATH=$PWD/../bin cotenant commit -m left --mine`).
		Exits(4).Says(`cannot run "cargo"`, "nothing was committed")
	p.Sh("rm -r ../registry/left-1.0.0")
	ann.Try("cotenant commit -m left --mine").Exits(4).Says("cargo exited with status 101", "no matching package")
	ann.Try("cotenant try -- git diff --quiet HEAD Cargo.lock").Exits(0).Says("it was left out")
	p.Prints(state, before)
}

// yarnProject has a lock file that cotenant cannot make again. The function has a writer add a dependency.
func yarnProject(t *testing.T) (*testkit.Dir, func(writer, name string)) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write("package.json", "{\n\"scripts\": {},\n\"dependencies\": {\n\"base\": \"1\"\n}\n}\n")
	d.Sh("echo base >yarn.lock; git add -A; git commit -qm project")
	return d, func(writer, name string) {
		d.Edit(writer, "package.json yarn.lock", fmt.Sprintf(`sed -i '/"base"/i "%s": "1",' package.json; echo %[1]s >>yarn.lock`, name))
	}
}

func TestEachWayOutOfALockFileThatCannotBeMadeAgainWorks(t *testing.T) {
	for way, script := range map[string]string{
		"have theirs committed first":                              "cotenant --as bob commit -m b --mine; git show HEAD:yarn.lock | grep -c left | grep -x 0; cotenant commit -m a --mine",
		"cotenant commit -m MESSAGE --take package.json yarn.lock": "cotenant commit -m MESSAGE --take package.json yarn.lock",
	} {
		t.Run(way, func(t *testing.T) {
			d, add := yarnProject(t)
			add("bob", "right")
			add("ann", "left")
			for _, command := range []string{"--mine", "yarn.lock", "--take yarn.lock"} {
				d.As("ann").Try("cotenant commit -m a "+command).Exits(4).Says("package.json by bob", way)
			}
			d.As("ann").Prints("("+script+") >/dev/null; git status --porcelain", "")
		})
	}
}

func TestALockFileIsNotHeldUpByWhatCannotBearOnIt(t *testing.T) {
	d, add := yarnProject(t)
	d.Edit("bob", ".", `sed -i 's/"scripts": {}/"scripts": {"a": "b"}/' package.json; mkdir demo; echo '{"dependencies": {"x": "1"}}' >demo/package.json`)
	add("ann", "left")
	d.As("ann").Prints("cotenant commit -m a --mine >/dev/null; git show HEAD:yarn.lock | xargs", "base left")
}

func TestAPlainCommitOfALockFileMeetsTheSameRule(t *testing.T) {
	d, add := yarnProject(t)
	d.Sh("cotenant install")
	add("ann", "left")
	d.As("ann").Sh("git add package.json yarn.lock")
	add("bob", "right")
	refusal := d.As("ann").Try("git commit -m lock yarn.lock").Fails().Says("yarn.lock goes with uncommitted changes to package.json by bob")
	if !strings.Contains(refusal.Stderr, "--mine") {
		t.Errorf("no way out in %s", refusal)
	}
	d.As("ann").Sh("git commit -m 'as it was staged'")
	d.Prints("git show HEAD:yarn.lock | xargs", "base left")
	d.Try("git commit -m person yarn.lock").Exits(0).Says("which this commit leaves out")
}

func TestTheGuardDeniesACommitOfALockFileThatOutrunsItsManifest(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	d.Sh("mkdir member; echo '[workspace]' >Cargo.toml; touch member/Cargo.toml Cargo.lock; git add -A; git commit -qm project")
	two.run("echo 'right = 1' >>member/Cargo.toml")
	one.run("echo 'left = 1' >>Cargo.toml; echo left right >>Cargo.lock")
	one.denied(one.shellCall("git add Cargo.toml Cargo.lock && git commit -m left"), "member/Cargo.toml", "--mine")
	one.begin(one.shellCall("git commit -m left Cargo.toml"))
}

func TestGoModIsNotCommittedWithoutAnIndirectLineThatANeighbourWroteFirst(t *testing.T) {
	onlyGo := func(m manager) string {
		if m.manifest != "go.mod" {
			return ""
		}
		return m.start
	}
	eachManager(t, ".", onlyGo, func(p lockedProject) {
		const imports = `go get example.test/%s@v1.0.0; printf 'package app\nimport _ "example.test/%[1]s"\n' >%[1]s.go`
		p.Edit("ann", ".", fmt.Sprintf(imports, "left"))
		p.Edit("bob", ".", fmt.Sprintf(imports, "right"))
		p.As("bob").Try("cotenant commit -m right --mine").Exits(4).Says("updates to go.mod needed", "committed first")
		p.As("ann").Sh("cotenant commit -m left --mine")
		p.As("bob").Sh("cotenant commit -m right --mine")
		p.wantLocked("HEAD", "left right")
	})
}
