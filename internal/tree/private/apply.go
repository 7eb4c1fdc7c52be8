package private

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// apply makes a hook's edits in the shared tree. When committing, a staged edit that does not merge stops them all.
// Any other that does not merge is left out, with a warning.
func (t *Tree) apply(ctx context.Context, hook string, edits []hookEdit, committing bool) error {
	var paths []string
	required := false
	for _, edit := range edits {
		paths, required = append(paths, edit.path), required || edit.staged
	}
	release, err := landing.Hold(ctx, t.w, paths)
	if err != nil {
		return t.notApplied(hook, err, required && committing)
	}
	defer release()
	draft := landing.NewDraft(t.w, "before the "+hook+" hook")
	for _, edit := range edits {
		switch err := t.plan(ctx, draft, hook, edit, committing); {
		case err == nil:
		case edit.staged && committing:
			return t.refuseEdit(hook, edit, err)
		default:
			t.w.Console.Warn("the %s hook's change to %s was not brought back: %v",
				hook, t.w.Paths.Shown(edit.path), err)
		}
	}
	if err := draft.Apply(ctx); err != nil {
		return t.notApplied(hook, err, required && committing)
	}
	if changed := draft.Paths(); len(changed) > 0 {
		t.w.Console.Note("the %s hook changed %s, here too", hook, text.Some(t.w.Paths.AllTyped(changed), 5))
	}
	return nil
}

// notApplied reports a failure to write a hook's edits: as an error if a commit needs them, and else as a warning.
func (t *Tree) notApplied(hook string, cause error, required bool) error {
	if required {
		return fmt.Errorf("the %s hook's changes cannot be brought back: %w", hook, cause)
	}
	t.w.Console.Warn("the %s hook's changes were not brought back: %v", hook, cause)
	return nil
}

// plan adds an edit to a draft as the caller's: for certain in a file of the commit, and else only likely.
func (t *Tree) plan(ctx context.Context, draft *landing.Draft, hook string, edit hookEdit, committing bool) error {
	if err := t.admit(edit, nil); err != nil {
		return err
	}
	now, err := landing.Read(t.w, edit.path)
	if err != nil {
		return err
	}
	change := landing.Change{
		Path: edit.path, Base: edit.base, Wanted: edit.after, Source: landing.FromHook, BaseBlob: edit.blob,
	}
	switch isLedger := t.w.Config.Files.Ledgers.Match(edit.path); {
	case isLedger && edit.staged && committing: // committed entries come before the uncommitted
		change.Source = landing.FromElsewhere
	case isLedger:
		change.Source = landing.FromAppends
	case t.isOwnHooksOutput(edit, now.Version):
		change.Base, change.Wanted = now, edit.following(now)
	}
	event := journal.Event{Kind: journal.Run, Note: "the " + hook + " hook", ByHook: true, Likely: !edit.inCommit}
	return draft.Merge(ctx, change, event)
}

// admit fails if the shared tree has no place for an edit's file, or a rule forbids the edit.
// The files in leaving are deleted first. Otherwise it journals the access that a guarded file is to be made with.
func (t *Tree) admit(edit hookEdit, leaving git.PathSet) error {
	if edit.unfit != nil {
		return edit.unfit
	}
	if landing.CheckParents(t.w, edit.path, leaving) != nil || t.staysDirectory(edit.path, leaving) {
		return &landing.Collision{}
	}
	rewriting := rules.Rewriting{Path: edit.path, By: "this", Old: edit.base.Content, New: edit.after.Content}
	if problem := rules.Rewrite(t.w, rewriting); problem != nil && edit.after.Exists() {
		return problem
	}
	return t.w.Journal.NoteAccess(edit.guarded)
}

// staysDirectory reports whether the shared tree has a directory at a path once some files have been deleted.
func (t *Tree) staysDirectory(dir string, leaving git.PathSet) bool {
	if !disk.IsDir(t.w.Repo.Abs(dir)) {
		return false
	}
	entries, err := os.ReadDir(t.w.Repo.Abs(dir))
	return err != nil || len(entries) == 0 || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		below := dir + "/" + entry.Name()
		return t.staysDirectory(below, leaving) || !entry.IsDir() && !leaving[below]
	})
}

// isOwnHooksOutput reports whether only the caller's earlier hooks have changed a file from an edit's base,
// as when a commit that failed is tried again.
func (t *Tree) isOwnHooksOutput(edit hookEdit, now snapshot.Version) bool {
	for _, event := range slices.Backward(t.w.Journal.Latest(edit.path)) {
		ranInSharedTree := !event.Began.IsZero() // where somebody may have saved the file meanwhile
		byOwnHook := event.ByHook && !ranInSharedTree && event.Writer == t.w.Writer
		if now == edit.base.Version || event.After != now || !byOwnHook {
			break
		}
		now = event.Before
	}
	return now == edit.base.Version
}

// following returns what the edit makes of a file that holds the hooks' earlier output. As a rule it replaces that.
// But a hook that adds to the end of a file outside the commit, such as a log, was not shown what it added before.
func (e hookEdit) following(earlier snapshot.File) snapshot.File {
	added, addsNow := bytes.CutPrefix(e.after.Content, e.base.Content)
	keepsLog := !e.inCommit && len(e.base.Content) > 0 && addsNow && bytes.HasPrefix(earlier.Content, e.base.Content)
	if !keepsLog || bytes.HasPrefix(e.after.Content, earlier.Content) {
		return e.after
	}
	return snapshot.NewFile(slices.Concat(earlier.Content, added), e.after.Mode)
}

func (t *Tree) refuseEdit(hook string, edit hookEdit, cause error) error {
	name, base := t.w.Paths.Shown(edit.path), edit.base.Content
	problem := failure.New(failure.Conflict, "the %s hook's change to %s cannot be brought back: %w",
		hook, name, cause).
		About(edit.path).
		Show(lines.Unified(name, name+" (after the hook)", base, edit.after.Content, failure.LongestDiff))
	if collision := landing.Collided(cause); collision != nil && collision.Now.Exists() {
		problem.Show(lines.Unified(name, name+" (on disk)", base, collision.Now.Content, failure.LongestDiff))
	}
	return problem.Fix("make the hook's change to the file by hand, then run the same command again").
		Fix("or have the other lines committed first; see whose they are: cotenant who --lines %s",
			t.w.Paths.Arguments(edit.path))
}
