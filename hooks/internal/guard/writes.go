package guard

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// checkRewrite describes a change to a ledger or a changelog to the rules. result is the new content, if foreseen.
func (t *tree) checkRewrite(by, path, result string, foreseen bool) error {
	if broken := t.w.Config.Unknown(path); broken != nil {
		return t.checkMaybeLedger(by, path, result, broken)
	}
	if !t.w.Config.OnlyGrows(path) || t.w.Stamp(path).Size == 0 {
		return nil
	}
	now, err := snapshot.Read(t.w.Repo.Abs(path))
	unread := err != nil || !now.Exists() || now.Oversized()
	rewriting := rules.Rewriting{
		Path: path, By: by, Old: now.Content, New: []byte(result), Unforeseen: !foreseen || unread,
	}
	if refusal := rules.Rewrite(t.w, rewriting); refusal != nil {
		return refusal
	}
	return nil
}

// checkMaybeLedger lets a file only grow while a broken configuration may have been meant to make it a ledger.
// A result that was not foreseen is "".
func (t *tree) checkMaybeLedger(by, path, result string, broken error) error {
	now, err := snapshot.Read(t.w.Repo.Abs(path))
	if err != nil || lines.FirstLost(now.Content, []byte(result)) == 0 {
		return err
	}
	refusal := deny("%s could remove lines of %s, and whether it is a ledger cannot be told: %v",
		by, t.w.Paths.Shown(path), broken).About(path)
	refusal.Fixes = failure.From(broken).Fixes
	return refusal.Fix("mend %s, which you may edit, and then do this again", config.FileName)
}

// refusePrivate denies an edit to a private tree's copy of a file.
// An agent may have taken that path from a compiler's message.
func (t *tree) refusePrivate(path string) error {
	shared := t.w.SharedRoot()
	if shared == "" {
		return nil
	}
	return deny("%s is a copy in a private tree, and a change to it would be thrown away",
		text.Name(t.w.Repo.Abs(path))).
		About(path).
		Fix("change the real file: %s", text.Quote(filepath.Join(shared, filepath.FromSlash(path))))
}

func (t *tree) refuseLive(path string) error {
	_, reason := attribution.NewLiveness(t.w, false).Why(path, t.w.Journal.Latest(path))
	if reason != "" && !t.w.Config.Communal(path) {
		return deny("%s is being written: %s", t.w.Paths.Shown(path), reason).About(path).
			Fix("work on something else, or wait and then read it again: %s", t.w.Paths.Offer("wait", path))
	}
	return nil
}

// checkRead reports whether the caller has seen this very content, and denies if somebody has changed what it last saw.
func (t *tree) checkRead(path string, now snapshot.File) (bool, error) {
	reading, found := t.w.Journal.Reading(t.w.Writer, path)
	if !found || !now.Exists() || reading.Version.ID == now.ID {
		return found, nil
	}
	since := attribution.Since(t.w, path, reading.Version, now)
	if since.OnlyBy(t.w.Writer) || t.w.Config.Files.Generated.Match(path) {
		return false, nil
	}
	t.warnings = append(t.warnings, contentKey(path, now))
	return false, deny("%s was changed by %s since you read it, and this would overwrite that",
		t.w.Paths.Shown(path), since.Describe(t.w.Writer)).About(path).
		Fix("read it again, then redo your change: %s", t.w.Paths.Offer("read", path))
}

// edit judges a change by an agent's own tool. It denies a whole-file write over work that the caller has not seen,
// a rewrite of a ledger, and an edit to a file that somebody else is writing.
func (s *Session) edit(ctx context.Context, edit effects.Edit) error {
	t, path := s.locateAnywhere(ctx, edit.File, true, always)
	if t == nil {
		return nil
	}
	if err := t.refusePrivate(path); err != nil {
		return err
	}
	now, err := snapshot.Read(t.w.Repo.Abs(path))
	if err != nil {
		return err
	}
	result, foreseen := edit.Result(string(now.Content))
	if foreseen && !now.Oversized() {
		t.Foreseen[path], t.edited[path], t.forecasts[path] = result, true, forecast{now.Version, edit.Result}
	}
	if foreseen { // an edit that cannot be foreseen does not apply, and its tool will say so
		if err := t.checkRewrite("this edit", path, result, true); err != nil {
			return err
		}
	}
	if t.w.Config.Files.Ledgers.Match(path) { // it only adds entries, which needs no read
		return nil
	}
	changesNothing := foreseen && result == string(now.Content)
	if err := t.refuseLive(path); err != nil || !edit.Whole || changesNothing {
		return err
	}
	if now.Exists() {
		t.Overwrites = append(t.Overwrites, path)
	}
	// Only a file that the caller has not read costs a git call.
	if seen, err := t.checkRead(path, now); err != nil || seen || t.w.Stamp(path).Size == 0 {
		return err
	}
	return t.replace(ctx, effects.Write{By: "this write", How: effects.Overwriting}, path)
}

