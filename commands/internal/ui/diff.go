package ui

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/cotenant/cotenant/internal/content/patch"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/provenance"
	"github.com/cotenant/cotenant/staging"
)

// A diff is one page of a file's change.
type diff struct {
	Digest    string    `json:"digest"` // the same for all pages of one change
	Facts     []string  `json:"facts"`  // what the rows do not say
	Pictures  []picture `json:"pictures,omitempty"`
	Added     int       `json:"added"`
	Deleted   int       `json:"deleted"`
	Total     int       `json:"total"`  // rows, on all pages
	Starts    []int     `json:"starts"` // the line at which each page begins
	MixedEnds bool      `json:"mixed_ends,omitempty"`
	Rows      []row     `json:"rows"`
}

type row struct {
	Kind      string            `json:"kind"`
	Old       int               `json:"old,omitempty"`
	New       int               `json:"new,omitempty"`
	Parts     []string          `json:"parts"`
	Continued bool              `json:"continued,omitempty"`
	Moved     int               `json:"moved,omitempty"`
	Stage     staging.LineStage `json:"stage,omitempty"` // in a writer's work
	By        *owner            `json:"by,omitempty"`    // in a file whose lines differ in that
}

func saying(facts ...string) diff { return diff{Facts: facts, Starts: []int{}, Rows: []row{}} }

// diff answers for a file of a writer's work, or without a writer for everybody's change to it.
func (s *Server) diff(ctx context.Context, query url.Values) (answer diff, err error) {
	path, err := url.PathUnescape(query.Get("file"))
	if err != nil {
		return answer, err
	}
	page, _ := strconv.Atoi(query.Get("page")) // the first, unless another is named
	if name := query.Get("writer"); name != "" {
		err = s.useWork(ctx, name, wantsLikely(query), func(r *review) (err error) {
			answer, err = s.pageOf(ctx, r, path, page, func(f *patch.File) (func(*row, patch.Row), error) {
				stages := r.StagesOf(f)
				return func(shown *row, line patch.Row) { shown.Stage = stages.Of(line) }, nil
			})
			return err
		})
		return answer, err
	}
	v, err := s.currentView()
	if err != nil {
		return answer, err
	}
	listed := v.byID[idOf(path)]
	if listed == nil {
		return saying(noChange), nil
	}
	err = s.useFile(ctx, listed, func(r *review) (err error) {
		var unlabelled string
		answer, err = s.pageOf(ctx, r, path, page, func(f *patch.File) (func(*row, patch.Row), error) {
			if listed.unreachable {
				return func(*row, patch.Row) {}, nil
			}
			owners, err := r.ownersOf(ctx, s.caller, listed, f)
			if owners == nil && !listed.hasOneOwner() && f.Rows > 0 {
				unlabelled = "It is too large to name each line's writer here. Choose a writer to see that one's lines."
			}
			return func(shown *row, line patch.Row) { shown.By = owners.of(line) }, err
		})
		if unlabelled != "" {
			answer.Facts = append(answer.Facts, unlabelled)
		} else if slices.Equal(answer.Facts, []string{noChange}) {
			answer.Facts = []string{whyNoChange(listed)}
		}
		return err
	})
	return answer, err
}

const noChange = "It has no change now."

// whyNoChange says why status lists a file that is on disk as in HEAD.
func whyNoChange(f *file) string {
	switch {
	case f.isDir && f.State == provenance.Untracked:
		return "A repository of its own, whose files are not shown."
	case f.isDir:
		return "Submodule, with uncommitted changes inside it."
	case f.Contested:
		return "It is as committed again, as one writer took out what another wrote."
	case f.Staged:
		return "It is on disk as committed. Only its staged version differs."
	}
	return "It is on disk as committed."
}

// A labeller prepares to say more of each changed row of a file.
type labeller func(*patch.File) (label func(*row, patch.Row), err error)

func (s *Server) pageOf(ctx context.Context, r *review, path string, page int, prepare labeller) (diff, error) {
	if size, found := r.TooLarge[path]; found {
		return saying("It is too large to compare: " + bytesOf(size) + "."), nil
	}
	at := slices.IndexFunc(r.Files, func(f *patch.File) bool { return f.Path == path })
	if at < 0 {
		if at = slices.IndexFunc(r.Files, func(f *patch.File) bool { return f.From == path }); at >= 0 {
			return saying("Renamed to " + visible(r.Files[at].Path)), nil
		}
		return saying(noChange), nil
	}
	f := r.Files[at]
	w, err := workspace.Open(ctx, s.caller)
	if err != nil {
		return diff{}, err
	}
	if !w.MayQuote(ctx, f.Path) || !w.MayQuote(ctx, f.From) {
		return saying("git ignores it, so its content is not shown."), nil
	}
	answer := diff{
		Digest: f.Digest, Added: f.Added, Deleted: f.Deleted, Total: f.Rows, Starts: f.FirstLines(), MixedEnds: f.MixedEnds,
		Rows: []row{},
	}
	if answer.Facts, answer.Pictures, err = describeChange(r, f); err != nil {
		return answer, err
	}
	label, err := prepare(f)
	if err != nil {
		return answer, err
	}
	lines, err := r.Page(f, page)
	isLink := cmp.Or(f.Old.Mode, f.New.Mode) == git.ModeSymlink && cmp.Or(f.New.Mode, f.Old.Mode) == git.ModeSymlink
	for _, line := range lines {
		if isLink && line.Kind == patch.Remark { // no link's target ends in a newline
			continue
		}
		shown := row{
			Kind: string(line.Kind), Old: line.Old, New: line.New, Parts: parts(line), Continued: line.Continued,
			Moved: line.Moved,
		}
		if line.Kind == patch.Added || line.Kind == patch.Deleted {
			label(&shown, line)
		}
		answer.Rows = append(answer.Rows, shown)
	}
	return answer, err
}
