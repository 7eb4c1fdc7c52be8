package lockfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/system/failpoint"
)

func put(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

// once runs action when a step is first reached. Tests that use it cannot be parallel.
func once(t *testing.T, name string, action func() error) {
	t.Cleanup(func() { failpoint.Handler = nil })
	failpoint.Handler = func(step string) error {
		if step != name {
			return nil
		}
		failpoint.Handler = nil
		return action()
	}
}

func TestAppendEndsALineTornAtAnyByte(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	for _, end := range []string{"\n", "\r\n"} {
		whole := "one" + end + "twö" + end
		for cut := len("one" + end); cut <= len(whole); cut++ {
			put(t, path, whole[:cut])
			if err := Append(t.Context(), path, []byte("x\ny")); err != nil {
				t.Fatal(err)
			}
			wantContent(t, path, strings.TrimRight(whole[:cut], end)+end+"x"+end+"y"+end)
		}
	}
}

func TestAFailedAppendKeepsWhatAnotherProgramAdded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	put(t, path, "old\n")
	once(t, "append.sync", func() error { put(t, path, "old\nmine\ntheirs\n"); return errors.New("no sync") })
	if err := Append(t.Context(), path, []byte("mine")); err == nil {
		t.Fatal("want an error")
	}
	wantContent(t, path, "old\nmine\ntheirs\n")
}

func TestAFileThatAppearsAtTheLastMomentIsNotOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	once(t, "replace.rename", func() error { put(t, path, "theirs\n"); return nil })
	if err := Append(t.Context(), path, []byte("mine")); err != nil {
		t.Fatal(err)
	}
	wantContent(t, path, "theirs\nmine\n")
}

func TestUpdateEditsAgainAfterAnUnlockedWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	put(t, path, "old")
	once(t, "replace.sync", func() error { put(t, path, "new"); return nil })
	if err := Update(t.Context(), path, func(old []byte) ([]byte, error) { return []byte(string(old) + "+"), nil }); err != nil {
		t.Fatal(err)
	}
	wantContent(t, path, "new+")
}

func TestTheLockOutlastsAReplaceAndAnAbandonedWait(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	file, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"created", "replaced"} {
		if err := file.Replace([]byte(content)); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		_, err := Open(ctx, path)
		cancel()
		if _, held := errors.AsType[*HeldError](err); !held || !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("once %s: %v", content, err)
		}
	}
	file.Close()
	if err := Append(t.Context(), path, []byte("next")); err != nil {
		t.Fatal(err)
	}
}
