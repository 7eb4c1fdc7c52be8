package ring

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"

	"github.com/cotenant/cotenant/internal/system/failpoint"
)

var sampleParts = Parts{"a": []byte("first"), "b": {0, 0xff}, "empty": {}}

func savedEnvelope(t *testing.T, parts Parts) (Envelope, []byte) {
	t.Helper()
	envelope := Envelope{Path: filepath.Join(t.TempDir(), "state"), Schema: "test", Version: 2, BoundTo: "here"}
	if err := envelope.Save(t.Context(), parts); err != nil {
		t.Fatal(err)
	}
	encoded, err := os.ReadFile(envelope.Path)
	if err != nil {
		t.Fatal(err)
	}
	return envelope, encoded
}

func TestEqualStateGivesEqualBytes(t *testing.T) {
	_, first := savedEnvelope(t, sampleParts)
	_, second := savedEnvelope(t, Parts{"empty": nil, "b": {0, 0xff}, "a": []byte("first")})
	if !bytes.Equal(first, second) {
		t.Fatalf("%s differs from %s", first, second)
	}
}

func TestEveryTruncationAndFlippedBitIsRefused(t *testing.T) {
	envelope, encoded := savedEnvelope(t, sampleParts)
	wantRefused := func(damaged []byte) {
		if err := os.WriteFile(envelope.Path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		parts, err := envelope.Load()
		if _, refused := errors.AsType[*EnvelopeError](err); !refused || parts != nil || errors.Is(err, fs.ErrNotExist) {
			t.Fatalf("%q gave %v, %v", damaged, parts, err)
		}
	}
	for i := range encoded {
		wantRefused(encoded[:i])
		for bit := range 8 {
			damaged := bytes.Clone(encoded)
			damaged[i] ^= 1 << bit
			wantRefused(damaged)
		}
	}
}

func TestLoadSaysWhyItRefuses(t *testing.T) {
	saved, _ := savedEnvelope(t, sampleParts)
	for envelope, want := range map[Envelope]error{
		{saved.Path, "test", 3, "here"}:       ErrUnknownVersion,
		{saved.Path, "other", 2, "here"}:      ErrUnknownVersion,
		{saved.Path, "test", 2, "there"}:      ErrBoundElsewhere,
		{saved.Path + "x", "test", 2, "here"}: fs.ErrNotExist,
	} {
		if _, err := envelope.Load(); !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", envelope, err, want)
		}
	}
}

func TestSaveRefusesANameThatItCouldNotLoad(t *testing.T) {
	envelope, _ := savedEnvelope(t, sampleParts)
	if err := envelope.Save(t.Context(), Parts{"\xff": nil}); err == nil {
		t.Fatal("want an error")
	}
	if _, err := envelope.Load(); err != nil {
		t.Fatal(err)
	}
}

func TestAnInterruptedSaveKeepsThePreviousEnvelope(t *testing.T) {
	envelope, _ := savedEnvelope(t, sampleParts)
	t.Cleanup(func() { failpoint.Handler = nil })
	for _, name := range []string{"replace.write", "replace.sync", "replace.check", "replace.rename"} {
		// Ending the goroutine skips the clean-up after an error, as a kill would.
		for _, interrupt := range []func() error{func() error { return errors.New("injected") }, func() error { runtime.Goexit(); return nil }} {
			failpoint.Handler = func(step string) error {
				if step == name {
					return interrupt()
				}
				return nil
			}
			succeeded := make(chan bool, 1)
			go func() {
				defer close(succeeded)
				succeeded <- envelope.Save(t.Context(), Parts{"a": []byte("second")}) == nil
			}()
			if <-succeeded {
				t.Fatalf("the save got past %s", name)
			}
			if parts, err := envelope.Load(); err != nil || !reflect.DeepEqual(parts, sampleParts) {
				t.Fatalf("after %s: %v, %v", name, parts, err)
			}
		}
	}
	failpoint.Handler = nil
	if err := envelope.Save(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(filepath.Dir(envelope.Path)); len(entries) != 1 {
		t.Fatalf("left behind: %v", entries)
	}
}
