package provenance

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
)

// WhoOptions tunes Who.
type WhoOptions struct {
	Lines bool          // attribute each uncommitted line
	Probe time.Duration // how long to watch a just-modified file for further writes
}

// Verdicts is the answer to Who.
type Verdicts struct {
	Writer string    `json:"writer"` // the caller
	Root   string    `json:"root"`
	Paths  []Verdict `json:"paths"`
}

// Who gives the verdict and evidence for each path. A directory stands for the changes under it.
func Who(ctx context.Context, caller Caller, paths []string, options WhoOptions) (*Verdicts, error) {
	w, relative, err := landing.OpenAnywhere(ctx, caller, paths)
	if err != nil {
		return nil, err
	}
	answer := &Verdicts{Writer: w.Writer, Root: w.Repo.Root, Paths: []Verdict{}}
	if len(relative) == 0 {
		return answer, nil
	}
	for _, part := range concerned(ctx, w, relative) {
		verdicts, err := who(ctx, part.w, part.paths, options)
		if err != nil {
			return nil, err
		}
		for _, verdict := range verdicts {
			verdict.Path, verdict.From = part.outer(verdict.Path), part.outer(verdict.From)
			verdict.MovedFrom = part.outer(verdict.MovedFrom)
			answer.Paths = append(answer.Paths, verdict)
		}
	}
	return answer, nil
}

func who(ctx context.Context, w *workspace.Workspace, paths []string, options WhoOptions) ([]Verdict, error) {
	recorder.FollowRenames(ctx, w)
	w, end, err := w.ForQuery()
	if err != nil {
		return nil, err
	}
	defer end()
	// The three slow questions do not depend on each other.
	var judge *judge
	commits := newLastCommits(w)
	var gathering errgroup.Group
	gathering.Go(func() error { return commits.fetch(ctx, paths) })
	gathering.Go(func() (err error) {
		if judge, err = newJudge(ctx, w, true); err == nil {
			judge.live.Why(paths[0], nil)
		}
		return err
	})
	entries, err := entriesFor(ctx, w, paths)
	if gatherErr := gathering.Wait(); err != nil || gatherErr != nil {
		return nil, cmp.Or(err, gatherErr)
	}
	if err := commits.fetch(ctx, git.Paths(entries)); err != nil {
		return nil, err
	}
	views, err := branches.ReadViews(ctx, w, git.Paths(entries))
	if err != nil {
		return nil, err
	}
	moving := probe(ctx, w, git.Paths(entries), options.Probe)
	verdicts := make([]Verdict, len(entries))
	for i, entry := range entries {
		file, err := attribution.InspectAny(ctx, w, entry)
		if err == nil {
			err = creditBothHalves(ctx, w, file)
		}
		if err != nil {
			return nil, err
		}
		verdict := judge.verdict(file)
		commit := commits.found[entry.Path]
		isUntouched := verdict.State == Clean && verdict.Owner == NoOwner
		if isUntouched && commit == nil && !disk.Exists(w.Repo.Abs(entry.Path)) {
			return nil, neverExisted(w, entry.Path)
		}
		addCommit(&verdict, w, commit)
		if !entry.Ignored {
			addMarkers(&verdict, w.Repo.Abs(entry.Path))
		}
		if moving[entry.Path] {
			verdict.Activity = Live
			verdict.add(FromProbe, time.Now(), "it changed while cotenant watched")
		}
		if options.Lines && verdict.Owner != NoOwner && !entry.Submodule {
			if verdict.Lines, err = judge.lines(ctx, file); err != nil {
				return nil, err
			}
		}
		if verdict.Owner != NoOwner {
			if err := addBranches(ctx, &verdict, views, file); err != nil {
				return nil, err
			}
		}
		judge.advise(&verdict, file)
		verdicts[i] = verdict
	}
	return verdicts, nil
}

func neverExisted(w *workspace.Workspace, path string) error {
	return failure.New(failure.General, "%q does not exist, and git has never had it", w.Paths.Typed(path))
}

// entriesFor returns one entry for each file named, and one for each change under a directory named.
func entriesFor(ctx context.Context, w *workspace.Workspace, paths []string) ([]git.Entry, error) {
	asked := paths
	if w.Repo.Outside && slices.ContainsFunc(paths, func(path string) bool { return disk.IsDir(w.Repo.Abs(path)) }) {
		// Outside a repository, a directory stands for the files below it that the journal knows.
		asked = lists.Distinct(append(w.Journal.PathsUnder(paths), paths...))
	}
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: asked, Ignored: true})
	if err != nil {
		return nil, err
	}
	ignored := git.PathSet{}
	for _, entry := range status.Entries {
		ignored[entry.Path] = entry.Ignored
	}
	if err := findRenames(ctx, w, status.Entries); err != nil {
		return nil, err
	}
	var entries []git.Entry
	for _, path := range paths {
		entry, listed := status.Find(path)
		under := slices.DeleteFunc(status.Under(path), func(e git.Entry) bool { return e.Ignored })
		if listed || len(under) == 0 {
			hasChange := listed && !entry.Ignored
			entry.Ignored = ignored.Covers(path) && !hasChange
			entries = append(entries, entry)
		}
		entries = append(entries, under...)
	}
	return entries, nil
}

func (j *judge) lines(ctx context.Context, file *attribution.File) ([]Line, error) {
	woven, err := file.Weave(ctx)
	if err != nil {
		return nil, err
	}
	var all []Line
	isWithheld := withholdsLines(ctx, j.w, file.Path)
	for _, change := range woven.Changes() {
		// Whoever has taken a branch looks after its lines, and need not have written them.
		authors := lists.Filter(change.Authors, func(step *weave.Step) bool { return !step.IsFromBranch() })
		credit, maybe := attribution.Shown(authors)
		line := Line{Number: change.Number, Change: Added, Text: change.Text, Writers: credit.Writers, Maybe: maybe}
		line.Owner, line.Confidence = j.ownerOf(credit)
		if isWithheld {
			line.Text = ""
		}
		if change.Deleted {
			line.Change = Deleted
		} else if change.Number == 0 {
			line.Change = Modified
		}
		all = append(all, line)
	}
	return all, nil
}
