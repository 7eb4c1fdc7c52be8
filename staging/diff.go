package staging

import (
	"context"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/staging/internal/share"
)

// DiffOptions says whose share to show, and which part of it.
type DiffOptions struct {
	Paths  []string
	Writer string // "" is the caller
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
	again := "cotenant diff --likely"
	if name := options.Writer; name != "" && name != w.Writer {
		if name != writer.Person && w.Journal.Writer(name).Name == "" {
			return nil, failure.New(failure.General, "no writer called %q has been seen here", name).Fix("see who has changes: cotenant status")
		}
		w, again = w.As(name), again+" --writer "+text.Quote(name)
	}
	settings, err := w.Repo.Settings(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := share.Choose(ctx, w, share.Request{Mine: true, Paths: paths, Likely: options.Likely, Undone: "shown", Settings: settings})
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
	chosen.NoteLikely(again)
	return result, err
}
