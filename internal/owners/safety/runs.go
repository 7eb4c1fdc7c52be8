package safety

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
)

// A run is the time for which an agent's call was open.
type run struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// runs tell a command's output from the data that was there: the output was written during one of them.
type runs struct {
	Runs []run `json:"runs"`
}

func (r runs) include(written time.Time) bool {
	return slices.ContainsFunc(r.Runs, func(one run) bool { return written.After(one.From) && written.Before(one.To) })
}

func (n *Net) runsFile() string { return filepath.Join(n.mirror.Dir, "runs.json") }

// noteRun remembers a call that has ended, for the cast that will first see its output.
func (s *session) noteRun(call *openCall, ended time.Time) {
	const mostKept = 8
	if call.Began.IsZero() {
		return
	}
	known, _, _ := record.Load[runs](s.runsFile())
	known.Runs = append(known.Runs[max(0, len(known.Runs)-mostKept+1):], run{call.Began, ended})
	_ = record.Save(s.runsFile(), known) // without it the output counts as data, and is kept longer
}

// recentRuns returns the calls that ended last, and the start of those that are open.
// A call that stays open for hours must not make output of all that is written meanwhile.
func (s *session) recentRuns() runs {
	const longest = 10 * time.Minute
	known, _, _ := record.Load[runs](s.runsFile())
	for _, call := range s.calls {
		if call.Process == "" {
			known.Runs = append(known.Runs, run{call.Began, call.Began.Add(longest)})
		}
	}
	return known
}
