package ui

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/content/patch"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/provenance"
	"github.com/cotenant/cotenant/staging"
)

// A work is all that one writer has not merged, without the rows of its diffs.
type work struct {
	Files     []workFile        `json:"files"`
	Commits   []commit          `json:"commits"`
	Stack     []staging.Branch  `json:"stack"`
	HasLikely bool              `json:"has_likely"`
	Notes     []string          `json:"notes"`
	Print     provenance.Action `json:"print"` // prints the same patch
}

type workFile struct {
	ID      string              `json:"id"`
	Path    string              `json:"path"`
	From    string              `json:"from,omitempty"`
	State   provenance.State    `json:"state"`
	Added   int                 `json:"added"`
	Deleted int                 `json:"deleted"`
	Rows    int                 `json:"rows"`
	Stages  []staging.LineStage `json:"stages"`
	Version string              `json:"version"`
}

type commit struct {
	ID      string    `json:"id"`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"`
}

func wantsLikely(query url.Values) bool { return query.Get("likely") != "0" }

func (s *Server) work(ctx context.Context, query url.Values) (answer work, err error) {
	name := query.Get("writer")
	err = s.useWork(ctx, name, wantsLikely(query), func(r *review) error {
		answer = work{
			Files: []workFile{}, Commits: []commit{}, Stack: append([]staging.Branch{}, r.Stack...), HasLikely: r.HasLikely,
			Notes: r.notes,
		}
		for _, f := range r.Files {
			answer.Files = append(answer.Files, describeWorkFile(f, r.StagesOf(f)))
		}
		for path, size := range r.TooLarge {
			answer.Files = append(answer.Files, workFile{
				ID: idOf(path), Path: visible(path), State: provenance.Modified, Version: digest(size),
				Stages: []staging.LineStage{staging.LineUncommitted},
			})
		}
		slices.SortFunc(answer.Files, func(a, b workFile) int { return strings.Compare(a.Path, b.Path) })
		for _, one := range r.Commits {
			answer.Commits = append(answer.Commits, commit{text.Short(one.ID), visible(one.Subject), one.Time})
		}
		words := []string{"diff", "--writer", name, "--all"}
		if r.HasLikely && wantsLikely(query) {
			words = append(words, "--likely")
		}
		answer.Print = provenance.Action{Label: "Print the patch", Command: provenance.Command(s.caller.Dir, words...)}
		return nil
	})
	return answer, err
}

func describeWorkFile(f *patch.File, stages staging.FileStages) workFile {
	described := workFile{
		ID: idOf(f.Path), Path: visible(f.Path), State: provenance.Modified, Added: f.Added, Deleted: f.Deleted,
		Rows: f.Rows, Stages: []staging.LineStage{}, Version: f.Digest + digest(stages),
	}
	switch {
	case f.From != f.Path:
		described.State, described.From = provenance.Renamed, visible(f.From)
	case f.Old == git.Blob{}:
		described.State = provenance.Added
	case f.New == git.Blob{}:
		described.State = provenance.Deleted
	}
	for _, change := range stages {
		described.Stages = append(described.Stages, change.Stage)
	}
	return described
}
