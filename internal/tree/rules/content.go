package rules

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A LedgerPolicy is what a commit may do to a ledger.
type LedgerPolicy int

// The policies.
const (
	MayAppend LedgerPolicy = iota
	MayInsert              // as a squashed merge does
	MayRewrite
)

// LedgerPolicyOfGit is the policy for a commit that git itself makes now.
func LedgerPolicyOfGit(repo *git.Repo, operation string) LedgerPolicy {
	switch {
	case operation != "": // a merge or revert takes ledger lines as its sides have them
		return MayRewrite
	case disk.Exists(filepath.Join(repo.Dir, "SQUASH_MSG")):
		return MayInsert
	}
	return MayAppend
}

// checkContents refuses a ledger or a changelog that lost or changed a line, and a manifest that does not parse.
func (p pending) checkContents(ctx context.Context) error {
	files := p.w.Config.Files
	isLedger := func(c git.Change) bool {
		return p.Ledgers != MayRewrite && c.Old.Exists() && p.w.Config.OnlyGrows(c.Path)
	}
	isManifest := func(c git.Change) bool { return c.New.IsFile() && files.Manifests.Match(c.Path) }
	checked := lists.Filter(p.Changes, func(c git.Change) bool { return isLedger(c) || isManifest(c) })
	checked = lists.Filter(checked, func(c git.Change) bool { return p.settled(c.Path) })
	contents, err := p.contents(ctx, checked)
	for _, change := range checked {
		old, next := contents[change.Old.ID], contents[change.New.ID]
		if err == nil && isLedger(change) {
			err = p.checkLedger(ctx, change, old, next)
		}
		if err == nil && isManifest(change) {
			err = p.checkManifest(change.Path, next)
		}
	}
	return err
}

// checkLedger describes a commit's change to a ledger or a changelog to Rewrite.
func (p pending) checkLedger(ctx context.Context, change git.Change, old, next []byte) error {
	if movedWhole(change, p.Changes) {
		return nil
	}
	refusal := Rewrite(p.w, Rewriting{
		Path: change.Path, By: "this commit", Old: old, New: next,
		MayInsert: func() bool { return p.Ledgers == MayInsert || p.wereAppended(ctx, change, old, next) },
		OnPurpose: p.w.Paths.Offer("commit -m MESSAGE --rewrite-ledger REASON", git.ChangedPaths(p.Changes)...),
	})
	if refusal == nil {
		return nil
	}
	return refusal.Show(lines.Unified("committed", "to commit", old, next, failure.LongestDiff))
}

// wereAppended reports whether each line that a commit inserts in a ledger was added at the end of the file on disk.
// That is so when a commit beside a branch has taken later entries without those lines.
func (p pending) wereAppended(ctx context.Context, change git.Change, old, next []byte) bool {
	file, err := attribution.InspectAgainst(ctx, p.w, change.Path, change.Old)
	if err != nil {
		return false
	}
	woven, err := file.Weave(ctx)
	if err != nil {
		return false
	}
	appended, tails := map[string]int{}, map[*weave.Step]map[string]bool{}
	for _, line := range woven.Changes() {
		inserts := func(step *weave.Step) bool {
			if step.Kind == journal.Append || step.Kind == journal.Pull { // a pull only moves entries
				return false
			}
			if tails[step] == nil {
				tails[step] = p.addedAtEnd(step)
			}
			return !tails[step][line.Text]
		}
		if line.IsLine() && !line.Deleted && !slices.ContainsFunc(line.Authors, inserts) {
			appended[line.Text]++
		}
	}
	oldLines, nextLines := lines.Split(old), lines.Split(next)
	for _, hunk := range lines.Diff(oldLines, nextLines) {
		for _, line := range nextLines[hunk.NewStart:hunk.NewEnd] {
			text := strings.TrimRight(line, "\r\n")
			if appended[text]--; appended[text] < 0 && hunk.OldStart < len(oldLines) {
				return false
			}
		}
	}
	return true
}

// addedAtEnd returns the lines that a step put after all earlier ones. An unseen step may also hold a pull,
// which has put other entries among those.
func (p pending) addedAtEnd(step *weave.Step) map[string]bool {
	added := map[string]bool{}
	before, beforeErr := p.w.Store.Get(step.Before)
	after, err := p.w.Store.Get(step.After)
	if cmp.Or(beforeErr, err) != nil {
		return added
	}
	gained := lines.Gained(before.Content, after.Content)
	for _, line := range slices.Backward(lines.Split(after.Content)) {
		if gained[line]--; gained[line] < 0 {
			break
		}
		added[strings.TrimRight(line, "\r\n")] = true
	}
	return added
}

func (p pending) checkManifest(path string, content []byte) error {
	format := document.GuessSyntax(path, content)
	if err := format.Check(content); err != nil {
		return refuse("the manifest %s is not valid %s: %w", p.w.Paths.Shown(path), format, err).About(path).
			Fix("repair it, or look for a good copy: %s", p.w.Paths.Offer("backup list", path))
	}
	return nil
}

func movedWhole(deleted git.Change, changes []git.Change) bool {
	addsSameContent := func(c git.Change) bool { return !c.Old.Exists() && c.New.ID == deleted.Old.ID }
	return !deleted.New.Exists() && slices.ContainsFunc(changes, addsSameContent)
}
