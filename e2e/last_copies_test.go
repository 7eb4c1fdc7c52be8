package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestRunHasTheSafetyNet(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo .env >.git/info/exclude; echo key >.env; cotenant run --as ann -- rm .env")
	d.Prints("cotenant backup restore --vanished >/dev/null; cat .env", "key")
}

func TestHooksAndRunDoNotStartWithoutACopy(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"run":           "cotenant run --as ann -- sh ../destroy",
		"a commit hook": "cp ../destroy .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; cotenant commit -m a a",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Write("../destroy", "#!/bin/sh\necho gone >b\n")
			// No snapshot can be stored, so the net must make the copy.
			d.Sh("mkdir .git/cotenant; : >.git/cotenant/objects; echo more >>a; echo precious >b")
			d.With("COTENANT_FAILPOINT=fail:mirror.copy").Try(command).Exits(1).Says("cannot be copied first")
			d.Prints("cat b", "precious")
			d.Sh(command)
			d.Prints("rm .git/cotenant/objects; cotenant backup restore b >/dev/null; cat b", "precious")
		})
	}
}

func TestAPurgeReachesTheCopiesOfAWorktree(t *testing.T) {
	t.Parallel()
	for _, purge := range []string{"backup purge key", "uninstall --purge"} {
		t.Run(purge, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh("echo key >.git/info/exclude; git worktree add -q ../linked; echo hunter2 >../linked/key")
			newAgent(d.In("../linked"), "claude", "one").send("Stop", nil)
			const search = "grep -rl hunter2 .git ~ | wc -l | xargs"
			d.Sh("grep -rl hunter2 ~")
			d.In("../linked").Sh("cotenant " + purge)
			d.Prints(search, "0")
		})
	}
}

func TestAFileThatCouldNotBeReadComesBack(t *testing.T) {
	t.Parallel()
	for _, restore := range []string{"key", "--vanished"} {
		t.Run(restore, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh("echo key >.git/info/exclude; echo secret >key; chmod 0 key")
			boundByPermissions(d)("cotenant run --as ann -- rm -f key; cotenant backup restore " + restore).Exits(0)
			d.Prints("ls -l key | cut -c1-10; chmod u+r key; cat key", "----------\nsecret")
		})
	}
}

func TestARestoreNamesAFileThatItCannotRead(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "a", "echo more >>a")
	d.Sh("git reset -q --hard; cotenant status; chmod 0 a")
	boundByPermissions(d)("cotenant backup restore --vanished").Exits(4).Says("not covered: a")
}

func TestAPurgeReachesWhatAReadOnlyGitDirectoryLeftToTheCache(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo hunter2 >notes")
	try := boundByPermissions(d)
	try("chmod -R a-w .git; cotenant run --as ann -- rm notes; chmod -R u+w .git").Exits(0)
	try("cotenant backup restore notes; grep hunter2 notes; rm notes; cotenant backup purge notes").Exits(0)
	try("cotenant backup restore notes").Fails()
	d.Prints("grep -rl hunter2 .git ~ || true", "")
}
