package staging

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// carryOver keeps an uncommitted change on top of the incoming one, on disk and in the index.
func (v *switcher) carryOver(ctx context.Context, change git.Change, indexed *git.Change, staged bool, sides [3]snapshot.File) error {
	base, incoming, now := sides[0], sides[1], sides[2]
	isLedger := v.Config.Files.Ledgers.Match(change.Path)
	apart := v.grewApart(ctx, change, *indexed)
	plain := func(file snapshot.File) bool {
		return file.Exists() && !file.Oversized() && file.Mode != git.ModeSymlink
	}
	var merged []byte
	var clean bool
	var err error
	switch {
	case !plain(now):
	case isLedger && (plain(incoming) || !change.New.Exists() && !staged): // a rotation may take the file away
		merged, clean, err = v.mergeTexts(ctx, change.Path, apart, base.Content, incoming.Content, now.Content)
	case plain(incoming) && plain(base):
		if merged, clean, err = lines.Merge(ctx, base.Content, incoming.Content, now.Content); !clean && err == nil {
			merged, clean, err = v.mergeAsStored(ctx, change, now)
		}
	}
	if clean && (staged || apart && indexed.Old == change.New && change.New.Exists()) {
		indexed.New, clean, err = v.mergeStaged(ctx, change, indexed.Old, apart)
		v.restaged = append(v.restaged, *indexed)
	}
	if err != nil {
		return err
	}
	if !clean || !v.carry && !isLedger {
		v.carrying = v.carrying || clean
		v.block(change.Path, v.describe(ctx, change, now), bothSides(v.Shown(change.Path), base, incoming, now, "uncommitted"))
		return nil
	}
	after := snapshot.NewFile(merged, cmp.Or(mergeModes(base.Mode, incoming.Mode, now.Mode), now.Mode))
	if _, err := v.Preserve(change.Path, now, "before a pull merged into it"); err != nil {
		return err
	}
	v.Unrecorded(v.Store.Put(after))
	swap, err := v.Prepare(change.Path, now.Version, after)
	v.plan.Swaps = append(v.plan.Swaps, swap)
	v.plan.Events = append(v.plan.Events, journal.Event{Kind: journal.Pull, Path: change.Path, Likely: true, Before: now.Version, After: after.Version})
	return err
}

// grewApart reports whether a path is a ledger whose uncommitted entries are others than the incoming
// ones, however alike. They are not if the commit that brings them was made here and then reset,
// or if the incoming version was checked out ahead of the pull.
func (v *switcher) grewApart(ctx context.Context, change, indexed git.Change) bool {
	if !v.Config.Files.Ledgers.Match(change.Path) {
		return false
	}
	appended := slices.ContainsFunc(v.Journal.Latest(change.Path), func(e journal.Event) bool { return e.Kind == journal.Append })
	if indexed.Old == change.New && !appended {
		return false
	}
	move := v.plan.Move
	commits, _ := v.Repo.Git("rev-list", "--reverse", move.Old+".."+move.New, "--", change.Path).Line(ctx)
	first, _, _ := strings.Cut(commits, "\n")
	earlier, _ := v.Repo.Git("log", "--walk-reflogs", "-n", "200", "--format=^%H", "refs/heads/"+move.Branch, "--").Output(ctx)
	unseen, err := v.Repo.Git("rev-list", "-n", "1", first, "--stdin").Input(earlier).Line(ctx)
	return err != nil || unseen != "" // in doubt, both are kept
}

func (v *switcher) mergeTexts(ctx context.Context, path string, apart bool, base, theirs, ours []byte) ([]byte, bool, error) {
	if apart {
		merged, clean := lines.JoinLedgers(base, theirs, ours)
		return merged, clean, nil
	}
	return v.Merge(ctx, path, base, theirs, ours)
}

// mergeAsStored merges a file whose line ends on disk are not those that a checkout would give it.
func (v *switcher) mergeAsStored(ctx context.Context, change git.Change, now snapshot.File) ([]byte, bool, error) {
	id, err := v.Repo.Store(ctx, change.Path, now.Content)
	if err != nil {
		return nil, false, err
	}
	blob, clean, err := v.mergeStaged(ctx, change, git.Blob{Mode: now.Mode, ID: id}, false)
	if !clean || err != nil {
		return nil, false, err
	}
	merged, err := v.Repo.CheckedOut(ctx, change.Path, blob)
	return merged, err == nil, err
}

func (v *switcher) mergeStaged(ctx context.Context, change git.Change, ours git.Blob, apart bool) (git.Blob, bool, error) {
	if !ours.Exists() || !isRegularOrAbsent(ours) {
		return git.Blob{}, false, nil
	}
	contents, err := v.Repo.Contents(ctx, change.Old, change.New, ours)
	if err != nil {
		return git.Blob{}, false, err
	}
	merged, clean, err := v.mergeTexts(ctx, change.Path, apart, contents[change.Old.ID], contents[change.New.ID], contents[ours.ID])
	if !clean {
		return git.Blob{}, false, err
	}
	id, err := v.Repo.Store(ctx, "", merged)
	return git.Blob{Mode: mergeModes(change.Old.Mode, change.New.Mode, ours.Mode), ID: id}, true, err
}

// recordRestaged keeps the record of who staged a file whose staged content was merged.
func (v *switcher) recordRestaged() {
	if len(v.restaged) == 0 {
		return
	}
	v.Unrecorded(v.Journal.ChangeStagings(func(stagings journal.Stagings) error {
		for _, entry := range v.restaged {
			if staging, found := stagings[entry.Path]; found && staging.Blob == entry.Old {
				staging.Blob = entry.New
				stagings[entry.Path] = staging
			}
		}
		return nil
	}))
}
