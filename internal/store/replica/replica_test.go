package replica

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/testkit"
)

// A pair is a directory and its copy.
type pair struct {
	*testing.T
	*Copier
	root     Root
	manifest string
}

func newPair(t *testing.T) *pair {
	top := t.TempDir()
	p := &pair{T: t, manifest: filepath.Join(top, "manifest"), Copier: &Copier{
		Choose:   func(string, bool) Choice { return Copy },
		Text:     func(_ string, content []byte) []byte { return content },
		Target:   func(_ Root, _, target string) string { return target },
		Patience: time.Minute,
	}}
	p.root = Root{Name: "d", From: filepath.Join(top, "from"), To: filepath.Join(top, "to")}
	p.must(os.Mkdir(p.root.From, 0o777))
	return p
}

func (p *pair) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *pair) from(name string) string { return filepath.Join(p.root.From, name) }
func (p *pair) to(name string) string   { return filepath.Join(p.root.To, name) }

func put(name, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666))
}

func (p *pair) trySync() error {
	manifest := Load(p.manifest, "")
	if _, err := p.Sync(p.Context(), manifest, []Root{p.root}); err != nil {
		return err
	}
	return manifest.Save(p.manifest)
}

func (p *pair) describe(root string) map[string]string {
	found := map[string]string{}
	p.must(filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		info, statErr := os.Lstat(name)
		if err != nil || statErr != nil {
			return errors.Join(err, statErr)
		}
		content, _ := os.Readlink(name)
		if entry.Type().IsRegular() {
			bytes, _ := os.ReadFile(name)
			content = string(bytes)
		}
		found[name[len(root):]] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	}))
	return found
}

func (p *pair) wantInStep() {
	p.Helper()
	p.must(p.trySync())
	if original, copied := p.describe(p.root.From), p.describe(p.root.To); !maps.Equal(original, copied) {
		p.Fatalf("the copy has %.40q, want %.40q", copied, original)
	}
}

func TestAnyChangeOnEitherSideIsPutRight(t *testing.T) {
	t.Parallel()
	p, random := newPair(t), rand.New(rand.NewPCG(2, 6))
	outside := filepath.Join(t.TempDir(), "a")
	p.must(put(outside, "untouched"))
	for round := range 60 {
		for range 4 {
			name := []string{p.root.From, p.root.To}[random.IntN(2)]
			for range 1 + random.IntN(3) {
				if !disk.IsDir(name) {
					p.must(errors.Join(disk.Remove(name), os.Mkdir(name, 0o777)))
				}
				name = filepath.Join(name, []string{"a", "b", "é c"}[random.IntN(3)])
			}
			info, _ := os.Lstat(name)
			isFile := info != nil && info.Mode().IsRegular()
			switch action := random.IntN(6); {
			case action == 0:
				p.must(os.RemoveAll(name))
			case action == 1:
				p.must(errors.Join(os.RemoveAll(name), os.Symlink(filepath.Dir(outside), name)))
			case action == 2 && isFile:
				p.must(os.Chmod(name, []fs.FileMode{0o600, 0o777}[random.IntN(2)]))
			case action == 3 && isFile: // the size and the mtime stay
				p.must(errors.Join(put(name, fmt.Sprintf("%3d", round+500)), os.Chtimes(name, info.ModTime(), info.ModTime())))
			default:
				p.must(errors.Join(os.RemoveAll(name), put(name, fmt.Sprintf("%3d", round))))
			}
		}
		p.wantInStep()
		time.Sleep(5 * time.Millisecond) // past the tick of the clock that dated the copies
	}
	if got := p.describe(filepath.Dir(outside)); len(got) != 2 || !strings.HasSuffix(got["/a"], "untouched") {
		t.Errorf("a link was followed: %q", got)
	}
}

func TestOnlyWhatChangedIsCopiedAgain(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.must(errors.Join(put(p.from("a/large"), strings.Repeat("x", LargestText+1)), put(p.from("a/small"), "1")))
	p.wantInStep()
	p.Copied.Store(0)
	p.must(put(p.from("a/small"), "22"))
	if p.wantInStep(); p.Copied.Load() != 2 {
		t.Errorf("copied %d bytes, want 2", p.Copied.Load())
	}
	stored, err := os.ReadFile(p.manifest)
	p.must(errors.Join(err, os.WriteFile(p.manifest, stored[:len(stored)-3], 0o600), put(p.to("a/small"), "33")))
	p.wantInStep()
}

