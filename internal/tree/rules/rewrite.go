package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// A Rewriting is a change that is about to be made to a file, on disk or in a commit.
type Rewriting struct {
	Path     string
	By       string // for a sentence, as in "this commit"
	Old, New []byte
	// Unforeseen is set if New cannot be told. Old is then not looked at.
	Unforeseen bool
	// MayInsert reports whether lines may go in ahead of a ledger's last. It may be nil, and is asked only if some do.
	MayInsert func() bool
	// OnPurpose is the command that makes the change with a reason. The default is cotenant write.
	OnPurpose string
}

// Rewrite refuses a change that takes a line from a ledger or a changelog, or puts one ahead of a ledger's last.
// It returns nil if the change may be made.
func Rewrite(w *workspace.Workspace, change Rewriting) *failure.Error {
	name := w.Paths.Shown(change.Path)
	onPurpose := cmp.Or(change.OnPurpose, w.Paths.Offer("write", change.Path)+" --rewrite-ledger REASON")
	switch w.Config.KindOf(change.Path) {
	case config.Ledger:
		if harm := change.harmToLedger(); harm != "" {
			return refuse("%s is a ledger, and %s %s", name, change.By, harm).About(change.Path).
				Fix("leave the old lines as they were, and add an entry: %s TEXT",
					w.Paths.Offer("append", change.Path)).
				Fix("for a typo or a rotation, once you have read it: %s", onPurpose)
		}
	case config.Changelog:
		// Lines may go anywhere in a changelog, so a change that cannot be foreseen is left to the commit.
		if line := lines.FirstRemoved(change.Old, change.New); line > 0 && !change.Unforeseen {
			return refuse("%s is a changelog, and %s removes or alters its line %d", name, change.By, line).
				About(change.Path).
				Fix("leave the old lines as they were, and add an entry: %s --under HEADING TEXT",
					w.Paths.Offer("append", change.Path)).
				Fix("for a typo or a release, once you have read it: %s", onPurpose)
		}
	}
	return nil
}

// harmToLedger ends a sentence about what the change does to a ledger, or is "" if the ledger only grows.
func (r Rewriting) harmToLedger() string {
	if r.Unforeseen {
		return "would rewrite it"
	}
	switch line := lines.FirstLost(r.Old, r.New); {
	case line == 0:
		return ""
	case removesLines(r.Old, r.New):
		return fmt.Sprintf("removes or alters its line %d", line)
	case r.MayInsert != nil && r.MayInsert():
		return ""
	default:
		return fmt.Sprintf("inserts before its line %d", line)
	}
}

func removesLines(old, next []byte) bool {
	hunks := lines.Diff(lines.Split(old), lines.Split(next))
	return slices.ContainsFunc(hunks, func(hunk lines.Hunk) bool { return hunk.OldEnd > hunk.OldStart })
}