// write judges a shell command's change to one file.
func (s *Session) write(ctx context.Context, write effects.Write) error {
	if disk.IsMisread(write.File) { // as in 2>nul, by which nobody means a file; if there is one, the net has it
		return nil
	}
	t, path := s.locateWritten(ctx, write)
	if t == nil {
		return nil
	}
	if t.foresee(path, write); write.How == effects.Touching {
		return nil
	}
	if err := t.refusePrivate(path); err != nil {
		return err
	}
	t.edited[path] = write.Patch
	t.replaced[path] = t.replaced[path] || write.How == effects.Overwriting
	if !disk.Exists(write.File) || disk.IsDir(t.w.Repo.Abs(path)) {
		return nil
	}
	if write.How != effects.Appending {
		result, foreseen := t.Foreseen[path]
		if write.Derived { // or the verdict would depend on which sed the machine has
			result, foreseen = "", false
		}
		if err := t.checkRewrite(write.By, path, result, foreseen); err != nil {
			return err
		}
	}
	if err := t.refuseLive(path); err != nil || write.How != effects.Overwriting {
		return err
	}
	if !t.removed.Covers(path) {
		t.Overwrites = append(t.Overwrites, path)
	}
	return t.replace(ctx, write, path)
}

// replace judges the loss of a file's present content.
func (t *tree) replace(ctx context.Context, write effects.Write, path string) error {
	now, err := snapshot.Read(t.w.Repo.Abs(path))
	if err != nil {
		return err
	}
	if t.w.Repo.Outside {
		return t.replaceOutside(write, path, now)
	}
	entries, err := t.atRisk(ctx, []string{path})
	if err != nil {
		return err
	}
	if len(entries) > 0 && entries[0].Ignored {
		return t.replaceIgnored(write, path, now)
	}
	if seen, err := t.checkRead(path, now); err != nil {
		return err
	} else if seen {
		t.Discards = append(t.Discards, git.Paths(entries)...)
		return nil
	}
	if err = t.destroy(ctx, remover{name: write.By}, entries); failure.Is(err, failure.Refused) {
		t.warnings = append(t.warnings, contentKey(path, now))
		refusal := failure.From(err)
		readFirst := "read it first, and keep what is there: " + t.w.Paths.Offer("read", path)
		refusal.Fixes = slices.Insert(refusal.Fixes, 0, readFirst)
		return refusal
	}
	return err
}

// replaceIgnored denies overwriting, unread, an ignored file that another writer's edit tool wrote, such as .env.
// What a command wrote there is most often output, and passes.
func (t *tree) replaceIgnored(write effects.Write, path string, now snapshot.File) error {
	events := lists.Filter(t.w.Journal.Latest(path), journal.Event.HasContent)
	if len(events) == 0 || t.removed.Covers(path) {
		return nil
	}
	last := events[len(events)-1]
	if last.Kind != journal.Edit || last.After.ID != now.ID || slices.ContainsFunc(last.Writers(), t.w.ActsFor) {
		return nil
	}
	if seen, err := t.checkRead(path, now); seen || err != nil {
		return err
	}
	return deny("%s would replace the ignored file %s, which %s wrote and you have not read",
		write.By, t.w.Paths.Shown(path), writer.Labels(last.Writers())).About(path).
		Fix("to add a line to it: %s LINE", t.w.Paths.Offer("append", path)).
		Fix("or read it first, and keep what is there: %s", t.w.Paths.Offer("read", path))
}
