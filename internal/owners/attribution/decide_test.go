package attribution

import (
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
)

func TestDecide(t *testing.T) {
	began := time.Unix(100, 0)
	call := func(writer string, kind journal.Kind, edits ...func(*Candidate)) Candidate {
		c := Candidate{Call: journal.Call{Writer: writer, Kind: kind, Started: began, Seq: 1}}
		for _, edit := range edits {
			edit(&c)
		}
		return c
	}
	names := func(c *Candidate) { c.Named = []string{"f"} }
	namesAnother := func(c *Candidate) { c.Named = []string{"g"} }
	anywhere := func(c *Candidate) { c.Anywhere = true }
	expects := func(c *Candidate) { c.Expected = map[string]string{"f": "new"} }
	notMade := func(c *Candidate) { c.Missing = 2 }
	killed := func(c *Candidate) { c.Killed = true }
	movesThere := func(c *Candidate) { c.Moves = map[string]string{"f": "old"} }
	startsLater := func(c *Candidate) { c.Started, c.Seq = began.Add(time.Minute), 2 }
	const edit, shell, run = journal.Edit, journal.Shell, journal.Run

	for _, c := range []struct {
		name      string
		own       Candidate
		others    []Candidate
		didNotRun bool
		deleted   bool
		want      string
	}{
		{name: "it names the file", own: call("ann", shell, names), want: "ann"},
		{name: "it may not have run", own: call("ann", shell, names), didNotRun: true, want: "likely ann"},
		{name: "it may write anywhere", own: call("ann", shell, anywhere), want: "likely ann"},
		{name: "it cannot write the file", own: call("ann", shell, namesAnother), want: "left alone"},
		{name: "a run that was told of other files", own: call("ann", run, namesAnother, anywhere), want: "stray likely ann"},
		{name: "the content is what it expected", own: call("ann", edit, names, expects), others: []Candidate{call("bob", shell, names)}, want: "ann"},
		{name: "the content is what another expected", own: call("ann", shell, names), others: []Candidate{call("bob", edit, names, expects)}, want: "left alone"},
		{name: "a declined edit", own: call("ann", edit, names, notMade), didNotRun: true, want: "left alone"},
		{name: "beside an edit that is still to run", own: call("ann", shell, names), others: []Candidate{call("bob", edit, names, notMade)}, want: "ann"},
		{name: "both name the file", own: call("ann", shell, names), others: []Candidate{call("bob", shell, names)}, want: "likely ann bob"},
		{name: "both may write anywhere", own: call("ann", shell, anywhere), others: []Candidate{call("bob", shell, anywhere)}, want: "likely ann bob"},
		{name: "the other began after the write", own: call("ann", shell, names), others: []Candidate{call("bob", shell, names, startsLater)}, want: "ann"},
		{name: "named, beside a call that may write anywhere", own: call("ann", shell, names), others: []Candidate{call("bob", shell, anywhere)}, want: "likely ann"},
		{name: "a run, beside one", own: call("ann", run, names), others: []Candidate{call("bob", shell, anywhere)}, want: "ann"},
		{name: "a move, beside one", own: call("ann", shell, names, movesThere), others: []Candidate{call("bob", shell, anywhere)}, want: "ann"},
		{name: "a deletion, beside one", own: call("ann", shell, names), others: []Candidate{call("bob", shell, anywhere)}, deleted: true, want: "ann"},
		{name: "only the other names the file", own: call("ann", shell, anywhere), others: []Candidate{call("bob", shell, names)}, want: "likely bob"},
		{name: "only another's run names the file", own: call("ann", shell, anywhere), others: []Candidate{call("bob", run, names)}, want: "left alone"},
		{name: "a killed run", own: call("ann", run, names, killed), didNotRun: true, want: "likely ann"},
		{name: "a killed run, and the next one", own: call("ann", run, names, killed), others: []Candidate{call("ann", run, names, anywhere, startsLater)}, didNotRun: true, want: "left alone"},
	} {
		change := Change{Path: "f", After: version("new"), Written: began.Add(time.Second)}
		if c.deleted {
			change = Change{Path: "f"}
		}
		event, recorded := Decide(change, c.own, !c.didNotRun, c.others)
		got := strings.Join(event.Writers(), " ")
		if event.Likely {
			got = "likely " + got
		}
		if event.Stray {
			got = "stray " + got
		}
		if !recorded {
			got = "left alone"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
