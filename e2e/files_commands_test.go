package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/tree/files"
)

// offeredFileCommand returns the command in a refusal that starts with the given words.
func offeredFileCommand(t *testing.T, refusal testkit.Result, start string) string {
	t.Helper()
	refusal.Says(start)
	return regexp.MustCompile(regexp.QuoteMeta(start) + ".*").FindString(refusal.Stderr)
}

func TestAppendWritesWholeEntries(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("alice")
	d.Prints(`cotenant append new/log two words; printf 'x\ny' | cotenant append new/log; cotenant append new/log -- '- item'; cat new/log`, "two words\nx\ny\n- item")
	d.Sh(`printf '{\n "a": 1\n}\n' | cotenant append e.jsonl`)
	d.Try("cotenant append e.jsonl 'not json'").Exits(1)
	d.Try("cotenant append e.jsonl '{} {}'").Exits(1)
	d.Try("cotenant append e.jsonl").Exits(2)
	wantFileContent(d, "e.jsonl", "{\"a\":1}\n")
	d.Try("cotenant append m.json x").Exits(3).Says("--append")
	d.Try("cotenant append log --stamp done; cat log").Exits(0).Says("alice", "done")
	stamped := testkit.JSON[map[string]any](d, `cotenant append s.jsonl --stamp '{"a":1}'; cat s.jsonl`)
	if stamped["a"] != 1.0 || stamped["writer"] != "alice" {
		t.Fatalf("stamped entry: %v", stamped)
	}
}

func TestSetKeepsEverythingElse(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(_ *testing.T, d *testkit.Dir, _ string) {
		d.Write("bom.json", "\ufeff{\"k\":1}\r\n")
		d.Write("real.toml", "# why\nk = 1\n")
		d.Sh("chmod 751 real.toml; ln -s real.toml link.toml; cotenant set bom.json j -2; cotenant set link.toml j 2")
		wantFileContent(d, "bom.json", "\ufeff{\"k\":1,\"j\":-2}\r\n")
		d.Prints("test -L link.toml; cat real.toml; ls -l real.toml | cut -c1-10", "# why\nk = 1\nj = 2\n-rwxr-x--x")
		d.Prints("umask 027; cotenant set new/m.json /a.b/c x; cat new/m.json; ls -l new/m.json | cut -c1-10", "{\n  \"a.b\": {\n    \"c\": \"x\"\n  }\n}\n-rw-r-----")
	})
}

func TestUpdateChangesNothingUnlessItsCommandSucceeds(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write("m.json", `{"k":1}`)
	for command, status := range map[string]int{"sh -c 'echo {}; exit 42'": 42, "true": 3, "echo {": 6, "no-such-program": 127, "sh -c 'echo {}; kill $$'": 143} {
		d.Try("cotenant update m.json -- " + command).Exits(status)
		wantFileContent(d, "m.json", `{"k":1}`)
	}
}

func TestAStaleWriteShowsBothStatesAndKeepsItsInput(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(t *testing.T, d *testkit.Dir, _ string) {
		alice, bob := d.As("alice"), d.As("bob")
		d.Write("my notes", "one\ntwo\nthree\n")
		alice.Try("echo blind | cotenant write 'my notes'").Exits(4).Says("have not read")
		alice.Sh("cotenant read 'my notes'")
		bob.Sh("cotenant read 'my notes' | sed s/one/bobs/ | cotenant write 'my notes'")
		refusal := alice.Try(`printf 'hers\ntwo\nthree\n' | cotenant write 'my notes'`).Exits(4).Says("by bob", "+bobs", "+hers", "--merge")
		alice.Try(`printf 'hers\ntwo\nthree\n' | cotenant write 'my notes' --merge`).Exits(4).Says("do not merge")
		wantFileContent(d, "my notes", "bobs\ntwo\nthree\n")

		alice.Sh(`printf 'one\ntwo\nmerged\n' | cotenant write 'my notes' --merge`)
		wantFileContent(d, "my notes", "bobs\ntwo\nmerged\n")
		alice.Try(`printf 'one\ntwo\nagain\n' | cotenant write 'my notes'`).Exits(4) // she has still not seen bob's line

		alice.Sh(offeredFileCommand(t, refusal, "cotenant backup restore"))
		wantFileContent(d, "my notes", "hers\ntwo\nthree\n")
		alice.Sh("echo unsaved >'my notes'; echo taken | cotenant write 'my notes' --take; cotenant backup restore 'my notes'")
		wantFileContent(d, "my notes", "unsaved\n")
	})
}

func TestAWriterCanKeepWritingWhatOnlyItChanged(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(_ *testing.T, d *testkit.Dir, _ string) {
		d.As("alice").Prints("echo 1 | cotenant write f; echo 2 | cotenant write f; cat f", "2")
	})
}

