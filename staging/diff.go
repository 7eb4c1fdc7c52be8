package staging

import (
	"context"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/staging/internal/share"
)

// DiffOptions says whose share to show, and which part of it.
type DiffOptions struct {
	Paths  []string
	Writer string // any unique part of a name; "" is the caller
	Likely bool   // its likely changes too
	All    bool   // with its commits that have not been merged
	Stat   bool   // only the number of lines changed in each file
}

// A Share is a writer's uncommitted work: what Commit with Mine would commit for it.
type Share struct {
	Writer string   `json:"writer"`
	Paths  []string `json:"paths"`
	Diff   string   `json:"diff"`                  // a patch that git apply takes on HEAD, or on the writer's branch
	Base64 []byte   `json:"diff_base64,omitempty"` // set too when the patch is not UTF-8
}

// Diff returns a writer's share as a patch.
func Diff(ctx context.Context, caller Caller, options DiffOptions) (*Share, error) {
	w, paths, err := landing.OpenPaths(ctx, caller, options.Paths)
	if err != nil {
		return nil, err
	}
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	w, end, err := w.ForQuery()
	if err != nil {
		return nil, err
	}
	defer end()
	if w, err = w.LookingAt(ctx, options.Writer); err != nil {
		return nil, err
	}
	settings, err := w.Repo.Settings(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := share.Choose(ctx, w, share.Request{
		Mine: true, Paths: paths, Likely: options.Likely, Undone: "shown", Settings: settings,
	})
	if err != nil {
		return nil, err
	}
	parent, changes, err := chosen.Placed(ctx)
	if err == nil && options.All {
		parent, changes, err = withCommits(ctx, w, changes, paths)
	}
	if err != nil {
		return nil, err
	}
	patch, err := w.Repo.Patch(ctx, parent, changes, options.Stat)
	result := &Share{Writer: w.Writer, Paths: git.ChangedPaths(changes), Diff: string(patch)}
	if !utf8.Valid(patch) {
		result.Base64 = patch
	}
	chosen.NoteLikely("diff --likely" + w.WriterFlag())
	return result, err
}

// withCommits returns the caller's unmerged commits under some paths, and then its share, as changes to the commit that
// they begin at. Where they stand on a neighbour's commit, the file has that one's lines too.
func withCommits(
	ctx context.Context, w *workspace.Workspace, share []git.Change, paths []string,
) (fork string, all []git.Change, err error) {
	target, err := branches.TargetOf(ctx, w)
	if err != nil || target.Fork == "" {
		return target.Tip, share, err
	}
	if target.Taken != nil {
		all = git.Combine(target.Taken.Changes, share)
	} else if all, err = ownSince(ctx, w, target, share); err != nil {
		return "", nil, err
	}
	named := git.NewPathSet(paths)
	return target.Fork, lists.Filter(all, func(c git.Change) bool { return len(paths) == 0 || named.Covers(c.Path) }), nil
}

func ownSince(ctx context.Context, w *workspace.Workspace, target branches.Target, share []git.Change) ([]git.Change, error) {
	commits, err := target.Commits(ctx, w)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, commit := range commits {
		if commit.Own && len(commit.Parents) == 1 {
			ids = append(ids, commit.ID)
		}
	}
	byCommit, err := w.Repo.ChangesOf(ctx, ids)
	if err != nil {
		return nil, err
	}
	var steps []git.Change
	for _, id := range ids {
		steps = append(steps, byCommit[id]...)
	}
	steps = append(steps, share...)
	blobs, err := w.Repo.BlobsAt(ctx, target.Fork, lists.Distinct(git.ChangedPaths(steps)))
	if err != nil {
		return nil, err
	}
	for i, step := range steps {
		blob, clean, err := branches.Transplant(ctx, w, step, blobs[step.Path])
		if err != nil {
			return nil, err
		} else if !clean {
			blob = step.New
			w.Console.Note("%s comes with committed lines of others, as yours stand on them", w.Paths.Shown(step.Path))
		}
		steps[i].Old, steps[i].New, blobs[step.Path] = blobs[step.Path], blob, blob
	}
	return git.Combine(nil, steps), nil
}
