package e2e

import (
	"os/exec"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// withHookThatNeedsPackages returns ann's view of a repository where her commit's hook runs in a private tree.
func withHookThatNeedsPackages(t *testing.T) *testkit.Dir {
	d := testkit.Repo(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\n[ $(wc -c <node_modules/x) -eq 1500000 ] && echo judged\n")
	d.Sh("echo node_modules >.git/info/exclude; mkdir node_modules; head -c 1500000 /dev/zero >node_modules/x")
	d.Edit("bob", "b", "echo bob >>b")
	d.Edit("ann", "a", "echo ann >>a")
	return d.As("ann")
}

func TestAFullCacheDiskStopsACommitAndIsNamed(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "unshare")
	if exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "small", t.TempDir()).Run() != nil {
		t.Skip("this system lets no user mount a file system")
	}
	d := withHookThatNeedsPackages(t)
	onDisk := func(size, script string) testkit.Result {
		return d.Run("", "unshare", "-rm", "sh", "-ec", "mkdir -p ~/.cache; mount -t tmpfs -o size="+size+" small ~/.cache; "+script)
	}
	onDisk("1m", "cotenant commit -m x a || { find ~/.cache -size +100k | grep . || echo given back >&2; exit 1; }").
		Exits(1).Says("free some space", "nothing was committed", "given back")
	// Another repository's unused tree makes way.
	onDisk("2500k", "cp -a . ../other; cotenant -C ../other try -- true; cotenant commit -m x a").Exits(0).Says("judged")
}

const withoutLinks = "strace -f -qq -o /dev/null -e 'trace=/symlink' -e 'inject=/symlink:error=EPERM' "

func needStrace(t *testing.T) {
	testkit.Need(t, "strace")
	if exec.Command("strace", "-o", "/dev/null", "true").Run() != nil {
		t.Skip("strace may not trace here")
	}
}

func TestHooksRunWithoutTheRightToMakeLinks(t *testing.T) {
	t.Parallel()
	needStrace(t)
	withHookThatNeedsPackages(t).Try(withoutLinks + "cotenant commit -m x a").Exits(0).Says("judged")
}

func TestLargeFilesAreSafeWithoutTheRightToMakeLinks(t *testing.T) {
	t.Parallel()
	needStrace(t)
	testkit.Need(t, "git-lfs")
	d := testkit.Repo(t).As("ann")
	d.Sh(`git lfs install --local; git lfs track "*.bin"; echo one >a.bin; git add .; git commit -qm large
		echo stashed >a.bin; git stash -q; touch draft`)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh -e\ngit lfs prune\ncat a.bin a.bin >made.bin\ngit add made.bin\n")
	d.Edit("ann", "a", "echo ann >>a")
	d.Sh(withoutLinks + "cotenant commit -m x a")
	d.Prints("rm made.bin; git checkout -q made.bin; git stash pop -q; cat a.bin made.bin | xargs", "stashed one one")
}
