package staging

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/cotenant/cotenant/internal/content/patch"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/staging/internal/share"
)

// A Review is a patch that is read a page at a time. Making one records nothing, and runs no program but git.
// It must be closed.
type Review struct {
	*patch.Document
	Sizes    map[string]int64 // of the blobs of binary files, by id; the small ones are attached
	TooLarge map[string]int64 // the files that were left out unread, with their sizes

	// The rest is set for a writer's work.
	HasLikely bool     // the writer has likely changes, whether or not they were asked for
	Stack     []Branch // the writer's branch, with those under it first and those right on top of it last
	Commits   []git.Commit
	layers    []layer
}

// ReviewFiles shows how some files on disk differ from HEAD, whoever changed them. The paths are relative to the root.
func ReviewFiles(ctx context.Context, caller Caller, paths []string) (*Review, error) {
	w, end, err := openReview(ctx, caller, "")
	if err != nil {
		return nil, err
	}
	defer end()
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: paths})
	if err != nil {
		return nil, err
	}
	review, named := &Review{TooLarge: map[string]int64{}}, git.NewPathSet(paths)
	chosen := share.OfFiles(w, status.Head, lists.Filter(status.Entries, func(entry git.Entry) bool {
		return named[entry.Path] && !entry.Directory
	}))
	review.leaveOutLarge(w, chosen)
	changes, err := chosen.Changes(ctx)
	if err != nil {
		return nil, err
	}
	commit, err := w.Repo.Apply(ctx, status.Head, changes)
	if err != nil {
		return nil, err
	}
	return review, review.keep(ctx, w, status.Head, commit)
}

// ReviewWork shows what Diff does with All, and tells the lines' stages apart. It takes a writer's whole name.
func ReviewWork(ctx context.Context, caller Caller, writer string, likely bool) (*Review, error) {
	w, end, err := openReview(ctx, caller, writer)
	if err != nil {
		return nil, err
	}
	defer end()
	review := &Review{TooLarge: map[string]int64{}}
	shares, err := review.chooseShares(ctx, w, likely)
	if err != nil {
		return nil, err
	}
	// commits holds the fork, and then the work up to each stage.
	var commits []string
	for _, changes := range append([][]git.Change{nil}, shares...) {
		fork, all, err := withCommits(ctx, w, changes, nil)
		if err != nil {
			return nil, err
		}
		if commits == nil {
			commits = append(commits, fork)
		}
		commit := fork
		if len(all) > 0 {
			if commit, err = w.Repo.Apply(ctx, fork, all); err != nil {
				return nil, err
			}
		}
		commits = append(commits, commit)
	}
	if err := review.describeCommits(ctx, w); err != nil {
		return nil, err
	}
	if review.layers, err = readLayers(ctx, w, commits); err != nil {
		return nil, err
	}
	return review, review.keep(ctx, w, commits[0], commits[len(commits)-1])
}

func openReview(ctx context.Context, caller Caller, writer string) (w *workspace.Workspace, end func(), err error) {
	if w, err = workspace.Open(ctx, caller); err != nil {
		return nil, nil, err
	}
	if w, err = w.LookingAt(ctx, writer); err != nil {
		return nil, nil, err
	}
	if writer != "" && w.Writer != writer {
		return nil, nil, failure.New(failure.General, "no writer called %q has been seen here", writer)
	}
	return w.ForQuery()
}

// chooseShares returns the caller's share and then, if it is wanted and differs, the one with its likely changes.
func (r *Review) chooseShares(ctx context.Context, w *workspace.Workspace, likely bool) (shares [][]git.Change, err error) {
	request := share.Request{Mine: true, Undone: "shown", OnlyLook: true}
	if request.Settings, err = w.Repo.Settings(ctx); err != nil {
		return nil, err
	}
	for {
		chosen, err := share.Choose(ctx, w, request)
		if err != nil {
			return nil, err
		}
		r.leaveOutLarge(w, chosen)
		_, changes, err := chosen.Placed(ctx)
		shares, r.HasLikely = append(shares, changes), r.HasLikely || len(chosen.Likely) > 0
		if err != nil || request.Likely || !likely || !r.HasLikely {
			return shares, err
		}
		request.Likely = true
	}
}

func (r *Review) leaveOutLarge(w *workspace.Workspace, chosen *share.Work) {
	chosen.Whole = slices.DeleteFunc(chosen.Whole, func(entry git.Entry) bool {
		info, err := os.Lstat(w.Repo.Abs(entry.Path))
		if err != nil || info.Size() <= snapshot.MaxSize {
			return false
		}
		r.TooLarge[entry.Path] = info.Size()
		return true
	})
}

func (r *Review) describeCommits(ctx context.Context, w *workspace.Workspace) error {
	target, err := branches.TargetOf(ctx, w)
	if err != nil || target.Fork == "" {
		return err
	}
	if target.Taken != nil {
		all := w.Journal.AllBranches()
		for _, branch := range slices.Concat(all.Stack(*target.Taken), all.Above(*target.Taken)) {
			described := describeBranch(ctx, w, branch)
			described.Parked = branch.Place != journal.Held
			r.Stack = append(r.Stack, described)
		}
	}
	commits, err := target.Commits(ctx, w)
	for _, commit := range commits {
		if commit.Own || target.Taken != nil {
			r.Commits = append(r.Commits, commit.Commit)
		}
	}
	return err
}

// keep stores the patch between two commits, and the binary contents that are small enough to show.
func (r *Review) keep(ctx context.Context, w *workspace.Workspace, from, to string) (err error) {
	r.Document, err = patch.Keep(func(out io.Writer) error {
		if from == to {
			return nil
		}
		return w.Repo.WritePatch(ctx, from, to, out)
	})
	if err != nil {
		return err
	}
	if err = r.attachBinaries(ctx, w); err != nil {
		r.Close()
	}
	return err
}

func (r *Review) attachBinaries(ctx context.Context, w *workspace.Workspace) (err error) {
	const largest, atOnce = 2 << 20, 10
	var blobs []git.Blob
	for _, file := range r.Files {
		if file.Binary {
			blobs = append(blobs, file.Old, file.New)
		}
	}
	if r.Sizes, err = w.Repo.Sizes(ctx, blobs); err != nil {
		return err
	}
	small := lists.Filter(blobs, func(blob git.Blob) bool { return r.Sizes[blob.ID] <= largest })
	for some := range slices.Chunk(small, atOnce) {
		contents, err := w.Repo.Contents(ctx, some...)
		if err != nil {
			return err
		}
		for id, content := range contents {
			if err := r.Attach(id, content); err != nil {
				return err
			}
		}
	}
	return nil
}
