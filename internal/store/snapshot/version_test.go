package snapshot

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAFileThatIsBeingReplacedIsReadWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	contents := []string{"short\n", strings.Repeat("long\n", 20)}
	var ended atomic.Bool
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() {
		defer ended.Store(true)
		for i := range 2000 {
			if err := errors.Join(os.WriteFile(path+".next", []byte(contents[i%2]), 0o600), os.Rename(path+".next", path)); err != nil {
				t.Error(err)
				return
			}
		}
	})
	for !ended.Load() {
		file, err := Read(path)
		if got := string(file.Content); err != nil || file.Exists() && got != contents[0] && got != contents[1] {
			t.Fatalf("read %q, %v", got, err)
		}
	}
}
