package weave_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// BenchmarkAttribution attributes a file of 20,000 lines after 200 edits by three writers.
func BenchmarkAttribution(b *testing.B) {
	var texts []string
	for n := range 4000 {
		texts = append(texts, fmt.Sprintf("func f%d() int {\n", n), fmt.Sprintf("\tx := g(%d)\n", n), "\treturn x\n", "}\n", "\n")
	}
	m, random := newMemoryTree(b, "big.go", "package p\n\n"+strings.Join(texts, "")), rand.New(rand.NewPCG(1, 0))
	for n := range 200 {
		for range 1 + n%2 { // every other edit has two hunks, far apart
			at := random.IntN(len(texts) - 5)
			at += slices.Index(texts[at:], "\treturn x\n")
			texts = slices.Replace(texts, at-1, at-random.IntN(2), fmt.Sprintf("\tx := h(%d, %d)\n", n, at))
		}
		m.edit(writers[n%len(writers)], "package p\n\n"+strings.Join(texts, ""))
	}
	for b.Loop() {
		if split := m.woven().Split("ann", false); len(split.Mine) == 0 {
			b.Fatal("ann has no lines")
		}
	}
}