func TestAHardLinkInTheCopyIsNeverWrittenThrough(t *testing.T) {
	t.Parallel()
	p, stored := newPair(t), filepath.Join(t.TempDir(), "stored")
	p.must(errors.Join(put(p.from("a"), "1"), put(stored, "precious"), os.Mkdir(p.root.To, 0o777), os.Link(stored, p.to("a"))))
	p.wantInStep()
	if content, _ := os.ReadFile(stored); string(content) != "precious" {
		t.Errorf("the other name now holds %q", content)
	}
}

func TestAnInstallDuringTheCopyLeavesOneVersion(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.must(errors.Join(put(p.from("a"), "1"), put(p.from("z"), "1")))
	p.wantInStep()
	p.must(os.RemoveAll(p.root.To))
	var once sync.Once
	p.Text = func(path string, content []byte) []byte {
		if path == "d/z" { // the first file has been copied
			once.Do(func() { p.must(errors.Join(put(p.from("a"), "22"), put(p.from("added"), "22"))) })
		}
		return content
	}
	p.wantInStep()
}

func TestAFileThatNeverHoldsStill(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ whole, grows, copied bool }{
		"a log": {false, true, true}, "a growing package": {true, true, false}, "rewritten data": {false, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, content := newPair(t), "start\n"
			p.root.Whole = c.whole
			if !c.copied {
				p.Patience = 2 * growthTime
			}
			p.must(put(p.from("f"), content))
			write := func() {
				if c.grows {
					content += "more\n"
				}
				p.must(put(p.from("f"), content))
			}
			// The file is written just before each look at it, and again while it is copied.
			p.Choose = func(string, bool) Choice { write(); return Copy }
			p.Text = func(_ string, read []byte) []byte { write(); return read }
			err := p.trySync()
			copied, _ := os.ReadFile(p.to("f"))
			if changing := (*ChangingError)(nil); !c.copied && (!errors.As(err, &changing) || changing.Path != "d/f") {
				t.Errorf("got %v, want an error that names the file", err)
			} else if c.copied && (err != nil || len(copied) == 0 || !strings.HasPrefix(content, string(copied))) {
				t.Errorf("got %v and %q, want an earlier state of the file", err, copied)
			}
		})
	}
}

// transfers moves amounts between rows for as long as its input is open, so their sum is always zero.
const transfers = `
import random, select, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.executescript("pragma journal_mode=%s; pragma synchronous=off; pragma wal_autocheckpoint=200; pragma cache_size=5;"
    "create table t(id integer primary key, n, pad)" % sys.argv[2])
db.execute("with recursive c(i) as (select 1 union all select i+1 from c where i<3000) insert into t select i, 0, zeroblob(1500) from c")
print(flush=True)
while not select.select([sys.stdin], [], [], 0.002)[0]:
    db.execute("begin")
    for amount in [1, -1] * 20:
        db.execute("update t set n=n+? where id=?", (amount, random.randint(1, 3000)))
    db.execute("commit")
`

const audit = `
import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
print(*db.execute("select count(*), sum(n) from t").fetchone(), *db.execute("pragma integrity_check").fetchone(), end="")
db.executescript("drop table t")
import os; os._exit(0) # which leaves a log that must not meet the next copy
`

func TestADatabaseThatIsBeingWrittenIsCopiedWhole(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	for _, mode := range []string{"wal", "delete"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			p := newPair(t)
			writer := exec.Command("python3", "-c", transfers, p.from("dev.db"), mode)
			input, inputErr := writer.StdinPipe()
			output, outputErr := writer.StdoutPipe()
			p.must(errors.Join(inputErr, outputErr, writer.Start()))
			defer func() { p.must(errors.Join(input.Close(), writer.Wait())) }()
			_, err := output.Read(make([]byte, 1))
			p.must(err)
			for range 4 {
				p.must(p.trySync())
				if got, _ := exec.Command("python3", "-u", "-c", audit, p.to("dev.db")).CombinedOutput(); string(got) != "3000 0 ok" {
					t.Fatalf("the copy says %s", got)
				}
			}
		})
	}
}
