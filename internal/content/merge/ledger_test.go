package merge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func ledgerOf(entries string) []byte { return []byte(strings.ReplaceAll(entries, ",", "\n")) }

func TestJoinLedgers(t *testing.T) {
	for name, c := range map[string][4]string{ // base, theirs, ours, merged
		"same text":           {"1,", "1,ok,", "1,ok,", "1,ok,ok,"},
		"new on both sides":   {"", "# Log,,ok,", "# Log,,ok,", "# Log,,ok,ok,"},
		"fresh title on both": {"# May,1,", "# June,u,", "# June,e,", "# June,u,e,"},
		"title kept":          {"# Log,1,2,", "# Log,u,", "# Log,1,2,e,", "# Log,u,e,"},
		"typo mended":         {"1,tpyo,3,", "1,typo,3,", "1,tpyo,3,e,", "1,typo,3,e,"},
		"typo mended twice":   {"1,tpyo,3,", "1,typo,3,u,", "1,typo,3,e,", "1,typo,3,u,e,"},
		"torn base":           {"1,2", "1,2,u,", "1,2,e", "1,2,u,e,"},
		"line ends converted": {"1\r,", "1\r,u\r,", "1,e,", "1,u\r,e,"},
		"rewritten twice":     {"1,2,3,", "1,x,3,", "1,y,3,", ""},
	} {
		merged, clean := JoinLedger(Sides{Base: ledgerOf(c[0]), Theirs: ledgerOf(c[1]), Ours: ledgerOf(c[2]), Diverged: true})
		if want := ledgerOf(c[3]); string(merged) != string(want) || clean != (len(want) > 0) {
			t.Errorf("%s: got %q, %v; want %q", name, merged, clean, want)
		}
	}
}

func TestMergeLedgerTakesEntriesSeenTwiceOnce(t *testing.T) {
	merged, _ := JoinLedger(Sides{Base: ledgerOf("1,"), Theirs: ledgerOf("1,2,"), Ours: ledgerOf("1,2,3,")})
	if string(merged) != "1\n2\n3\n" {
		t.Fatalf("got %q", merged)
	}
}

func TestJoinLedgersKeepsEachEntryOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var base []string
		for i := range random.IntN(6) {
			base = append(base, fmt.Sprintln("old", i))
		}
		side := func() (rotated int, added []string) {
			for range random.IntN(4) {
				added = append(added, fmt.Sprintln("new", random.IntN(3)))
			}
			return random.IntN(2) * random.IntN(len(base)+1), added
		}
		join := func(parts ...[]string) []byte { return []byte(strings.Join(slices.Concat(parts...), "")) }
		theirCut, theirNew := side()
		ourCut, ourNew := side()
		theirs, ours := join(base[theirCut:], theirNew), join(base[ourCut:], ourNew)
		merged, clean := JoinLedger(Sides{Base: join(base), Theirs: theirs, Ours: ours, Diverged: true})
		if want := join(base[max(theirCut, ourCut):], theirNew, ourNew); !clean || string(merged) != string(want) {
			t.Fatalf("base %q, theirs %q, ours %q: got %q, want %q", base, theirs, ours, merged, want)
		}
	}
}
