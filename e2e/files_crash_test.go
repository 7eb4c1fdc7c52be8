package e2e

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
)

func tryWithFault(d *testkit.Dir, fault, command string) testkit.Result {
	d.T.Helper()
	return d.With("COTENANT_FAILPOINT=" + fault).Try(command).Says("failpoint reached")
}

func TestAFaultAtEveryStepOfAReplace(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(_ *testing.T, d *testkit.Dir, ring string) {
		for _, command := range []string{"cotenant set d/m.toml k 2", "cotenant update d/m.toml -- tr 1 2", "echo 'k = 2' | cotenant write d/m.toml --take"} {
			for _, action := range []string{"fail", "kill"} {
				for _, step := range []string{"write", "sync", "check", "rename", "syncdir"} {
					d.Write("d/m.toml", "k = 1\n")
					result := tryWithFault(d, action+":replace."+step, command)
					switch {
					case step != "syncdir":
						result.Fails()
						wantFileContent(d, "d/m.toml", "k = 1\n")
					case action == "fail": // a failing status would invite the caller to repeat the edit
						result.Exits(0).Says("the new content is in place")
						fallthrough
					default:
						wantFileContent(d, "d/m.toml", "k = 2\n")
					}
					if ring != "" {
						d.Prints("ls -A d", "m.toml")
					}
					d.Prints("cotenant set d/m.toml k 3 --timeout 0s; cat d/m.toml; ls -A d | grep -v bak", "k = 3\nm.toml")
				}
			}
		}
	})
}

func TestAFaultAtEveryStepOfAnAppend(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(_ *testing.T, d *testkit.Dir, _ string) {
		for fault, want := range map[string]string{
			"fail:append.write": "torn", "fail:append.sync": "torn", "kill:append.write": "torn", "kill:append.sync": "torn\nentry\n",
		} {
			d.Write("d/log", "torn")
			tryWithFault(d, fault, "cotenant append d/log entry").Fails()
			wantFileContent(d, "d/log", want)
			d.Prints("cotenant append d/log next --timeout 0s; cat d/log", strings.TrimSpace(want)+"\nnext")
		}
		for _, action := range []string{"fail", "kill"} {
			for _, step := range []string{"write", "sync", "check", "rename"} {
				tryWithFault(d, action+":replace."+step, "rm d/log; cotenant append d/log first").Fails()
				d.Prints("test ! -e d/log; cotenant append d/log next --timeout 0s; cat d/log; ls -A d", "next\nlog")
			}
		}
	})
}

func TestAFaultAtEveryStepOfARotation(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(t *testing.T, d *testkit.Dir, ring string) {
		base := ring + "d/m.toml.bak"
		for _, action := range []string{"fail", "kill"} {
			for _, step := range []string{"write", "rename:1", "rename:2", "rename:3"} {
				for path, content := range map[string]string{"d/m.toml": "k = 4\n", base: "k = 3\n", base + ".1": "k = 2\n", base + ".2": "k = 1\n"} {
					d.Write(path, content)
					ageFile(d, path, time.Hour)
				}
				result := tryWithFault(d, action+":ring."+step, "cotenant set d/m.toml k 5")
				if action == "fail" {
					result.Exits(0).Says("no generation was kept")
					wantFileContent(d, "d/m.toml", "k = 5\n")
				} else {
					wantFileContent(d, "d/m.toml", "k = 4\n")
				}
				if kept := d.Sh("cat " + base + "*"); !strings.HasPrefix(kept, "k = 3\nk = 2") {
					t.Fatalf("%s at %s left the generations %q", action, step, kept)
				}
				live := d.Read("d/m.toml")
				d.Prints("cotenant set d/m.toml k 6; cat "+base+"*; ls -A "+ring+"d | grep -v '^m.toml$'", live+"k = 3\nk = 2\nm.toml.bak\nm.toml.bak.1\nm.toml.bak.2")
			}
		}
	})
}

// A kill cannot show a missing sync, because the page cache outlives it.
func TestSyncComesBeforeRenameAndDirectorySyncAfter(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "strace")
	inAndOutOfRepository(t, func(t *testing.T, d *testkit.Dir, _ string) {
		d.Write("d/m.json", "{}")
		const synced, placed = `f(data)?sync\(\d+<[^>]*`, `(rename|link)\w*\([^\n]*`
		for _, test := range []struct {
			command string
			order   []string
		}{
			{"set d/m.json k 1", []string{
				synced + `\.tmp>`, placed + `/m\.json\.bak"`, synced + `/d>`,
				synced + `\.tmp>`, placed + `/work/d/m\.json"`, synced + `/work/d>`,
			}},
			{"append d/new/log first", []string{synced + `/work/d>`, synced + `\.tmp>`, placed + `/new/log"`, synced + `/work/d/new>`}},
			{"append d/new/log second", []string{`write\(\d+<[^>]*/new/log>`, synced + `/new/log>`}},
		} {
			d.Sh("strace -f -y -o ../trace -e trace='/^(f(data)?sync|rename.*|link(at)?|write)$' cotenant " + test.command)
			if trace := d.Read("../trace"); !regexp.MustCompile("(?s)" + strings.Join(test.order, ".*")).MatchString(trace) {
				t.Fatalf("%s: want the order %q in\n%s", test.command, test.order, trace)
			}
		}
	})
}

func TestAppendReadsOnlyTheEndOfALargeLedger(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "strace", "truncate")
	d := testkit.Repo(t)
	d.Sh("truncate -s 100M log && echo >>log && strace -f -o ../trace -P log -e trace=read,pread64,mmap cotenant append log entry")
	d.Prints(`tail -n 1 log; awk '/read.*= [0-9]+$/ { bytes += $NF } END { print bytes }' ../trace`, "entry\n4098") // its first two bytes tell UTF-16
}
