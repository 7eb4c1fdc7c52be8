package lockfile

import (
	"errors"
	"os"
	"time"

	"github.com/cotenant/cotenant/internal/system/proc"
)

// drain waits for the programs that were queued for a replaced file's lock, and closes that file.
// flock(1) does not notice that the file it waited for has lost its name, so such
// a script is alone only while the caller goes on holding the new file's lock.
func drain(replaced *os.File) {
	const (
		patience = 10 * time.Second       // for a script to finish
		grace    = 250 * time.Millisecond // for whoever has the file open to turn out not to be a mere reader
	)
	defer replaced.Close()
	start := time.Now()
	lastHeld := start
	for pause := 50 * time.Microsecond; time.Since(start) < patience; pause = min(2*pause, 5*time.Millisecond) {
		if errors.Is(lock(replaced, false), errHeld) {
			lastHeld = time.Now()
		} else {
			unlock(replaced)
			if !proc.OpenElsewhere(replaced) || time.Since(lastHeld) > grace {
				return
			}
		}
		time.Sleep(pause)
	}
}
