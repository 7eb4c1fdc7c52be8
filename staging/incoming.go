package staging

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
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
	settings git.Settings
	carry    bool
	status   *git.Status
	leaving  git.PathSet // tracked files that the move deletes
	plan     landing.Plan
	sparse   git.PathSet  // new files that a sparse checkout leaves out
	staged   []git.Change // what the index held before
	restaged []git.Change // staged content that was merged
	hollow   []string     // empty directories in the way, parents first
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
	v := &switcher{Queue: queue, settings: s.hooks.Settings, carry: carry, leaving: git.PathSet{}, plan: landing.Plan{What: "pull", Move: move, Changes: changes}}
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
	for _, dir := range slices.Backward(v.hollow) {
		_ = syscall.Rmdir(s.Repo.Abs(dir)) // one that holds outgoing files goes with them
	}
	if err := queue.Land(ctx, v.plan, draft); err != nil {
		return nil, err
	}
	v.recordRestaged()
	v.announceSubmodules()
	return paths, nil
}

func (s *syncer) holdOrder(path string) int {
	if s.isLedger(path) {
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
	if v.staged, err = draft.Staged(ctx, v.plan.Move.Old); err != nil {
		return err
	}
	repairs, err := rules.Repairs(ctx, v.Workspace, v.staged)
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
	for _, change := range changes {
		v.leaving[change.Path] = !onDisk(change.New)
	}
	if err := draft.SetEntries(ctx, changes); err != nil {
		return err
	}
	if err := v.checkOutAside(ctx, draft, changes); err != nil {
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
	if err := draft.SetEntries(ctx, v.plan.Entries); err != nil {
		return err
	}
	return draft.Hide(ctx, v.plan.Hidden)
}

func (v *switcher) decide(ctx context.Context, change git.Change) error {
	entry, listed := v.status.Find(change.Path)
	indexed := git.Change{Path: change.Path, Old: change.Old, New: change.New}
	if listed && entry.Staged != '.' {
		indexed.Old = entry.Index
	}
	defer func() { v.plan.Entries = append(v.plan.Entries, indexed) }()
	stagedOther := indexed.Old != change.Old && indexed.Old != change.New || entry.Conflicted
	if !onDisk(change.Old) && !onDisk(change.New) { // a submodule's files are left to git submodule update
		if stagedOther {
			v.block(change.Path, "another change to the submodule is staged", "")
		}
		return nil
	}
	if obstacle := v.obstacle(change); obstacle != "" {
		v.block(change.Path, obstacle, "")
		return nil
	}
	if v.sparse[change.Path] && !listed {
		v.plan.Hidden = append(v.plan.Hidden, change.Path)
		return nil
	}
	now, err := v.Read(change.Path)
	if err != nil {
		return err
	}
	swap := landing.Swap{Path: change.Path, Before: now.Version}
	var incoming snapshot.File
	if onDisk(change.New) {
		swap.Source = "tree/" + change.Path
		if incoming, err = snapshot.Read(v.Scratch(swap.Source)); err != nil {
			return err
		}
	}
	// status is blind to files marked assume-unchanged or skip-worktree, so compare contents too.
	var base snapshot.File
	if onDisk(change.Old) {
		base.Version = snapshot.OfBlob(change.Old)
	}
	untouched := now.ID == base.ID && entry.Unstaged == '.' || now.Oversized() && !listed && change.Old.Exists()
	if !untouched && change.Old.Exists() {
		if base, err = v.CheckedOut(ctx, change.Path, change.Old); err != nil {
			return err
		}
		untouched = now.ID == base.ID && entry.Unstaged == '.' || !listed && now.Exists() && v.cleansTo(ctx, now, change)
	}
	switch {
	case entry.Staged == 'D' && !change.New.Exists(): // git rm --cached meant to keep the file
	case now.Exists() && !change.Old.Exists() && !stagedOther && v.isOutgoingByAnotherCase(change.Path):
		v.plan.Swaps = append(v.plan.Swaps, swap)
	case !listed && !now.Exists() && onDisk(change.Old):
		if change.New.Exists() {
			v.plan.Hidden = append(v.plan.Hidden, change.Path)
		}
	case now.Version == incoming.Version && !stagedOther && (untouched || !now.Exists() || !v.grewApart(ctx, change, indexed)):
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

func onDisk(blob git.Blob) bool { return blob.Exists() && blob.Mode != git.ModeSubmodule }

func (v *switcher) announceSubmodules() {
	for _, change := range v.plan.Changes {
		if change.New.Mode == git.ModeSubmodule && landing.CheckParents(v.Workspace, change.Path, nil) == nil {
			_ = os.MkdirAll(v.Repo.Abs(change.Path), 0o777) // else git status takes a new one for deleted
			v.Note("the submodule %s has moved; check it out with: git submodule update --init", v.Shown(change.Path))
		}
	}
}

func (v *switcher) cleansTo(ctx context.Context, now snapshot.File, change git.Change) bool {
	id, err := v.Repo.Git("hash-object", "--stdin", "--path="+change.Path).Input(now.Content).Line(ctx)
	return err == nil && id == change.Old.ID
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
		problem = problem.Fix("keep the uncommitted changes on top, where they merge cleanly: cotenant pull --carry")
	}
	return problem.Fix("have their writer commit them or move them aside, then pull again; see whose they are: cotenant who %s", v.Arguments(v.blocked...)).AskThePerson()
}
