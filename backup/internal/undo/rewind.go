package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// RewindOptions says how far back to go, and where.
type RewindOptions struct {
	Turn   int
	Paths  []string // as typed; none means every path of those turns
	Likely bool     // the caller's likely changes too, even where no path names them
	DryRun bool
}

// Rewind undoes the caller's uncommitted changes from the start of a turn on.
func Rewind(ctx context.Context, request console.Request, options RewindOptions) (*Result, error) {
	w, asked, err := landing.OpenAnywhere(ctx, request, options.Paths)
	if err != nil {
		return nil, err
	}
	return rewindAcross(ctx, w, asked, options)
}

func rewind(ctx context.Context, w *workspace.Workspace, asked []string, options RewindOptions) (*Result, error) {
	b, err := begin(ctx, w, journal.Rewind)
	if err != nil {
		return nil, err
	}
	defer b.end()
	turns := w.Journal.Turns(w.Writer, options.Turn)
	if len(turns) == 0 || turns[0].Number != options.Turn {
		problem := "does not exist"
		if options.Turn >= 1 && options.Turn <= w.Journal.Turn(w.Writer) {
			problem = "has expired"
		}
		return nil, failure.New(failure.General, "turn %d of %s %s; nothing was changed",
			options.Turn, writer.Label(w.Writer), problem).
			Fix("see the turns there are: cotenant checkpoint list")
	}
	b.note, b.result.Turn, b.result.Boundary = fmt.Sprint("to turn ", options.Turn), options.Turn, turns[0].Boundary
	var paths []string
	for _, turn := range turns {
		paths = append(paths, turn.Paths...)
		for _, gap := range turn.Gaps {
			b.gap("turn %d: %s", turn.Number, gap)
		}
	}
	b.formerPaths = map[string][]string{}
	paths, asked = b.followRenames(paths, options.Turn), b.followRenames(asked, options.Turn)
	named := git.NewPathSet(asked)
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return len(named) > 0 && !named.Covers(path)
	})
	for _, path := range asked {
		if !slices.ContainsFunc(paths, git.PathSet{path: true}.Covers) {
			b.gap("%s: no change by you was recorded since turn %d", w.Paths.Typed(path), options.Turn)
		}
	}
	if err := b.hold(ctx, paths); err != nil {
		return nil, err
	}
	names := attribution.NewNames(ctx, w, asked)
	for _, path := range paths {
		b.inDoubt[path] = slices.ContainsFunc(w.Journal.History(path), func(event journal.Event) bool {
			return event.MayBeSave && w.Owns(event.Writer) && max(event.Turn, event.LastTurn) >= options.Turn
		})
	}
	takesLikely := func(path string) bool { return names.Undoes(path, b.inDoubt[path], options.Likely) }
	if err := b.planRewind(ctx, turns[0], paths, named, takesLikely); err != nil {
		return nil, err
	}
	b.mentionLikely(fmt.Sprintf("rewind %d --likely", options.Turn), asked)
	err = b.apply(ctx, options.DryRun, b.rememberRewind)
	if err != nil {
		return nil, err
	}
	if !options.DryRun {
		w.Console.WarnIfUnjournalled(b.settleRewind())
		w.Console.WarnIfUnjournalled(w.Journal.DropBoundaries(w.Writer, options.Turn+1))
	}
	return &b.result, nil
}

func (b *batch) planRewind(
	ctx context.Context, turn journal.Turn, paths []string, named git.PathSet, takesLikely func(string) bool,
) error {
	head, err := b.w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	now, err := b.w.Repo.BlobsAt(ctx, head, paths)
	if err != nil {
		return err
	}
	past := b.pastBlobsByAnyName(ctx, turn.Head, head, paths)
	if branch, has := b.w.Journal.BranchOf(b.w.Writer); has {
		view, err := branches.View(ctx, b.w, branch, head)
		if err != nil {
			return err
		}
		for _, change := range view { // it is as if the branch had been committed since
			now[change.Path], past[change.Path] = change.New, append([]git.Blob{change.Old}, past[change.Path]...)
		}
	}
	b.findCarried(paths, past, turn.Number, takesLikely)
	for _, path := range paths {
		err := b.rewindFile(ctx, path, now[path], past[path], turn.Number, named[path], takesLikely(path))
		if err != nil {
			return err
		}
	}
	return b.mentionStaged(ctx, head)
}

