package git

import (
	"context"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/disk"
)

// CanAdvanceSubmodule reports whether a submodule stands clean at a change's old commit, and the new one follows from that.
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

// UpdateSubmodule checks one out as git pull --rebase --recurse-submodules does.
func (r *Repo) UpdateSubmodule(ctx context.Context, path string) error {
	return r.Git("submodule", "--quiet", "update", "--recursive", "--rebase", "--", ":(literal)"+path).AsTyped().Run(ctx)
}
