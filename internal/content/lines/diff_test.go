package lines_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cotenant/cotenant/internal/content/lines"
)

func numbered(prefix string, count, period int) []string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprintln(prefix, i%period)
	}
	return texts
}

func TestLongTextsGetSmallHunksThatFit(t *testing.T) {
	const length = 30_000
	distinct, repeated := numbered("line", length, length), numbered("line", length, 7)
	everyNth := func(texts []string, n int) []string {
		changed := slices.Clone(texts)
		for at := 0; at < len(texts); at += n {
			changed[at] = "changed\n"
		}
		return changed
	}
	shuffled := slices.Clone(distinct)
	rand.New(rand.NewPCG(1, 1)).Shuffle(length, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for name, c := range map[string]struct {
		old, next []string
		most      int // lines deleted and added
	}{
		"scattered":            {distinct, everyNth(distinct, 1000), 60},
		"dense":                {distinct, everyNth(distinct, 3), 20_000},
		"repeated lines":       {repeated, everyNth(repeated, 1000), 60},
		"dense and repeated":   {repeated, everyNth(repeated, 20), 3000},
		"a long block":         {distinct, slices.Insert(everyNth(distinct, length-1), 50, numbered("new", 5000, 5000)...), 5004},
		"nothing in common":    {distinct, numbered("other", length, length), 2 * length},
		"in a different order": {distinct, shuffled, 2 * length},
	} {
		var patched []string
		done, size := 0, 0
		for _, h := range lines.Diff(c.old, c.next) {
			patched = append(append(patched, c.old[done:h.OldStart]...), c.next[h.NewStart:h.NewEnd]...)
			done, size = h.OldEnd, size+h.OldEnd-h.OldStart+h.NewEnd-h.NewStart
		}
		if !slices.Equal(append(patched, c.old[done:]...), c.next) || size > c.most {
			t.Errorf("%s: the hunks do not fit, or have %d lines for at most %d", name, size, c.most)
		}
	}
}