// mentionStaged names the rewound files whose staged version, which a rewind leaves alone, a plain commit would take.
func (b *batch) mentionStaged(ctx context.Context, head string) error {
	if b.isEmpty() {
		return nil
	}
	staged, err := b.w.Repo.Staged(ctx, head)
	for _, change := range staged {
		differs := func(e landing.Edit) bool { return e.Event.Path == change.Path && e.After.ID != change.New.ID }
		if slices.ContainsFunc(b.draft.Edits(), differs) {
			b.gap("%s: what is staged stays; to unstage it: git reset -q %s",
				b.w.Paths.Typed(change.Path), b.w.Paths.Pathspecs(change.Path))
		}
	}
	return err
}

// pastBlobs lists what the commits after then replaced at each path: the most recent few, and what then had.
func (b *batch) pastBlobs(ctx context.Context, then, head string, paths []string) map[string][]git.Blob {
	const mostRecent = 20
	past := map[string][]git.Blob{}
	if then == head || head == "" {
		return past
	}
	span := head
	if then != "" {
		span = then + ".." + head
	}
	// It fails if that commit was rewritten and pruned. Everything in HEAD then counts as committed since.
	changes, _ := b.w.Repo.ChangesIn(ctx, span)
	for _, change := range changes {
		if change.Old.Exists() && len(past[change.Path]) < mostRecent {
			past[change.Path] = append(past[change.Path], change.Old)
		}
	}
	first, _ := b.w.Repo.BlobsAt(ctx, then, paths)
	last, _ := b.w.Repo.BlobsAt(ctx, head, paths)
	for _, path := range paths {
		headChanged := first[path] != last[path] || len(past[path]) > 0
		if headChanged && !slices.Contains(past[path], first[path]) {
			past[path] = append(past[path], first[path])
		}
	}
	return past
}

func (b *batch) rewindFile(
	ctx context.Context, path string, head git.Blob, pastBlobs []git.Blob, turn int, named, takesLikely bool,
) error {
	file, err := attribution.InspectAgainst(ctx, b.w, path, head)
	if err != nil {
		return err
	}
	chain, contents, err := file.Replay(ctx)
	if err != nil {
		return err
	}
	if covered, err := b.checkCovered(file, turn, takesLikely); !covered {
		return err
	}
	pastHeads := make([]snapshot.File, len(pastBlobs))
	for i, blob := range pastBlobs {
		if pastHeads[i], err = b.w.CheckedOut(ctx, path, blob); err != nil {
			return err
		}
	}
	undone, err := chain.Undo(contents, pastHeads, func(step *weave.Step) bool {
		sureEnough := takesLikely || !step.Likely
		isOwn := step.By(b.w.Writer) && step.Turn >= turn && sureEnough && step.Kind != journal.Pull
		return isOwn || step.CarriedFrom != "" && b.carried[step.Position()]
	}, rules.OwnLines(ctx, b.w, takesLikely).Merge)
	var tangle *weave.Tangle
	switch {
	case undone.Lost != nil || errors.Is(err, snapshot.ErrUnavailable):
		return failure.New(failure.Corrupt, "a snapshot of %s is missing or damaged; nothing was changed",
			b.w.Paths.Shown(path)).
			Fix("rewind the other paths by naming them, and see what is left of this one: cotenant backup list %s",
				b.w.Paths.Arguments(path))
	case (len(undone.Blockers) > 0 || errors.As(err, &tangle)) && !b.w.MayQuote(ctx, path):
		return failure.New(failure.Conflict,
			"others have since changed the ignored file %s, and your part cannot go alone; nothing was changed",
			b.w.Paths.Shown(path)).About(path).
			Fix("rewind the other paths by naming them, and see this one's versions: %s",
				b.w.Paths.Offer("backup list", path))
	case err != nil:
		if err = rules.ExplainTangle(ctx, b.w, file, err, "changed"); failure.Is(err, failure.Conflict) {
			return failure.From(err).
				Fix("rewind the other paths by naming them, and take your lines out of this one by editing it").
				Fix("or discard everybody's changes to it, after a snapshot: %s", b.w.Paths.Offer("discard --take", path))
		}
		return err
	case len(undone.Blockers) > 0:
		problem := failure.New(failure.Conflict,
			"%s has since changed the lines of %s that a rewind would take back; nothing was changed",
			attribution.Credit(undone.Blockers).All(), b.w.Paths.Shown(path))
		blocker := undone.Blockers[0]
		if yours, err := b.w.Store.Get(blocker.Before); err == nil {
			diff := lines.Unified("as you left it", "on disk now",
				yours.Content, contents.Current.Content, failure.LongestDiff)
			problem = problem.Show(diff)
		}
		problem = rules.OfferResolve(b.w, problem, file, undone.Overlaps)
		return problem.Fix("or rewind the other paths by naming them")
	case undone.Committed:
		b.gap("%s: committed edits stay; use git revert for those", b.w.Paths.Typed(path))
	}
	if b.w.Config.Files.Ledgers.Match(path) && lines.FirstLost(contents.Current.Content, undone.Content) > 0 && !named {
		b.gap("%s: a ledger keeps its entries unless it is named", b.w.Paths.Typed(path))
		return nil
	}
	b.takeBack(ctx, file, undone.Rendering)
	return nil
}

