package githook

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/writer"
)

// A pending is the commit that git is about to make.
type pending struct {
	*hook
	changes  []git.Change
	stagings journal.Stagings // with what the command line itself stages
	tracking bool             // whether stagings are being recorded at all
	merging  bool
}

// errOvertaken stands in for any verdict on an index that held another commit's changes.
var errOvertaken = failure.New(failure.Conflict, "another commit or pull was landing at the same moment; nothing was committed").
	Fix("commit again; this waits its turn: cotenant commit -m MESSAGE FILE...")

func (h *hook) checkCommit(ctx context.Context) error {
	head, err := h.w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	if err = h.checkStaged(ctx, head); err == nil {
		return nil
	}
	moving := landing.MovingFrom(h.w, head) // first, as it ends only after HEAD has moved
	if now, _ := h.w.Repo.Head(ctx); moving || now != head {
		return errOvertaken
	}
	return err
}

func (h *hook) checkStaged(ctx context.Context, head string) error {
	changes, err := h.w.Repo.Staged(ctx, head)
	if err != nil {
		return err
	}
	operation := h.w.Repo.Operation(ctx)
	p := &pending{hook: h, changes: changes, stagings: journal.Stagings{}, tracking: setup.Installed(h.w.Repo), merging: operation != ""}
	maps.Copy(p.stagings, h.w.Journal.Stagings())
	if err := p.addCommandLine(ctx); err != nil {
		return err
	}
	for _, check := range []func(context.Context) error{p.checkUndoing, p.checkDeletions, p.checkSweep, p.checkMixing, p.checkAmend, p.checkLines} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	if operation == "merge" {
		if err := rules.CheckMergedLedgers(ctx, h.w, changes); err != nil {
			return err
		}
	}
	latitude := rules.MayAppend
	if p.merging { // a merge or revert takes ledger lines as its sides have them
		latitude = rules.MayRewrite
	} else if disk.Exists(filepath.Join(h.w.Repo.Dir, "SQUASH_MSG")) {
		latitude = rules.MayInsert
	}
	return rules.CheckContents(ctx, h.w, changes, latitude)
}

// addCommandLine accounts for commit -a and commit PATH, which stage into a temporary index.
func (p *pending) addCommandLine(ctx context.Context) error {
	index := filepath.Base(p.w.Repo.Index)
	if !strings.HasSuffix(index, ".lock") {
		return nil
	}
	byPath := strings.HasPrefix(index, "next-index")
	hows := map[string]journal.How{}
	if p.command.Verb == "commit" {
		var err error
		if hows, err = p.classify(ctx, p.changes); err != nil {
			return err
		}
	}
	for _, change := range p.changes {
		how := hows[change.Path]
		if p.command.Verb != "commit" {
			how = journal.Swept
			if byPath {
				how = journal.Named
			}
		}
		known, seen := p.stagings.Of(change)
		if byPath && how == "" { // a hook staged it
			how = journal.Indirect
		}
		if how != "" && (!seen || how == journal.Named && (known.How != journal.Taken || known.Writer != p.w.Writer)) {
			p.stagings[change.Path] = journal.Staging{Blob: change.New, How: how, Writer: p.w.Writer, Command: "git commit", Time: time.Now()}
		}
	}
	return nil
}

func (p *pending) unrecorded() []git.Change {
	return slices.DeleteFunc(slices.Clone(p.changes), func(change git.Change) bool { _, seen := p.stagings.Of(change); return seen })
}

func (p *pending) checkUndoing(ctx context.Context) error {
	unrecorded := p.unrecorded()
	if p.merging || len(unrecorded) == 0 {
		return nil
	}
	head, err := p.w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	if !p.tracking { // git rm --cached cannot be told from a stale index then
		unrecorded = slices.DeleteFunc(unrecorded, func(change git.Change) bool { return !change.New.Exists() })
	}
	return p.refuseUndoing(ctx, head, unrecorded)
}

