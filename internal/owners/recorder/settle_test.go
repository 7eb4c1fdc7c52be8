package recorder_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/workspace"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// play acts out steps on the file a, and returns its history as "WRITER:CONTENT" words, with ? for likely.
//
//	ann[  ann*[  ann]   a call begins that names the file, or may write anywhere; it ends
//	=x                  something unseen writes x
//	bob=x               a cotenant command does
//	bob!x  bob?x        one is killed after its rename, or before it
func play(d *testkit.Dir, steps string) string {
	ctx, calls := d.T.Context(), map[string]journal.Call{}
	for step := range strings.FieldsSeq(steps) {
		at := strings.IndexAny(step, "[]*=!?")
		name, action, content := step[:at], step[at], step[at+1:]
		w := inprocess.Open(d, name)
		var err error
		switch {
		case action == '[':
			calls[name], err = recorder.BeginCovered(ctx, w, journal.Call{ID: "1", Kind: journal.Shell, Named: []string{"a"}}, recorder.Cover{})
		case action == '*':
			calls[name], err = recorder.BeginCovered(ctx, w, journal.Call{ID: "1", Kind: journal.Shell, Anywhere: true}, recorder.Cover{})
		case action == ']':
			_, err = recorder.Finish(ctx, w, calls[name], true)
		case name == "":
			d.Write("a", content)
		case action == '=':
			inprocess.Edit(d, name, "a", content)
		default:
			writeAndDie(d, w, content, action == '!')
		}
		inprocess.Must(d.T, err)
	}
	w := inprocess.Open(d, "")
	now, err := w.Journal.Observe("a", w.Repo.Abs("a"), w.Journal.History)
	inprocess.Must(d.T, err)
	var words []string
	for i, event := range now.History {
		file, _ := w.Store.Get(event.After)
		words = append(words, strings.Join(event.Writers(), "+")+":"+string(file.Content)+map[bool]string{true: "?"}[event.Likely])
		if i > 0 && event.Position() <= now.History[i-1].Position() {
			d.T.Errorf("event %d is out of order", i)
		}
	}
	return strings.Join(words, " ")
}

func writeAndDie(d *testkit.Dir, w *workspace.Workspace, content string, renamed bool) {
	before, _ := snapshot.Read(w.Repo.Abs("a"))
	after := snapshot.NewFile([]byte(content), git.ModeFile)
	history, err := w.Journal.Lock("a", w.Repo.Abs("a"))
	inprocess.Must(d.T, errors.Join(err, w.Store.Put(after)))
	defer history.Release()
	inprocess.Must(d.T, history.Intend(journal.Event{Kind: journal.Write, Path: "a", Writer: w.Writer, Before: before.Version, After: after.Version}))
	if renamed {
		d.Write("a", content)
	}
}

func TestHistories(t *testing.T) {
	for steps, want := range map[string]string{
		"ann[ =x ann]":             "ann:x",
		"ann[ ann]":                "",
		"ann*[ =x ann]":            "ann:x?",
		"ann*[ bob=x ann]":         "bob:x",
		"ann[ =x bob=y ann]":       "ann:x bob:y",
		"ann[ bob=x =y cat=z ann]": "bob:x ann:y cat:z",
		"ann[ bob[ =x ann] bob]":   "ann+bob:x?",
		// Bob read the file in the middle of the change that Ann records.
		"=w ann*[ =x bob*[ =y ann] bob]": "ann+bob:y?",
		"bob!x":                          "bob:x",
		"bob?x":                          "",
		"bob!x cat=y":                    "bob:x cat:y",
		"bob?x cat=y":                    "cat:y",
		"ann*[ bob!x ann]":               "bob:x",
		"bob?x ann[ =y ann]":             "ann:y",
		"ann*[ =x bob?never cat=y ann]":  "ann:x? cat:y",
		"bob!x ann*[ =y ann]":            "bob:x ann:y?",
		// If a program that takes no lock writes next, a killed write counts as made: its lines may be in there.
		"ann*[ bob!x =y ann]": "bob:x ann:y?",
		"ann*[ bob?x =y ann]": "bob:x ann:y?",
	} {
		t.Run(steps, func(t *testing.T) {
			t.Parallel()
			if got := play(testkit.Repo(t), steps); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestOrderOutlastsAClockThatStepsBack(t *testing.T) {
	d := testkit.Repo(t)
	// As if the last position had been given out while the clock was a day ahead.
	_, err := record.Advance(filepath.Join(inprocess.Open(d, "").StateDir, "journal", "position.json"), 1, time.Now().Add(24*time.Hour).UnixNano())
	inprocess.Must(t, err)
	if got := play(d, "bob=w ann[ =x cat=y ann]"); got != "bob:w ann:x cat:y" {
		t.Errorf("got %q", got)
	}
}

func TestAForecastFromBeforeANeighboursWriteTakesNoLineAway(t *testing.T) {
	d := testkit.Repo(t)
	w, stale := inprocess.Open(d, "ann"), snapshot.NewFile([]byte("a1\na2\na3\nann\n"), git.ModeFile)
	inprocess.Must(t, w.Store.Put(stale))
	inprocess.Edit(d, "bob", "a", "bob\na1\na2\na3\n")
	call := journal.Call{ID: "1", Kind: journal.Edit, Named: []string{"a"}, Expected: map[string]string{"a": stale.ID}}
	call, err := recorder.BeginCovered(t.Context(), w, call, recorder.Cover{})
	inprocess.Must(t, err)
	d.Write("a", "bob\na1\na2\na3\nann\n")
	events, err := recorder.Finish(t.Context(), w, call, true)
	if err != nil || len(events) != 1 || events[0].Likely {
		t.Errorf("got %+v, %v", events, err)
	}
}

func TestAChangeThatIsFoundOnBothSidesOfACommitIsRecordedOnce(t *testing.T) {
	d, ctx := testkit.Repo(t), t.Context()
	w := inprocess.Open(d, "ann")
	begin := func(writer string) journal.Call {
		call := journal.Call{ID: "1", Kind: journal.Shell, Anywhere: true}
		call, err := recorder.BeginCovered(ctx, inprocess.Open(d, writer), call, recorder.Cover{})
		inprocess.Must(t, err)
		return call
	}
	find := func(call journal.Call) []attribution.Finding {
		return recorder.Explain(w, call, true, []string{"a"}, call.Before, nil)
	}
	inprocess.Edit(d, "dan", "a", "w")
	ann, bob, cat := begin("ann"), begin("bob"), begin("cat")
	d.Write("a", "x")
	anns := find(ann)
	recorder.Record(ctx, w, journal.Event{Kind: journal.Anchor, Path: "a", After: ann.Before["a"]})
	d.Write("a", "y")
	bobs := find(bob)
	recorder.Insert(ctx, w, anns)
	if _, overtaken := recorder.Insert(ctx, w, bobs); len(overtaken) == 0 {
		t.Error("the change from w was recorded twice")
	}
	_, err := recorder.Finish(ctx, w, cat, true)
	inprocess.Must(t, err)
	if got, want := play(d, ""), "dan:w ann+bob+cat:x? ann:w ann+bob+cat:y?"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
