// Package branches works out how a branch that a writer has taken stands to HEAD and to the disk. It changes neither.
//
// A branch's view is HEAD with the branch's changes made to it, after those of the branches that it is stacked on.
// What its writer has not committed is how the disk differs from that.
package branches

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Transplant makes a change to another version of its file, and reports whether that merged.
// The sides have stood together on disk, so neighbouring lines merge, and keep the order that they have there.
func Transplant(
	ctx context.Context, w *workspace.Workspace, change git.Change, version git.Blob,
) (git.Blob, bool, error) {
	return transplant(ctx, w, change, version, false)
}

func transplant(
	ctx context.Context, w *workspace.Workspace, change git.Change, version git.Blob, toCommit bool,
) (git.Blob, bool, error) {
	switch {
	case version == change.Old || version == change.New:
		return change.New, true, nil
	case change.Old == change.New:
		return version, true, nil
	}
	sides := merge.StoredSides{
		Base: change.Old, Theirs: version, Ours: change.New, Adjacent: true, Orders: orders(ctx, w, change),
		MustKeepOrder: toCommit,
	}
	return w.Merges().Blobs(ctx, change.Path, sides)
}

// orders yields texts that show how a file's lines have stood.
// The last is for lines that were never on disk at one time.
func orders(ctx context.Context, w *workspace.Workspace, change git.Change) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for content := range w.RecentContents(change.Path) {
			if !yield(content) {
				return
			}
		}
		if file, err := attribution.InspectAgainst(ctx, w, change.Path, change.Old); err == nil {
			if weave, err := file.Weave(ctx); err == nil {
				yield(weave.EveryLine())
			}
		}
	}
}

// Onto transplants changes to a commit. It returns what they change there, and the paths at which they do not merge.
func Onto(
	ctx context.Context, w *workspace.Workspace, changes []git.Change, commit string,
) (moved []git.Change, conflicts []string, err error) {
	return onto(ctx, w, changes, commit, nil, false)
}

// onto is Onto, given some of the commit's blobs. Where those are enough it needs no git process to look them up.
// With toCommit, lines that would leave their order do not merge.
func onto(
	ctx context.Context, w *workspace.Workspace, changes []git.Change, commit string, known map[string]git.Blob,
	toCommit bool,
) (moved []git.Change, conflicts []string, err error) {
	blobs, err := w.Repo.BlobsAt(ctx, commit, lists.Filter(git.ChangedPaths(changes), func(path string) bool {
		_, found := known[path]
		return !found
	}))
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(blobs, known)
	for _, change := range changes {
		switch blob, clean, err := transplant(ctx, w, change, blobs[change.Path], toCommit); {
		case err != nil:
			return nil, nil, err
		case !clean:
			conflicts = append(conflicts, change.Path)
		case blob != blobs[change.Path]:
			moved = append(moved, git.Change{Path: change.Path, Old: blobs[change.Path], New: blob})
		}
	}
	return moved, conflicts, nil
}

// View returns how a branch's view differs from head. A file in which the two conflict stays as head has it.
func View(ctx context.Context, w *workspace.Workspace, branch journal.Branch, head string) ([]git.Change, error) {
	stack := w.Journal.Branches().Stack(branch)
	if len(stack) == 1 && branch.Fork == head {
		return branch.Changes, nil
	}
	view, _, err := stackOnto(ctx, w, stack, head, func(git.Change) bool { return true }, nil)
	return view, err
}

// stackOnto is onto for the wanted changes of some branches, one after the other.
func stackOnto(
	ctx context.Context, w *workspace.Workspace, stack journal.BranchList, commit string,
	wanted func(git.Change) bool, known map[string]git.Blob,
) (view []git.Change, conflicts []string, err error) {
	blobs := map[string]git.Blob{}
	maps.Copy(blobs, known)
	for _, branch := range stack {
		moved, unmerged, err := onto(ctx, w, lists.Filter(branch.Changes, wanted), commit, blobs, false)
		if err != nil {
			return nil, nil, err
		}
		for _, change := range moved {
			blobs[change.Path] = change.New
		}
		view, conflicts = git.Combine(view, moved), append(conflicts, unmerged...)
	}
	return view, conflicts, nil
}

