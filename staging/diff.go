package staging

import (
	"context"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/staging/internal/share"
)

// DiffOptions says whose share to show, and which part of it.
type DiffOptions struct {
	Paths  []string
	Writer string // any unique part of a name; "" is the caller
	Likely bool   // its likely changes too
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
	if w, err = w.LookingAt(options.Writer); err != nil {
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
	if err != nil {
		return nil, err
	}
	patch, err := w.Repo.Patch(ctx, parent, changes, options.Stat)
	result := &Share{Writer: w.Writer, Paths: git.ChangedPaths(changes), Diff: string(patch)}
	if !utf8.Valid(patch) {
		result.Base64 = patch
	}
	chosen.NoteLikely("diff --likely" + writerFlag(w, options.Writer))
	return result, err
}

// writerFlag repeats --writer for a hint, if it was given.
func writerFlag(owner *workspace.Workspace, typed string) string {
	if typed == "" {
		return ""
	}
	return " --writer " + text.Quote(owner.Writer)
}
