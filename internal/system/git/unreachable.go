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

// IDsIn returns the ids that any of some trees has at any of some paths.
func (r *Repo) IDsIn(ctx context.Context, trees, paths []string) (map[string]bool, error) {
	var names []string
	for _, tree := range trees {
		for _, path := range paths {
			if path != "." {
				names = append(names, tree+":"+path)
			}
		}
	}
	report, err := r.Git("cat-file", "-z", "--batch-check=%(objectname)").InputPaths(names).Line(ctx)
	ids := map[string]bool{}
	for line := range strings.SplitSeq(report, "\n") {
		ids[line] = !strings.HasSuffix(line, " missing")
	}
	return ids, err
}
