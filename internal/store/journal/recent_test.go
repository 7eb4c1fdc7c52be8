package journal

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyRecentWritersAreLookedAt(t *testing.T) {
	j, hourAgo := At(t.TempDir(), func(err error) { t.Error(err) }), time.Now().Add(-time.Hour)
	want := func(count int, err error) {
		t.Helper()
		if writers, files := j.WritersSince(hourAgo), j.writerFilesSince(hourAgo); err != nil || len(writers) != count || len(files) != count {
			t.Fatalf("got %v in %d files, %v; want %d", writers, len(files), err, count)
		}
	}
	touch := func(name string) error {
		_, err := j.Touch(name, nil)
		return err
	}
	want(2, errors.Join(touch("ann"), touch("bob")))
	want(1, os.Chtimes(j.writerFile("bob"), time.Time{}, time.Now().Add(-recentFor)))
	want(2, touch("bob"))
	want(2, os.RemoveAll(filepath.Join(j.dir, "recent"))) // as an earlier release leaves it
	want(3, touch("cat"))
}
