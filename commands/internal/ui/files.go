package ui

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/provenance"
)

// A file is one of the paths of status.
type file struct {
	ID        string           `json:"id"`
	Path      string           `json:"path"`
	From      string           `json:"from,omitempty"`
	State     provenance.State `json:"state"`
	Staged    bool             `json:"staged,omitempty"`
	Writers   []string         `json:"writers"`
	Maybe     []string         `json:"maybe,omitempty"`
	Likely    bool             `json:"likely,omitempty"`
	Branch    string           `json:"branch,omitempty"`
	Safe      bool             `json:"safe,omitempty"`
	Contested bool             `json:"contested,omitempty"`
	Version   string           `json:"version"` // changes whenever its diff may

	verdict provenance.Verdict
	size    int64
	isDir   bool
	batch   *batch
	// unreachable is set if the path leads to another file, as through a symlink, so that who cannot be asked about it.
	unreachable bool
}

func (f *file) oldPath() string { return cmp.Or(f.verdict.From, f.verdict.MovedFrom) }

// hasOneOwner reports whether all that is known of the file holds for each of its changed lines.
func (f *file) hasOneOwner() bool {
	isPartlyOnBranch := f.Branch != "" && !f.Safe
	return f.verdict.Owner != provenance.Shared && !f.Likely && !isPartlyOnBranch
}

func describeFiles(
	ctx context.Context, w *workspace.Workspace, verdicts []provenance.Verdict, commits, lastEvent string,
) []*file {
	files := make([]*file, len(verdicts))
	for i, verdict := range verdicts {
		f := &file{
			ID: idOf(verdict.Path), Path: visible(verdict.Path), State: verdict.State, Staged: verdict.Staged,
			Writers: verdict.Writers, Maybe: verdict.Maybe, Likely: verdict.Confidence == provenance.Likely,
			Branch: verdict.Branch, Safe: verdict.Safe, Contested: verdict.Advice == provenance.Ask, verdict: verdict,
		}
		f.From, f.verdict.Evidence = visible(f.oldPath()), nil
		facts := []string{commits, digest(f)}
		onDisk := w.Repo.Named(verdict.Path)
		f.unreachable = onDisk == ""
		if info, err := os.Lstat(onDisk); err == nil {
			f.size, f.isDir = info.Size(), info.IsDir()
			facts = append(facts, stampOf(ctx, onDisk, info))
		}
		if !f.hasOneOwner() { // its lines can change hands while the file stays as it is
			facts = append(facts, lastEvent)
		}
		f.Version, files[i] = digest(facts), f
	}
	slices.SortStableFunc(files, func(a, b *file) int { return strings.Compare(a.verdict.Path, b.verdict.Path) })
	formBatches(files)
	return files
}

// stampOf changes with a file's content or mode, and with a submodule's commit.
func stampOf(ctx context.Context, path string, info fs.FileInfo) string {
	if !info.IsDir() {
		return fmt.Sprint(info.Mode(), disk.FingerprintOf(info))
	}
	repo, err := git.Find(ctx, path)
	if err != nil {
		return ""
	}
	head, _ := repo.Head(ctx) // one that cannot be read has no diff either
	return head
}

// A batch is files whose diffs are made together, which costs no more git processes than one.
type batch struct {
	paths    []string
	versions []string
	size     int64
}

func (b *batch) add(f *file) {
	f.batch, b.size = b, b.size+f.size
	b.paths, b.versions = append(b.paths, f.verdict.Path), append(b.versions, f.Version)
	if f.oldPath() != "" {
		b.paths = append(b.paths, f.oldPath())
	}
}

// formBatches keeps the files that went and came together if they are few, so that git can see renames among them.
func formBatches(files []*file) {
	const mostFiles, mostHalves, mostBytes = 16, 200, 4 << 20
	var gone, come, stayed []*file
	var newBytes int64
	for _, f := range files {
		switch isNew := f.State == provenance.Untracked || f.State == provenance.Added; {
		case f.State == provenance.Deleted:
			gone = append(gone, f)
		case isNew && newBytes+f.size <= mostBytes:
			come, newBytes = append(come, f), newBytes+f.size
		default:
			stayed = append(stayed, f)
		}
	}
	if all := slices.Concat(gone, come); len(gone) > 0 && len(come) > 0 && len(all) <= mostHalves {
		halves := &batch{}
		for _, f := range all {
			halves.add(f)
		}
		version := digest(halves.versions)
		for _, f := range all {
			f.Version = version
		}
		gone, come = nil, nil
	}
	for _, some := range [][]*file{gone, come, stayed} {
		current := &batch{}
		for _, f := range some {
			if len(current.paths) >= mostFiles || current.size+f.size > mostBytes {
				current = &batch{}
			}
			current.add(f)
		}
	}
}