// Conflicts lists the files in which a stack of branches does not merge with a commit.
func Conflicts(ctx context.Context, w *workspace.Workspace, stack journal.BranchList, commit string) ([]string, error) {
	_, conflicts, err := stackOnto(ctx, w, stack, commit, isNoSubmodule, nil)
	return conflicts, err
}

func isNoSubmodule(change git.Change) bool { return change.New.Mode != git.ModeSubmodule }

// Status is git status as the caller sees it: if it has a branch, against that branch's view instead of HEAD.
func Status(ctx context.Context, w *workspace.Workspace, options git.StatusOptions) (*git.Status, error) {
	status, err := w.Repo.Status(ctx, options)
	if err != nil {
		return nil, err
	}
	return Overlay(ctx, w, status, options.Paths)
}

// Overlay is Status for a status of some paths, or of the whole tree, that has been read already.
func Overlay(ctx context.Context, w *workspace.Workspace, status *git.Status, paths []string) (*git.Status, error) {
	stack := w.Journal.StackOf(w.Writer)
	if len(stack) == 0 {
		return status, nil
	}
	named := git.NewPathSet(paths)
	isWanted := func(change git.Change) bool {
		asked := len(paths) == 0 || named.Covers(change.Path)
		return asked && isNoSubmodule(change)
	}
	inHead := map[string]git.Blob{}
	for _, entry := range status.Entries {
		if !entry.Conflicted && entry.RenamedFrom == "" && entry.Head.Exists() {
			inHead[entry.Path] = entry.Head
		}
	}
	view, _, err := stackOnto(ctx, w, stack, status.Head, isWanted, inHead)
	if err != nil {
		return nil, err
	}
	inView, seen := git.NewPathSet(git.ChangedPaths(view)), *status
	seen.Entries = lists.Filter(status.Entries, func(entry git.Entry) bool { return !inView[entry.Path] })
	for _, change := range view {
		now, _ := snapshot.Read(w.Repo.Named(change.Path)) // what cannot be read is listed, and whoever needs it says why
		if isStoredAs(ctx, w, now, change.New) {
			continue
		}
		entry := git.Entry{Path: change.Path, Head: change.New, Index: change.New, Staged: '.', Unstaged: 'M'}
		if !change.New.Exists() {
			entry.Untracked, entry.Unstaged = true, '.'
		} else if !now.Exists() {
			entry.Unstaged = 'D'
		}
		seen.Entries = append(seen.Entries, entry)
	}
	slices.SortFunc(seen.Entries, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	return &seen, nil
}

// Viewless lists those of some files in which the caller's branch conflicts with head.
// No content then holds all that is committed, so nothing tells what its writer has not committed.
func Viewless(ctx context.Context, w *workspace.Workspace, head string, paths []string) ([]string, error) {
	stack := w.Journal.StackOf(w.Writer)
	if len(stack) == 1 && stack[0].Fork == head {
		return nil, nil
	}
	named := git.NewPathSet(paths)
	isWanted := func(change git.Change) bool { return named[change.Path] && isNoSubmodule(change) }
	_, conflicts, err := stackOnto(ctx, w, stack, head, isWanted, nil)
	return conflicts, err
}

// isStoredAs reports whether git add would leave a blob as it is, given a file on disk.
func isStoredAs(ctx context.Context, w *workspace.Workspace, file snapshot.File, blob git.Blob) bool {
	if file.ID != blob.ID || file.Mode == blob.Mode {
		return file.ID == blob.ID
	}
	settings, _ := w.Repo.Settings(ctx) // without them, the mode counts as changed
	return settings.StoredMode(file.Mode, blob.Mode) == blob.Mode
}

// Involve reports whether a file's change is bound for a branch. It is if a branch changes the file already,
// or if the caller or one of the file's writers has a branch.
func Involve(w *workspace.Workspace, file *attribution.File) bool {
	return slices.ContainsFunc(w.Journal.Branches(), func(b journal.Branch) bool {
		isItsWriters := w.ActsFor(b.Writer) || slices.Contains(file.Credit().Writers, b.Writer)
		return b.Touches(file.Path) || b.Place == journal.Held && isItsWriters
	})
}

// CommittedRev names the commit that the caller's next one would follow, as it is typed.
func CommittedRev(w *workspace.Workspace) string {
	branch, _ := w.Journal.BranchOf(w.Writer)
	return text.Quote(cmp.Or(branch.Name, "HEAD"))
}
