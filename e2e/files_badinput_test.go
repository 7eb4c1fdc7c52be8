package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestAFileThatDoesNotParseIsNeverReset(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	for name, test := range map[string]struct{ content, where string }{
		"cut.json":   {"{\n  \"é\": tru", "line 2, column 8"},
		"empty.json": {"", "line 1, column 1"},
		"merge.json": {"{\n<<<<<<< HEAD\n}\n", "line 2, column 1"},
		"deep.json":  {strings.Repeat("[", 1<<20), "limit of 512"},
		"utf16.json": {"\xff\xfe{\x00}\x00", "UTF-16"},
		"bad.toml":   {"a = 1\nb = = 2\n", "line 2, column 5"},
		"twice.toml": {"a = 1\na = 2\n", "line 2, column"},
		"deep.toml":  {"a = " + strings.Repeat("[", 1<<20), "line 1, column"},
	} {
		d.Write(name, test.content)
		for _, command := range []string{"set $F k 1", "unset $F k", "update $F -- echo {}", "read $F"} {
			d.With("F="+name).Try("cotenant "+command).Exits(6).Says(name, test.where)
		}
		wantFileContent(d, name, test.content)
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "prlimit")
	inAndOutOfRepository(t, func(_ *testing.T, d *testkit.Dir, _ string) {
		old := "k = '" + strings.Repeat("o", 2000) + "'"
		d.Write("d/m.toml", old)
		d = d.With("BIG=" + strings.Repeat("n", 3000))
		for _, command := range []string{"append d/m.toml $BIG", "append d/new $BIG", "set d/m.toml j $BIG", "update d/m.toml -- echo \"j='$BIG'\"", "write d/m.toml --take"} {
			d.Try("echo $BIG | prlimit --fsize=2500 cotenant "+command).Exits(1).Says("file too large", "nothing was")
			wantFileContent(d, "d/m.toml", old)
			d.Prints("ls -A d | grep -v 'bak$'", "m.toml")
		}
		d.Sh("cotenant set d/m.toml j $BIG")
	})
}

func TestSharedFileCommandsRefuseADirectoryOrFIFO(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("mkdir dir.toml && mkfifo fifo.toml")
	for name, kind := range map[string]string{"dir.toml": "directory", "fifo.toml": "FIFO", "a/below.toml": "not a directory"} {
		for _, command := range []string{"append $F x", "read $F", "write $F --take", "set $F k 1", "update $F -- cat", "lock x --file $F -- true"} {
			d.With("F=" + name).Try("cotenant " + command).Exits(1).Says(kind)
		}
	}
	d.Try("cotenant append new/ x").Exits(1).Says("directory")
	d.Prints("test -d dir.toml; test -p fifo.toml; git status --porcelain", "")
}

func TestAReadOnlyFolderGetsAClearError(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(_ *testing.T, d *testkit.Dir, _ string) {
		d.Write("d/m.toml", "k = 1\n")
		try := boundByPermissions(d)
		d.Sh("chmod a-w d")
		for _, command := range []string{"set d/m.toml k 2", "write d/m.toml --take", "update d/m.toml -- tr 1 2", "append d/new x"} {
			try("echo x | cotenant "+command).Exits(1).Says("permission denied", "nothing was")
		}
		d.Prints("cat d/m.toml; ls -A d", "k = 1\nm.toml")
		try("cotenant append d/m.toml 'j = 2'; cotenant read d/m.toml").Exits(0).Says("k = 1\nj = 2\n")
	})
}

func TestSharedFilesWorkWithAReadOnlyGitDirectory(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]string{"never used": "true", "used before": "cotenant set old.json k 1; cotenant lock job -- true; rm old.json"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t).As("alice")
			d.Sh(prepare)
			try := boundByPermissions(d)
			d.Sh("chmod -R a-w .git")
			for _, command := range []string{
				"append log one", "set m.toml k 1", "set m.toml j 1", "unset m.toml j", "update m.toml -- tr 1 2", "read m.toml", "write a --take", "lock job -- true",
			} {
				try("echo new | cotenant " + command).Exits(0).Says("no record")
			}
			try(`echo newer | cotenant write a --if-match "$(cotenant read a --json | grep -Eo '[0-9a-f]{64}')"`).Exits(0)
			try("cotenant lock job -- cotenant lock job -- true").Exits(5)
			d.Prints("cat log m.toml a; ls -A", "one\nk = 2\nnewer\n.git\na\nb\nlog\nm.toml")
			// A contender that can write the git directory meets the same lock.
			try("cotenant lock job -- sh -c 'chmod -R u+w .git; cotenant lock job -- true'").Exits(5)
		})
	}
}

func TestBadKeysAndValuesChangeNothing(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	for name, content := range map[string]string{"m.json": `{"n": 1, "s": "x", "list": [1]}`, "m.toml": "n = 1\ns = 'x'\nlist = [1]\n"} {
		d.Write(name, content)
		for arguments, says := range map[string]string{
			"n.deeper 1": "scalar", "n 1 --append": "not an array", "s --inc": "not a number", "n x --inc": "not a number",
			"list.5 1": "not an index", "n '{' --raw": "--raw", "a..b 1": "empty part", "n": "usage", "n 1 --raw --string": "--raw",
		} {
			d.Try("cotenant set " + name + " " + arguments).Fails().Says(says)
		}
		wantFileContent(d, name, content)
	}
	d.Try("cotenant set m.toml n null").Exits(1).Says("no null")
	d.Try("cotenant set m.toml n 99999999999999999999").Exits(1).Says("nothing was changed")
	d.Try("cotenant set m.yaml n 1").Exits(1).Says("cotenant update")
	d.Prints("cotenant unset nowhere/m.json k; ls -A", "m.json\nm.toml")
}
