package journal

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
)

func TestAKilledWriteCountsOnlyIfTheFileShowsIt(t *testing.T) {
	before, after := snapshot.NewFile([]byte("old\n"), git.ModeFile), snapshot.NewFile([]byte("old\nann\n"), git.ModeFile)
	for onDisk, wantEvents := range map[string]int{"old\n": 0, "old\nann\n": 1, "old\nsaved\n": 0, "old\nann\nsaved\n": 1} {
		dir := t.TempDir()
		j, store, file := At(dir, func(err error) { t.Error(err) }), snapshot.At(dir), filepath.Join(dir, "f")
		killed, err := j.Lock("f", file)
		if err != nil {
			t.Fatal(err)
		}
		err = killed.Intend(Event{Kind: Write, Writer: "ann", Path: "f", Before: before.Version, After: after.Version})
		killed.Release()
		err = errors.Join(err, store.Put(before), store.Put(after), os.WriteFile(file, []byte(onDisk), 0o600))
		seen, observeErr := j.Observe("f", file, j.History)
		if err = errors.Join(err, observeErr); err != nil || len(seen.History) != wantEvents {
			t.Errorf("with %q on disk, got %d events, %v", onDisk, len(seen.History), err)
		}
	}
}