func (h *hook) refuseUndoing(ctx context.Context, head string, changes []git.Change) error {
	undoing, err := rules.Undoing(ctx, h.w, head, changes)
	if err != nil || len(undoing) == 0 {
		return err
	}
	paths := git.ChangedPaths(undoing)
	return failure.New(failure.Refused, "the index is stale: this commit would undo newer commits' changes, or delete files that are still on disk; nothing was committed").
		Show(text.List(h.w.Paths.AllTyped(paths))).Fix("bring the index up to date, then commit again: %s", h.unstaging(paths))
}

// unstaging is the command that unstages paths. A long list goes into a file,
// because a bare git reset would unstage others' files too, and end a merge.
func (h *hook) unstaging(paths []string) string {
	if len(paths) > 20 {
		const literal = ":(top,literal)"
		list := filepath.Join(h.w.StateDir, "unstage-"+record.Name(h.w.Writer))
		if disk.Publish(list, []byte(literal+strings.Join(paths, "\x00"+literal))) == nil {
			return "git reset -q --pathspec-file-nul --pathspec-from-file " + text.Quote(list)
		}
	}
	return "git reset -q " + h.w.Paths.Pathspecs(paths...)
}

func (p *pending) checkDeletions(ctx context.Context) error {
	var deleted []git.Change
	for _, change := range p.unrecorded() {
		if file := p.w.Repo.Abs(change.Path); !change.New.Exists() && !change.Unmerged && disk.Exists(file) && !disk.IsDir(file) {
			deleted = append(deleted, change)
		}
	}
	deleted, err := rules.WithoutUncommitted(ctx, p.w, "HEAD", deleted)
	onDisk := git.ChangedPaths(deleted)
	if err != nil || len(onDisk) == 0 || p.merging {
		return err
	}
	if !p.tracking { // names cannot be seen then, so only a vanished index is refused
		if left, err := p.w.Repo.IndexBlobs(ctx); err != nil || len(left) >= len(onDisk) {
			return err
		}
	}
	return failure.New(failure.Refused, "this commit would delete %s that nobody named and that are still on disk; nothing was committed", text.Count(len(onDisk), "file")).
		Show(text.List(p.w.Paths.AllTyped(onDisk))).
		Fix("put them back in the index: git reset -q").Fix("to stop tracking one, do that and then: git rm --cached FILE")
}

func (p *pending) checkSweep(ctx context.Context) error {
	// A mark outlives a commit that named the file, which git reset --soft may have taken back.
	undone := sync.OnceValue(func() journal.Landing {
		tip, _ := p.w.Repo.Resolve(ctx, "ORIG_HEAD")
		return p.w.Journal.LandingOf(tip)
	})
	var changes, older []git.Change
	for _, change := range p.changes {
		switch staging, seen := p.stagings.Of(change); {
		case !seen || staging.How != journal.Swept:
		case staging.Time.Before(undone().Time):
			older = append(older, change)
		default:
			changes = append(changes, change)
		}
	}
	older, err := rules.WithoutUncommitted(ctx, p.w, "HEAD", older)
	if changes = append(older, changes...); err != nil || len(changes) == 0 {
		return err
	}
	var swept []git.Entry
	for _, change := range changes {
		swept = append(swept, git.Entry{Path: change.Path, Head: change.Old, Staged: 'M'})
	}
	command := p.stagings[changes[len(changes)-1].Path].Command
	files, err := attribution.Inspect(ctx, p.w, swept)
	if err != nil {
		return err
	}
	if command == "git commit" && len(p.command.Operands) == 0 {
		command = "git commit -a"
	}
	own := rules.OwnPaths(p.w, files)
	amend := ""
	if p.command.Has("amend") {
		amend = "--amend "
	}
	refusal := failure.New(failure.Refused, "%s swept %s into this commit without naming them; nothing was committed", command, text.Count(len(swept), "file")).
		Show(rules.ListOwners(p.w, files)).Fix("commit the files that you mean by name: cotenant commit %s-m MESSAGE %s", amend, p.w.Paths.Arguments(own...))
	if p.merging {
		refusal.Fixes = nil
	}
	if !strings.HasPrefix(command, "git commit") {
		refusal.Fix("or unstage them, and git add yours by name: %s", p.unstaging(git.Paths(swept)))
	} else if p.merging {
		refusal.Fix("git add the files that you mean by name, then commit without -a")
	}
	return rules.Sweep(p.w, refusal)
}

