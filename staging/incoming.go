package staging

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
)

// A switcher moves the tree from one commit to another, touching only what differs between them.
// git read-tree -m -u would overwrite ignored files and could stop half-way, so
// every incoming file is checked and checked out aside before the first is moved in.
type switcher struct {
	*landing.Queue
	carry    bool
	status   *git.Status
	leaving  git.PathSet // tracked files that the move deletes
	plan     landing.Plan
	hidden   []string // outside a sparse checkout
	blocked  []string
	detail   string
	carrying bool // --carry would help
}

func (s *syncer) switchTo(ctx context.Context, queue *landing.Queue, move landing.Move, carry bool) ([]string, error) {
	changes, err := s.Repo.Diff(ctx, move.Old, move.New)
	if err != nil {
		return nil, err
	}
	paths := git.ChangedPaths(changes)
	// Ledgers come first, as only so many files can be held.
	held := slices.Clone(paths)
	slices.SortStableFunc(held, func(a, b string) int { return cmp.Compare(s.holdOrder(a), s.holdOrder(b)) })
	v := &switcher{Queue: queue, carry: carry, leaving: git.PathSet{}, plan: landing.Plan{What: "pull", Move: move, Changes: changes}}
	if err := v.refuseLive(paths); err != nil {
		return nil, err
	}
	release, err := queue.Hold(ctx, held)
	if err != nil {
		return nil, err
	}
	defer release()
	draft, err := queue.DraftIndex(ctx)
	if err != nil {
		return nil, err
	}
	if err := v.prepare(ctx, draft, changes); err != nil {
		return nil, err
	}
	return paths, queue.Land(ctx, v.plan, draft)
}

func (s *syncer) holdOrder(path string) int {
	if s.Config.Files.Ledgers.Match(path) {
		return 0
	}
	return 1
}

func (v *switcher) refuseLive(paths []string) error {
	live := v.Liveness(true)
	for _, path := range paths {
		if source, reason := live.Why(path, v.Journal.Latest(path)); reason != "" && (source != "lock" || !v.Config.Files.Ledgers.Match(path)) {
			return failure.New(failure.Conflict, "%s has incoming changes, but is being written (%s); nothing was changed", v.Shown(path), reason).
				Fix("pull again once it is quiet: cotenant wait %s", v.Arguments(path))
		}
	}
	return nil
}

func (v *switcher) prepare(ctx context.Context, draft *git.Repo, changes []git.Change) (err error) {
	staged, err := draft.Staged(ctx, v.plan.Move.Old)
	if err != nil {
		return err
	}
	repairs, err := rules.Repairs(ctx, v.Workspace, staged)
	if err == nil {
		err = draft.SetEntries(ctx, repairs)
	}
	if err != nil || len(changes) == 0 {
		return err
	}
	if v.status, err = draft.Status(ctx, git.StatusOptions{Paths: git.ChangedPaths(changes), Ignored: true}); err != nil {
		return err
	}
	if v.status.Head != v.plan.Move.Old {
		return landing.ErrMoved
	}
	var incoming []string
	for _, change := range changes {
		if v.leaving[change.Path] = !change.New.Exists(); change.New.Exists() && change.New.Mode != git.ModeSubmodule {
			incoming = append(incoming, change.Path)
		}
	}
	if err := draft.SetEntries(ctx, changes); err != nil {
		return err
	}
	checkout := draft.Git("checkout-index", "--force", "--prefix="+filepath.ToSlash(v.Scratch("tree"))+"/", "-z", "--stdin")
	if err := checkout.InputPaths(incoming).Run(ctx); err != nil {
		return fmt.Errorf("%w; nothing was changed", err)
	}
	for _, change := range changes {
		if err := v.decide(ctx, change); err != nil {
			return err
		}
	}
	if len(v.blocked) > 0 {
		return v.refusal()
	}
	if err := draft.SetEntries(ctx, v.plan.Entries); err != nil || len(v.hidden) == 0 {
		return err
	}
	return draft.Git("update-index", "--skip-worktree", "-z", "--stdin").InputPaths(v.hidden).Run(ctx)
}