func TestSettingAKeyDoesNotCountAsReadingTheOthers(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(_ *testing.T, d *testkit.Dir, _ string) {
		d.Write("c.json", "{}")
		d.As("alice").Sh("cotenant read c.json")
		d.As("bob").Sh("cotenant set c.json bob 1")
		d.As("alice").Try("cotenant set c.json alice 1; echo {} | cotenant write c.json").Exits(4)
		d.Try("cat c.json").Says("alice", "bob")
	})
}

func TestThePersonWritesWithIfMatch(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(_ *testing.T, d *testkit.Dir, _ string) {
		d.Sh(`printf '1\n2\n3\n' | cotenant write f`)
		d = d.With("SHA=" + testkit.JSON[files.Reading](d, "cotenant read f --json").SHA256)
		d.Try("echo x | cotenant write f").Exits(4).Says("--if-match")
		d.Try("echo x | cotenant write f --if-match abc").Exits(2)
		d.Try("echo x | cotenant write f --if-match ''").Fails()
		d.Sh(`printf 'one\n2\n3\n' | cotenant write f --if-match $SHA`)
		d.Try(`echo x | cotenant write f --if-match $SHA`).Exits(4)
		d.Prints(`printf '1\n2\nthree\n' | cotenant write f --if-match $SHA --merge; cat f`, "one\n2\nthree")
	})
}

func TestWriteHasAWayOutWhenTheFileCannotBeReadAgain(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(t *testing.T, d *testkit.Dir, _ string) {
		d = d.As("alice")
		refusal := d.Try("echo old >f; cotenant read f; rm f; echo new | cotenant write f").Exits(4).Says("deleted")
		d.Prints("echo new | "+offeredFileCommand(t, refusal, "cotenant write")+"; cat f", "new")
		d.Prints("rm f; cotenant read f || echo newer | cotenant write f; cat f", "newer")

		d.Write("c.json", "{")
		d.Try("echo {} | cotenant write c.json").Exits(4).Says("cotenant read")
		refusal = d.Try("cotenant read c.json").Exits(6)
		d.Prints("echo {} | "+offeredFileCommand(t, refusal, "cotenant write")+"; cat c.json", "{}")
	})
}

func TestFileCommandsOnlyAddToALedger(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("alice")
	d.Write(".cotenant.toml", "[files]\nledgers = ['log.*']\n")
	d.Write("log.toml", "a = 1\nb = 2\n")
	for _, command := range []string{"write log.toml", "write log.toml --take", "set log.toml a 2", "unset log.toml b", "update log.toml -- head -1"} {
		d.Try("echo 'a = 1' | cotenant "+command).Exits(3).Says("cotenant append", "--rewrite-ledger")
	}
	d.Sh("cotenant set log.toml c 3; cotenant read log.toml >../seen; cotenant --as bob append log.toml 'd = 4'")
	stale := d.Try("echo 'e = 5' | cat ../seen - | cotenant write log.toml").Exits(4).Says("cotenant append")
	if strings.Contains(stale.Stderr, "overwrite") {
		t.Fatalf("offers to overwrite a ledger: %s", stale)
	}
	d.Prints("cotenant read log.toml | tail -1 | cotenant write log.toml --rewrite-ledger rotation; cat log.toml", "d = 4")
	d.Prints("cotenant backup restore log.toml >/dev/null; head -1 log.toml", "a = 1")
}

func TestTwentyBadWritesLeaveTheGoodGeneration(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(t *testing.T, d *testkit.Dir, ring string) {
		const good = `{"good": true}`
		d.Write("m.json", good)
		d.Sh("chmod 640 m.json")
		for i := range 20 {
			d.Run(fmt.Sprint("{bad", i), "cotenant", "write", "m.json", "--take").Exits(0).Says("not valid JSON")
		}
		d.Prints("cat "+ring+"m.json.bak*; ls -l "+ring+"m.json.bak | cut -c1-10", good+"-rw-r-----")

		ageFile(d, ring+"m.json.bak", time.Hour)
		d.Sh("echo '{worse' | cotenant write m.json --take")
		wantFileContent(d, ring+"m.json.bak.1", good)
		if read := d.Try("cotenant read m.json").Exits(0).Says("showing the backup"); read.Stdout != good {
			t.Fatalf("want the newest generation that parses from %s", read)
		}
		wantFileContent(d, "m.json", "{worse\n")
		d.Prints("echo {} >m.json; cotenant read m.json 2>&1", "{}")
		d.Try("rm m.json; cotenant read m.json").Exits(1)
	})
}