// checkCovered reports what keeps a file out of a rewind, and refuses one that has changed its kind.
func (b *batch) checkCovered(file *attribution.File, turn int, takesLikely bool) (bool, error) {
	now := file.Current()
	var last journal.Event
	likely, versions := false, []snapshot.Version{now.Version}
	for _, event := range file.Events {
		isPullOrCommit := event.Kind == journal.Pull || event.Kind == journal.Anchor
		if !b.w.Owns(event.Writer) || max(event.Turn, event.LastTurn) < turn || isPullOrCommit {
			continue
		}
		if event.Turn < turn {
			return false, failure.New(failure.General, "for %s, turn %d has expired; nothing was changed",
				b.w.Paths.Shown(file.Path), turn).
				Fix("rewind to turn %d or %d instead", max(event.Turn, 1), event.LastTurn+1)
		}
		last, versions = event, append(versions, event.Before, event.After)
		if event.Likely && !event.Unsure {
			likely = true
		}
	}
	if likely && !takesLikely {
		b.onlyLikely = append(b.onlyLikely, file.Path)
	}
	isAmbiguous := func(s *weave.Step) bool { return s.IsDisputedBy(b.w.Writer) }
	if slices.ContainsFunc(file.Steps, isAmbiguous) {
		b.gap("%s: changes that may be yours or another writer's stay", b.w.Paths.Typed(file.Path))
	}
	switch {
	case slices.ContainsFunc(versions, snapshot.Version.TooLarge):
		b.gap("%s: larger than %d MiB, so no snapshot was kept", b.w.Paths.Typed(file.Path), snapshot.MaxSize>>20)
		return false, nil
	case slices.ContainsFunc(versions, snapshot.Version.Oversized):
		b.gap("%s: unreadable, or no time was left for its snapshot", b.w.Paths.Typed(file.Path))
		return false, nil
	case now.Mode == git.ModeSymlink && last.After.Mode != git.ModeSymlink:
		return false, b.becameOther(file.Path, "a symlink")
	case last.After.Exists() && disk.IsDir(b.w.Repo.Abs(file.Path)):
		return false, b.becameOther(file.Path, "a directory")
	case last.After.Exists():
		if err := landing.CheckParents(b.w, file.Path, nil); err != nil {
			return false, err
		}
	}
	return true, nil
}
