package files

import (
	"cmp"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A staleWrite is a write by a caller that has not seen the file as it now is.
type staleWrite struct {
	base, now snapshot.File // as the caller read the file, and as it is
	wanted    []byte
	baseKnown bool
	unread    bool // the caller has read no version of the file
	merging   bool // the caller asked for a merge
}

// refuseStale shows both sides of a stale write, and keeps the text that was not written.
func (t *Target) refuseStale(write staleWrite) error {
	problem := t.explainStale(write)
	show := func(fromLabel, toLabel string, from, to []byte) {
		problem.Show(lines.Unified(fromLabel, toLabel, from, to, failure.LongestDiff))
	}
	if write.baseKnown {
		show("as you read it", "on disk now", write.base.Content, write.now.Content)
		show("as you read it", "what you wanted", write.base.Content, write.wanted)
	} else {
		show("on disk now", "what you wanted", write.now.Content, write.wanted)
	}
	rejected := snapshot.NewFile(write.wanted, cmp.Or(write.now.Mode, git.ModeFile))
	switch kept, err := recorder.Preserve(t.Workspace, t.Path, rejected, journal.Rejected); {
	case err != nil:
		t.Workspace.Console.WarnIfUnjournalled(err)
	case t.isLedger():
		problem.Fix("your text is kept as %s: cotenant backup list %s", text.Short(kept.ID), t.argument())
	default:
		problem.Fix("your text is kept; to overwrite the file with it: cotenant backup restore %s %s",
			t.argument(), text.Short(kept.ID))
	}
	return problem
}

func (t *Target) explainStale(write staleWrite) *failure.Error {
	name := text.Name(t.Name)
	switch {
	case write.unread && !t.Workspace.Named():
		return failure.New(failure.Conflict,
			"%s exists, and a caller with no name must say which version it read; nothing was written", name).
			Fix("pass --if-match with the sha256 from: cotenant read --json %s", t.argument())
	case write.unread:
		return failure.New(failure.Conflict, "%s exists and you have not read it; nothing was written", name).
			Fix("read it, then write again: cotenant read %s", t.argument())
	case !write.now.Exists():
		return failure.New(failure.Conflict, "%s was deleted since you read it; nothing was written", name).
			Fix("to make it again all the same: cotenant write %s --take", t.argument())
	}
	by := attribution.Since(t.Workspace, t.Path, write.base.Version, write.now).Describe(t.Workspace.Writer)
	problem := failure.New(failure.Conflict, "%s was changed by %s since you read it; nothing was written", name, by).
		Fix("read it again and redo your change: cotenant read %s", t.argument())
	switch {
	case t.isLedger():
		problem.Fix("or add only your entry: cotenant append %s TEXT", t.argument())
	case write.merging:
		problem.Reason += ", as the two changes do not merge"
		problem.AskThePerson()
	case write.baseKnown:
		problem.Fix("or repeat the write with --merge")
	}
	return problem
}
