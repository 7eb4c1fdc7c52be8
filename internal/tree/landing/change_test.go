package landing_test

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
)

// version reads a file as a table spells it: "-" for none, "huge", or its text after "x:" or "link:" for those modes.
func version(spelled string) snapshot.File {
	if text, executable := strings.CutPrefix(spelled, "x:"); executable {
		return snapshot.NewFile([]byte(text), git.ModeExecutable)
	}
	if target, link := strings.CutPrefix(spelled, "link:"); link {
		return snapshot.NewFile([]byte(target), git.ModeSymlink)
	}
	switch spelled {
	case "-":
		return snapshot.File{}
	case "huge":
		return snapshot.File{Version: snapshot.Version{ID: "unread:99999999:1", Mode: git.ModeFile}}
	}
	return snapshot.NewFile([]byte(spelled), git.ModeFile)
}

const collides = "collides"

type mergeRow struct{ name, path, base, wanted, now, want string }

func (r mergeRow) check(t *testing.T, w *workspace.Workspace, source landing.Source) {
	t.Helper()
	change := landing.Change{Path: r.path, Base: version(r.base), Wanted: version(r.wanted), Source: source}
	got, err := change.Onto(t.Context(), w, version(r.now))
	switch {
	case r.want == collides && landing.Collided(err) != nil:
	case err != nil || got.Version != version(r.want).Version:
		t.Errorf("%s, source %d: got %q with mode %q, %v; want %q", r.name, source, got.Content, got.Mode, err, r.want)
	}
}

func withLedger(t *testing.T) *workspace.Workspace {
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "[files]\nledgers = ['log']\n")
	return inprocess.Open(d, "ann")
}

func TestEverySourceTreatsLinksSizesModesAndLineEndsAlike(t *testing.T) {
	const base, first, last, both = "1\n2\n3\n", "A\n2\n3\n", "1\n2\nZ\n", "A\n2\nZ\n"
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	w := withLedger(t)
	for _, row := range []mergeRow{
		{"apart", "f", base, first, last, both},
		{"the same line", "f", base, first, "B\n2\n3\n", collides},
		{"there already", "f", base, first, first, first},
		{"a mode set on disk stays", "f", base, first, "x:" + last, "x:" + both},
		{"a mode set on disk, and nothing else", "f", base, first, "x:" + base, "x:" + first},
		{"a wanted mode comes", "f", base, "x:" + first, last, "x:" + both},
		{"CRLF on disk stays", "f", base, first, crlf(last), crlf(both)},
		{"LF on disk stays", "f", crlf(base), crlf(first), last, both},
		{"both turn to CRLF", "f", base, crlf(first), crlf(last), crlf(both)},
		{"an untouched file becomes a link", "f", base, "link:t", base, "link:t"},
		{"a changed file does not become a link", "f", base, "link:" + first, last, collides},
		{"a link on disk is not text", "f", base, first, "link:" + last, collides},
		{"a link as the base is not text", "f", "link:" + base, first, last, collides},
		{"an untouched file is deleted", "f", base, "-", base, "-"},
		{"a changed file is not deleted", "f", base, "-", last, collides},
		{"an emptied file is not deleted", "f", base, "-", "", collides},
		{"a deleted file is not changed", "f", base, first, "-", collides},
		{"too large on disk", "f", base, first, "huge", collides},
		{"too large to come", "f", base, "huge", base, collides},
		{"too large as the base", "f", "huge", first, "", collides},
		{"a ledger that was rotated away", "log", "1\n", "-", "1\n2\n", "2\n"},
	} {
		for source := landing.FromWriter; source <= landing.FromBranch; source++ {
			row.check(t, w, source)
		}
	}
}

func TestASourceDecidesOrderAndReach(t *testing.T) {
	w := withLedger(t)
	for source, rows := range map[landing.Source][]mergeRow{
		landing.FromWriter: {
			{"its entries go last", "log", "1\n", "1\nw\n", "1\nd\n", "1\nd\nw\n"},
			{"both made the file", "f.toml", "-", "a = 1\n", "b = 2\n", "a = 1\nb = 2\n"},
		},
		landing.FromCommit: {
			{"its entries go first", "log", "1\n", "1\nw\n", "1\nd\n", "1\nw\nd\n"},
			{"an equal entry is one", "log", "1\n", "1\ne\n", "1\ne\n", "1\ne\n"},
			{"both made the file", "f.toml", "-", "a = 1\n", "secret = 2\n", collides},
			{"the next line", "f", "1\n2\n", "A\n2\n", "1\nB\n", collides},
		},
		landing.FromElsewhere: {{"an equal entry is two", "log", "1\n", "1\ne\n", "1\ne\n", "1\ne\ne\n"}},
		landing.FromAppends:   {{"an equal entry goes last", "log", "1\n", "1\ne\n", "1\ne\nd\n", "1\ne\nd\ne\n"}},
		landing.FromHook:      {{"the next line", "f", "1\n2\n", "A\n2\n", "1\nB\n", "A\nB\n"}},
		landing.FromBranch:    {{"the next line", "f", "1\n2\n", "A\n2\n", "1\nB\n", "A\nB\n"}},
	} {
		for _, row := range rows {
			row.check(t, w, source)
		}
	}
}

func TestApplyKeepsACopyAndALateWriteWhileAnotherHoldsTheQueue(t *testing.T) {
	d, ctx := testkit.Repo(t), t.Context()
	queue, err := landing.Join(ctx, inprocess.Open(d, "bob"))
	inprocess.Must(t, err)
	defer queue.Leave()

	w := inprocess.Open(d, "ann")
	draft := landing.NewDraft(w, "before a test")
	before := version("a1\na2\na3\n")
	change := landing.Change{Path: "a", Base: before, Wanted: version("x:new\na2\na3\n"), Source: landing.FromHook}
	inprocess.Must(t, draft.Merge(ctx, change, journal.Event{Kind: journal.Run}))
	d.Sh("echo late >>a")
	inprocess.Must(t, draft.Apply(ctx))

	d.Prints("test -x a && xargs <a", "new a2 a3 late")
	if kept, err := w.Store.Get(before.Version); err != nil || kept.ID != before.ID {
		t.Errorf("no copy was kept: %v", err)
	}
	if events := w.Journal.History("a"); len(events) != 1 || events[0].Writer != "ann" {
		t.Errorf("want one event by ann, got %+v", events)
	}
}