func (v *switcher) decide(ctx context.Context, change git.Change) error {
	entry, listed := v.status.Find(change.Path)
	indexed := git.Change{Path: change.Path, Old: change.Old, New: change.New}
	if listed && entry.Staged != '.' {
		indexed.Old = entry.Index
	}
	defer func() { v.plan.Entries = append(v.plan.Entries, indexed) }()
	if change.New.Mode == git.ModeSubmodule || change.Old.Mode == git.ModeSubmodule && !change.New.Exists() {
		v.Note("the submodule %s has moved; check it out with git submodule update", v.Shown(change.Path))
		return nil
	}
	if err := landing.CheckParents(v.Workspace, change.Path, v.leaving); err != nil {
		return err
	}
	if inside := v.status.Under(change.Path); len(inside) > 0 && change.New.Exists() {
		v.block(change.Path, "a directory with uncommitted files is in the way", "")
		return nil
	}
	now, err := v.Read(change.Path)
	if err != nil {
		return err
	}
	swap := landing.Swap{Path: change.Path, Before: now.Version}
	var incoming snapshot.File
	if change.New.Exists() {
		swap.Source = "tree/" + change.Path
		if incoming, err = snapshot.Read(v.Scratch(swap.Source)); err != nil {
			return err
		}
	}
	// status is blind to files marked assume-unchanged or skip-worktree, so compare contents too.
	base := snapshot.File{Version: snapshot.Version{ID: change.Old.ID, Mode: change.Old.Mode}}
	untouched := now.ID == base.ID && entry.Unstaged == '.' || now.Oversized() && !listed && change.Old.Exists()
	if !untouched && change.Old.Exists() {
		if base, err = v.CheckedOut(ctx, change.Path, change.Old); err != nil {
			return err
		}
		untouched = now.ID == base.ID && entry.Unstaged == '.' || !listed && now.Exists() && v.cleansTo(ctx, now, change)
	}
	stagedOther := indexed.Old != change.Old && indexed.Old != change.New || entry.Conflicted
	switch {
	case !listed && !now.Exists() && change.Old.Exists():
		if change.New.Exists() {
			v.hidden = append(v.hidden, change.Path)
		}
	case now.Version == incoming.Version && !stagedOther:
	case untouched && !stagedOther:
		v.plan.Swaps = append(v.plan.Swaps, swap)
	default:
		if base, err = v.CheckedOut(ctx, change.Path, change.Old); err != nil {
			return err
		}
		return v.carryOver(ctx, change, &indexed, stagedOther, [3]snapshot.File{base, incoming, now})
	}
	return nil
}

func (v *switcher) cleansTo(ctx context.Context, now snapshot.File, change git.Change) bool {
	id, err := v.Repo.Git("hash-object", "--stdin", "--path="+change.Path).Input(now.Content).Line(ctx)
	return err == nil && id == change.Old.ID
}

// carryOver keeps an uncommitted change on top of the incoming one, on disk and in the index.
func (v *switcher) carryOver(ctx context.Context, change git.Change, indexed *git.Change, staged bool, sides [3]snapshot.File) error {
	base, incoming, now := sides[0], sides[1], sides[2]
	isLedger := v.Config.Files.Ledgers.Match(change.Path)
	plain := func(file snapshot.File) bool {
		return file.Exists() && !file.Oversized() && file.Mode != git.ModeSymlink
	}
	var merged []byte
	var clean bool
	var err error
	if plain(incoming) && plain(now) && (base.Exists() || isLedger) {
		merged, clean, err = v.Merge(ctx, change.Path, base.Content, incoming.Content, now.Content)
	}
	if clean && staged {
		indexed.New, clean, err = mergeBlobs(ctx, v.Workspace, change.Path, change.Old, change.New, indexed.Old)
	}
	if err != nil {
		return err
	}
	if !clean || !v.carry && !isLedger {
		v.carrying = v.carrying || clean
		v.block(change.Path, v.describe(ctx, change, now), bothSides(v.Shown(change.Path), base, incoming, now, "uncommitted"))
		return nil
	}
	after := snapshot.NewFile(merged, mergeModes(base.Mode, incoming.Mode, now.Mode))
	if _, err := v.Preserve(change.Path, now, "before a pull merged into it"); err != nil {
		return err
	}
	v.Unrecorded(v.Store.Put(after))
	swap, err := v.Prepare(change.Path, now.Version, after)
	v.plan.Swaps = append(v.plan.Swaps, swap)
	v.plan.Events = append(v.plan.Events, journal.Event{Kind: journal.Pull, Path: change.Path, Likely: true, Before: now.Version, After: after.Version})
	if staged {
		v.restaged(*indexed)
	}
	return err
}

// restaged keeps the record of who staged a file whose staged content is being merged.
func (v *switcher) restaged(entry git.Change) {
	v.Unrecorded(v.Journal.ChangeStagings(func(stagings journal.Stagings) error {
		if staging, found := stagings[entry.Path]; found && staging.Blob == entry.Old {
			staging.Blob = entry.New
			stagings[entry.Path] = staging
		}
		return nil
	}))
}

func (v *switcher) describe(ctx context.Context, change git.Change, now snapshot.File) string {
	entry, listed := v.status.Find(change.Path)
	what := "changed"
	switch {
	case !change.Old.Exists() && (entry.Ignored || !listed):
		return "an ignored file is in the way"
	case !now.Exists():
		what = "deleted"
	case !change.Old.Exists():
		what = "created"
	}
	if files, err := v.Inspect(ctx, []git.Entry{entry}); err == nil && files[0].Credit().All() != "" {
		return what + " by " + files[0].Credit().All()
	}
	return what
}

func (v *switcher) block(path, why, detail string) {
	if v.blocked = append(v.blocked, path); len(v.blocked) <= 3 {
		v.detail += fmt.Sprintf("%s: %s\n%s", v.Shown(path), why, detail)
	}
}

func (v *switcher) refusal() error {
	problem := failure.New(failure.Conflict, "incoming changes meet uncommitted ones in %s; nothing was changed", text.Some(v.AllTyped(v.blocked), 5)).Show(v.detail)
	if v.carrying {
		problem.Fix("keep the uncommitted changes on top, where they merge cleanly: cotenant pull --carry")
	}
	return problem.Fix("have their writer commit them or move them aside, then pull again; see whose they are: cotenant who %s", v.Arguments(v.blocked...)).AskThePerson()
}
