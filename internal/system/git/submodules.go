package git

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// CanAdvanceSubmodule reports whether a submodule is clean, stands at a change's old commit, and can be fast-forwarded
// to the new commit.
func (r *Repo) CanAdvanceSubmodule(ctx context.Context, change Change) bool {
	if !disk.Exists(filepath.Join(r.Abs(change.Path), ".git")) {
		return false
	}
	inner, err := Find(ctx, r.Abs(change.Path))
	if err != nil {
		return false
	}
	status, err := inner.Status(ctx, StatusOptions{Submodules: true})
	if err != nil || status.Head != change.Old.ID || len(status.Entries) > 0 {
		return false
	}
	follows, _ := inner.IsAncestor(ctx, change.Old.ID, change.New.ID)
	return follows
}

// UpdateSubmodule checks a submodule out as git pull --rebase --recurse-submodules does.
func (r *Repo) UpdateSubmodule(ctx context.Context, path string) error {
	return r.Git("submodule", "--quiet", "update", "--recursive", "--rebase", "--", ":(literal)"+path).
		AsTyped().Run(ctx)
}

// CheckedOutSubmodules returns the roots of the submodules that pathspecs select, or of all.
func (r *Repo) CheckedOutSubmodules(ctx context.Context, pathspecs []string, recursive bool) (roots []string) {
	if !disk.Exists(r.Abs(".gitmodules")) {
		return nil
	}
	if len(pathspecs) == 0 {
		pathspecs = []string{":/"}
	}
	args := append([]string{"ls-files", "--stage", "--full-name", "-z", "--"}, pathspecs...)
	records, _ := r.Git(args...).Globs().Fields(ctx) // if this fails, git cannot reach the submodules either
	for _, record := range records {
		_, path, _ := strings.Cut(record, "\t")
		if !strings.HasPrefix(record, ModeSubmodule) || !disk.Exists(r.Abs(path+"/.git")) {
			continue
		}
		roots = append(roots, r.Abs(path))
		if inner, err := Find(ctx, r.Abs(path)); err == nil && recursive {
			roots = append(roots, inner.CheckedOutSubmodules(ctx, nil, true)...)
		}
	}
	return roots
}
