package lockfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/proc"
)

// ErrNotGate reports that a Gate's path names a file with other content, which is left alone.
var ErrNotGate = errors.New("not a gate file of a known version")

const gateMarker = "cotenant-gate 1 last-run "

// never is the mtime of a gate that no run has passed.
var never = time.Unix(0, 0)

type gateRecord struct {
	pid      int
	lastRun  time.Time
	ours     bool // the file's text names the last run, so the mtime may be a killed run's
	misdated bool // the mtime is later than the last run
}

func gateText(pid int, lastRun time.Time) string {
	holder, nanos := "", int64(0)
	if pid != 0 {
		holder = strconv.Itoa(pid)
	}
	if !lastRun.IsZero() {
		nanos = lastRun.UnixNano()
	}
	return fmt.Sprintf("%s\n%s%d\n", holder, gateMarker, nanos)
}

func readGate(path string) (gateRecord, error) {
	if _, err := statRegular(path); err != nil {
		return gateRecord{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return gateRecord{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, 256))
	if err != nil {
		return gateRecord{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return gateRecord{}, err
	}
	first, rest, _ := strings.Cut(string(content), "\n")
	record := gateRecord{lastRun: info.ModTime()}
	if first = strings.TrimSpace(first); first != "" {
		record.pid, err = strconv.Atoi(first)
	}
	second, _, _ := strings.Cut(rest, "\n")
	if stamp, ours := strings.CutPrefix(second, gateMarker); ours && err == nil {
		var nanos int64
		nanos, err = strconv.ParseInt(stamp, 10, 64)
		// A kill can only leave the mtime too late. An earlier mtime was set on purpose.
		named := time.Unix(0, nanos)
		record.ours, record.misdated = true, named.Before(record.lastRun)
		if record.misdated {
			record.lastRun = named
		}
	}
	hasForeignText := !record.ours && strings.TrimSpace(rest) != ""
	if err != nil || hasForeignText {
		return gateRecord{}, fmt.Errorf("%q is %w", path, ErrNotGate)
	}
	if record.lastRun.Equal(never) {
		record.lastRun = time.Time{}
	}
	return record, nil
}

// heldByBarePID honours programs that only write their PID. A process that
// started after the file was written has merely been given the same number.
func (r gateRecord) heldByBarePID() bool {
	if r.ours || r.pid <= 0 || r.pid == os.Getpid() {
		return false
	}
	const clockSlack = 50 * time.Millisecond
	process, alive := proc.Find(r.pid)
	return alive && process.Started.Before(r.lastRun.Add(clockSlack))
}
