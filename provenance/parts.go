package provenance

import (
	"context"
	"path"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A part is the paths that one repository answers for: the caller's, or a submodule of it.
type part struct {
	w      *workspace.Workspace
	prefix string   // the repository's root, relative to the caller's root
	paths  []string // relative to the repository's own root
}

// outer makes one of the part's paths relative to the caller's root.
func (p *part) outer(inner string) string {
	if inner == "" {
		return ""
	}
	return path.Join(p.prefix, inner)
}

// partition sorts paths by repository. The caller's repository comes first, even if it holds none of the paths.
func partition(ctx context.Context, w *workspace.Workspace, paths []string) []*part {
	parts := []*part{{w: w}}
	byRoot := map[string]*part{w.Repo.Root: parts[0]}
	for _, name := range paths {
		owner := w.WorkspaceOf(ctx, name)
		root := owner.Repo.Root
		if byRoot[root] == nil {
			prefix, _ := disk.Within(w.Repo.Root, root)
			byRoot[root] = &part{w: owner, prefix: prefix}
			parts = append(parts, byRoot[root])
		}
		inner, _ := disk.Within(root, w.Repo.Abs(name))
		byRoot[root].paths = append(byRoot[root].paths, inner)
	}
	return parts
}

// concerned is partition without the caller's repository when all of the paths lie in others.
func concerned(ctx context.Context, w *workspace.Workspace, paths []string) []*part {
	parts := partition(ctx, w, paths)
	if len(parts) > 1 && len(parts[0].paths) == 0 {
		return parts[1:]
	}
	return parts
}
