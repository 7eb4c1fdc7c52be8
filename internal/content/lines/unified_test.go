package lines

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// The line numbers must be exact, so each hunk is checked against both contents at the place that it names.
func TestUnifiedHunksFitBothSides(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	header := regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+)`)
	for range 3000 {
		var old, next []string
		for i := range random.IntN(40) {
			line := fmt.Sprintln("line", i%7)
			if random.IntN(10) > 0 {
				old = append(old, line)
			}
			if random.IntN(10) > 0 {
				next = append(next, line)
			}
		}
		diff := Unified("old", "new", []byte(strings.Join(old, "")), []byte(strings.Join(next, "")), 0)
		oldAt, nextAt, gained := 0, 0, 0
		for _, line := range Split([]byte(diff))[min(2, len(diff)):] {
			if start := header.FindStringSubmatch(line); start != nil {
				oldAt, _ = strconv.Atoi(start[1])
				nextAt, _ = strconv.Atoi(start[2])
				continue
			}
			inOld, inNext := line[0] != '+', line[0] != '-'
			if inOld && (oldAt > len(old) || old[oldAt-1] != line[1:]) || inNext && (nextAt > len(next) || next[nextAt-1] != line[1:]) {
				t.Fatalf("%q is out of place in:\n%s", line, diff)
			}
			if inOld {
				oldAt, gained = oldAt+1, gained-1
			}
			if inNext {
				nextAt, gained = nextAt+1, gained+1
			}
		}
		if gained != len(next)-len(old) {
			t.Fatalf("lines are missing from:\n%s", diff)
		}
	}
}