func (p *pending) checkMixing(context.Context) error {
	byWriter := map[string][]string{}
	for _, change := range p.changes {
		staging, seen := p.stagings.Of(change)
		present := staging.Writer == p.w.Writer || p.w.IsActive(staging.Writer) || staging.Writer == writer.Person && time.Since(staging.Time) < p.w.Config.Live.Idle.Duration
		partOfMerge := p.merging && (staging.How == journal.Indirect || staging.How == journal.Unmerged)
		if seen && present && !partOfMerge {
			byWriter[staging.Writer] = append(byWriter[staging.Writer], change.Path)
		}
	}
	// One writer's staging, as it stands, may be committed by the person, and the person's by an agent.
	own := byWriter[p.w.Writer]
	if len(byWriter) == 0 || len(byWriter) == 1 && (own != nil || !p.w.Named() || byWriter[writer.Person] != nil) && (!p.merging || own != nil) {
		return nil
	}
	delete(byWriter, p.w.Writer)
	var rows, theirs []string
	for _, name := range slices.Sorted(maps.Keys(byWriter)) {
		for _, path := range byWriter[name] {
			rows, theirs = append(rows, fmt.Sprintf("%s (staged by %s)", p.w.Paths.Shown(path), writer.Label(name))), append(theirs, path)
		}
	}
	refusal := failure.New(failure.Refused, "this commit would mix in what %s staged; nothing was committed", writer.Labels(slices.Sorted(maps.Keys(byWriter)))).Show(text.List(rows))
	if p.merging {
		return refusal.Fix("unstage those, which leaves them on disk: git reset -q %s", p.w.Paths.Pathspecs(theirs...))
	}
	return refusal.Fix("commit only your files, which leaves theirs staged: cotenant commit -m MESSAGE %s", p.w.Paths.Arguments(own...))
}

func (p *pending) checkAmend(ctx context.Context) error {
	if p.command.Verb != "commit" || !p.command.Has("amend") || p.merging {
		return nil
	}
	return rules.CheckAmend(ctx, p.w)
}

// cameFromCommit reports whether a staging holds work that its writers have already committed.
func cameFromCommit(staging journal.Staging) bool {
	words := strings.Fields(staging.Command)
	return len(words) > 1 && slices.Contains([]string{"merge", "pull", "cherry-pick", "revert", "checkout", "restore"}, words[1])
}

// checkLines goes by the journal, so it also works where nobody saw the staging.
func (p *pending) checkLines(ctx context.Context) error {
	if p.merging || !p.w.Named() && p.tracking {
		return nil
	}
	changes, err := rules.WithoutUncommitted(ctx, p.w, "HEAD", slices.DeleteFunc(slices.Clone(p.changes), func(change git.Change) bool {
		staging, seen := p.stagings.Of(change)
		return seen && (staging.How == journal.Taken || staging.Writer == writer.Person || cameFromCommit(staging)) || len(p.w.Journal.Latest(change.Path)) == 0
	}))
	if err != nil {
		return err
	}
	var files []*attribution.File
	authors := map[string]bool{}
	for _, change := range changes {
		some, err := attribution.InspectBlobs(ctx, p.w, []git.Change{change})
		if err != nil {
			return err
		}
		file := some[0]
		files = append(files, file)
		for _, name := range attribution.ActiveClaimants(p.w, file) {
			authors[name] = true
		}
	}
	if p.w.Named() {
		return rules.CheckClaims(ctx, p.w, files, false, rules.Committing)
	}
	if len(authors) < 2 {
		return nil
	}
	return failure.New(failure.Refused, "this commit would mix the work of %s; nothing was committed", writer.StillActive(slices.Sorted(maps.Keys(authors))...)).
		Show(rules.ListOwners(p.w, files)).Fix("commit by name what belongs together: cotenant commit -m MESSAGE FILE...")
}
