package weave_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Blocks that begin or end in the same line can be cut in several places, and only one of them keeps each block whole.
func TestBlocksThatShareALineStayWhole(t *testing.T) {
	t.Parallel()
	forms := []string{
		"\nBEGIN;\nDROP TABLE #;\nCOMMIT;\n",
		"BEGIN;\nDROP TABLE #;\nCOMMIT;\n\n",
		"BEGIN;\nDROP TABLE #;\nCOMMIT;\n",
		"\nmsgid \"#\"\nmsgstr \"\"\n",
		"\r\nmsgid \"#\"\r\nmsgstr \"\"\r\n",
		"\n```sh\nmake #\n```\n",
		"\nUSER root\nRUN install #\nUSER app\n",
		"SELECT #\nGO\n",
		"\n\ndef #():\n    pass\n",
	}
	for _, form := range forms {
		block := func(name string) string { return strings.ReplaceAll(form, "#", name) }
		for _, committed := range []string{"first\n", "first\n" + block("old")} {
			for _, bobsBlock := range []string{block("bob"), "\nbob\n"} {
				for _, bobIsAbove := range []bool{false, true} {
					t.Run(fmt.Sprintf("%q", committed+bobsBlock), func(t *testing.T) {
						partBlocks(t, committed, block("ann"), bobsBlock, bobIsAbove)
					})
				}
			}
		}
	}
}

// partBlocks has ann and then bob add a block after the committed text, and takes each block alone.
func partBlocks(t *testing.T, committed, anns, bobs string, bobIsAbove bool) {
	both := committed + anns + bobs
	if bobIsAbove {
		both = committed + bobs + anns
	}
	alone := map[string]string{"ann": committed + anns, "bob": committed + bobs}
	for writer, other := range map[string]string{"ann": "bob", "bob": "ann"} {
		start := func() *memoryTree {
			m := newMemoryTree(t, "file", committed)
			m.edit("ann", committed+anns)
			m.edit("bob", both)
			return m
		}
		// Nothing tells whose a blank line between two blocks is.
		same := func(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
		if m := start(); !m.commitMine(writer) || !same(m.head(), alone[writer]) {
			t.Errorf("of %q, %s committed %q (%v)", both, writer, m.head(), m.refusal)
		}
		if m := start(); !m.discard(writer) || !same(m.disk(), alone[other]) {
			t.Errorf("of %q, %s's discard left %q (%v)", both, writer, m.disk(), m.refusal)
		}
	}
}
