package ring

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func wantGenerations(t *testing.T, ring Ring, want ...string) {
	t.Helper()
	var got []string
	for _, generation := range ring.List() {
		content, _ := os.ReadFile(generation.Path)
		got = append(got, string(content))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestRingKeepsTheNewestDistinctGenerations(t *testing.T) {
	ring := Ring{Base: filepath.Join(t.TempDir(), "new", "f"), Generations: 3}
	for _, content := range []string{"1", "2", "3", "4", "4"} {
		if _, err := ring.Save(t.Context(), []byte(content), 0o444); err != nil {
			t.Fatal(err)
		}
	}
	wantGenerations(t, ring, "4", "3", "2")
	ring.Generations = 1
	if removed, err := ring.Trim(); removed != 2 || err != nil {
		t.Fatalf("trimmed %d: %v", removed, err)
	}
	wantGenerations(t, ring, "4")
}
