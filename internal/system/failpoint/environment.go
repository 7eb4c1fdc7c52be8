//go:build failpoints

package failpoint

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
)

// COTENANT_FAILPOINT is ACTION:PREFIX[:N]. At the Nth step whose name starts
// with PREFIX, "kill" ends the process as kill -9 would and "fail" returns an error.
func init() {
	action, rest, _ := strings.Cut(os.Getenv("COTENANT_FAILPOINT"), ":")
	if action == "" {
		return
	}
	prefix, count, _ := strings.Cut(rest, ":")
	nth, _ := strconv.ParseInt(count, 10, 64)
	var reached atomic.Int64
	Handler = func(step string) error {
		if !strings.HasPrefix(step, prefix) || reached.Add(1) != max(nth, 1) {
			return nil
		}
		fmt.Fprintln(os.Stderr, "failpoint reached:", step)
		if self, err := os.FindProcess(os.Getpid()); err == nil && action == "kill" && self.Kill() == nil {
			select {}
		}
		return fmt.Errorf("injected failure at %s", step)
	}
}
