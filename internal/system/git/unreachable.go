package git

import (
	"context"
	"strings"
)

// Unreachable lists the loose blobs and trees that no ref, reflog or index leads to.
func (r *Repo) Unreachable(ctx context.Context) (blobs, trees []string, err error) {
	report, err := r.Git("prune", "--dry-run", "--expire=now").Line(ctx)
	for line := range strings.Lines(report) {
		switch id, kind, _ := strings.Cut(strings.TrimSpace(line), " "); kind {
		case "blob":
			blobs = append(blobs, id)
		case "tree":
			trees = append(trees, id)
		}
	}
	return blobs, trees, err
}

// IDsIn returns the ids that any of some trees has at or below any of some paths. The root counts as no path.
func (r *Repo) IDsIn(ctx context.Context, trees, paths []string) (map[string]bool, error) {
	var names []string
	for _, tree := range trees {
		for _, path := range paths {
			if path != "." {
				names = append(names, tree+":"+path)
			}
		}
	}
	report, err := r.Git("cat-file", "-z", "--batch-check=%(objectname) %(objecttype)").InputPaths(names).Line(ctx)
	if err != nil {
		return nil, err
	}
	ids := map[string]bool{}
	for line := range strings.SplitSeq(report, "\n") {
		id, kind, _ := strings.Cut(line, " ")
		if kind == "tree" && !ids[id] {
			below, err := r.BlobsAt(ctx, id, []string{"."})
			if err != nil {
				return nil, err
			}
			for _, blob := range below {
				ids[blob.ID] = true
			}
		}
		ids[id] = ids[id] || kind == "tree" || kind == "blob"
	}
	return ids, nil
}
