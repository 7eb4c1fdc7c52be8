package mirror_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/cotenant/cotenant/internal/store/mirror"
)

// With TMPDIR on XFS, Btrfs or APFS this tests a clone, and elsewhere what follows its failure.
func TestAFileIsClonedOrElseCopiedWhole(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	m := mirror.Mirror{Dir: t.TempDir()}
	source := mirror.Source{Path: "db", File: filepath.Join(t.TempDir(), "db")}
	first, second := bytes.Repeat([]byte("first\n"), 20_000), bytes.Repeat([]byte("later\n"), 20_000)
	holds := func(want []byte) {
		t.Helper()
		got, err := os.ReadFile(m.CopyOf("db"))
		all, _ := os.ReadDir(filepath.Dir(m.CopyOf("db")))
		if must(err); !bytes.Equal(got, want) || len(all) != 1 {
			t.Fatalf("the copy has %d bytes that begin %.6q, among %d files", len(got), got, len(all))
		}
	}
	must(os.WriteFile(source.File, first, 0o600))
	entry, err := m.Copy(t.Context(), source)
	must(err)
	must(os.WriteFile(source.File, second, 0o600)) // in place
	holds(first)

	source.OnlyClone = true
	_, err = m.Copy(t.Context(), source)
	if entry.Method == mirror.Cloned {
		t.Log("this file system clones")
		must(err)
		holds(second)
		return
	}
	if !errors.Is(err, mirror.ErrOnlyClone) {
		t.Errorf("got %v for a file that may only be cloned", err)
	}
	holds(first)
}
